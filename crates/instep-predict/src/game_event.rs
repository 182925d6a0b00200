//! An event as a front end is told of it.

use std::any::TypeId;

use instep_core::engine::{Listing, Marked, MatchTypes};
use instep_core::{AnyEvent, Event, Tick, View};

/// Ties an event's prediction to its confirmation or its cancellation. It is local to one peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventId(pub(crate) u64);

impl EventId {
    /// Its number.
    pub fn get(self) -> u64 {
        self.0
    }
}

/// How certain an event is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EventStatus {
    /// A tick that is not certain yet sent it. Exactly one of the other two will follow.
    Predicted,
    /// A verified tick sent it, and no repair or power cut takes that tick back.
    Confirmed,
    /// It was predicted, and did not happen, or a resync has skipped its tick.
    Cancelled,
}

/// News of one of the game's events.
#[derive(Clone, Debug)]
pub struct GameEvent {
    pub(crate) id: EventId,
    pub(crate) status: EventStatus,
    pub(crate) is_new: bool,
    pub(crate) tick: Tick,
    pub(crate) listing: &'static Listing,
    pub(crate) value: Marked,
}

impl GameEvent {
    /// The same for all news of one event.
    pub fn id(&self) -> EventId {
        self.id
    }

    /// How certain the event is.
    pub fn status(&self) -> EventStatus {
        self.status
    }

    /// Whether this is the first news of the event: it is predicted, or is confirmed and was not
    /// foreseen. Start its sound now.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// The tick that sent it. For a cancelled event, the tick for which it was predicted.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The key of its type.
    pub fn key(&self) -> &'static str {
        self.listing.key
    }

    /// The event, if it is of this type. A confirmed event has the verified tick's values.
    ///
    /// Its `Id`s are those of the moment when it was polled. An entity whose spawn was undone has
    /// an `Id` that names nothing.
    pub fn get<E: Event>(&self) -> Option<E> {
        (self.listing.type_id == TypeId::of::<E>()).then(|| self.value.decode()).flatten()
    }

    /// The event with its fields and its sentence, for code that does not know its type. `view` is
    /// any view of the same match.
    pub fn describe(&self, view: &View) -> AnyEvent {
        self.describe_by(&MatchTypes::of(view))
    }

    /// The same, where there is no view.
    #[doc(hidden)]
    pub fn describe_by(&self, types: &MatchTypes) -> AnyEvent {
        types.describe_event(self.listing, self.value.clone())
    }

    /// The memory that it takes.
    pub(crate) fn weight(&self) -> usize {
        size_of::<GameEvent>() - size_of::<Marked>() + self.value.weight()
    }
}
