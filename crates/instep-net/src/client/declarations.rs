//! Telling a relay that the match is over.

use instep_core::{Tick, View};

use crate::outbox::Outbox;
use crate::protocol::ToServer;

/// What the server has been told on one link.
#[derive(Default)]
pub(super) struct Declarations {
    /// When the match was over, as it was last told in this epoch.
    over_at: Option<Tick>,
    has_reported_outcome: bool,
    /// `Over` may be sent once, and once more for each ping.
    sent: u64,
    pings: u64,
}

impl Declarations {
    /// The server forgets what was said of a state that is given up.
    pub(super) fn start_epoch(&mut self) {
        (self.over_at, self.has_reported_outcome) = (None, false);
    }

    pub(super) fn count_ping(&mut self) {
        self.pings += 1;
    }

    pub(super) fn send_over(&mut self, epoch: u32, tick: Option<Tick>, outbox: &mut Outbox) {
        if self.over_at != tick && self.sent <= self.pings {
            (self.over_at, self.sent) = (tick, self.sent + 1);
            outbox.push(&ToServer::Over { epoch, tick });
        }
    }

    pub(super) fn send_outcome(&mut self, epoch: u32, view: &View, outbox: &mut Outbox) {
        if view.outcome().is_some() && !std::mem::replace(&mut self.has_reported_outcome, true) {
            outbox.push(&ToServer::Decided { epoch, tick: view.tick() });
        }
    }
}
