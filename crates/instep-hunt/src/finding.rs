//! What a hunt has found.

use std::fmt;

use instep_core::{Error, Snapshot, Tick};
use instep_replay::{Build, Evidence, Side, Summary};

use crate::job::WorkerError;
use crate::script::{Script, open};
use crate::{MessageDifference, Variation};

/// How many differences a finding's text lists.
const SHOWN_DIFFERENCES: usize = 8;
const MAX_SHOWN_CHARS: usize = 48;

const BY_CHANCE: &str = "two plain runs differ too, so the bug is random. Look for the order of a `HashMap`, a clock, an address, random numbers from elsewhere, or a static where the runs share a process. Use a `BTreeMap`, `Now` and `Rng`";
const UNREPEATED: &str = "it did not happen again, so the system is only a guess. Look for a race, a clock, or a static that an earlier run changed. The evidence has the states that were captured";

/// A replay that reproduces a finding.
#[doc(alias("repro", "minimal"))]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    /// The replay file. It may start from a save.
    pub replay: Vec<u8>,
    /// How many ticks it has.
    pub ticks: u32,
    /// How many commands it has.
    pub commands: u32,
}

impl Case {
    /// A replay up to a tick, or else to its end.
    pub(crate) fn of(replay: &[u8], last: Option<Tick>) -> Result<Case, Error> {
        let mut whole = open(replay)?;
        let (first, last) = (whole.first_tick(), last.unwrap_or(whole.last_tick()));
        let replay = whole.copy_until(last, false, Vec::new())?;
        let commands = open(&replay)?.survey()?.commands as u32;
        Ok(Case { replay, ticks: last.since(first), commands })
    }
}

/// A desync: a twin whose hashes differ from the reference's.
#[doc(alias("desync", "mismatch"))]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// What differed in the twin.
    pub variation: Variation,
    /// The match's seed.
    pub seed: u64,
    /// The first tick that differs, or the match's first if that is not known.
    pub tick: Tick,
    /// Whether `tick` is known. It is not if the twin's process died.
    pub is_tick_known: bool,
    /// The first system that wrote different state or sent a different message, if it is known.
    pub system: Option<String>,
    /// The first message that differs, if that system wrote no different state itself.
    pub message: Option<MessageDifference>,
    /// If there is a `message`, the later system that first wrote different state.
    pub written_by: Option<String>,
    /// The reference's state and the twin's, captured as early as possible after they diverged.
    pub states: Option<[Snapshot; 2]>,
    /// Why the twin could not go on at all: a fault, or a restore that failed.
    pub failure: Option<String>,
    /// Whether the desync happened again when the hunter replayed it.
    pub repeats: bool,
    /// Whether two plain runs differ as well, so that the variation is not the cause.
    pub is_by_chance: bool,
    /// The ticks between a twin's rebuilds.
    pub rebuild_ticks: u32,
    /// Both sides at the end of the tick.
    pub evidence: Evidence,
    /// The smallest replay found that reproduces it.
    pub case: Case,
}

impl Finding {
    /// The usual cause of such a finding, and the usual fix.
    pub fn meaning(&self) -> &'static str {
        match self {
            Finding { repeats: false, .. } => UNREPEATED,
            Finding { is_by_chance: true, .. } => BY_CHANCE,
            _ => self.variation.meaning(),
        }
    }

    /// What differs between [`Finding::states`], with the first `limit` differences.
    pub fn summary(&self, limit: usize) -> Option<Summary<'_>> {
        self.states.as_ref().and_then(|[left, right]| Summary::of(left, right, limit).ok())
    }

    /// The first lines of its text, which name the twin, the tick and the system.
    pub fn headline(&self) -> String {
        let Finding { variation, tick, seed, .. } = self;
        let system = self
            .system
            .as_ref()
            .map(|system| format!(", in the system `{system}`"))
            .unwrap_or_default();
        let when =
            if self.is_tick_known { format!("tick {tick}") } else { "an unknown tick".into() };
        let mut text = format!("the `{variation}` twin differs at {when}{system} (seed {seed})");
        text.extend(
            self.failure.as_ref().map(|failure| format!("\nit could not go on: {failure}")),
        );
        if let Some(MessageDifference { key, left, right }) = &self.message {
            let [left, right] = [left, right].map(|sent| sent.as_deref().unwrap_or("none"));
            text += &format!("\nit sent another `{key}`: {left} against {right}");
        }
        text.extend(
            self.written_by
                .as_ref()
                .map(|system| format!("\nthe state first differs after `{system}`")),
        );
        let later =
            self.states.as_ref().map(|[left, _]| left.tick()).filter(|caught| caught != tick);
        text.extend(later.map(|tick| format!("\nboth states were caught at tick {tick}")));
        text
    }
}

