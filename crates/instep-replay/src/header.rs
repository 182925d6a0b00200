//! What a replay says of itself.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::num::NonZeroU32;

use instep_core::engine::{MAX_MAP_ENTRIES, Versions, decode_under, encode_under, striped_bytes};
use instep_core::{
    Error, Fingerprint, RulesVersion, Schema, Setup, Snapshot, StateHash, Tick, View,
};

use crate::piece::Piece;
use crate::wire::{PackedSetup, pack, unpack};
use crate::{Build, MAX_HEADER_BYTES, Recording};

/// The newest version of the replay format. This build reads every version up to it.
pub const REPLAY_FORMAT: u32 = 2;

/// What a match was played under. A cheat can record an honest match under easier rules, so a
/// verdict means little until one of these is known to be right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fingerprints {
    /// All that it started from: the Setup, and the save if there was one.
    pub setup: Fingerprint,
    /// The same without the seed, so that all matches of a ladder have one.
    pub rules: Fingerprint,
    /// The assets alone.
    pub assets: Fingerprint,
}

impl Fingerprints {
    /// Those of a match that started from its Setup: pass a running match's.
    pub fn of(setup: &Setup) -> Fingerprints {
        Fingerprints::of_packed(&PackedSetup::of(setup, |_| true), None)
    }

    fn of_packed(setup: &PackedSetup, save: Option<Fingerprint>) -> Fingerprints {
        let with_save =
            |plain| save.map_or(plain, |save| setup.fingerprint_of_value(&(plain, save)));
        Fingerprints {
            setup: with_save(setup.fingerprint),
            rules: with_save(setup.rules_fingerprint()),
            assets: setup.assets_fingerprint(),
        }
    }
}

#[instep_core::state]
#[derive(Clone, Debug)]
struct Stored {
    build: Build,
    notes: BTreeMap<String, String>,
    first_tick: Tick,
    first_hash: StateHash,
    keyframe_ticks: u32,
    /// Of the starting save's bytes, unpacked.
    save: Option<Fingerprint>,
    schema: Vec<u8>,
    setup: PackedSetup,
}

/// A replay's header: its game, Setup and build. Anyone can forge a header, and only
/// [`Verifier`](crate::Verifier) checks it.
#[derive(Clone, Debug)]
pub struct Header {
    stored: Stored,
    schema: Schema,
}

impl Header {
    pub(crate) fn new(view: &View, recording: Recording, save: Option<&Snapshot>) -> Header {
        let (schema, setup) =
            (view.schema(), PackedSetup::of(view.setup(), |_| !recording.has_assets));
        let stored = Stored {
            keyframe_ticks: recording.keyframe_ticks.map_or(0, NonZeroU32::get),
            build: recording.build,
            notes: recording.notes,
            first_tick: view.tick(),
            first_hash: view.hash(),
            save: save.map(|save| setup.fingerprint_of(&striped_bytes(save).0)),
            schema: schema.to_bytes(),
            setup,
        };
        Header { stored, schema }
    }

    pub(crate) fn to_payload(&self) -> Result<Vec<u8>, Error> {
        let Stored { notes, setup, .. } = &self.stored;
        if notes.len().max(setup.settings.len()).max(setup.assets.len()) > MAX_MAP_ENTRIES as usize
        {
            return Err(Error::Invalid(format!(
                "a replay has at most {MAX_MAP_ENTRIES} each of notes, settings and assets"
            )));
        }
        let bytes = encode_under(&self.stored, setup.encoding());
        if bytes.len() > MAX_HEADER_BYTES {
            return Err(Error::Invalid(format!(
                "the Setup and notes take {} bytes, past the limit of {MAX_HEADER_BYTES}: leave the assets out",
                bytes.len()
            )));
        }
        Ok(pack(&bytes))
    }

    pub(crate) fn read(piece: &Piece, format: u32) -> Result<Header, Error> {
        let bytes = unpack(&piece.payload, MAX_HEADER_BYTES).map_err(|error| piece.place(error))?;
        let encoding = if format == 1 { Versions::FIRST } else { Versions::FILES };
        let stored: Stored =
            decode_under(&bytes, encoding).map_err(|cause| piece.damaged(cause))?;
        if stored.setup.encoding() != encoding {
            return Err(piece.damaged("its fingerprints are short, as only those of format 1 are"));
        }
        if stored.save.is_none() && stored.first_tick.get() > 0 {
            return Err(
                piece.damaged(format!("it starts at tick {} without a save", stored.first_tick))
            );
        }
        Ok(Header {
            schema: Schema::from_bytes(&stored.schema).map_err(|error| piece.place(error))?,
            stored,
        })
    }

    /// The file's format version. A match under version 1 of the core's rules is recorded in format
    /// 1, so that a build of instep 0.1 can still play it, as far as its outcome.
    pub fn format(&self) -> u32 {
        if self.stored.setup.fingerprint.is_short() { 1 } else { REPLAY_FORMAT }
    }

    /// The game, and the layout of its state and commands.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The program that recorded it.
    pub fn build(&self) -> &Build {
        &self.stored.build
    }

    /// The host's own notes, by name.
    pub fn notes(&self) -> &BTreeMap<String, String> {
        &self.stored.notes
    }

    /// The tick that it starts at: 0, unless it starts from a save.
    pub fn first_tick(&self) -> Tick {
        self.stored.first_tick
    }

    /// The hash of that tick.
    pub fn first_hash(&self) -> StateHash {
        self.stored.first_hash
    }

    /// Whether it starts from a save. Verifying cannot show that the save came from an honest match.
    pub fn is_from_save(&self) -> bool {
        self.stored.save.is_some()
    }

    /// What the match was played under.
    pub fn fingerprints(&self) -> Fingerprints {
        Fingerprints::of_packed(&self.stored.setup, self.stored.save)
    }

    /// The seed.
    pub fn seed(&self) -> u64 {
        self.stored.setup.seed
    }

    /// The ticks in a second.
    pub fn tick_rate(&self) -> NonZeroU16 {
        // A rate of 0 is refused when the Setup is asked for.
        NonZeroU16::new(self.stored.setup.tick_rate).unwrap_or(NonZeroU16::MIN)
    }

    /// The settings, by name.
    pub fn settings(&self) -> &BTreeMap<String, String> {
        &self.stored.setup.settings
    }

    /// The rules version of each module, by key.
    pub fn versions(&self) -> &BTreeMap<String, RulesVersion> {
        &self.stored.setup.versions
    }

    /// The fingerprint of each asset, by name, whether or not it was left out.
    pub fn assets(&self) -> &BTreeMap<String, Fingerprint> {
        &self.stored.setup.assets
    }

    /// The Setup.
    ///
    /// # Errors
    /// If an asset was left out and has not been supplied, or the Setup is damaged.
    pub fn setup(&self) -> Result<Setup, Error> {
        self.stored.setup.unpack(|_| None)
    }

    pub(crate) fn supply_assets(
        &mut self,
        find: impl FnMut(Fingerprint) -> Option<Vec<u8>>,
    ) -> Result<(), Error> {
        self.stored.setup = PackedSetup::of(&self.stored.setup.unpack(find)?, |_| false);
        Ok(())
    }

    pub(crate) fn keyframe_ticks(&self) -> Option<NonZeroU32> {
        NonZeroU32::new(self.stored.keyframe_ticks)
    }

    pub(crate) fn is_save(&self, bytes: &[u8]) -> bool {
        self.stored.save == Some(self.stored.setup.fingerprint_of(bytes))
    }
}
