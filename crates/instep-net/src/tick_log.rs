//! The recent past of a match: a few keyframes, and every tick since the oldest.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use instep_core::engine::encode;
use instep_core::{AnySim, Error, Input, Snapshot, StateHash, Tick};
use instep_replay::wire::{pack_snapshot, unpack_snapshot};
use instep_replay::{Build, Recorder, Recording};

use crate::sim_factory::SimFactory;

/// A server that simulates keeps a keyframe this often.
pub(crate) const KEYFRAME_TICKS: u32 = 200;
/// Past this many keyframes, one from the middle goes.
const MAX_KEYFRAMES: usize = 64;

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) inputs: Arc<[Input]>,
    /// None while a relay's vote is open.
    pub(crate) hash: Option<StateHash>,
    pub(crate) due: Duration,
}

impl Entry {
    /// Runs the tick, and says whether that gave its hash.
    pub(crate) fn repeats_on(&self, sim: &mut AnySim) -> bool {
        sim.step_inputs(&self.inputs).ok().map(|stepped| stepped.hash) == self.hash
    }

    /// A tick for which no clock is kept.
    pub(crate) fn undated(inputs: impl Into<Arc<[Input]>>, hash: Option<StateHash>) -> Entry {
        Entry { inputs: inputs.into(), hash, due: Duration::ZERO }
    }
}

#[derive(Clone)]
pub(crate) struct Keyframe {
    pub(crate) tick: Tick,
    pub(crate) hash: StateHash,
    pub(crate) state_bytes: u64,
    stored: Stored,
}

#[derive(Clone)]
enum Stored {
    Packed(Arc<[u8]>),
    Unpacked(Arc<Snapshot>),
}

impl Keyframe {
    pub(crate) fn of(state: &Snapshot) -> Keyframe {
        let (tick, hash, state_bytes) = (state.tick(), state.hash(), state.state_bytes());
        Keyframe { tick, hash, state_bytes, stored: Stored::Packed(pack_snapshot(state).into()) }
    }

    /// For a client that is catching up, and has no time to pack it.
    pub(crate) fn unpacked(state: Snapshot) -> Keyframe {
        let (tick, hash, state_bytes) = (state.tick(), state.hash(), state.state_bytes());
        Keyframe { tick, hash, state_bytes, stored: Stored::Unpacked(Arc::new(state)) }
    }

    pub(crate) fn packed(&self) -> Arc<[u8]> {
        match &self.stored {
            Stored::Packed(packed) => Arc::clone(packed),
            Stored::Unpacked(state) => pack_snapshot(state).into(),
        }
    }

    pub(crate) fn state(&self) -> Result<Cow<'_, Snapshot>, Error> {
        match &self.stored {
            Stored::Packed(packed) => unpack_snapshot(packed).map(Cow::Owned),
            Stored::Unpacked(state) => Ok(Cow::Borrowed(state)),
        }
    }
}

/// Stands for every input from the match's start up to some tick. After a power cut, it shows
/// whether a client ran the ticks that the server has, or ticks that were lost.
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputsDigest([u8; 16]);

impl InputsDigest {
    pub(crate) fn then(self, inputs: &[Input]) -> InputsDigest {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&self.0);
        for input in inputs {
            hasher.update(&encode(input));
        }
        let digest = hasher.finalize();
        InputsDigest(std::array::from_fn(|place| digest.as_bytes()[place]))
    }
}

struct Logged {
    entry: Entry,
    /// Of this entry and all before it.
    weight: u64,
    digest: InputsDigest,
}

pub(crate) struct TickLog {
    /// By rising tick. There is always one, and the entries follow the first.
    keyframes: VecDeque<Keyframe>,
    first_digest: InputsDigest,
    entries: VecDeque<Logged>,
    agreed: Tick,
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

impl TickLog {
    pub(crate) fn new(first: Keyframe, first_digest: InputsDigest) -> TickLog {
        let (agreed, keyframes) = (first.tick, VecDeque::from([first]));
        TickLog { keyframes, first_digest, entries: VecDeque::new(), agreed, weight: 0 }
    }

    pub(crate) fn oldest(&self) -> Tick {
        self.keyframes[0].tick
    }

    pub(crate) fn head(&self) -> Tick {
        self.oldest() + self.entries.len() as u32
    }

    /// The last tick that has its hash.
    pub(crate) fn agreed(&self) -> Tick {
        self.agreed
    }

    fn logged(&self, tick: Tick) -> Option<&Logged> {
        self.entries.get(tick.since(self.oldest()).checked_sub(1)? as usize)
    }

    pub(crate) fn entry(&self, tick: Tick) -> Option<&Entry> {
        self.logged(tick).map(|logged| &logged.entry)
    }

    pub(crate) fn hash(&self, tick: Tick) -> Option<StateHash> {
        if tick == self.oldest() { Some(self.keyframes[0].hash) } else { self.entry(tick)?.hash }
    }