impl Finding {
    /// A finding of which at most the tick is known so far.
    pub(crate) fn at(
        tick: Option<Tick>,
        variation: Variation,
        script: &Script,
        build: Build,
    ) -> Result<Finding, Error> {
        let mut replay = open(&script.replay)?;
        let (is_tick_known, tick) = (tick.is_some(), tick.unwrap_or(replay.first_tick()));
        let hash = replay.frame(tick)?.hash;
        let side = |name: &str, build| Side::new(name, build, hash);
        let sides = [side("reference", replay.header().build().clone()), side("twin", build)];
        Ok(Finding {
            variation,
            seed: replay.header().seed(),
            tick,
            is_tick_known,
            system: None,
            message: None,
            written_by: None,
            states: None,
            failure: None,
            repeats: true,
            is_by_chance: false,
            rebuild_ticks: 1,
            evidence: Evidence::new(tick, sides, Vec::new()),
            case: Case { replay: Vec::new(), ticks: 0, commands: 0 },
        })
    }

    /// Whether a case that ends at its tick may fail to show it: chance needs room, a process can
    /// be marked by a later tick, wrong ticks run later commands, and the tick may not be known.
    pub(crate) fn needs_later_ticks(&self) -> bool {
        self.is_by_chance
            || matches!(self.variation, Variation::Process | Variation::Rollback)
            || !self.is_tick_known
    }

    pub(crate) fn note_failure(&mut self, failure: &WorkerError) {
        if let WorkerError::Fault { system, .. } = failure {
            self.system = Some(system.clone());
        }
        self.failure = Some(Error::from(failure.clone()).to_string());
    }

    /// Puts a side's state at the end of a tick in the evidence.
    pub(crate) fn capture(&mut self, side: usize, state: Snapshot) {
        (self.evidence.tick, self.evidence.is_first_tick) =
            (state.tick(), state.tick() == self.tick);
        let side = &mut self.evidence.sides[side];
        (side.hash, side.snapshot) = (state.hash(), Some(state));
    }

    /// Writes what is known into the evidence, and cuts the script down to a case.
    pub(crate) fn finish(&mut self, script: &Script) -> Result<(), Error> {
        let notes = [
            ("variation", Some(self.variation.name().to_owned())),
            ("system", self.system.clone().filter(|_| self.repeats)),
            ("failure", self.failure.clone()),
            ("meaning", Some(self.meaning().to_owned())),
        ];
        self.evidence
            .notes
            .extend(notes.into_iter().filter_map(|(name, text)| Some((name.to_owned(), text?))));
        // A restore that fails does so on the way to the next tick.
        let last =
            (self.tick + u32::from(self.failure.is_some())).min(open(&script.replay)?.last_tick());
        self.case = Case::of(&script.replay, Some(last))?;
        self.evidence.replay = if self.evidence.tick == last {
            self.case.replay.clone()
        } else {
            open(&script.replay)?.copy_until(self.evidence.tick, false, Vec::new())?
        };
        Ok(())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.headline())?;
        for summary in self.summary(SHOWN_DIFFERENCES).iter() {
            for found in &summary.first {
                let [left, right] = [found.left, found.right].map(|value| {
                    value.map_or("absent".to_owned(), |value| value.shortened(MAX_SHOWN_CHARS))
                });
                let id = found.id.map(|id| format!("{id} ")).unwrap_or_default();
                writeln!(f, "  {id}{}: {left} against {right}", found.path)?;
            }
            if summary.total > summary.first.len() as u64 {
                writeln!(
                    f,
                    "  {} fields differ in all, in {} entities",
                    summary.total, summary.entities
                )?;
            }
        }
        write!(f, "usually: {}", self.meaning())
    }
}

/// The result of a hunt.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use]
pub struct Report {
    /// How many twins ran.
    pub runs: u32,
    /// The findings, at most one for each variation.
    pub findings: Vec<Finding>,
}
