//! One direction of a simulated connection.

use std::collections::VecDeque;
use std::time::Duration;

use instep_core::{Draws, Random};

use super::{Conditions, QUANTUM};
use crate::Lane;

/// What a packet carries, and what its headers add.
const PACKET_BYTES: usize = 1200;
const HEADER_BYTES: usize = 60;
/// The live bytes that a transport takes before it has delivered any.
const WINDOW_BYTES: usize = 256 << 10;
/// How long a receiver sits on an acknowledgement, which a sender must wait out to see a loss.
const ACK_DELAY: Duration = Duration::from_millis(25);

pub(super) struct Wire {
    draws: Draws,
    round_trip: Duration,
    jitter: Duration,
    loss: f64,
    bits_per_second: u64,
    /// When the last packet will have been put on the line.
    free_at: Duration,
    /// Until then, nothing gets through.
    pub(super) blocked_until: Duration,
    /// Each lane's messages, with when they arrive.
    lanes: [VecDeque<(Duration, Vec<u8>)>; 2],
    live_bytes: usize,
}

impl Wire {
    pub(super) fn new(draws: Draws, round_trip: Duration, conditions: &Conditions) -> Wire {
        Wire {
            draws,
            round_trip,
            jitter: conditions.jitter,
            loss: conditions.loss,
            bits_per_second: conditions.bits_per_second,
            free_at: Duration::ZERO,
            blocked_until: Duration::ZERO,
            lanes: Default::default(),
            live_bytes: 0,
        }
    }

    /// Bulk is taken only as the line comes free, which keeps it behind live traffic.
    pub(super) fn has_room(&self, now: Duration, lane: Lane) -> bool {
        match lane {
            Lane::Live => self.live_bytes < WINDOW_BYTES,
            Lane::Bulk => self.free_at.max(self.blocked_until) <= now + QUANTUM,
        }
    }

    pub(super) fn send(&mut self, now: Duration, lane: Lane, message: Vec<u8>) {
        let mut arrival = now;
        for start in (0..message.len().max(1)).step_by(PACKET_BYTES) {
            let bits = 8 * (HEADER_BYTES + PACKET_BYTES.min(message.len() - start)) as u64;
            let on_line = Duration::from_nanos(bits * 1_000_000_000 / self.bits_per_second);
            self.free_at = self.free_at.max(now).max(self.blocked_until) + on_line;
            let mut sent_at = self.free_at;
            // A loss costs the time to notice it, and the line's time again.
            while share(&mut self.draws) < self.loss {
                sent_at += self.round_trip * 9 / 8 + ACK_DELAY + on_line;
                self.free_at += on_line;
            }
            let trip = self.round_trip / 2 + self.jitter.mul_f64(share(&mut self.draws));
            arrival = arrival.max(sent_at + trip);
        }
        self.live_bytes += if lane == Lane::Live { message.len() } else { 0 };
        self.lanes[lane as usize].push_back((arrival, message));
    }

    /// A message that is late holds up those behind it on its lane, and no others.
    pub(super) fn receive(&mut self, now: Duration) -> Option<Vec<u8>> {
        let has_come =
            |(arrival, _): &mut (Duration, _)| *arrival <= now && self.blocked_until <= now;
        let [live, bulk] = &mut self.lanes;
        let live =
            live.pop_front_if(has_come).inspect(|(_, message)| self.live_bytes -= message.len());
        live.or_else(|| bulk.pop_front_if(has_come)).map(|(_, message)| message)
    }

    pub(super) fn is_live_empty(&self) -> bool {
        self.lanes[Lane::Live as usize].is_empty()
    }
}

/// A number from 0 up to 1.
pub(super) fn share(draws: &mut Draws) -> f64 {
    (draws.bits() >> 11) as f64 / (1u64 << 53) as f64
}