    pub(crate) fn digest(&self, tick: Tick) -> Option<InputsDigest> {
        Some(if tick == self.oldest() { self.first_digest } else { self.logged(tick)?.digest })
    }

    pub(crate) fn push(&mut self, entry: Entry) {
        let before = self.entries.back().map_or(self.first_digest, |last| last.digest);
        self.weight += tick_weight(&entry.inputs) as u64;
        if entry.hash.is_some() {
            self.agreed = self.head() + 1;
        }
        let digest = before.then(&entry.inputs);
        self.entries.push_back(Logged { entry, weight: self.weight, digest });
    }

    /// Gives its hash to the first tick that has none.
    pub(crate) fn settle(&mut self, hash: StateHash) {
        let place = self.agreed.since(self.oldest()) as usize;
        if let Some(logged) = self.entries.get_mut(place) {
            (logged.entry.hash, self.agreed) = (Some(hash), self.agreed + 1);
        }
    }

    /// Replaces the inputs of the first tick that has no hash.
    pub(crate) fn amend(&mut self, inputs: Arc<[Input]>) {
        self.weight -= self.weight_after(self.agreed);
        let mut open = self.entries.split_off(self.agreed.since(self.oldest()) as usize);
        if let Some(first) = open.front_mut() {
            first.entry.inputs = inputs;
        }
        open.into_iter().for_each(|logged| self.push(logged.entry));
    }

    /// Takes every tick so far to have been due at this time. A replay does not say when they were.
    pub(crate) fn date(&mut self, now: Duration) {
        self.entries.iter_mut().for_each(|logged| logged.entry.due = now);
    }

    /// About the memory that the ticks after this one take.
    pub(crate) fn weight_after(&self, tick: Tick) -> u64 {
        let next = self.entries.get(tick.since(self.oldest()) as usize);
        next.map_or(0, |next| self.weight - next.weight + tick_weight(&next.entry.inputs) as u64)
    }

    pub(crate) fn newest_keyframe(&self) -> &Keyframe {
        &self.keyframes[self.keyframes.len() - 1]
    }

    /// The newest keyframe at or before a tick.
    pub(crate) fn keyframe(&self, tick: Tick) -> Option<&Keyframe> {
        self.keyframes.iter().rfind(|keyframe| keyframe.tick <= tick)
    }

    pub(crate) fn add_keyframe(&mut self, keyframe: Keyframe) {
        if keyframe.tick > self.newest_keyframe().tick {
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
        let Some(first) = self.keyframe(needed).map(|keyframe| keyframe.tick) else { return };
        let Some(digest) = self.digest(first) else { return };
        self.entries.drain(..first.since(self.oldest()) as usize);
        self.keyframes.retain(|keyframe| keyframe.tick >= first);
        self.first_digest = digest;
    }

    /// As [`TickLog::trim`], but the oldest keyframe and all ticks stay while within a weight.
    pub(crate) fn thin(&mut self, needed: Tick, most_weight: u64) {
        if self.weight > most_weight {
            return self.trim(needed);
        }
        while self.keyframes.get(2).is_some_and(|next| next.tick <= needed) {
            self.keyframes.remove(1);
        }
    }

    /// The ticks after `after`, up to `last`.
    pub(crate) fn entries(&self, after: Tick, last: Tick) -> Vec<Entry> {
        let ticks = (after.get()..last.get()).map(|tick| Tick::new(tick + 1));
        ticks.map_while(|tick| self.entry(tick).cloned()).collect()
    }

    /// The oldest keyframe, and the ticks from it to `last`.
    pub(crate) fn whole_lead_up(&self, last: Tick) -> LeadUp {
        LeadUp { keyframe: self.keyframes[0].clone(), entries: self.entries(self.oldest(), last) }
    }

    /// The last keyframe at or before `from`, and the ticks from it to `last`.
    pub(crate) fn lead_up(&self, from: Tick, last: Tick) -> Option<LeadUp> {
        let keyframe = self.keyframe(from)?.clone();
        Some(LeadUp { entries: self.entries(keyframe.tick, last), keyframe })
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
    pub(crate) fn sim(&self, factory: &SimFactory) -> Result<AnySim, Error> {
        let fresh = (self.keyframe.tick.get() == 0).then(|| factory.start().ok()).flatten();
        match fresh.filter(|fresh| fresh.hash() == self.keyframe.hash) {
            Some(fresh) => Ok(fresh),
            None => factory.restore(self.keyframe.state()?.into_owned()),
        }
    }

    pub(crate) fn replay(&self, factory: &SimFactory, build: Build) -> Result<Vec<u8>, Error> {
        let recording = Recording::new(build).with_keyframes(None);
        let mut recorder = Recorder::start(Vec::new(), &*self.sim(factory)?, recording)?;
        for entry in &self.entries {
            recorder.announce(&entry.inputs)?;
            entry.hash.map_or(Ok(()), |hash| recorder.confirm(hash))?;
        }
        recorder.finish()
    }
}
