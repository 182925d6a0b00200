//! The recent past of a match: a few keyframes, and every tick since the oldest.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use instep_core::{Error, Input, Snapshot, StateHash, Tick};
use instep_replay::wire::{pack_snapshot, unpack_snapshot};
use instep_replay::{Build, Recorder, Recording};

use crate::engine::{Engine, Restorer};

/// Past this many keyframes, one from the middle goes.
const MAX_KEYFRAMES: usize = 64;

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) inputs: Arc<[Input]>,
    /// None while a relay's vote is open.
    pub(crate) hash: Option<StateHash>,
    pub(crate) due: Duration,
}

#[derive(Clone)]
pub(crate) struct Keyframe {
    pub(crate) tick: Tick,
    pub(crate) hash: StateHash,
    pub(crate) packed: Arc<[u8]>,
}

impl Keyframe {
    pub(crate) fn of(state: &Snapshot) -> Keyframe {
        Keyframe { tick: state.tick(), hash: state.hash(), packed: pack_snapshot(state).into() }
    }
}

pub(crate) struct Log {
    /// The tick that the entries follow, and its hash.
    start: (Tick, StateHash),
    /// By rising tick. The first is at the start, unless [`Log::forget`] has taken it.
    keyframes: VecDeque<Keyframe>,
    /// Each with the weight of all entries up to it.
    entries: VecDeque<(Entry, u64)>,
    weight: u64,
}

/// An input's bytes in a frame.
pub(crate) fn weight(input: &Input) -> usize {
    input.bytes().len() + 6
}

/// About the memory that a tick takes.
pub(crate) fn tick_weight(inputs: &[Input]) -> usize {
    64 + inputs.iter().map(|input| weight(input) + size_of::<Input>()).sum::<usize>()
}

impl Log {
    pub(crate) fn new(first: Keyframe) -> Log {
        let start = (first.tick, first.hash);
        Log { start, keyframes: VecDeque::from([first]), entries: VecDeque::new(), weight: 0 }
    }

    pub(crate) fn oldest(&self) -> Tick {
        self.start.0
    }

    pub(crate) fn head(&self) -> Tick {
        self.oldest() + self.entries.len() as u32
    }

    fn place(&self, tick: Tick) -> Option<usize> {
        Some(tick.since(self.oldest()).checked_sub(1)? as usize)
    }

    pub(crate) fn entry(&self, tick: Tick) -> Option<&Entry> {
        self.entries.get(self.place(tick)?).map(|(entry, _)| entry)
    }

    pub(crate) fn hash(&self, tick: Tick) -> Option<StateHash> {
        if tick == self.oldest() { Some(self.start.1) } else { self.entry(tick)?.hash }
    }

    pub(crate) fn push(&mut self, entry: Entry) {
        self.weight += tick_weight(&entry.inputs) as u64;
        self.entries.push_back((entry, self.weight));
    }

    pub(crate) fn set_hash(&mut self, tick: Tick, hash: StateHash) {
        if let Some((entry, _)) = self.place(tick).and_then(|place| self.entries.get_mut(place)) {
            entry.hash = Some(hash);
        }
    }

    /// About the memory that the ticks after this one take.
    pub(crate) fn weight_after(&self, tick: Tick) -> u64 {
        let next = self.entries.get(tick.since(self.oldest()) as usize);
        next.map_or(0, |(entry, so_far)| self.weight - so_far + tick_weight(&entry.inputs) as u64)
    }

    pub(crate) fn newest_keyframe(&self) -> Option<&Keyframe> {
        self.keyframes.back()
    }

    /// The tick of the newest keyframe at or before this one, or else the oldest tick.
    pub(crate) fn base(&self, tick: Tick) -> Tick {
        self.keyframe(tick).map_or(self.oldest(), |keyframe| keyframe.tick)
    }

    /// The newest keyframe at or before a tick.
    pub(crate) fn keyframe(&self, tick: Tick) -> Option<&Keyframe> {
        self.keyframes.iter().rfind(|keyframe| keyframe.tick <= tick)
    }

