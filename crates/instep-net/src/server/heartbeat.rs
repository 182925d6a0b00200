//! Whether a peer is still there, and how far away.

use std::collections::VecDeque;
use std::time::Duration;

use crate::Farewell;
use crate::protocol::{ToClient, micros};

const PING_PERIOD: Duration = Duration::from_millis(500);
/// A peer that has left this many pings unanswered gets no more.
const MAX_OPEN_PINGS: usize = 256;

pub(super) struct Heartbeat {
    heard_at: Duration,
    pinged_at: Option<Duration>,
    /// When each unanswered ping was sent.
    pings: VecDeque<Duration>,
    round_trip: Option<Duration>,
}

impl Heartbeat {
    pub(super) fn new(now: Duration) -> Heartbeat {
        Heartbeat { heard_at: now, pinged_at: None, pings: VecDeque::new(), round_trip: None }
    }

    pub(super) fn hear(&mut self, now: Duration) {
        self.heard_at = now;
    }

    pub(super) fn silence(&self, now: Duration) -> Duration {
        now - self.heard_at
    }

    pub(super) fn round_trip(&self) -> Option<Duration> {
        self.round_trip
    }

    /// A ping, if one is due.
    pub(super) fn take_ping(&mut self, now: Duration) -> Option<ToClient> {
        if self.pinged_at.is_some_and(|last| now - last < PING_PERIOD)
            || self.pings.len() >= MAX_OPEN_PINGS
        {
            return None;
        }
        self.pinged_at = Some(now);
        self.pings.push_back(now);
        let round_trip_micros = micros(self.round_trip.unwrap_or_default());
        Some(ToClient::Ping { sent_micros: micros(now), round_trip_micros })
    }

    /// Pongs come in the order of their pings, so a peer cannot seem nearer than it is.
    pub(super) fn take_pong(&mut self, now: Duration, sent_micros: u64) -> Result<(), Farewell> {
        let sent = self.pings.pop_front().filter(|&sent| micros(sent) == sent_micros);
        let sample = now - sent.ok_or_else(|| Farewell::protocol("its pong answers no ping"))?;
        self.round_trip = Some((self.round_trip.unwrap_or(sample) * 7 + sample) / 8);
        Ok(())
    }
}
