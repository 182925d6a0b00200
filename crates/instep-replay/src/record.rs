//! Writing a replay as the match goes.

use std::io::Write;
use std::num::NonZeroU32;

use instep_core::engine::encode;
use instep_core::{Error, Fault, Input, Outcome, Snapshot, StateHash, Tick, View};

use crate::entries::{Announced, End, FAULT_MARK, IDENTITY_MARK, Index, input_bytes};
use crate::piece::{self, FileKind, Kind};
use crate::wire::{fits, pack_snapshot};
use crate::{Header, MAX_KEYFRAMES, MAX_MARK_BYTES, MAX_TICK_BYTES, Mark, Recording};

/// Ticks are written once a second, or sooner if their commands take this much.
const FLUSH_BYTES: usize = 1 << 20;

/// Where a recording that stopped can go on. [`Replay::resume_point`](crate::Replay::resume_point)
/// finds it.
#[derive(Clone, Debug)]
pub struct ResumePoint {
    pub(crate) bytes: u64,
    pub(crate) tick: Tick,
    pub(crate) index: Index,
    pub(crate) announced: Announced,
    pub(crate) keyframe_ticks: Option<NonZeroU32>,
    pub(crate) tick_rate: u16,
    pub(crate) identity: Option<[u8; 16]>,
    pub(crate) is_finished: bool,
    /// False once the file has an outcome, and in format 1, which has no place for one.
    pub(crate) wants_outcome: bool,
}

impl ResumePoint {
    /// The length to cut the file to, and to write on from.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The last tick that has its hash.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Whether the replay was finished, other than by a fault. Going on would remove its end, so do
    /// that only in a copy.
    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// What tells the match from every other, if a server recorded it.
    #[doc(hidden)]
    pub fn identity(&self) -> Option<[u8; 16]> {
        self.identity
    }

    /// The commands of the later ticks, which were announced and have no hash.
    pub fn announced(&self) -> impl ExactSizeIterator<Item = &[Input]> {
        self.announced.ticks.iter().map(Vec::as_slice)
    }
}

/// Writes a replay as the match goes. Whenever it stops, what it has written is a valid beginning,
/// and lacks less than a second of play.
///
/// After a failure to write, every call fails, so that nothing follows the gap.
#[cfg_attr(not(doctest), doc = include_str!("../doc/recorder.md"))]
pub struct Recorder<W> {
    out: W,
    /// `bytes` counts what has been written, and `tick` includes the waiting ticks.
    at: ResumePoint,
    waiting: Vec<(Vec<Input>, StateHash)>,
    waiting_bytes: usize,
    failure: Option<Error>,
}

impl<W: Write> Recorder<W> {
    /// Begins a replay at the present state. Unless that is a new match's, it is stored as a save.
    ///
    /// # Errors
    /// If it cannot be written, or the assets or the state are past a limit.
    pub fn start(out: W, view: &View, recording: Recording) -> Result<Recorder<W>, Error> {
        let save = (!view.is_fresh()).then(|| view.snapshot());
        if save.as_ref().is_some_and(|save| !fits(save)) {
            return Err(Error::Invalid("the state is too large to start a replay from".to_owned()));
        }
        let header = Header::new(view, recording, save.as_ref());
        let save = save.as_ref().map(pack_snapshot);
        let mut recorder = Recorder::begin(out, &header, save.as_deref())?;
        view.outcome().map_or(Ok(()), |outcome| recorder.outcome(outcome))?;
        if save.is_none() && recorder.wants_keyframe() {
            recorder.keyframe(&view.snapshot())?;
        }
        Ok(recorder)
    }

    pub(crate) fn begin(
        out: W,
        header: &Header,
        save: Option<&[u8]>,
    ) -> Result<Recorder<W>, Error> {
        let at = ResumePoint {
            bytes: 0,
            tick: header.first_tick(),
            index: Vec::new(),
            announced: Announced::default(),
            keyframe_ticks: header.keyframe_ticks(),
            tick_rate: header.tick_rate().get(),
            identity: None,
            is_finished: false,
            wants_outcome: header.format() > 1,
        };
        let mut bytes = piece::prelude(FileKind::Replay, header.format());
        piece::append(Kind::Header, &header.to_payload()?, &mut bytes)?;
        save.iter().try_for_each(|save| piece::append(Kind::Save, save, &mut bytes))?;
        let mut recorder = Recorder::resume(out, at);
        recorder.write(&bytes).map(|()| recorder)
    }

