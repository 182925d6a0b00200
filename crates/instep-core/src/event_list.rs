//! The types of event that a match tells of, and where a tick's events of each type come from.

use std::any::TypeId;

use crate::state::listing::Listing;
use crate::state::marked::Marked;
use crate::state::row_names::TableNames;
use crate::system::queues::SentEvents;
use crate::{AnyEvent, EventType, Presence, View};

/// Makes a tick's events of one type, when somebody asks, from what the tick has left behind.
pub(crate) type Reporter = Box<dyn Fn(&View) -> Values<'static> + Send + Sync>;
type Values<'a> = Box<dyn Iterator<Item = Marked> + 'a>;

/// In the order that they were registered, so a module's events come before those of the game
/// that reacts to it.
pub(crate) struct EventList {
    pub(crate) types: Vec<EventType>,
    /// For each type, unless systems send it.
    reporters: Vec<Option<Reporter>>,
}

impl EventList {
    pub(crate) fn new(
        registered: Vec<(&'static Listing, Option<Reporter>)>,
        tables: &[TableNames],
    ) -> EventList {
        let mut list = EventList { types: Vec::new(), reporters: Vec::new() };
        for (listing, reporter) in registered {
            if list.find(listing.type_id).is_none() {
                list.types.push(EventType::new(listing, tables));
                list.reporters.push(reporter);
            }
        }
        list
    }

    fn find(&self, type_id: TypeId) -> Option<&EventType> {
        self.types.iter().find(|known| known.listing.type_id == type_id)
    }

    /// What is sent through `EmitAny` need not have been registered.
    pub(crate) fn type_of(&self, listing: &'static Listing, tables: &[TableNames]) -> EventType {
        let known = self.find(listing.type_id).cloned();
        known.unwrap_or_else(|| EventType::new(listing, tables))
    }

    pub(crate) fn of_last_tick<'a>(
        &'a self,
        view: &'a View,
    ) -> impl Iterator<Item = AnyEvent> + 'a {
        let values = |events: &'a dyn SentEvents| -> Values<'a> {
            Box::new((0..events.count()).map(move |place| events.value(place)))
        };
        let (mut sent, mut all) = (view.context.log.events(), Vec::new());
        for (of, reporter) in self.types.iter().zip(&self.reporters) {
            if let Some(place) = sent.iter().position(|it| it.0.type_id == of.listing.type_id) {
                all.push((of.clone(), values(sent.remove(place).1)));
            } else if let Some(report) = reporter {
                all.push((of.clone(), report(view)));
            }
        }
        all.extend(
            sent.into_iter()
                .map(|(it, events)| (self.type_of(it, &view.store.types.tables), values(events))),
        );
        all.into_iter().flat_map(|(of, values)| values.map(move |marked| of.describe(marked)))
    }
}

#[crate::event("instep.presence", sentence = Attendance::sentence)]
pub(crate) struct Attendance {
    seat: u8,
    change: Presence,
}

impl Attendance {
    pub(crate) fn report(view: &View) -> Vec<Attendance> {
        let changes = view.context.presence.iter();
        changes
            .filter_map(|&(player, change)| Some(Attendance { seat: player.seat()?, change }))
            .collect()
    }

    fn sentence(&self) -> String {
        let verb = match self.change {
            Presence::Joined => "joined",
            Presence::Left => "left",
            Presence::Dropped => "was disconnected",
        };
        format!("seat {} {verb}", self.seat)
    }
}
