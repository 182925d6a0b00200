//! Telling each event once as predicted, and once as confirmed or cancelled.

use std::collections::VecDeque;

use instep_core::engine::{Likeness, Listing, SentEvents, sent_events};
use instep_core::{Id, Tick, View};

use crate::aliases::{Aliases, nobody};
use crate::certainty::END_OF_TIME;
use crate::game_event::{EventId, EventStatus, GameEvent};
use crate::ledger::Ledger;

/// The most memory for events that wait to be polled, or for their tick to be certain. Past it, new
/// ones are lost.
const MAX_QUEUED_BYTES: usize = 256 << 20;
/// The same, for a host that has not polled in [`UNREAD_TICKS`], and likely never will.
const MAX_UNREAD_BYTES: usize = 8 << 20;
const UNREAD_TICKS: u32 = 256;
/// The most memory for events that wait to be settled. Past it, events come only as confirmed.
const MAX_UNSETTLED_BYTES: usize = 64 << 20;

/// What the host has yet to poll.
#[derive(Default)]
pub(crate) struct Queue {
    events: VecDeque<GameEvent>,
    /// Of those, and of the confirmations that are held.
    bytes: usize,
    unread_ticks: u32,
    issued: u64,
    pub(crate) predicted: u64,
    pub(crate) confirmed: u64,
    pub(crate) cancelled: u64,
    pub(crate) lost: u64,
}

impl Queue {
    /// Whether it takes a new event. The settlement of an old one is always taken.
    fn has_room(&self) -> bool {
        let is_read = self.unread_ticks < UNREAD_TICKS;
        self.bytes < if is_read { MAX_QUEUED_BYTES } else { MAX_UNREAD_BYTES }
    }

    fn issue(&mut self) -> EventId {
        self.issued += 1;
        EventId(self.issued)
    }

    fn push(&mut self, event: GameEvent) {
        *match event.status {
            EventStatus::Predicted => &mut self.predicted,
            EventStatus::Confirmed => &mut self.confirmed,
            EventStatus::Cancelled => &mut self.cancelled,
        } += 1;
        self.bytes += event.weight();
        self.events.push_back(event);
    }
}

/// One event of a tick.
struct Sent<'a> {
    tick: Tick,
    listing: &'static Listing,
    events: &'a dyn SentEvents,
    place: usize,
    aliases: &'a Aliases,
}

impl Sent<'_> {
    fn all<'a>(view: &'a View, aliases: &'a Aliases) -> impl Iterator<Item = Sent<'a>> {
        let tick = view.tick();
        sent_events(view).flat_map(move |(listing, events)| {
            (0..events.count()).map(move |place| Sent { tick, listing, events, place, aliases })
        })
    }

    fn likeness(&self) -> Likeness {
        let mut likeness = self.events.likeness(self.place);
        likeness.ids.iter_mut().for_each(|id| *id = self.aliases.name_of(*id));
        likeness
    }

    fn news(&self, id: EventId, status: EventStatus, is_new: bool) -> GameEvent {
        let mut value = self.events.value(self.place);
        value.rename(|id| self.aliases.name_of(id));
        GameEvent { id, status, is_new, tick: self.tick, listing: self.listing, value }
    }
}

/// The events of a tick that was never predicted, such as a replay's. `issued` counts their ids.
pub fn confirmed_events(view: &View, issued: &mut u64) -> Vec<GameEvent> {
    let tell = |sent: Sent<'_>| {
        *issued += 1;
        sent.news(EventId(*issued), EventStatus::Confirmed, true)
    };
    Sent::all(view, &Aliases::default()).map(tell).collect()
}

pub(crate) struct Events {
    pub(crate) queue: Queue,
    confirmed_only: bool,
    /// The confirmations of verified ticks that can still be taken back, in order.
    held: VecDeque<(Likeness, GameEvent)>,
    /// Each event that is not settled, as it was first told. Boxed, since rollbacks move them.
    ledger: Ledger<Box<GameEvent>>,
    unsettled_bytes: usize,
    /// The last verified tick whose events were told. After a resync, ticks may run again.
    told: Tick,
}

impl Events {
    pub(crate) fn new(verified: Tick, tolerance_ticks: u32, confirmed_only: bool) -> Events {
        let ledger = Ledger::new(tolerance_ticks, tolerance_ticks);
        let (queue, held) = Default::default();
        Events { queue, confirmed_only, held, ledger, unsettled_bytes: 0, told: verified }
    }

    /// What retiring aliases has to go through.
    pub(crate) fn kept(&self) -> usize {
        self.ledger.len() + self.queue.events.len() + self.held.len()
    }

    pub(crate) fn abandon(&mut self, through: Tick) {
        self.ledger.abandon(through, |_| {});
    }