    /// Goes on with a replay. `out` must write on from [`ResumePoint::bytes`], with nothing after.
    pub fn resume(out: W, point: ResumePoint) -> Recorder<W> {
        Recorder { out, at: point, waiting: Vec::new(), waiting_bytes: 0, failure: None }
    }

    /// The last tick that has its hash.
    pub fn tick(&self) -> Tick {
        self.at.tick
    }

    /// What it writes to.
    pub fn get_ref(&self) -> &W {
        &self.out
    }

    /// Records a tick that has just been run on `inputs`, and a keyframe if one is due.
    ///
    /// # Errors
    /// If it cannot be written, is not the next tick, or has more than [`MAX_TICK_BYTES`].
    pub fn record(&mut self, inputs: &[Input], view: &View) -> Result<(), Error> {
        require_tick(view.tick(), self.at.tick + 1)?;
        self.push(inputs.to_vec(), view.hash())?;
        self.at.announced.pop();
        view.outcome().map_or(Ok(()), |outcome| self.outcome(outcome))?;
        if self.is_keyframe_due() { self.keyframe(&view.snapshot()) } else { Ok(()) }
    }

    /// Writes the commands of the next tick at once, ahead of its hash. It is for a host that does
    /// not simulate.
    ///
    /// # Errors
    /// If they cannot be written, or too many ticks are waiting for their hashes.
    pub fn announce(&mut self, inputs: &[Input]) -> Result<(), Error> {
        self.at
            .announced
            .push(inputs.to_vec())
            .map_err(|cause| Error::Invalid(cause.to_owned()))?;
        let tick = self.at.tick + self.at.announced.ticks.len() as u32;
        self.append(Kind::Announced, &encode(&(tick, inputs.to_vec())))
    }

    /// Gives the oldest announced tick its hash.
    ///
    /// # Errors
    /// If it cannot be written, or no tick is announced.
    pub fn confirm(&mut self, hash: StateHash) -> Result<(), Error> {
        self.take_announced().and_then(|inputs| self.push(inputs, hash))
    }

    /// The same as [`Recorder::confirm`], for a tick that ran on `inputs`: those that were
    /// announced, with some of them [void](Input::voided).
    ///
    /// # Errors
    /// As for [`Recorder::confirm`].
    #[doc(hidden)]
    pub fn confirm_amended(&mut self, inputs: &[Input], hash: StateHash) -> Result<(), Error> {
        self.take_announced().and_then(|_| self.push(inputs.to_vec(), hash))
    }

    fn take_announced(&mut self) -> Result<Vec<Input>, Error> {
        let none = || Error::Invalid("no tick is waiting for its hash".to_owned());
        self.at.announced.pop().ok_or_else(none)
    }

    /// Stores what tells the match from every other, unless the replay has that.
    ///
    /// # Errors
    /// If it cannot be written.
    #[doc(hidden)]
    pub fn identify(&mut self, identity: [u8; 16]) -> Result<(), Error> {
        if self.at.identity.replace(identity) == Some(identity) {
            return Ok(());
        }
        let digits = format!("{:032x}", u128::from_le_bytes(identity));
        self.mark(Mark::new(self.at.tick, IDENTITY_MARK, digits))
    }

    /// Whether the last tick that has its hash is one that should have a keyframe.
    #[doc(hidden)]
    pub fn is_keyframe_due(&self) -> bool {
        self.at.keyframe_ticks.is_some_and(|period| self.at.tick.get() % period == 0)
    }

    /// Whether [`Recorder::keyframe`] would store one now.
    pub fn wants_keyframe(&self) -> bool {
        let is_new = self.at.index.last().is_none_or(|&(last, _)| last < self.at.tick);
        self.at.keyframe_ticks.is_some() && is_new && self.at.index.len() < MAX_KEYFRAMES
    }

    /// Stores the state at the last tick that has its hash, unless keyframes are left out. One at
    /// the end of a match lets a divergence in its last seconds be explained.
    ///
    /// # Errors
    /// If it cannot be written, or is of another tick.
    pub fn keyframe(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        let tick = self.at.tick;
        require_tick(snapshot.tick(), tick)?;
        snapshot.outcome().map_or(Ok(()), |outcome| self.outcome(outcome))?;
        if self.wants_keyframe() && fits(snapshot) {
            self.store_keyframe(&[encode(&tick), pack_snapshot(snapshot)].concat())?;
        }
        Ok(())
    }

