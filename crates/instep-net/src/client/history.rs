//! A relay peer's recent states. It learns of a desync some ticks late, and could not play its way
//! back to a wrong state, so it keeps them.

use std::collections::VecDeque;

use instep_core::{Snapshot, Tick, View};

/// A state is kept this long after it is found right, for the sake of a slower peer's evidence.
const SETTLED_TICKS: u32 = 40;

#[derive(Default)]
pub(super) struct History {
    states: VecDeque<(Tick, Snapshot)>,
    bytes: u64,
    /// The size of the last state that was taken, so that one that will not fit is not taken.
    likely_bytes: u64,
    /// The tick that the relay last asked about. A request for a difference may follow.
    asked: Option<Tick>,
}

impl History {
    /// Keeps the present state, unless those that are still in doubt take all the room.
    pub(super) fn keep(&mut self, view: &View, settled: Tick, most_bytes: u64) {
        let is_old = |tick: Tick| settled.since(tick) > SETTLED_TICKS;
        let mut place = 0;
        while let Some(&(tick, _)) = self.states.get(place)
            && (is_old(tick)
                || (tick <= settled && self.bytes + 2 * self.likely_bytes > most_bytes))
        {
            if self.asked == Some(tick) && !is_old(tick) {
                place += 1;
            } else if let Some((_, state)) = self.states.remove(place) {
                self.bytes -= state.state_bytes();
            }
        }
        if self.bytes + self.likely_bytes < most_bytes {
            let state = view.snapshot().without_setup();
            self.likely_bytes = state.state_bytes();
            if self.bytes + self.likely_bytes <= most_bytes {
                self.bytes += self.likely_bytes;
                self.states.push_back((view.tick(), state));
            }
        }
    }

    /// Keeps this tick's state in preference to other settled ones.
    pub(super) fn hold(&mut self, tick: Tick) {
        self.asked = Some(tick);
    }

    /// The state at a tick, or else the first after it that is kept.
    pub(super) fn at_or_after(&self, tick: Tick) -> Option<&Snapshot> {
        self.states.iter().find(|(kept, _)| *kept >= tick).map(|(_, state)| state)
    }

    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }
}
