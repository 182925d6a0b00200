//! What happened in a whole replay: its events, each entity's life, the outcome, and plots.
//!
//! A thread plays the replay once, in the background, and gives way to every frame. From the bottom
//! up: `walk`, `findings`, `worker`, `queries`.

mod findings;
mod queries;
#[cfg(test)]
mod tests;
mod walk;
mod worker;

use std::io;
use std::sync::{Arc, Condvar, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use instep_core::Id;
use serde::Deserialize;
use serde_json::Value as Json;

use self::findings::Findings;
pub(crate) use self::findings::Room;
pub(crate) use self::queries::IndexRequest;
pub(crate) use self::walk::Origin;
use self::worker::{Gate, Shared, Worker};
use crate::frame::Frame;
use crate::state::lock;

/// After a frame, the worker waits as long as that took, up to this, for the page to draw it and
/// ask for the next.
const MAX_PAUSE: Duration = Duration::from_millis(150);

/// What can be asked of the index.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Topic {
    Status,
    Events,
    Jump,
    Plot,
}

/// Dropping it stops its thread.
pub(crate) struct Index {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

/// Keeps the worker from its next tick, until it is dropped.
struct Hold<'a>(&'a Shared, Instant);

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let mut gate = lock(&self.0.gate);
        gate.holds -= 1;
        gate.not_before = Instant::now() + self.1.elapsed().min(MAX_PAUSE);
        self.0.changed.notify_all();
    }
}

impl Index {
    /// It does no work until it is first asked.
    pub(crate) fn start(origin: Origin, room: Room) -> io::Result<Index> {
        let (reader, not_before) = (&origin.reader, Instant::now());
        let rate = reader.header().tick_rate().get();
        let shared = Arc::new(Shared {
            findings: Mutex::new(Findings::new(reader.first(), reader.last, rate, room)),
            gate: Mutex::new(Gate { is_wanted: false, is_closed: false, holds: 0, not_before }),
            changed: Condvar::new(),
        });
        let its_own = Arc::clone(&shared);
        let thread = std::thread::Builder::new().spawn(move || Worker::run(&its_own, origin))?;
        Ok(Index { shared, thread: Some(thread) })
    }

    /// Makes a frame while the worker waits, and adds what the index knows of its tick.
    pub(crate) fn frame(&self, id: Option<Id>, make: impl FnOnce() -> Frame) -> Frame {
        lock(&self.shared.gate).holds += 1;
        let _hold = Hold(&self.shared, Instant::now());
        let mut frame = make();
        if frame.reached.is_none() {
            lock(&self.shared.findings).complete(&mut frame, id);
        }
        frame
    }

    /// Says what is known so far. It never waits for more.
    pub(crate) fn answer(&self, topic: Topic, request: &IndexRequest) -> Json {
        let mut findings = lock(&self.shared.findings);
        let answer = match topic {
            Topic::Status => findings.status(request),
            Topic::Events => findings.events(request),
            Topic::Jump => findings.jump(request),
            Topic::Plot => findings.plot(request),
        };
        drop(findings);
        lock(&self.shared.gate).is_wanted = true;
        self.shared.changed.notify_all();
        answer
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        lock(&self.shared.gate).is_closed = true;
        self.shared.changed.notify_all();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
