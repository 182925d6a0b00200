//! Playing a replay from its Setup, to find out whether it is true.

use std::io::Read;
use std::sync::Arc;

use instep_core::engine::striped_bytes;
use instep_core::{Command, Error, Fingerprint, Game, Sim, Snapshot, StateHash, Tick, View};

use crate::entries::{Entries, Entry, Keyframe, input_bytes};
use crate::{
    DEFAULT_MAX_ENTITIES, Fingerprints, Frame, Header, MAX_TICK_BYTES, MAX_TICKS_TO_KEYFRAME,
    MAX_WORK_TO_KEYFRAME, Summary,
};

/// What became of a replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verdict {
    /// It is whole, and its commands give every hash and every keyframe in it.
    Verified,
    /// Its commands give another hash than one that it records.
    Diverged,
    /// It is no replay, lacks an asset, or is past a limit.
    Unreadable,
    /// It is cut short, and true as far as it goes.
    Truncated,
    /// It is damaged, or a keyframe is false.
    Corrupt,
    /// It is of another game, schema, rules version or format, or lacks a required fingerprint.
    Incompatible,
    /// A system panicked.
    Fault,
}

impl Verdict {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["verified", "diverged", "unreadable", "truncated", "corrupt", "incompatible", "fault"]
            [self as usize]
    }

    fn of(error: &Error) -> Verdict {
        match error {
            Error::Diverged { .. } => Verdict::Diverged,
            Error::Truncated { .. } => Verdict::Truncated,
            Error::Corrupt { .. } => Verdict::Corrupt,
            // The assets match their fingerprints, so it is this build that cannot take them.
            Error::Incompatible(_) | Error::Asset(_) | Error::Build(_) => Verdict::Incompatible,
            Error::Fault(_) => Verdict::Fault,
            _ => Verdict::Unreadable,
        }
    }
}

/// The two states at the first keyframe from a divergence on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Divergence {
    /// The keyframe.
    pub recorded: Snapshot,
    /// What this build has at that tick.
    pub played: Snapshot,
}

/// A verdict, and all that was learnt on the way.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verification {
    /// Why it is not verified. `Diverged` has the first bad tick.
    pub error: Option<Error>,
    /// The last tick that was found true, and its hash.
    pub last_good: Option<(Tick, StateHash)>,
    /// The game's outcome at the last tick, if the replay is true as far as it goes.
    pub outcome: Option<String>,
    /// What the replay says of itself, if that could be read.
    pub header: Option<Header>,
    /// Where it diverged and a keyframe follows: both states there.
    pub divergence: Option<Divergence>,
}

impl Verification {
    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        self.error.as_ref().map_or(Verdict::Verified, Verdict::of)
    }
}

/// For a file that could not even be opened.
impl From<Error> for Verification {
    fn from(error: Error) -> Verification {
        Verification { error: Some(error), ..Verification::default() }
    }
}

type FindAsset = dyn Fn(Fingerprint) -> Option<Vec<u8>> + Send + Sync;

/// Verifies replays of one game. Threads can share it.
#[must_use]
pub struct Verifier<C> {
    game: Game<C>,
    outcome: fn(&View) -> Option<String>,
    find_asset: Arc<FindAsset>,
    /// Those allowed for the setup, the rules and the assets. An empty list allows all.
    required: [Vec<Fingerprint>; 3],
}

impl<C: Command> Verifier<C> {
    /// A verifier that takes any Setup, with up to [`DEFAULT_MAX_ENTITIES`].
    pub fn new(game: &Game<C>) -> Verifier<C> {
        let verifier = Verifier {
            game: game.clone(),
            outcome: |_| None,
            find_asset: Arc::new(|_| None),
            required: Default::default(),
        };
        verifier.with_max_entities(DEFAULT_MAX_ENTITIES)
    }

    /// Sets how many entities a match may hold.
    pub fn with_max_entities(self, most: usize) -> Verifier<C> {
        Verifier {
            game: self.game.with_options(self.game.options().clone().with_max_entities(most)),
            ..self
        }
    }

    /// Sets what says how a match has ended.
    pub fn with_outcome(self, outcome: fn(&View) -> Option<String>) -> Verifier<C> {
        Verifier { outcome, ..self }
    }

    /// Sets what finds the assets that a replay left out.
    pub fn with_assets(
        self,
        find: impl Fn(Fingerprint) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) -> Verifier<C> {
        Verifier { find_asset: Arc::new(find), ..self }
    }

    /// Requires [`Fingerprints::setup`] to be one of these.
    pub fn require_setup(self, allowed: impl IntoIterator<Item = Fingerprint>) -> Verifier<C> {
        self.require(0, allowed)
    }

    /// Requires [`Fingerprints::rules`] to be one of these.
    pub fn require_rules(self, allowed: impl IntoIterator<Item = Fingerprint>) -> Verifier<C> {
        self.require(1, allowed)
    }

