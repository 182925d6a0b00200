//! The keyframes of a server that simulates.

use std::task::Poll;

use instep_core::{Tick, View};

use super::background_job::Job;
use crate::tick_log::{KEYFRAME_TICKS, Keyframe};

/// The time from one keyframe to the next once a command has panicked. Each panic holds up a tick
/// while the ticks since the last keyframe are run again, and a player who knows how may repeat it.
const WARY_KEYFRAME_TICKS: u32 = 20;

#[derive(Default)]
pub(super) struct KeyframePacker {
    packing: Option<Job<Keyframe>>,
    is_wary: bool,
}

impl KeyframePacker {
    pub(super) fn is_busy(&self) -> bool {
        self.packing.is_some()
    }

    pub(super) fn expect_faults(&mut self) {
        self.is_wary = true;
    }

    /// Starts on a keyframe if one is due, or a peer waits for one of `wanted` or later. Gives a
    /// keyframe once it is packed.
    pub(super) fn tend(
        &mut self,
        view: &View,
        newest: Tick,
        wanted: Option<Tick>,
        uses_threads: bool,
    ) -> Option<Keyframe> {
        let period = if self.is_wary { WARY_KEYFRAME_TICKS } else { KEYFRAME_TICKS };
        let is_due = wanted > Some(newest) || view.tick().since(newest) >= period;
        if is_due && !self.is_busy() {
            let snapshot = view.snapshot();
            self.packing = Some(Job::whole(uses_threads, move || Keyframe::of(&snapshot)));
        }
        let Poll::Ready(keyframe) = self.packing.as_mut()?.poll() else { return None };
        self.packing = None;
        keyframe
    }
}
