//! How long messages take one way.
//!
//! A trip is a message's arrival by the receiver's clock, less its sending by the sender's, in
//! microseconds. It includes the difference between the two clocks, so it can be negative.

use std::collections::VecDeque;
use std::time::Duration;

use crate::protocol::micros;

/// A peer's word is kept within this, so that no sum overflows. It is over 2,000 years.
const MAX_MICROS: i64 = 1 << 56;
/// Trips are summed up for spans of this length, and this many spans are remembered.
const SPAN: Duration = Duration::from_millis(250);
const SPANS: usize = 12;

pub(crate) fn signed(micros: u64) -> i64 {
    micros.min(MAX_MICROS as u64) as i64
}

pub(crate) fn signed_micros(time: Duration) -> i64 {
    signed(micros(time))
}

/// None if it is negative.
pub(crate) fn duration(micros: i64) -> Option<Duration> {
    u64::try_from(micros).ok().map(Duration::from_micros)
}

/// The longest trip of the present span.
#[derive(Default)]
pub(crate) struct LongestTrip {
    longest: Option<i64>,
    ends_at: Duration,
}

impl LongestTrip {
    /// Counts a trip, and gives the span's longest if that ends the span. The first trip does.
    pub(crate) fn add(&mut self, now: Duration, sent_micros: u64) -> Option<i64> {
        self.longest = self.longest.max(Some(signed_micros(now) - signed(sent_micros)));
        let longest = self.longest.take_if(|_| now >= self.ends_at)?;
        self.ends_at = now + SPAN;
        Some(longest)
    }
}

/// The longest trips of the last few spans.
#[derive(Default)]
pub(crate) struct RecentTrips(VecDeque<i64>);

impl RecentTrips {
    pub(crate) fn push(&mut self, longest: i64) {
        if self.0.len() == SPANS {
            self.0.pop_front();
        }
        self.0.push_back(longest.clamp(-MAX_MICROS, MAX_MICROS));
    }

    /// A time that nearly every trip keeps within. It leaves out the worst span, so that one outage
    /// does not slow the seconds after it.
    pub(crate) fn usual(&self) -> Option<i64> {
        let two_longest = |(first, second): (Option<i64>, Option<i64>), &trip: &i64| {
            (first.max(Some(trip)), second.max(first.min(Some(trip))))
        };
        let (first, second) = self.0.iter().fold((None, None), two_longest);
        if self.0.len() < SPANS / 3 { first } else { second }
    }
}
