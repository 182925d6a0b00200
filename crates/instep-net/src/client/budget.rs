//! How deep a rollback the machine can afford.

use std::collections::VecDeque;
use std::time::Duration;

use super::ClientConfig;

/// A cost is the median of this many, so a thread that was put aside for a moment changes nothing.
const SAMPLES: usize = 15;

/// Times work with the host's clock.
#[derive(Clone, Copy)]
pub(crate) struct Stopwatch {
    pub(crate) read: fn() -> Duration,
    /// On the simulated network, the time that a tick is taken to cost.
    pub(crate) assumed_tick: Option<Duration>,
}

impl Stopwatch {
    /// A client that does not predict reads no clock.
    pub(super) fn of(config: &ClientConfig) -> Stopwatch {
        let read = config
            .prediction
            .as_ref()
            .map_or(Duration::default as fn() -> Duration, |it| it.stopwatch);
        Stopwatch { read, assumed_tick: None }
    }

    /// The time since `start`, in which so many ticks were run.
    pub(super) fn since(&self, start: Duration, ticks: u32) -> Duration {
        self.assumed_tick.map_or_else(|| (self.read)().saturating_sub(start), |tick| tick * ticks)
    }
}

#[derive(Default)]
struct Cost {
    samples: VecDeque<Duration>,
    median: Duration,
}

impl Cost {
    fn push(&mut self, sample: Duration) {
        if self.samples.len() == SAMPLES {
            self.samples.pop_front();
        }
        self.samples.push_back(sample);
        let mut sorted = [Duration::MAX; SAMPLES];
        sorted.iter_mut().zip(&self.samples).for_each(|(place, sample)| *place = *sample);
        self.median = *sorted.select_nth_unstable((self.samples.len() - 1) / 2).1;
    }
}

#[derive(Default)]
pub(super) struct Budget {
    verified: Cost,
    /// With its share of the rollback's copy.
    predicted: Cost,
}

impl Budget {
    /// While nothing is predicted, a verified tick shows whether that has become affordable.
    pub(super) fn note_verified(&mut self, time: Duration, is_predicting: bool) {
        self.verified.push(time);
        if !is_predicting {
            self.predicted.push(time);
        }
    }

    pub(super) fn note_predicted(&mut self, time: Duration, ticks: u32) {
        time.checked_div(ticks).into_iter().for_each(|each| self.predicted.push(each));
    }

    /// The ticks that can be run again in the budget. Whatever that is, a verified tick and a
    /// rollback must leave a quarter of the period free, or the client would fall behind.
    pub(super) fn ticks(&self, budget: Duration, period: Duration) -> u32 {
        let time = budget.min((period / 4 * 3).saturating_sub(self.verified.median));
        let ticks = time.as_nanos().checked_div(self.predicted.median.as_nanos());
        ticks.and_then(|ticks| ticks.try_into().ok()).unwrap_or(u32::MAX)
    }
}
