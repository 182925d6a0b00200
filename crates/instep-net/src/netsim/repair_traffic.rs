//! The bytes that repairs cost: all that is sent and that a healthy match would not send.

use std::ops::RangeInclusive;
use std::time::Duration;

use instep_core::Tick;
use instep_core::engine::decode;

use crate::protocol::{ToClient, ToServer};

/// What one peer's line has carried of it.
#[derive(Default)]
pub(super) struct RepairTraffic {
    /// To and from a peer that gets a state.
    own: Vec<(Duration, u64)>,
    /// A relay's requests, and a peer's answers. They can be for any peer.
    asked: Vec<(Duration, u64)>,
    /// A frame or a report up to here is one that is sent again.
    newest_frame: Tick,
    newest_report: Tick,
}

impl RepairTraffic {
    pub(super) fn note_down(&mut self, now: Duration, message: &[u8]) {
        use ToClient::{Ask, AskDifference, AskEvidence, Diverged, Frame, Kept, Piece, Restore};
        let list = match decode(message) {
            Ok(Frame(frame)) if frame.tick > self.newest_frame => {
                return self.newest_frame = frame.tick;
            }
            Ok(
                Diverged { .. }
                | AskEvidence { .. }
                | Restore { .. }
                | Piece(_)
                | Frame(_)
                | Kept { .. },
            ) => &mut self.own,
            Ok(Ask { .. } | AskDifference { .. }) => &mut self.asked,
            _ => return,
        };
        list.push((now, message.len() as u64));
    }

    pub(super) fn note_up(&mut self, now: Duration, message: &[u8]) {
        use ToServer::{Digest, Fetched, Lack, Piece, Ready, Report, Sums, Unfit};
        let list = match decode(message) {
            Ok(Report { tick, .. }) if tick > self.newest_report => {
                return self.newest_report = tick;
            }
            Ok(Sums { .. } | Fetched | Unfit { .. } | Ready { .. } | Report { .. }) => {
                &mut self.own
            }
            Ok(Piece(_) | Digest { .. } | Lack { .. }) => &mut self.asked,
            _ => return,
        };
        list.push((now, message.len() as u64));
    }

    /// What counts toward a repair of this peer's, or of another's, that took this span.
    pub(super) fn bytes(&self, span: &RangeInclusive<Duration>, is_repaired: bool) -> u64 {
        let sent = self.asked.iter().chain(self.own.iter().filter(|_| is_repaired));
        sent.filter(|(at, _)| span.contains(at)).map(|(_, bytes)| bytes).sum()
    }
}