    /// Takes the events of a predicted tick.
    pub(crate) fn foresee(&mut self, view: &View, aliases: &Aliases) {
        if view.tick() <= self.told || self.confirmed_only {
            return;
        }
        for sent in Sent::all(view, aliases).filter(|sent| sent.events.is_predicted()) {
            let likeness = sent.likeness();
            let event = match self.ledger.claim(sent.tick, &likeness) {
                Some(event) => event,
                None if self.queue.has_room() && self.unsettled_bytes < MAX_UNSETTLED_BYTES => {
                    let event = sent.news(self.queue.issue(), EventStatus::Predicted, true);
                    self.unsettled_bytes += event.weight();
                    self.queue.push(event.clone());
                    Box::new(event)
                }
                None => continue,
            };
            self.ledger.push(sent.tick, likeness, event);
        }
    }

    /// Takes the events of a verified tick. Those after the `certain` tick are held, and one that was
    /// not foreseen is told as predicted meanwhile, so that its sound is not late.
    pub(crate) fn confirm(&mut self, view: &View, aliases: &Aliases, certain: Tick) {
        if view.tick() <= self.told {
            return;
        }
        self.told = view.tick();
        self.queue.unread_ticks = self.queue.unread_ticks.saturating_add(1);
        let is_certain = view.tick() <= certain;
        for sent in Sent::all(view, aliases) {
            let is_predicted = sent.events.is_predicted() && !self.confirmed_only;
            let is_sought = is_predicted && (self.ledger.has_abandoned() || !is_certain);
            let likeness = is_sought.then(|| sent.likeness());
            let mut event = match likeness.as_ref().and_then(|it| self.ledger.claim(sent.tick, it))
            {
                Some(known) => {
                    self.unsettled_bytes -= known.weight();
                    sent.news(known.id, EventStatus::Confirmed, false)
                }
                None if self.queue.has_room() => {
                    sent.news(self.queue.issue(), EventStatus::Confirmed, true)
                }
                None => {
                    self.queue.lost += 1;
                    continue;
                }
            };
            if is_certain {
                self.queue.push(event);
                continue;
            }
            if is_predicted && event.is_new {
                self.queue.push(GameEvent { status: EventStatus::Predicted, ..event.clone() });
                event.is_new = false;
            }
            self.queue.bytes += event.weight();
            self.held.push_back((likeness.unwrap_or_default(), event));
        }
    }

    /// Tells the confirmations of the ticks up to this one.
    pub(crate) fn release(&mut self, certain: Tick) {
        while let Some((_, event)) = self.held.pop_front_if(|(_, event)| event.tick <= certain) {
            self.queue.bytes -= event.weight();
            self.queue.push(event);
        }
    }

    /// Makes mere predictions again of the held events after a tick. Nothing else may be predicted.
    pub(crate) fn take_back(&mut self, kept: Tick) {
        self.told = self.told.min(kept);
        let first = self.held.partition_point(|(_, event)| event.tick <= kept);
        for (likeness, event) in self.held.drain(first..) {
            self.queue.bytes -= event.weight();
            if !event.is_new {
                self.unsettled_bytes += event.weight();
                self.ledger.push(event.tick, likeness, Box::new(event));
            }
        }
        self.abandon(END_OF_TIME);
    }

    /// Cancels the events that no tick after this can send. Any sooner, a rollback could bring one
    /// back, and it would be told twice.
    pub(crate) fn expire(&mut self, verified: Tick) {
        self.ledger.expire(verified, |event| {
            self.unsettled_bytes -= event.weight();
            self.queue.push(GameEvent { status: EventStatus::Cancelled, is_new: false, ..*event });
        });
    }

    /// The next news, with the `Id`s that the host sees, unless it names an entity that `must_wait`.
    pub(crate) fn poll(
        &mut self,
        aliases: &Aliases,
        must_wait: impl Fn(Id) -> bool,
    ) -> Option<GameEvent> {
        self.queue.unread_ticks = 0;
        let mut event = self.queue.events.pop_front_if(|it| !it.value.ids().any(must_wait))?;
        self.queue.bytes -= event.weight();
        event.value.rename(|name| aliases.find_shown(name).unwrap_or_else(|| nobody(name)));
        Some(event)
    }

    pub(crate) fn rename(&mut self, rename: impl Fn(Id) -> Id + Copy) {
        self.ledger.rename(rename, |event| event.value.rename(rename));
        self.queue.events.iter_mut().for_each(|event| event.value.rename(rename));
        for (likeness, event) in &mut self.held {
            likeness.ids.iter_mut().for_each(|id| *id = rename(*id));
            event.value.rename(rename);
        }
    }
}
