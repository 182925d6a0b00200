//! One direction of a simulated connection.

use std::collections::VecDeque;
use std::time::Duration;

use instep_core::{Draws, Random};

use super::{Plan, QUANTUM};
use crate::Lane;

/// What a packet carries, and what its headers add.
const PACKET_BYTES: usize = 1200;
const HEADER_BYTES: usize = 60;
/// The live bytes that a transport takes before it has delivered any.
const WINDOW_BYTES: usize = 256 << 10;
/// How long a receiver sits on an acknowledgement, which a sender must wait out to see a loss.
const ACK_DELAY: Duration = Duration::from_millis(25);
/// A datagram that would wait longer than this for the line is dropped.
const MAX_DATAGRAM_WAIT: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
struct Packet {
    sent_at: Duration,
    bytes: usize,
    /// When it arrives, after as many tries as that takes.
    arrival: Duration,
    is_first_try_lost: bool,
}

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
    /// In no order, since they can overtake each other.
    datagrams: Vec<(Duration, Vec<u8>)>,
    /// Whether short messages of one moment share a packet, as they do in QUIC. Without that, a
    /// datagram and the message that it repeats would be two chances, and not one.
    shares_packets: bool,
    last_packet: Option<Packet>,
}

impl Wire {
    pub(super) fn new(draws: Draws, round_trip: Duration, plan: &Plan) -> Wire {
        let conditions = &plan.conditions;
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
            datagrams: Vec::new(),
            shares_packets: plan.client.prediction.is_some(),
            last_packet: None,
        }
    }

    /// Bulk is taken only as the line comes free, which keeps it behind live traffic.
    pub(super) fn has_room(&self, now: Duration, lane: Lane) -> bool {
        match lane {
            Lane::Live => self.live_bytes < WINDOW_BYTES,
            Lane::Bulk => self.free_at.max(self.blocked_until) <= now + QUANTUM,
        }
    }

    /// Puts some bytes on the line: in the last packet if they fit there, or else in a new one.
    fn transmit(&mut self, now: Duration, bytes: usize, is_reliable: bool) -> Packet {
        let fits = |last: &Packet| last.sent_at == now && last.bytes + bytes <= PACKET_BYTES;
        let shared = self.last_packet.filter(|_| self.shares_packets).filter(fits);
        let bits = 8 * (bytes + if shared.is_some() { 0 } else { HEADER_BYTES }) as u64;
        let on_line = Duration::from_nanos(bits * 1_000_000_000 / self.bits_per_second);
        self.free_at = self.free_at.max(now).max(self.blocked_until) + on_line;
        if let Some(last) = shared {
            return *self.last_packet.insert(Packet { bytes: last.bytes + bytes, ..last });
        }
        let (mut left_at, mut is_first_try_lost) = (self.free_at, false);
        // A loss costs the time to notice it, and the line's time again.
        while (is_reliable || !is_first_try_lost) && share(&mut self.draws) < self.loss {
            is_first_try_lost = true;
            left_at += self.round_trip * 9 / 8 + ACK_DELAY + on_line;
            self.free_at += on_line * u32::from(is_reliable);
        }
        let trip = self.round_trip / 2 + self.jitter.mul_f64(share(&mut self.draws));
        let packet = Packet { sent_at: now, bytes, arrival: left_at + trip, is_first_try_lost };
        self.last_packet = is_reliable.then_some(packet);
        packet
    }

    /// It is lost if its packet is, if nothing gets through, or if the line is far behind.
    pub(super) fn send_datagram(&mut self, now: Duration, datagram: Vec<u8>) {
        if self.blocked_until <= now && self.free_at <= now + MAX_DATAGRAM_WAIT {
            let packet = self.transmit(now, datagram.len(), false);
            self.datagrams
                .extend((!packet.is_first_try_lost).then_some((packet.arrival, datagram)));
        }
    }

    pub(super) fn send(&mut self, now: Duration, lane: Lane, message: Vec<u8>) {
        let mut arrival = now;
        for start in (0..message.len().max(1)).step_by(PACKET_BYTES) {
            let bytes = PACKET_BYTES.min(message.len() - start);
            arrival = arrival.max(self.transmit(now, bytes, true).arrival);
        }
        self.live_bytes += if lane == Lane::Live { message.len() } else { 0 };
        self.lanes[lane as usize].push_back((arrival, message));
    }

    /// A message that is late holds up those behind it on its lane, and no others.
    pub(super) fn receive(&mut self, now: Duration) -> Option<Vec<u8>> {
        self.datagrams.retain(|(arrival, _)| *arrival >= self.blocked_until);
        let has_come =
            |(arrival, _): &mut (Duration, _)| *arrival <= now && self.blocked_until <= now;
        let [live, bulk] = &mut self.lanes;
        let live =
            live.pop_front_if(has_come).inspect(|(_, message)| self.live_bytes -= message.len());
        let datagram = || {
            let place = self.datagrams.iter().position(|(arrival, _)| *arrival <= now)?;
            Some(self.datagrams.remove(place))
        };
        live.or_else(|| bulk.pop_front_if(has_come)).or_else(datagram).map(|(_, message)| message)
    }

    pub(super) fn is_live_empty(&self) -> bool {
        self.lanes[Lane::Live as usize].is_empty()
    }
}

/// A number from 0 up to 1.
pub(super) fn share(draws: &mut Draws) -> f64 {
    (draws.bits() >> 11) as f64 / (1u64 << 53) as f64
}