    /// Requires [`Fingerprints::assets`] to be one of these.
    pub fn require_assets(self, allowed: impl IntoIterator<Item = Fingerprint>) -> Verifier<C> {
        self.require(2, allowed)
    }

    fn require(
        mut self,
        list: usize,
        allowed: impl IntoIterator<Item = Fingerprint>,
    ) -> Verifier<C> {
        self.required[list].extend(allowed);
        self
    }

    /// Plays a replay from its Setup, in one reading, and trusts no keyframe. The bytes may be
    /// hostile. Memory does not grow with the match's length.
    pub fn verify(&self, mut source: impl Read) -> Verification {
        let mut verification = Verification::default();
        verification.error = self.play(&mut source, &mut verification).err();
        verification
    }

    fn play(&self, source: &mut dyn Read, found: &mut Verification) -> Result<(), Error> {
        let mut entries = Entries::open(source)?;
        found.header = Some(entries.header.clone());
        check_fingerprints(entries.header.fingerprints(), &self.required)?;
        entries.header.supply_assets(&*self.find_asset)?;
        let mut sim = entries.sim(&self.game, None)?;
        let ending = follow(&mut sim, &mut entries, &mut found.last_good);
        match ending {
            Ok(()) | Err(Error::Truncated { .. }) => found.outcome = (self.outcome)(&sim),
            Err(Error::Diverged { .. }) => {
                found.divergence = at_next_keyframe(&mut sim, &mut entries)
            }
            Err(_) => {}
        }
        ending?;
        // A match that faulted recorded the commands of a tick that got no hash.
        match entries.ledger.and_then(|mut ledger| ledger.announced.pop()) {
            Some(inputs) => sim.step_inputs(&inputs).map(drop),
            None => Ok(()),
        }
    }
}

fn check_fingerprints(found: Fingerprints, required: &[Vec<Fingerprint>; 3]) -> Result<(), Error> {
    let named = [("setup", found.setup), ("rules", found.rules), ("assets", found.assets)];
    for ((name, found), allowed) in named.into_iter().zip(required) {
        if !allowed.is_empty() && !allowed.contains(&found) {
            let allowed =
                allowed.iter().map(Fingerprint::to_string).collect::<Vec<_>>().join(" or ");
            return Err(Error::Incompatible(format!(
                "the replay's {name} fingerprint is {found}, and {allowed} is required"
            )));
        }
    }
    Ok(())
}

fn follow<C: Command>(
    sim: &mut Sim<C>,
    entries: &mut Entries<&mut dyn Read>,
    last_good: &mut Option<(Tick, StateHash)>,
) -> Result<(), Error> {
    entries.first_frame().check(sim.hash())?;
    loop {
        *last_good = Some((sim.tick(), sim.hash()));
        match entries.next()? {
            Some(Entry::Frame(frame)) => frame.check(sim.step_inputs(&frame.inputs)?.hash)?,
            Some(Entry::Keyframe(keyframe)) => check_keyframe(&keyframe, &sim.snapshot())?,
            Some(Entry::Mark(_)) => {}
            None => return Ok(()),
        }
    }
}

/// Bytes are compared, since a cheat could find another state with the same hash.
fn check_keyframe(keyframe: &Keyframe, played: &Snapshot) -> Result<(), Error> {
    if keyframe.bytes()? == striped_bytes(played).0 {
        return Ok(());
    }
    let recorded = keyframe.snapshot()?;
    let summary = Summary::of(&recorded, played, 1).ok();
    let example =
        summary.as_ref().and_then(|summary| summary.first.first()).map(|first| match first.id {
            Some(id) => format!(", as in `{}` of entity {id}", first.path),
            None => format!(", as in `{}`", first.path),
        });
    let (tick, example) = (keyframe.tick, example.unwrap_or_default());
    Err(keyframe
        .piece
        .damaged(format!("it is not the state that the commands give at tick {tick}{example}")))
}

/// Plays on only if a keyframe is there to compare with.
fn at_next_keyframe<C: Command>(
    sim: &mut Sim<C>,
    entries: &mut Entries<&mut dyn Read>,
) -> Option<Divergence> {
    let (mut frames, mut bytes): (Vec<Frame>, _) = (Vec::new(), 0);
    let most = MAX_TICKS_TO_KEYFRAME.min(MAX_WORK_TO_KEYFRAME / sim.entity_count().max(1) as usize);
    let recorded = loop {
        match entries
            .next()
            .ok()
            .flatten()
            .filter(|_| frames.len() <= most && bytes <= MAX_TICK_BYTES)?
        {
            Entry::Frame(frame) => {
                bytes += input_bytes(&frame.inputs);
                frames.push(frame);
            }
            Entry::Keyframe(keyframe) => break keyframe.snapshot().ok()?,
            Entry::Mark(_) => {}
        }
    };
    frames.iter().try_for_each(|frame| sim.step_inputs(&frame.inputs).map(drop)).ok()?;
    Some(Divergence { recorded, played: sim.snapshot() })
}
