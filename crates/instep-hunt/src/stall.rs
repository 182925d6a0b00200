//! When the `stall` twin holds a system up.
//!
//! Each line of the game that calls the engine is held up now and then, when it is reached. So a
//! line that is seldom reached is held up nearly every time.

use std::collections::BTreeMap;
use std::time::Duration;

use instep_core::{Draws, Random};

/// The lengths of one line's stalls, in turn. Budgets of a whole frame are rarer than short ones.
const MILLIS: [u32; 12] = [6, 3, 3, 12, 3, 3, 6, 3, 3, 3, 6, LONGEST_MILLIS];
const LONGEST_MILLIS: u32 = 25;
/// A stall at a call's first line leaves most of its work to be skipped, so such stalls are this
/// many times as frequent.
const FIRST_LINE_WEIGHT: u32 = 4;

/// A line, or all that the engine does for one system or leaf.
pub(crate) type Line = (usize, usize);

#[derive(Debug, Default)]
struct Turn {
    /// The number of the first tick in which it may be held up again.
    due: u32,
    last: Option<u32>,
    stalls: usize,
}

/// How often lines are held up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pace {
    Never,
    /// About this many microseconds in a tick, all lines together.
    Share(u32),
    /// In every tick, and for the longest time.
    Always,
}

#[derive(Debug)]
pub(crate) struct Stalls {
    pub(crate) pace: Pace,
    pub(crate) count: u32,
    draws: Draws,
    /// The ticks begun so far.
    now: u32,
    lines: BTreeMap<Line, Turn>,
    /// The sum of the lines' weights.
    weight: u32,
}

impl Stalls {
    pub(crate) fn new(pace: Pace, draws: Draws) -> Stalls {
        Stalls { pace, count: 0, draws, now: 0, lines: BTreeMap::new(), weight: 0 }
    }

    pub(crate) fn begin_tick(&mut self) {
        self.now += 1;
    }

    /// How long to hold up a line that has been reached.
    pub(crate) fn at(&mut self, line: Line, is_first: bool) -> Option<Duration> {
        let weight = if is_first { FIRST_LINE_WEIGHT } else { 1 };
        let turn = self.lines.entry(line).or_insert_with(|| {
            self.weight += weight;
            Turn::default()
        });
        let millis = match self.pace {
            _ if turn.last == Some(self.now) => return None,
            Pace::Always => LONGEST_MILLIS,
            Pace::Share(micros) if self.now >= turn.due => {
                let millis = MILLIS[turn.stalls % MILLIS.len()];
                let gap = 1000 * u64::from(millis) * u64::from(self.weight)
                    / u64::from(micros.max(1) * weight);
                // Uneven, so that a system with a period of its own cannot stay out of step.
                turn.due = self.now.saturating_add(self.draws.below(2 * gap as u32 + 1));
                millis
            }
            _ => return None,
        };
        (turn.last, turn.stalls, self.count) = (Some(self.now), turn.stalls + 1, self.count + 1);
        Some(Duration::from_millis(millis.into()))
    }
}
