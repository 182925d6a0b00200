//! Reading a replay in any order, without its game's code.

use std::io::{Read, Seek, Write};

use instep_core::{Error, Fingerprint, Outcome, Snapshot, StateHash, Tick};

use crate::entries::{End, Entries, Entry, Index};
use crate::piece::Kind;
use crate::{Frame, Header, Mark, Recorder, ResumePoint};

/// A survey keeps this many marks, and this much of their text.
const MAX_SURVEYED_MARKS: usize = 10_000;
const MAX_SURVEYED_MARK_BYTES: usize = 16 << 20;
/// And this many ticks with commands.
const MAX_SURVEYED_TICKS: usize = 1 << 22;

/// A replay, open for reading. One that is cut short or damaged can be read up to there.
///
/// It trusts the keyframes and the index. [`Verifier`](crate::Verifier) trusts nothing.
pub struct Replay<R> {
    pub(crate) entries: Entries<R>,
    index: Index,
    last_tick: Tick,
    /// Why the index could not be used.
    flaw: Option<Error>,
}

/// What [`Replay::survey`] finds by reading the whole file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Survey {
    /// The last tick that could be read.
    pub last_tick: Tick,
    /// Its hash.
    pub last_hash: StateHash,
    /// The number of commands.
    pub commands: u64,
    /// Each tick that has commands, and how many: the first 4,194,304 such ticks.
    pub busy_ticks: Vec<(Tick, u32)>,
    /// The first 10,000 marks.
    pub marks: Vec<Mark>,
    /// The outcome that the file states. A file of format 1 states none, and a relay's may not.
    /// [`Replay::find_outcome`] works for those too.
    pub outcome: Option<Outcome>,
    /// Why the file stops there, unless it is whole.
    pub flaw: Option<Error>,
}

impl<R: Read + Seek> Replay<R> {
    /// Reads the header and the index. Without an index, it reads as far as it can.
    ///
    /// # Errors
    /// If it is no replay, or its header cannot be read.
    pub fn open(source: R) -> Result<Replay<R>, Error> {
        let entries = Entries::open(source)?;
        let mut replay = Replay { last_tick: entries.tick, entries, index: Vec::new(), flaw: None };
        match replay.stored_end() {
            Some(end) => (replay.last_tick, replay.index) = (end.last_tick, end.index),
            None => drop(replay.survey()?),
        }
        Ok(replay)
    }

    fn stored_end(&mut self) -> Option<End> {
        let pieces = &mut self.entries.pieces;
        let offset = pieces.last_word().ok()?;
        pieces.go_to(offset).ok()?;
        let end: End = pieces.expect(Kind::End).ok()?.decode().ok()?;
        pieces.expect_no_more().ok()?;
        let ticks = self.first_tick()..=end.last_tick;
        let is_inside = |&(tick, place): &(Tick, u64)| ticks.contains(&tick) && place < offset;
        let is_sound = !ticks.is_empty()
            && end.index.iter().all(is_inside)
            && end.index.is_sorted_by(|a, b| a.0 < b.0);
        is_sound.then_some(end)
    }

    /// Its header.
    pub fn header(&self) -> &Header {
        &self.entries.header
    }

    /// Gives it the assets that were left out. `find` is asked for each.
    ///
    /// # Errors
    /// If one is not found, or is not what its fingerprint says.
    pub fn supply_assets(
        &mut self,
        find: impl FnMut(Fingerprint) -> Option<Vec<u8>>,
    ) -> Result<(), Error> {
        self.entries.header.supply_assets(find)
    }

    /// The tick that it starts at.
    pub fn first_tick(&self) -> Tick {
        self.header().first_tick()
    }

    /// The last tick that it has.
    pub fn last_tick(&self) -> Tick {
        self.last_tick
    }

    /// Why it stops before its end, if that is known yet. [`Replay::survey`] looks everywhere.
    pub fn flaw(&self) -> Option<&Error> {
        self.flaw.as_ref()
    }

