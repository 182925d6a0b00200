//! The state that runs only the server's ticks, and what is known of whether it is right.

use instep_core::{AnySim, Error, Input, Snapshot, StateHash, Tick};

use super::drills::{Drills, FieldPath};
use super::history::History;
use crate::farewell::tidy;
use crate::protocol::{FAULTED, Frame, Standing};
use crate::tick_log::{Entry, InputsDigest, Keyframe, TickLog};

/// The ticks that lead up to evidence start from a new keyframe once they take this much memory.
const KEYFRAME_WEIGHT: u64 = 2 << 20;
/// A resumed relay can ask again for the hashes of this many ticks that it had agreed.
const REPORTED_AGAIN_TICKS: u32 = 2000;

/// A tick that has run.
pub(super) struct Ran {
    pub(super) hash: StateHash,
    pub(super) drilled: Option<Result<FieldPath, Error>>,
}

pub(super) struct Verified {
    peer: AnySim,
    /// The ticks that it has run, each with its own hash.
    log: TickLog,
    /// The last tick that is known to be right.
    settled: Tick,
    /// Whether a hash of it is known to be wrong.
    has_diverged: bool,
    /// The panic that stopped it. In a relay that need not be a desync.
    fault: Option<String>,
    history: History,
}

impl Verified {
    /// `peer` has just restored the keyframe.
    pub(super) fn new(peer: AnySim, keyframe: Keyframe, inputs: InputsDigest) -> Verified {
        let (settled, log) = (keyframe.tick, TickLog::new(keyframe, inputs));
        Verified {
            peer,
            log,
            settled,
            has_diverged: false,
            fault: None,
            history: History::default(),
        }
    }

    pub(super) fn into_peer(self) -> AnySim {
        self.peer
    }

    pub(super) fn peer(&self) -> &AnySim {
        &self.peer
    }

    pub(super) fn peer_mut(&mut self) -> &mut AnySim {
        &mut self.peer
    }

    pub(super) fn log(&self) -> &TickLog {
        &self.log
    }

    pub(super) fn settled(&self) -> Tick {
        self.settled
    }

    pub(super) fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }

    pub(super) fn has_diverged(&self) -> bool {
        self.has_diverged
    }

    /// The inputs of the last tick that it has run.
    pub(super) fn last_inputs(&self) -> &[Input] {
        self.log.entry(self.log.head()).map_or(&[], |entry| &entry.inputs)
    }

    /// Whether it can run more ticks.
    pub(super) fn is_sound(&self) -> bool {
        !self.has_diverged && self.fault.is_none()
    }

    pub(super) fn history_bytes(&self) -> u64 {
        self.history.bytes()
    }

    /// Takes a relay's word that the hashes up to a tick were right.
    pub(super) fn settle(&mut self, tick: Tick) {
        self.settled = self.settled.max(tick.min(self.log.head()));
    }

    /// Takes the server's word that a hash was wrong. Says whether that is news.
    pub(super) fn diverge(&mut self) -> bool {
        !std::mem::replace(&mut self.has_diverged, true)
    }

    /// What to tell the server on a new link, so as to keep this state.
    pub(super) fn standing(&self) -> Option<Standing> {
        let (oldest, settled, tick) = (self.log.oldest(), self.settled, self.log.head());
        let (settled_hash, inputs) = self.log.hash(settled).zip(self.log.digest(tick))?;
        self.is_sound().then_some(Standing { oldest, settled, settled_hash, tick, inputs })
    }

    /// Runs a tick, and checks it against the frame's hash if that has one.
    pub(super) fn run(&mut self, frame: Frame, drills: &mut Drills, history_bytes: u64) -> Ran {
        let Frame { tick, hash: right, inputs, .. } = frame;
        self.fault = self.peer.step_inputs(&inputs).err().map(|fault| tidy(&fault.to_string()));
        let drilled = self.fault.is_none().then(|| drills.run(&mut self.peer)).flatten();
        let hash = if self.fault.is_some() { FAULTED } else { self.peer.hash() };
        self.log.push(Entry::undated(inputs, Some(hash)));
        self.has_diverged = right.is_some_and(|right| right != hash || self.fault.is_some());
        if self.is_sound() {
            match right {
                Some(_) => self.settled = tick,
                None => self.history.keep(&self.peer, self.settled, history_bytes),
            }
            if self.log.weight_after(self.log.newest_keyframe().tick) > KEYFRAME_WEIGHT {
                self.log.add_keyframe(Keyframe::of(&self.peer.snapshot()));
            }
            self.log.trim(Tick::new(self.settled.get().saturating_sub(REPORTED_AGAIN_TICKS)));
        }
        Ran { hash, drilled }
    }

    /// Notes that a relay has asked about a tick's state, and may ask again.
    pub(super) fn hold(&mut self, tick: Tick) {
        self.history.hold(tick);
    }

    /// The kept state at a tick, or else the first after it that is kept.
    pub(super) fn kept_at_or_after(&self, tick: Tick) -> Option<&Snapshot> {
        self.history.at_or_after(tick)
    }
}
