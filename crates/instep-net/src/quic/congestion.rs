//! Congestion control that leaves room for the live traffic of a client that predicts.
//!
//! Cubic takes every lost packet for congestion, and on a link that loses 5% it settles at about
//! three packets in a round trip. Datagrams cannot slow down to suit that, so they would queue. A
//! connection that has sent none has plain Cubic.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use quinn::Connection;
use quinn::congestion::{Controller, ControllerFactory, CubicConfig};
use quinn_proto::RttEstimator;

/// About what any new connection may send before it has heard back.
const LEAST_WINDOW_BYTES: u64 = 16 << 10;

pub(super) struct CubicWithFloor;

impl ControllerFactory for CubicWithFloor {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        let cubic = Arc::new(CubicConfig::default()).build(now, mtu);
        Box::new(Floored { cubic, floor_bytes: Arc::default() })
    }
}

/// Sends a datagram, and puts the floor under the window. It does that each time, since a new path
/// has a new controller.
pub(super) fn send_datagram(connection: &Connection, datagram: Vec<u8>) {
    if let Ok(controller) = connection.congestion_state().into_any().downcast::<Floored>() {
        controller.floor_bytes.store(LEAST_WINDOW_BYTES, Ordering::Relaxed);
    }
    // The lanes carry all of it too, so a path that takes none loses nothing.
    let _ = connection.send_datagram(datagram.into());
}

struct Floored {
    cubic: Box<dyn Controller>,
    /// Shared with its clones, since quinn gives out only those.
    floor_bytes: Arc<AtomicU64>,
}

impl Controller for Floored {
    fn window(&self) -> u64 {
        self.cubic.window().max(self.floor_bytes.load(Ordering::Relaxed))
    }

    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, idle: bool, rtt: &RttEstimator) {
        self.cubic.on_ack(now, sent, bytes, idle, rtt);
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, is_lasting: bool, lost: u64) {
        self.cubic.on_congestion_event(now, sent, is_lasting, lost);
    }

    fn on_sent(&mut self, now: Instant, bytes: u64, last_packet: u64) {
        self.cubic.on_sent(now, bytes, last_packet);
    }

    fn on_end_acks(&mut self, now: Instant, in_flight: u64, idle: bool, largest: Option<u64>) {
        self.cubic.on_end_acks(now, in_flight, idle, largest);
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.cubic.on_mtu_update(mtu);
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Floored {
            cubic: self.cubic.clone_box(),
            floor_bytes: Arc::clone(&self.floor_bytes),
        })
    }

    fn initial_window(&self) -> u64 {
        self.cubic.initial_window()
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
