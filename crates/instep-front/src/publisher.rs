//! Handing a match's captures, and copies of its state, to the front end.

use std::sync::Arc;
use std::time::Duration;

use instep_core::engine::MatchTypes;
use instep_core::{Command, Sim, View};
use instep_predict::Renames;

use crate::capture::Capture;
use crate::capturer::{Capturer, Step, period_of};
use crate::mailbox::{Edition, Mailbox};
use crate::{MatchOptions, StateCopy};

/// One copy is published, one is that of the last frame, and one is written.
const KEPT_COPIES: usize = 3;

pub(crate) struct Publisher<C> {
    pub(crate) mailbox: Arc<Mailbox>,
    capturer: Capturer,
    copies_state: bool,
    /// The oldest is first.
    copies: Vec<Arc<Sim<C>>>,
    /// The serial of the capture that was last published.
    published: u64,
    /// How long the last copy took. A capture is drawn that much after it is made.
    copy_time: Duration,
}

impl<C: Command> Publisher<C> {
    pub(crate) fn new(mailbox: &Arc<Mailbox>, options: &MatchOptions<C>) -> Publisher<C> {
        Publisher {
            mailbox: Arc::clone(mailbox),
            capturer: Capturer::new(options.motion),
            copies_state: options.copies_state,
            copies: Vec::new(),
            published: 0,
            copy_time: Duration::ZERO,
        }
    }

    pub(crate) fn newest(&self) -> &Capture {
        self.capturer.newest()
    }

    fn wanted_team(&self, seat: Option<u8>) -> Option<u8> {
        self.mailbox.controls().sight.unwrap_or(seat)
    }

    /// Whether there is no capture yet, or the front end wants another team's sight.
    pub(crate) fn is_outdated(&self, seat: Option<u8>) -> bool {
        self.newest().serial == 0 || self.wanted_team(seat) != self.capturer.team()
    }

    pub(crate) fn show(&mut self, view: &View, seat: Option<u8>, step: Step, renames: Renames) {
        self.mailbox.facts.get_or_init(|| (MatchTypes::of(view), period_of(view)));
        let (team, clock) = (self.wanted_team(seat), || self.mailbox.now() + self.copy_time);
        self.capturer.capture(view, team, (step, renames), clock);
    }

    /// Hands over the newest capture, which is of this Sim, unless that is done.
    pub(crate) fn publish(&mut self, sim: &Sim<C>) {
        let (capture, start) = (Arc::clone(self.capturer.newest()), self.mailbox.now());
        if std::mem::replace(&mut self.published, capture.serial) == capture.serial {
            return;
        }
        let state = if self.copies_state { self.copy(sim) } else { None };
        self.copy_time = self.mailbox.now().saturating_sub(start);
        self.mailbox.publish(Edition { capture, state });
        self.mailbox.report().stats.tick = sim.tick();
    }

    /// None if the Sim has faulted, and so is in no state of the match.
    fn copy(&mut self, sim: &Sim<C>) -> Option<StateCopy> {
        let free = self.copies.iter_mut().position(|copy| Arc::get_mut(copy).is_some());
        let copy = match free.map(|place| self.copies.remove(place)) {
            Some(mut copy) => Arc::get_mut(&mut copy)?.copy_from(sim).ok().map(|()| copy)?,
            None => Arc::new(sim.fork().ok()?),
        };
        self.copies.push(Arc::clone(&copy));
        self.copies.drain(..self.copies.len().saturating_sub(KEPT_COPIES));
        Some(StateCopy(copy))
    }
}