    pub(crate) fn store_keyframe(&mut self, payload: &[u8]) -> Result<(), Error> {
        self.flush()?;
        self.at.index.push((self.at.tick, self.at.bytes));
        self.append(Kind::Keyframe, payload)
    }

    /// Stores the match's outcome, unless the file has it. [`Recorder::record`] and
    /// [`Recorder::keyframe`] call this. Text past [`MAX_MARK_BYTES`] is cut.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn outcome(&mut self, outcome: &Outcome) -> Result<(), Error> {
        if !std::mem::take(&mut self.at.wants_outcome) {
            return Ok(());
        }
        let mut outcome = outcome.clone();
        outcome.text.truncate(outcome.text.floor_char_boundary(MAX_MARK_BYTES));
        self.append(Kind::Outcome, &encode(&outcome))
    }

    /// Adds a remark. Text past [`MAX_MARK_BYTES`] is cut.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn mark(&mut self, mut mark: Mark) -> Result<(), Error> {
        mark.kind.truncate(mark.kind.floor_char_boundary(MAX_MARK_BYTES));
        mark.text.truncate(mark.text.floor_char_boundary(MAX_MARK_BYTES - mark.kind.len()));
        self.append(Kind::Mark, &encode(&mark))
    }

    /// Records the commands on which the match faulted, so that playing the replay faults again.
    ///
    /// # Errors
    /// If they cannot be written.
    pub fn fault(&mut self, inputs: &[Input], fault: &Fault) -> Result<(), Error> {
        self.announce(inputs)?;
        self.mark(Mark::new(fault.tick, FAULT_MARK, fault.to_string()))
    }

    /// Writes the ticks that are waiting.
    ///
    /// # Errors
    /// If they cannot be written.
    pub fn flush(&mut self) -> Result<(), Error> {
        let mut bytes = Vec::new();
        if !self.waiting.is_empty() {
            let after = Tick::new(self.at.tick.get() - self.waiting.len() as u32);
            piece::append(
                Kind::Ticks,
                &encode(&(after, std::mem::take(&mut self.waiting))),
                &mut bytes,
            )?;
            self.waiting_bytes = 0;
        }
        self.write(&bytes)
    }

    /// Writes the index, which makes the replay whole, and gives the writer back.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn finish(mut self) -> Result<W, Error> {
        self.flush()?;
        let index = std::mem::take(&mut self.at.index);
        self.append(
            Kind::End,
            &encode(&End { last_tick: self.at.tick, index, offset: self.at.bytes }),
        )?;
        Ok(self.out)
    }

    pub(crate) fn push(&mut self, inputs: Vec<Input>, hash: StateHash) -> Result<(), Error> {
        let (tick, bytes) = (self.at.tick + 1, input_bytes(&inputs));
        if bytes > MAX_TICK_BYTES {
            return Err(Error::Invalid(format!(
                "tick {tick} has {bytes} bytes of commands, past the limit of {MAX_TICK_BYTES}"
            )));
        }
        self.failure.clone().map_or(Ok(()), Err)?;
        self.waiting.push((inputs, hash));
        (self.at.tick, self.waiting_bytes) = (tick, self.waiting_bytes + bytes);
        let is_due = self.waiting.len() >= usize::from(self.at.tick_rate)
            || self.waiting_bytes >= FLUSH_BYTES;
        if is_due { self.flush() } else { Ok(()) }
    }

    fn append(&mut self, kind: Kind, payload: &[u8]) -> Result<(), Error> {
        self.flush()?;
        let mut bytes = Vec::new();
        piece::append(kind, payload, &mut bytes)?;
        self.write(&bytes)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if self.failure.is_none() && !bytes.is_empty() {
            let written = self.out.write_all(bytes).and_then(|()| self.out.flush());
            self.failure = written.err().map(|cause| Error::io("cannot write the replay", &cause));
            self.at.bytes += bytes.len() as u64;
        }
        self.failure.clone().map_or(Ok(()), Err)
    }
}

fn require_tick(given: Tick, wanted: Tick) -> Result<(), Error> {
    let refusal =
        || Error::Invalid(format!("the replay needs tick {wanted} here, not tick {given}"));
    if given == wanted { Ok(()) } else { Err(refusal()) }
}
