//! When to run each tick, so that the network's jitter does not show.
//!
//! A frame says when it was due by the server's clock. The client runs it a fixed time later: the
//! longest that recent frames took to come. That covers the trip and the difference between the two
//! clocks, and needs no word of pauses or speed.

use std::collections::VecDeque;
use std::time::Duration;

use crate::trips::{duration, signed, signed_micros};

/// How many frames' trips are remembered.
const WINDOW: usize = 100;
/// The delay shrinks by one part in this many of the time that passes, which no eye can see.
const SHRINK: i64 = 20;

#[derive(Default)]
pub(super) struct Playout {
    /// Arrival by our clock, less due time by the server's. Like the rest, it is in microseconds.
    trips: VecDeque<i64>,
    delay: Option<i64>,
    adjusted_at: i64,
    buffer: i64,
}

impl Playout {
    pub(super) fn observe(&mut self, now: Duration, due_micros: u64, max_buffer: Duration) {
        let now = signed_micros(now);
        if self.trips.len() == WINDOW {
            self.trips.pop_front();
        }
        self.trips.push_back(now - signed(due_micros));
        let (least, most) = self
            .trips
            .iter()
            .fold((i64::MAX, i64::MIN), |(a, b), &trip| (a.min(trip), b.max(trip)));
        let limit = least + signed_micros(max_buffer);
        let shrunk = self.delay.map_or(most, |delay| delay - (now - self.adjusted_at) / SHRINK);
        let delay = shrunk.max(most).min(limit);
        (self.delay, self.adjusted_at, self.buffer) = (Some(delay), now, delay - least);
    }

    /// When a frame is to be run, by our clock. Until a trip has been seen, that is at once.
    pub(super) fn time_for(&self, due_micros: u64) -> Option<Duration> {
        duration(signed(due_micros) + self.delay?)
    }

    /// What is added to a frame's due time, once a trip has been seen.
    pub(super) fn delay(&self) -> Option<i64> {
        self.delay
    }

    /// How long the quickest frames are held back.
    pub(super) fn buffer(&self) -> Duration {
        duration(self.buffer).unwrap_or_default()
    }
}
