//! Both sides of a desync in one file.

use std::collections::BTreeMap;
use std::io::Cursor;

use instep_core::engine::encode;
use instep_core::{Error, Snapshot, StateHash, Tick};

use crate::piece::{self, FileKind, HEADING_BYTES, Kind, Pieces};
use crate::wire::{fits, pack_snapshot, unpack_snapshot};
use crate::{Build, Replay};

/// The version of the evidence format that this build writes.
pub const EVIDENCE_FORMAT: u32 = 1;

/// One side of a desync.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Side {
    /// Who it is: `server`, `seat 2`, `twin`.
    pub name: String,
    /// What it ran on.
    pub build: Build,
    /// Its hash at the evidence's tick.
    pub hash: StateHash,
    /// Its state at that tick, if the state was captured. A state that is read from a file has no Setup.
    pub snapshot: Option<Snapshot>,
}

/// Both sides' state at a tick where they differed, and a way to play up to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evidence {
    /// The tick.
    pub tick: Tick,
    /// Whether that is the first tick that differed. If not, the first was lost.
    pub is_first_tick: bool,
    /// The reference, such as the server, and then the side that diverged from it.
    pub sides: [Side; 2],
    /// What else is known, by name. The hunter writes `variation`, `system`, `meaning` and
    /// `reproduce`.
    pub notes: BTreeMap<String, String>,
    /// A replay file that leads up to the tick, with the reference's hashes.
    pub replay: Vec<u8>,
}

#[instep_core::state]
struct Finding {
    tick: Tick,
    is_first_tick: bool,
    /// Each side's name, build and hash, and whether a piece with its state follows.
    sides: [(String, Build, StateHash, bool); 2],
    notes: BTreeMap<String, String>,
}

impl Side {
    /// A side whose state was not captured.
    pub fn new(name: impl Into<String>, build: Build, hash: StateHash) -> Side {
        Side { name: name.into(), build, hash, snapshot: None }
    }

    /// A side with its state.
    pub fn caught(name: impl Into<String>, build: Build, state: Snapshot) -> Side {
        let side = Side::new(name, build, state.hash());
        Side { snapshot: Some(state), ..side }
    }
}

impl Evidence {
    /// Evidence of the first tick that differed, with no notes.
    pub fn new(tick: Tick, sides: [Side; 2], replay: Vec<u8>) -> Evidence {
        Evidence { tick, is_first_tick: true, sides, notes: BTreeMap::new(), replay }
    }

    /// The hash of side 0 or 1. None for a side that could not finish the tick: its `hash` is then
    /// 0, or for a hunter's twin the reference's.
    pub fn hash_of(&self, side: usize) -> Option<StateHash> {
        let Side { hash, snapshot, .. } = self.sides.get(side)?;
        let is_borrowed = side == 1 && *hash == self.sides[0].hash;
        (snapshot.is_some() || !(is_borrowed || hash.to_bits() == 0)).then_some(*hash)
    }

    /// The replay that leads up to the tick.
    ///
    /// # Errors
    /// If it is none, or its header is damaged.
    pub fn replay(&self) -> Result<Replay<Cursor<Vec<u8>>>, Error> {
        Replay::open(Cursor::new(self.replay.clone()))
    }

    /// The evidence as a file. A state past [`MAX_KEYFRAME_BYTES`](crate::MAX_KEYFRAME_BYTES) is
    /// left out.
    ///
    /// # Errors
    /// If the notes or the replay are past their limits.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let states =
            self.sides.each_ref().map(|side| side.snapshot.as_ref().filter(|state| fits(state)));
        let finding = Finding {
            tick: self.tick,
            is_first_tick: self.is_first_tick,
            sides: [0, 1].map(|place| {
                let side = &self.sides[place];
                (side.name.clone(), side.build.clone(), side.hash, states[place].is_some())
            }),
            notes: self.notes.clone(),
        };
        let mut bytes = piece::prelude(FileKind::Evidence, EVIDENCE_FORMAT);
        piece::append(Kind::Finding, &encode(&finding), &mut bytes)?;
        for state in states.into_iter().flatten() {
            piece::append(Kind::Side, &pack_snapshot(state), &mut bytes)?;
        }
        piece::append(Kind::Lead, &self.replay, &mut bytes)?;
        Ok(bytes)
    }

    /// Reads and checks evidence of any game. The bytes may be hostile.
    ///
    /// # Errors
    /// If they are no evidence, cut short, damaged, or of a newer format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Evidence, Error> {
        let (evidence, flaw) = Evidence::salvage(bytes)?;
        flaw.map_or(Ok(evidence), Err)
    }

    /// Reads as much as is whole of evidence that may be cut short or damaged, and gives the first
    /// flaw with it. A state that is not whole is left out. The replay is as whole as it is.
    ///
    /// # Errors
    /// As for [`Evidence::from_bytes`], if not even the tick and the sides' hashes can be read.
    pub fn salvage(bytes: &[u8]) -> Result<(Evidence, Option<Error>), Error> {
        let mut pieces = Pieces::open(bytes, FileKind::Evidence, EVIDENCE_FORMAT)?;
        let Finding { tick, is_first_tick, sides, notes } =
            pieces.expect(Kind::Finding)?.decode()?;
        let mut flaws = Vec::new();
        let sides = sides.map(|(name, build, hash, has_state)| {
            let state = has_state.then(|| {
                let piece = pieces.expect(Kind::Side)?;
                unpack_snapshot(&piece.payload).map_err(|error| piece.place(error))
            });
            let snapshot = state.and_then(|state| state.map_err(|flaw| flaws.push(flaw)).ok());
            Side { name, build, hash, snapshot }
        });
        // A replay has checksums of its own, so it can be read up to its flaw.
        let rest = bytes.get(pieces.offset as usize + HEADING_BYTES..).unwrap_or_default();
        let lead = pieces.expect(Kind::Lead).map_err(|flaw| flaws.push(flaw));
        let replay = lead.map_or_else(|()| rest.to_vec(), |piece| piece.payload);
        let flaw = flaws.into_iter().next().or_else(|| pieces.expect_no_more().err());
        Ok((Evidence { tick, is_first_tick, sides, notes, replay }, flaw))
    }
}