    /// The ticks whose state it stores, rising.
    pub fn keyframes(&self) -> impl DoubleEndedIterator<Item = Tick> {
        let is_apart = self.index.first().is_none_or(|&(tick, _)| tick != self.first_tick());
        let save = (self.header().is_from_save() && is_apart).then(|| self.first_tick());
        save.into_iter().chain(self.index.iter().map(|&(tick, _)| tick))
    }

    /// The last stored state at or before a tick, if there is one. It lacks its Setup.
    ///
    /// # Errors
    /// If that keyframe is damaged.
    pub fn keyframe(&mut self, tick: Tick) -> Result<Option<Snapshot>, Error> {
        let place = self.place_before(tick);
        self.entries.go_to(place)?;
        let Some((tick, offset)) = place else {
            return if tick < self.first_tick() { Ok(None) } else { self.entries.save() };
        };
        match self.entries.next()? {
            Some(Entry::Keyframe(keyframe)) => keyframe.snapshot().map(Some),
            _ => Err(Error::corrupt(
                "the index",
                format!("byte {offset} holds no keyframe of tick {tick}"),
            )),
        }
    }

    fn place_before(&self, tick: Tick) -> Option<(Tick, u64)> {
        self.index[..self.index.partition_point(|&(other, _)| other <= tick)].last().copied()
    }

    /// One recorded tick. No commands lead to the first.
    ///
    /// # Errors
    /// If it lacks that tick, or is damaged on the way.
    pub fn frame(&mut self, tick: Tick) -> Result<Frame, Error> {
        self.require(tick)?;
        if tick == self.first_tick() {
            return Ok(self.entries.first_frame());
        }
        self.frames_from(tick).next().unwrap_or_else(|| Err(ends_early(tick)))
    }

    /// The recorded ticks from this one on. The first tick has no frame, since no commands lead to
    /// it. A flaw in the file is the last item.
    pub fn frames_from(&mut self, tick: Tick) -> impl Iterator<Item = Result<Frame, Error>> {
        let place =
            tick.get().checked_sub(1).and_then(|before| self.place_before(Tick::new(before)));
        let (mut sought, mut has_failed) = (self.entries.go_to(place), false);
        let frames = std::iter::from_fn(move || {
            if has_failed {
                return None;
            }
            let frame =
                std::mem::replace(&mut sought, Ok(())).and_then(|()| self.entries.next_frame());
            has_failed = frame.is_err();
            frame.transpose()
        });
        frames.skip_while(move |frame| frame.as_ref().is_ok_and(|frame| frame.tick < tick))
    }

    /// Reads the whole file, and checks every checksum. From then on, the replay ends at its first
    /// flaw.
    ///
    /// # Errors
    /// If the source cannot seek.
    pub fn survey(&mut self) -> Result<Survey, Error> {
        self.entries.go_to(None)?;
        let Frame { tick: last_tick, hash: last_hash, .. } = self.entries.first_frame();
        let mut survey = Survey {
            last_tick,
            last_hash,
            commands: 0,
            busy_ticks: Vec::new(),
            marks: Vec::new(),
            outcome: None,
            flaw: None,
        };
        let mut mark_bytes = 0usize;
        survey.flaw = loop {
            match self.entries.next() {
                Ok(Some(Entry::Frame(Frame { tick, inputs, hash }))) => {
                    (survey.last_tick, survey.last_hash) = (tick, hash);
                    survey.commands += inputs.len() as u64;
                    if !inputs.is_empty() && survey.busy_ticks.len() < MAX_SURVEYED_TICKS {
                        survey.busy_ticks.push((tick, inputs.len() as u32));
                    }
                }
                Ok(Some(Entry::Mark(mark))) => {
                    mark_bytes = mark_bytes.saturating_add(mark.kind.len() + mark.text.len());
                    if survey.marks.len() < MAX_SURVEYED_MARKS
                        && mark_bytes <= MAX_SURVEYED_MARK_BYTES
                    {
                        survey.marks.push(mark);
                    }
                }
                Ok(Some(Entry::Keyframe(_))) => {}
                Ok(None) => break None,
                Err(flaw) => break Some(flaw),
            }
        };
        let found = self
            .entries
            .ledger
            .as_ref()
            .map(|ledger| (ledger.index.clone(), ledger.outcome.clone()));
        (self.index, survey.outcome) = found.unwrap_or_default();
        (self.last_tick, self.flaw) = (survey.last_tick, survey.flaw.clone());
        Ok(survey)
    }

