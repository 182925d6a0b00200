//! A replay's pieces in order, each checked against those before it.

use std::collections::VecDeque;
use std::io::{Read, Seek};

use instep_core::engine::decode;
use instep_core::{Command, Error, Game, Input, Outcome, Sim, Snapshot, StateHash, Tick};

use crate::piece::{FileKind, Kind, Piece, Pieces};
use crate::wire::{parse_snapshot, unpack_snapshot_bytes};
use crate::{Header, MAX_ANNOUNCED_TICKS, MAX_KEYFRAMES, MAX_TICK_BYTES, REPLAY_FORMAT};

/// One recorded tick.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The tick that the commands lead to.
    pub tick: Tick,
    /// The commands, in the order that they ran.
    pub inputs: Vec<Input>,
    /// The hash that they gave.
    pub hash: StateHash,
}

impl Frame {
    /// Checks the hash that this tick had when it was played again.
    ///
    /// # Errors
    /// `Diverged`, if it is another.
    pub fn check(&self, played: StateHash) -> Result<(), Error> {
        let Frame { tick, hash: recorded, .. } = *self;
        if played == recorded { Ok(()) } else { Err(Error::Diverged { tick, recorded, played }) }
    }
}

/// A note that the host attaches to a tick of a replay. It changes no state.
#[instep_core::state]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mark {
    /// The tick that it is about.
    pub tick: Tick,
    /// `desync`, `tie`, `overruled`, `void`, `fault`, or a word of the host's own.
    pub kind: String,
    /// What happened.
    pub text: String,
}

impl Mark {
    /// A remark of some kind on a tick.
    pub fn new(tick: Tick, kind: &str, text: impl Into<String>) -> Mark {
        Mark { tick, kind: kind.to_owned(), text: text.into() }
    }
}

pub(crate) const FAULT_MARK: &str = "fault";
/// Holds a served match's identity. It is a mark so that a format 1 file can have one too.
pub(crate) const IDENTITY_MARK: &str = "instep.match";

/// Each keyframe's tick, and where its piece is.
pub(crate) type Index = Vec<(Tick, u64)>;

#[instep_core::state]
pub(crate) struct End {
    pub(crate) last_tick: Tick,
    pub(crate) index: Index,
    /// Where this piece is. The file ends with it, so a reader finds the index at once.
    pub(crate) offset: u64,
}

pub(crate) struct Keyframe {
    pub(crate) tick: Tick,
    pub(crate) piece: Piece,
}

impl Keyframe {
    pub(crate) fn bytes(&self) -> Result<Vec<u8>, Error> {
        unpack_snapshot_bytes(&self.piece.payload[size_of::<u32>()..])
            .map_err(|error| self.piece.place(error))
    }

    pub(crate) fn snapshot(&self) -> Result<Snapshot, Error> {
        let snapshot = parse_snapshot(&self.bytes()?).map_err(|error| self.piece.place(error))?;
        let wrong_tick =
            || self.piece.damaged(format!("it holds tick {}, not {}", snapshot.tick(), self.tick));
        if snapshot.tick() == self.tick { Ok(snapshot) } else { Err(wrong_tick()) }
    }
}

pub(crate) enum Entry {
    Frame(Frame),
    Keyframe(Keyframe),
    Mark(Mark),
}

/// The ticks whose commands are recorded, and whose hashes are not yet.
#[derive(Clone, Debug, Default)]
pub(crate) struct Announced {
    pub(crate) ticks: VecDeque<Vec<Input>>,
    bytes: usize,
}

/// The length of some inputs' encoding, without their count.
pub(crate) fn input_bytes(inputs: &[Input]) -> usize {
    inputs.iter().map(|input| size_of::<u16>() + size_of::<u32>() + input.bytes().len()).sum()
}

impl Announced {
    pub(crate) fn push(&mut self, inputs: Vec<Input>) -> Result<(), &'static str> {
        let bytes = self.bytes + input_bytes(&inputs);
        if self.ticks.len() >= MAX_ANNOUNCED_TICKS || bytes > MAX_TICK_BYTES {
            return Err("too many commands are waiting for their hashes");
        }
        self.bytes = bytes;
        self.ticks.push_back(inputs);
        Ok(())
    }

    pub(crate) fn pop(&mut self) -> Option<Vec<Input>> {
        self.ticks.pop_front().inspect(|inputs| self.bytes -= input_bytes(inputs))
    }
}