    pub(crate) fn add_keyframe(&mut self, keyframe: Keyframe) {
        let is_newest = self.newest_keyframe().is_none_or(|newest| keyframe.tick > newest.tick);
        if is_newest && keyframe.tick >= self.oldest() {
            self.keyframes.push_back(keyframe);
        }
        if self.keyframes.len() > MAX_KEYFRAMES {
            let gap = |&place: &usize| {
                self.keyframes[place + 1].tick.since(self.keyframes[place - 1].tick)
            };
            (1..MAX_KEYFRAMES).min_by_key(gap).and_then(|place| self.keyframes.remove(place));
        }
    }

    /// Forgets what is not needed to rebuild this tick and all after it.
    pub(crate) fn trim(&mut self, needed: Tick) {
        self.forget(self.base(needed));
    }

    /// Forgets all before a tick that has its hash, even if no keyframe is left.
    pub(crate) fn forget(&mut self, tick: Tick) {
        let Some(hash) = self.hash(tick) else { return };
        self.entries.drain(..tick.since(self.oldest()) as usize);
        self.keyframes.retain(|keyframe| keyframe.tick >= tick);
        self.start = (tick, hash);
    }

    /// As [`Log::trim`], but the oldest keyframe and all ticks stay while they are within a weight.
    pub(crate) fn thin(&mut self, needed: Tick, most_weight: u64) {
        if self.weight > most_weight {
            return self.trim(needed);
        }
        while self.keyframes.get(2).is_some_and(|next| next.tick <= needed) {
            self.keyframes.remove(1);
        }
    }

    /// The oldest keyframe, and the ticks from it to `last`.
    pub(crate) fn whole_lead_up(&self, last: Tick) -> Option<LeadUp> {
        self.lead_up(self.keyframes.front()?.tick, last)
    }

    /// The last keyframe at or before `from`, and the ticks from it to `last`.
    pub(crate) fn lead_up(&self, from: Tick, last: Tick) -> Option<LeadUp> {
        let keyframe = self.keyframe(from)?.clone();
        let ticks = (keyframe.tick.get()..last.get()).map(|tick| Tick::new(tick + 1));
        let entries = ticks.map_while(|tick| self.entry(tick).cloned()).collect();
        Some(LeadUp { entries, keyframe })
    }
}

/// A keyframe, and the ticks after it.
#[derive(Clone)]
pub(crate) struct LeadUp {
    pub(crate) keyframe: Keyframe,
    pub(crate) entries: Vec<Entry>,
}

impl LeadUp {
    pub(crate) fn hash(&self, tick: Tick) -> Option<StateHash> {
        self.entries.get(tick.since(self.keyframe.tick).checked_sub(1)? as usize)?.hash
    }

    pub(crate) fn end_at(&mut self, tick: Tick) {
        self.entries.truncate(tick.since(self.keyframe.tick) as usize);
    }

    /// A Sim at the keyframe. Where that is the match's start, it is made without a restore, since a
    /// restore may be the very thing that goes wrong.
    pub(crate) fn sim(&self, restorer: &Restorer) -> Result<Box<dyn Engine>, Error> {
        let fresh = (self.keyframe.tick.get() == 0).then(|| restorer(None).ok()).flatten();
        match fresh.filter(|fresh| fresh.view().hash() == self.keyframe.hash) {
            Some(fresh) => Ok(fresh),
            None => restorer(Some(unpack_snapshot(&self.keyframe.packed)?)),
        }
    }

    pub(crate) fn replay(&self, restorer: &Restorer, build: Build) -> Result<Vec<u8>, Error> {
        let recording = Recording::new(build).with_keyframes(None);
        let mut recorder = Recorder::start(Vec::new(), self.sim(restorer)?.view(), recording)?;
        for entry in &self.entries {
            recorder.announce(&entry.inputs)?;
            entry.hash.map_or(Ok(()), |hash| recorder.confirm(hash))?;
        }
        recorder.finish()
    }
}