    /// Where a [`Recorder`](crate::Recorder) can go on with this replay. A tail of zeros, which a
    /// power cut can leave, counts as a cut.
    ///
    /// # Errors
    /// If it is damaged, and not merely cut: going on would throw away what follows the damage.
    pub fn resume_point(&mut self) -> Result<ResumePoint, Error> {
        self.survey()?
            .flaw
            .filter(|flaw| !matches!(flaw, Error::Truncated { .. }))
            .map_or(Ok(()), Err)?;
        let ledger = self.entries.ledger.take().unwrap_or_default();
        Ok(ResumePoint {
            bytes: self.entries.sound_bytes,
            tick: self.last_tick,
            index: ledger.index,
            announced: ledger.announced,
            keyframe_ticks: self.header().keyframe_ticks(),
            tick_rate: self.header().tick_rate().get(),
            identity: ledger.identity,
            is_finished: self.flaw.is_none()
                && ledger.faulted_at.is_none_or(|tick| tick <= self.last_tick),
            wants_outcome: self.header().format() > 1 && ledger.outcome.is_none(),
        })
    }

    /// Writes a whole replay of the ticks up to `last`, without marks. It holds the assets that
    /// this one has, or has been given.
    ///
    /// # Errors
    /// If this one lacks that tick or is damaged before it, or the copy cannot be written.
    #[doc(hidden)]
    pub fn copy_until<W: Write>(
        &mut self,
        last: Tick,
        with_keyframes: bool,
        out: W,
    ) -> Result<W, Error> {
        self.require(last)?;
        let save = self.entries.save.as_ref().map(|piece| piece.payload.as_slice());
        let mut recorder = Recorder::begin(out, self.header(), save)?;
        self.entries.go_to(None)?;
        loop {
            match self.entries.next() {
                Ok(Some(Entry::Keyframe(keyframe))) if with_keyframes => {
                    recorder.store_keyframe(&keyframe.piece.payload)?
                }
                Ok(Some(Entry::Keyframe(_) | Entry::Mark(_))) => {}
                _ if recorder.tick() == last => {
                    let outcome = self.entries.ledger.take().and_then(|ledger| ledger.outcome);
                    let reached = outcome.filter(|outcome| outcome.tick <= Some(last));
                    reached.map_or(Ok(()), |outcome| recorder.outcome(&outcome))?;
                    return recorder.finish();
                }
                Ok(Some(Entry::Frame(frame))) => recorder.push(frame.inputs, frame.hash)?,
                Ok(None) => return Err(ends_early(last)),
                Err(flaw) => return Err(flaw),
            }
        }
    }

    /// Checks that the replay has a tick.
    ///
    /// # Errors
    /// If it has not. Where a flaw cut it off, that is the error.
    #[doc(hidden)]
    pub fn require(&self, tick: Tick) -> Result<(), Error> {
        let (first, last) = (self.first_tick(), self.last_tick);
        match &self.flaw {
            _ if (first..=last).contains(&tick) => Ok(()),
            Some(flaw) if tick > last => Err(flaw.clone()),
            _ => Err(Error::Invalid(format!(
                "the replay has ticks {first} to {last}, and no tick {tick}"
            ))),
        }
    }
}

/// The index promised a tick that the file lacks.
pub(crate) fn ends_early(tick: Tick) -> Error {
    Error::corrupt("the index", format!("the file ends before tick {tick}"))
}