/// What only a reading from the start knows.
#[derive(Default)]
pub(crate) struct Ledger {
    pub(crate) index: Index,
    pub(crate) announced: Announced,
    pub(crate) outcome: Option<Outcome>,
    pub(crate) identity: Option<[u8; 16]>,
    /// The tick of the last `fault` mark.
    pub(crate) faulted_at: Option<Tick>,
}

pub(crate) struct Entries<R> {
    pub(crate) pieces: Pieces<R>,
    pub(crate) header: Header,
    pub(crate) save: Option<Piece>,
    /// Where the pieces after the header and the save begin.
    start: u64,
    /// The last tick that has been read from the file.
    pub(crate) tick: Tick,
    frames: VecDeque<Frame>,
    pub(crate) ledger: Option<Ledger>,
    /// The file up to here is sound, and is not its end.
    pub(crate) sound_bytes: u64,
    /// Once known, how the file ends.
    ending: Option<Result<(), Error>>,
}

impl<R: Read> Entries<R> {
    pub(crate) fn open(source: R) -> Result<Entries<R>, Error> {
        let mut pieces = Pieces::open(source, FileKind::Replay, REPLAY_FORMAT)?;
        let header = Header::read(&pieces.expect(Kind::Header)?, pieces.format)?;
        let save = header.is_from_save().then(|| pieces.expect(Kind::Save)).transpose()?;
        Ok(Entries {
            start: pieces.offset,
            sound_bytes: pieces.offset,
            tick: header.first_tick(),
            pieces,
            header,
            save,
            frames: VecDeque::new(),
            ledger: Some(Ledger::default()),
            ending: None,
        })
    }

    pub(crate) fn save(&self) -> Result<Option<Snapshot>, Error> {
        let unpack = |piece: &Piece| {
            let bytes =
                unpack_snapshot_bytes(&piece.payload).map_err(|error| piece.place(error))?;
            if !self.header.is_save(&bytes) {
                return Err(piece.damaged("it does not match its fingerprint"));
            }
            let save = parse_snapshot(&bytes).map_err(|error| piece.place(error))?;
            let is_first =
                (save.tick(), save.hash()) == (self.header.first_tick(), self.header.first_hash());
            if is_first {
                Ok(save)
            } else {
                Err(piece.damaged("it is not the state that the header names"))
            }
        };
        self.save.as_ref().map(unpack).transpose()
    }

    /// A Sim at the first tick, or else at a keyframe. Its hash is the caller's to check.
    pub(crate) fn sim<C: Command>(
        &self,
        game: &Game<C>,
        keyframe: Option<Snapshot>,
    ) -> Result<Sim<C>, Error> {
        let (theirs, ours) = (self.header.schema().game(), game.name());
        if theirs != ours {
            return Err(Error::Incompatible(format!(
                "the replay is of the game `{theirs}`, not `{ours}`"
            )));
        }
        let setup = self.header.setup()?;
        let sim = match keyframe.map_or_else(|| self.save(), |keyframe| Ok(Some(keyframe)))? {
            Some(state) => game.restore(&state.with_setup(setup)?)?,
            None => game.start(setup)?,
        };
        sim.schema().admit(self.header.schema(), "the replay")?;
        Ok(sim)
    }

    /// The first tick, which no commands lead to.
    pub(crate) fn first_frame(&self) -> Frame {
        Frame { tick: self.header.first_tick(), inputs: Vec::new(), hash: self.header.first_hash() }
    }

    /// None at the end of a whole file. After an error, it gives that error again.
    pub(crate) fn next(&mut self) -> Result<Option<Entry>, Error> {
        loop {
            if let Some(frame) = self.frames.pop_front() {
                return Ok(Some(Entry::Frame(frame)));
            }
            if let Some(ending) = &self.ending {
                return ending.clone().map(|()| None);
            }
            let taken = self.pieces.next().and_then(|piece| self.take(piece));
            let entry = taken.inspect_err(|error| self.ending = Some(Err(error.clone())))?;
            if self.ending.is_none() {
                self.sound_bytes = self.pieces.offset;
            }
            if entry.is_some() {
                return Ok(entry);
            }
        }
    }

    pub(crate) fn next_frame(&mut self) -> Result<Option<Frame>, Error> {
        while let Some(entry) = self.next()? {
            if let Entry::Frame(frame) = entry {
                return Ok(Some(frame));
            }
        }
        Ok(None)
    }

