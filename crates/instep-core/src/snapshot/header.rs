//! What a snapshot says of itself: game, schema, Setup and outcome.

use std::num::NonZeroU16;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::outcome::Decision;
use crate::schema::StateSchema;
use crate::schema::bytes::{FlatEntries, append, flat_entries, parse, read_entries};
use crate::setup::as_played;
use crate::{Fingerprint, Outcome, RulesVersion, Setup, Tick};

/// Format 1 has a `u64` for the fingerprint, and no outcome.
#[derive(Serialize, Deserialize)]
struct Flat<'a, F, O> {
    game: &'a str,
    components: FlatEntries<'a>,
    singletons: FlatEntries<'a>,
    fingerprint: F,
    setup: Option<FlatSetup<'a>>,
    outcome: O,
}

#[derive(Serialize, Deserialize)]
struct FlatSetup<'a> {
    seed: u64,
    tick_rate: NonZeroU16,
    #[serde(borrow)]
    settings: Vec<(&'a str, &'a str)>,
    versions: Vec<(&'a str, RulesVersion)>,
    assets: Vec<(&'a str, &'a [u8])>,
}

#[derive(Serialize, Deserialize)]
enum FlatOutcome<'a> {
    Unknown,
    Undecided,
    Decided(&'a str, Option<u32>),
}

#[derive(Clone)]
pub(crate) struct Header {
    pub(crate) schema: Arc<StateSchema>,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) setup: Option<Arc<Setup>>,
    pub(crate) decision: Decision,
}

impl Header {
    /// The earliest format that can hold it, so that a build of instep 0.1 can still be asked about
    /// the matches that it can play.
    pub(super) fn format(&self) -> u32 {
        if self.fingerprint.is_short() && self.decision.outcome().is_none() { 1 } else { 2 }
    }

    pub(super) fn write(&self, has_setup: bool, to: &mut Vec<u8>) {
        let outcome = match &self.decision {
            Decision::Unknown => FlatOutcome::Unknown,
            Decision::Undecided => FlatOutcome::Undecided,
            Decision::Decided(Outcome { text, tick }) => {
                FlatOutcome::Decided(text, tick.map(Tick::get))
            }
        };
        match self.format() {
            1 => append(&self.flat(has_setup, self.fingerprint.to_bits(), ()), to),
            _ => append(&self.flat(has_setup, self.fingerprint.to_bytes(), outcome), to),
        }
    }

    fn flat<F, O>(&self, has_setup: bool, fingerprint: F, outcome: O) -> Flat<'_, F, O> {
        Flat {
            game: &self.schema.game,
            components: flat_entries(&self.schema.components),
            singletons: flat_entries(&self.schema.singletons),
            fingerprint,
            setup: self.setup.as_ref().filter(|_| has_setup).map(|setup| FlatSetup {
                seed: setup.seed(),
                tick_rate: setup.tick_rate(),
                settings: setup.settings().collect(),
                versions: setup.versions().collect(),
                assets: setup.assets().collect(),
            }),
            outcome,
        }
    }

    pub(super) fn read(format: u32, bytes: &[u8]) -> Result<Header, String> {
        if format == 1 {
            return parse::<Flat<'_, _, ()>>(bytes)?
                .checked(Fingerprint::from_bits, |()| Decision::Unknown);
        }
        parse::<Flat<'_, _, _>>(bytes)?.checked(Fingerprint::from_bytes, |outcome| match outcome {
            FlatOutcome::Unknown => Decision::Unknown,
            FlatOutcome::Undecided => Decision::Undecided,
            FlatOutcome::Decided(text, tick) => {
                Decision::Decided(Outcome { text: text.to_owned(), tick: tick.map(Tick::new) })
            }
        })
    }
}

impl<F, O> Flat<'_, F, O> {
    fn checked(
        self,
        fingerprint: fn(F) -> Fingerprint,
        decision: fn(O) -> Decision,
    ) -> Result<Header, String> {
        let schema = Arc::new(StateSchema {
            game: self.game.to_owned(),
            components: read_entries(self.components)?,
            singletons: read_entries(self.singletons)?,
        });
        let (fingerprint, setup) =
            (fingerprint(self.fingerprint), self.setup.map(FlatSetup::into_setup));
        if setup.as_ref().is_some_and(|setup| setup.fingerprint() != fingerprint) {
            return Err("the Setup does not match its fingerprint".to_owned());
        }
        Ok(Header {
            schema,
            fingerprint,
            setup: setup.map(Arc::new),
            decision: decision(self.outcome),
        })
    }
}

impl FlatSetup<'_> {
    fn into_setup(self) -> Setup {
        let mut setup = as_played(Setup::seeded(self.seed).with_tick_rate(self.tick_rate));
        for (name, value) in self.settings {
            setup = setup.with_setting(name, value);
        }
        for (module, version) in self.versions {
            setup = setup.with_version(module, version);
        }
        self.assets.into_iter().fold(setup, |setup, (name, bytes)| setup.with_bytes(name, bytes))
    }
}
