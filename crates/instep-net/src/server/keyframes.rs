//! The keyframes of a server that simulates.

use std::task::Poll;

use instep_core::{Tick, View};

use super::background_job::Job;
use crate::tick_log::{KEYFRAME_TICKS, Keyframe};

#[derive(Default)]
pub(super) struct KeyframePacker {
    packing: Option<Job<Keyframe>>,
}

impl KeyframePacker {
    pub(super) fn is_busy(&self) -> bool {
        self.packing.is_some()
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
        let is_due = wanted > Some(newest) || view.tick().since(newest) >= KEYFRAME_TICKS;
        if is_due && !self.is_busy() {
            let snapshot = view.snapshot();
            self.packing = Some(Job::whole(uses_threads, move || Keyframe::of(&snapshot)));
        }
        let Poll::Ready(keyframe) = self.packing.as_mut()?.poll() else { return None };
        self.packing = None;
        keyframe
    }
}
