//! The options that describe a match, and the bots that play it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, ValueEnum};
use instep_core::{Error, Game, Player, RulesVersion, RunOptions, Setup, VectorLevel, View};

use crate::app::game;
use crate::limits::Limits;
use crate::{App, Failure};

#[derive(Clone, Copy, ValueEnum)]
enum Vector {
    Scalar,
    Baseline,
    Sse4,
    Avx2,
    Best,
}

#[derive(Args)]
pub(crate) struct MatchOptions<A: App> {
    /// The scenario to play [default: the built-in one]
    #[arg(value_name = "SCENARIO.toml")]
    scenario: Option<PathBuf>,
    #[command(flatten)]
    own: A::Options,
    /// The seed of all random numbers
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The number of threads. It changes no hash
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// The widest vector instructions to use. It changes no hash
    #[arg(long, value_name = "LEVEL", default_value = "best")]
    vector: Vector,
    #[command(flatten)]
    pub(crate) limits: Limits,
}

impl<A: App> MatchOptions<A> {
    pub(crate) fn game(&self, default_threads: usize) -> Result<Game<A::Command>, Error> {
        let vector = match self.vector {
            Vector::Scalar => VectorLevel::Scalar,
            Vector::Baseline => VectorLevel::Baseline,
            Vector::Sse4 => VectorLevel::Sse4,
            Vector::Avx2 => VectorLevel::Avx2,
            Vector::Best => VectorLevel::Best,
        };
        let options = RunOptions::default()
            .with_vector(vector)
            .with_threads(self.threads.unwrap_or(default_threads))?;
        Ok(self.limits.apply(&game::<A>()?.with_options(options)))
    }

    pub(crate) fn threads(&self) -> Option<usize> {
        self.threads
    }

    pub(crate) fn setup(&self) -> Result<Setup, Error> {
        self.setup_with(self.seed)
    }

    pub(crate) fn setup_with(&self, seed: Option<u64>) -> Result<Setup, Error> {
        A::setup(self.scenario.as_deref(), seed, &self.own)
    }

    /// The Setup of a scenario and a seed, each of which overrides the options' own.
    pub(crate) fn setup_of(
        &self,
        scenario: Option<&Path>,
        seed: Option<u64>,
    ) -> Result<Setup, Error> {
        A::setup(scenario.or(self.scenario()), seed.or(self.seed), &self.own)
    }

    pub(crate) fn scenario(&self) -> Option<&Path> {
        self.scenario.as_deref()
    }

    pub(crate) fn own(&self) -> &A::Options {
        &self.own
    }

    /// Whether any option says what the match is.
    pub(crate) fn describes_match(&self) -> bool {
        self.scenario.is_some() || self.seed.is_some() || self.own != A::Options::default()
    }

    /// These options as they were typed, but for the seed: to give to another process.
    pub(crate) fn words(typed: &ArgMatches) -> Vec<OsString> {
        let (command, mut words) = (Self::augment_args(clap::Command::new(A::NAME)), Vec::new());
        let is_typed =
            |id: &str| id != "seed" && typed.value_source(id) == Some(ValueSource::CommandLine);
        for argument in
            command.get_arguments().filter(|argument| is_typed(argument.get_id().as_str()))
        {
            let flag = argument
                .get_long()
                .map(|long| format!("--{long}"))
                .or(argument.get_short().map(|short| format!("-{short}")));
            for values in
                typed.get_raw_occurrences(argument.get_id().as_str()).into_iter().flatten()
            {
                words.extend(flag.clone().map(OsString::from));
                words.extend(
                    values.filter(|_| argument.get_action().takes_values()).map(OsString::from),
                );
            }
        }
        words
    }

    /// A saved match's Setup, or else the one that the options describe, with its seed.
    pub(crate) fn setup_after(&self, saved: &Setup) -> Result<Setup, Error> {
        let seed = self.seed.unwrap_or(saved.seed());
        if self.scenario.is_none() && self.own == A::Options::default() {
            return Ok(saved.clone().with_seed(seed));
        }
        let described = self.setup_with(Some(seed))?;
        Ok(saved
            .versions()
            .fold(described, |setup, (module, version)| setup.with_version(module, version)))
    }

    /// Refuses options that say otherwise than the Setup in a file.
    pub(crate) fn require_same(&self, saved: &Setup, path: &Path) -> Result<(), Failure> {
        let differences = self.differences_from(saved)?;
        if differences.is_empty() {
            return Ok(());
        }
        let (path, differences) = (path.display(), differences.join("; "));
        Err(Failure::usage(format!(
            "{path} is not of the match that the options describe: {differences}. Leave them out"
        )))
    }

    /// Where the options that were given say otherwise than a saved match's Setup.
    pub(crate) fn differences_from(&self, saved: &Setup) -> Result<Vec<String>, Error> {
        Ok(setup_differences(saved, &self.setup_after(saved)?))
    }
}

/// Every seat's commands for the next tick.
pub(crate) fn bots<A: App>(view: &View) -> Vec<(Player, A::Command)> {
    let commands = |player| A::bot(view, player).into_iter().map(move |command| (player, command));
    (0..A::players(view)).map(Player::new).flat_map(commands).collect()
}

/// What differs between two Setups, in words.
pub(crate) fn setup_differences(left: &Setup, right: &Setup) -> Vec<String> {
    // Under the core's first rules, a Setup has short fingerprints. Show both sides at one size.
    let size = left.fingerprint().sized_like(right.fingerprint());
    let facts = |setup: &Setup| {
        let mut facts = BTreeMap::from([
            ("the seed".to_owned(), setup.seed().to_string()),
            ("the tick rate".to_owned(), setup.tick_rate().to_string()),
        ]);
        facts.extend(
            setup
                .settings()
                .map(|(name, value)| (format!("the setting `{name}`"), value.to_owned())),
        );
        facts.extend(setup.assets().filter_map(|(name, _)| {
            Some((
                format!("the asset `{name}`"),
                setup.asset_fingerprint(name)?.sized_like(size).to_string(),
            ))
        }));
        // A Setup leaves out the core's first version.
        let core = [("instep", RulesVersion::FIRST)];
        facts.extend(core.into_iter().chain(setup.versions()).map(|(module, version)| {
            (format!("the rules version of `{module}`"), version.to_string())
        }));
        facts
    };
    let (left, right) = (facts(left), facts(right));
    let names: BTreeSet<&String> = left.keys().chain(right.keys()).collect();
    let show = |value: Option<&String>| value.cloned().unwrap_or_else(|| "absent".to_owned());
    let differing = names.into_iter().filter(|name| left.get(*name) != right.get(*name));
    differing
        .map(|name| format!("{name} is {} against {}", show(left.get(name)), show(right.get(name))))
        .collect()
}