    fn take(&mut self, piece: Piece) -> Result<Option<Entry>, Error> {
        match piece.kind {
            Kind::Ticks => self.take_ticks(&piece).map(|()| None),
            Kind::Keyframe => {
                self.take_keyframe(piece).map(|keyframe| Some(Entry::Keyframe(keyframe)))
            }
            Kind::Mark => piece.decode().map(|mark| self.take_mark(mark).map(Entry::Mark)),
            Kind::Announced => self.take_announced(&piece).map(|()| None),
            Kind::Outcome if self.pieces.format > 1 => self.take_outcome(&piece).map(|()| None),
            Kind::End => self.take_end(&piece).map(|()| None),
            _ => Err(piece.damaged("it does not belong here")),
        }
    }

    fn take_ticks(&mut self, piece: &Piece) -> Result<(), Error> {
        let (after, ticks): (Tick, Vec<(Vec<Input>, StateHash)>) = piece.decode()?;
        if after != self.tick
            || ticks.is_empty()
            || after.get().checked_add(ticks.len() as u32).is_none()
        {
            let (count, last) = (ticks.len(), self.tick);
            return Err(piece.damaged(format!(
                "it has {count} ticks after tick {after}, but follows tick {last}"
            )));
        }
        for (inputs, hash) in ticks {
            self.tick = self.tick + 1;
            self.frames.push_back(Frame { tick: self.tick, inputs, hash });
            self.ledger.iter_mut().for_each(|ledger| drop(ledger.announced.pop()));
        }
        Ok(())
    }

    fn take_keyframe(&mut self, piece: Piece) -> Result<Keyframe, Error> {
        let tick = self.tick;
        if piece.payload.get(..size_of::<u32>()).map(decode) != Some(Ok(tick)) {
            return Err(piece.damaged(format!("it is not of tick {tick}, which it follows")));
        }
        if let Some(Ledger { index, .. }) = &mut self.ledger {
            if index.len() == MAX_KEYFRAMES || index.last().is_some_and(|&(last, _)| last == tick) {
                return Err(piece.damaged("it is one keyframe too many"));
            }
            index.push((tick, piece.offset));
        }
        Ok(Keyframe { tick, piece })
    }

    fn take_announced(&mut self, piece: &Piece) -> Result<(), Error> {
        let Some(Ledger { announced, .. }) = &mut self.ledger else { return Ok(()) };
        let ((tick, inputs), next): ((Tick, Vec<Input>), _) =
            (piece.decode()?, self.tick + (announced.ticks.len() as u32 + 1));
        if tick != next {
            return Err(piece.damaged(format!("it is of tick {tick}, where {next} belongs")));
        }
        announced.push(inputs).map_err(|cause| piece.damaged(cause))
    }

    /// Gives the mark back, unless it is only the engine's own.
    fn take_mark(&mut self, mark: Mark) -> Option<Mark> {
        let identity = u128::from_str_radix(&mark.text, 16).ok().map(u128::to_le_bytes);
        let identity = identity.filter(|_| mark.kind == IDENTITY_MARK);
        if let Some(ledger) = &mut self.ledger {
            ledger.identity = identity.or(ledger.identity);
            ledger.faulted_at =
                (mark.kind == FAULT_MARK).then_some(mark.tick).or(ledger.faulted_at);
        }
        identity.is_none().then_some(mark)
    }

    fn take_outcome(&mut self, piece: &Piece) -> Result<(), Error> {
        let Some(Ledger { outcome, .. }) = &mut self.ledger else { return Ok(()) };
        match outcome.replace(piece.decode()?) {
            Some(_) => Err(piece.damaged("the match already has one")),
            None => Ok(()),
        }
    }

    fn take_end(&mut self, piece: &Piece) -> Result<(), Error> {
        let end: End = piece.decode()?;
        let is_index_right = self.ledger.as_ref().is_none_or(|ledger| ledger.index == end.index);
        if end.last_tick != self.tick || end.offset != piece.offset || !is_index_right {
            return Err(piece.damaged(format!(
                "it does not describe the file, which ends at tick {}",
                self.tick
            )));
        }
        self.pieces.expect_no_more()?;
        self.ending = Some(Ok(()));
        Ok(())
    }
}

impl<R: Read + Seek> Entries<R> {
    /// Goes to a keyframe's piece, or else to the start.
    pub(crate) fn go_to(&mut self, keyframe: Option<(Tick, u64)>) -> Result<(), Error> {
        (self.tick, self.sound_bytes) = keyframe.unwrap_or((self.header.first_tick(), self.start));
        (self.ledger, self.ending) = (keyframe.is_none().then(Ledger::default), None);
        self.frames.clear();
        self.pieces.go_to(self.sound_bytes)
    }
}
