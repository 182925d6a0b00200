//! How soon commands show to their giver.

use std::collections::BTreeMap;
use std::time::Duration;

/// A longer time counts as this many milliseconds.
const MAX_MILLISECONDS: u128 = 60_000;

/// For each command, the time from its being given until its giver first simulated a tick that had
/// it, to the nearest millisecond.
#[doc(alias("input lag", "latency"))]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ResponseTimes {
    /// How many commands took each number of milliseconds.
    counts: BTreeMap<u16, u64>,
}

impl ResponseTimes {
    /// The number of commands.
    pub fn count(&self) -> u64 {
        self.counts.values().sum()
    }

    /// The time that this percentage of the commands kept within. None if there were no commands.
    pub fn percentile(&self, percent: u8) -> Option<Duration> {
        let (rank, mut seen) = ((self.count() * u64::from(percent.min(100))).div_ceil(100), 0);
        let found = self.counts.iter().find(|(_, count)| {
            seen += **count;
            seen >= rank
        });
        found.map(|(&milliseconds, _)| Duration::from_millis(milliseconds.into()))
    }

    pub(super) fn push(&mut self, time: Duration) {
        let milliseconds = ((time.as_micros() + 500) / 1000).min(MAX_MILLISECONDS);
        *self.counts.entry(milliseconds as u16).or_default() += 1;
    }

    pub(crate) fn merge(&mut self, other: &ResponseTimes) {
        other
            .counts
            .iter()
            .for_each(|(&time, count)| *self.counts.entry(time).or_default() += count);
    }
}
