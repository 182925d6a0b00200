//! Playing a replay from its Setup, to find out whether it is true.

use std::io::Read;
use std::sync::Arc;

use instep_core::engine::striped_bytes;
use instep_core::{
    Command, Error, Fingerprint, Game, RunOptions, Sim, Snapshot, StateHash, Tick, View,
};

use crate::entries::{Entries, Entry, Keyframe, input_bytes};
use crate::wire::whole_assets_fingerprint;
use crate::{
    DEFAULT_MAX_ENTITIES, DEFAULT_MAX_STATE_BYTES, DEFAULT_MAX_TICK_WORK, Frame, Header,
    MAX_TICK_BYTES, MAX_TICKS_TO_KEYFRAME, MAX_WORK_TO_KEYFRAME, Summary,
};

/// The result of verifying a replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verdict {
    /// It is whole, and its commands give every hash and every keyframe in it.
    Verified,
    /// Its commands give another hash than one that it records.
    Diverged,
    /// It is not a replay, lacks an asset, or is past a limit.
    Unreadable,
    /// It is cut short, and correct as far as it goes.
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

/// A verdict, with its details.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verification {
    /// Why it is not verified. `Diverged` has the first bad tick.
    pub error: Option<Error>,
    /// The last tick that was found correct, and its hash.
    pub last_good: Option<(Tick, StateHash)>,
    /// What the game said at the first tick when the match was decided, if the replay is true as far
    /// as it goes. It comes from playing, and not from what the file states.
    pub outcome: Option<String>,
    /// That tick. None if the replay starts from a save that was already decided and cannot tell when.
    pub outcome_tick: Option<Tick>,
    /// The replay's header, if it could be read.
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
    find_asset: Arc<FindAsset>,
    /// Those allowed for the setup, the rules and the assets. An empty list allows all.
    required: [Vec<Fingerprint>; 3],
}

impl<C: Command> Verifier<C> {
    /// A verifier that takes any Setup, within [`DEFAULT_MAX_ENTITIES`], [`DEFAULT_MAX_STATE_BYTES`] and
    /// [`DEFAULT_MAX_TICK_WORK`].
    pub fn new(game: &Game<C>) -> Verifier<C> {
        let verifier = Verifier {
            game: game.clone(),
            find_asset: Arc::new(|_| None),
            required: Default::default(),
        };
        verifier
            .with_max_entities(DEFAULT_MAX_ENTITIES)
            .with_max_state_bytes(DEFAULT_MAX_STATE_BYTES)
            .with_max_tick_work(DEFAULT_MAX_TICK_WORK)
    }

    /// Sets how many entities a match may hold.
    pub fn with_max_entities(self, most: usize) -> Verifier<C> {
        self.with_limit(|options| options.with_max_entities(most))
    }

    /// Sets how many bytes a match's state may have.
    pub fn with_max_state_bytes(self, most: u64) -> Verifier<C> {
        self.with_limit(|options| options.with_max_state_bytes(most))
    }

    /// Sets how much work one tick may do.
    pub fn with_max_tick_work(self, most: u64) -> Verifier<C> {
        self.with_limit(|options| options.with_max_tick_work(most))
    }

    fn with_limit(self, limit: impl FnOnce(RunOptions) -> RunOptions) -> Verifier<C> {
        Verifier { game: self.game.with_options(limit(self.game.options().clone())), ..self }
    }

    /// Sets the [outcome function](instep_core::GameBuilder::outcome), in place of the game's own.
    pub fn with_outcome(self, outcome: fn(&View) -> Option<String>) -> Verifier<C> {
        Verifier { game: self.game.with_outcome(outcome), ..self }
    }

    /// Sets what finds the assets that a replay left out. A format 1 file asks by short fingerprints:
    /// see [`Fingerprint::matches`].
    pub fn with_assets(
        self,
        find: impl Fn(Fingerprint) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) -> Verifier<C> {
        Verifier { find_asset: Arc::new(find), ..self }
    }

    /// Requires [`Fingerprints::setup`](crate::Fingerprints::setup) to be one of these.
    pub fn require_setup(self, allowed: impl IntoIterator<Item = Fingerprint>) -> Verifier<C> {
        self.require(0, allowed)
    }

    /// Requires [`Fingerprints::rules`](crate::Fingerprints::rules) to be one of these.
    pub fn require_rules(self, allowed: impl IntoIterator<Item = Fingerprint>) -> Verifier<C> {
        self.require(1, allowed)
    }

    /// Requires [`Fingerprints::assets`](crate::Fingerprints::assets) to be one of these.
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

    /// Checks the required fingerprints, and supplies the assets.
    fn admit(&self, header: &mut Header) -> Result<(), Error> {
        let (found, [setups, rules, assets]) = (header.fingerprints(), &self.required);
        check_fingerprint("setup", found.setup, setups)?;
        check_fingerprint("rules", found.rules, rules)?;
        let supplied = header.supply_assets(&*self.find_asset);
        // A file with short fingerprints can still have the very assets that a whole one names.
        let has_whole =
            || header.setup().is_ok_and(|setup| assets.contains(&whole_assets_fingerprint(&setup)));
        check_fingerprint("assets", found.assets, assets)
            .or_else(|refusal| if has_whole() { Ok(()) } else { Err(refusal) })?;
        supplied
    }

    fn play(&self, source: &mut dyn Read, found: &mut Verification) -> Result<(), Error> {
        let mut entries = Entries::open(source)?;
        found.header = Some(entries.header.clone());
        self.admit(&mut entries.header)?;
        let mut sim = entries.sim(&self.game, None)?;
        let ending = follow(&mut sim, &mut entries, &mut found.last_good);
        match ending {
            Ok(()) | Err(Error::Truncated { .. }) => {
                found.outcome = sim.outcome().map(|outcome| outcome.text.clone());
                found.outcome_tick = sim.outcome().and_then(|outcome| outcome.tick);
            }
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

fn check_fingerprint(name: &str, found: Fingerprint, allowed: &[Fingerprint]) -> Result<(), Error> {
    if allowed.is_empty() || allowed.contains(&found) {
        return Ok(());
    }
    let help = if !found.is_short() && allowed.iter().all(|allowed| allowed.is_short()) {
        ". A fingerprint of 16 digits matches only a file from instep 0.1: require the 64 digits of a newer replay that you trust, too"
    } else {
        ""
    };
    let allowed = allowed.iter().map(Fingerprint::to_string).collect::<Vec<_>>().join(" or ");
    Err(Error::Incompatible(format!(
        "the replay's {name} fingerprint is {found}, and {allowed} is required{help}"
    )))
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
    // The outcome is no part of the state: a patch can change its words.
    let recorded = keyframe.snapshot()?;
    if recorded.has_state_of(played) && recorded.setup().is_none() {
        return Ok(());
    }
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
