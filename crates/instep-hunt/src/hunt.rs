//! The hunt as one call, within one process.

use std::num::NonZeroU32;

use instep_core::{Command, Error, Game, Peer, Player, Setup, View};
use instep_replay::Evidence;

use crate::job::{Program, Worker, WorkerSpawner};
use crate::runner::Runner;
use crate::search::Search;
use crate::source::Source;
use crate::{Explanation, Report, Variation};

/// A hunt for desyncs in one match, to run in a game's tests.
///
/// All twins run in this process, one after another, so they share its statics. A bug in a static
/// shows as a `process` finding, perhaps without its system, and a setting that is passed through a
/// static can be missed. The `hunt` command finds both, since it gives each twin its own process. Only
/// the command has the `environment` twin.
#[cfg_attr(not(doctest), doc = include_str!("../doc/hunt.md"))]
#[must_use]
#[doc(alias("SyncTest", "SyncTestSession", "determinism test", "desync"))]
pub struct Hunt<'a, C> {
    runner: Runner<'a, C>,
    ticks: u32,
    variations: Vec<Variation>,
    rebuild_ticks: Option<NonZeroU32>,
    is_fuzzed: bool,
}

impl<'a, C: Command> Hunt<'a, C> {
    /// A hunt over this many ticks, with every variation, and no commands.
    pub fn new(game: &Game<C>, setup: Setup, ticks: u32) -> Hunt<'a, C> {
        let runner = Runner {
            program: ("instep-hunt", env!("CARGO_PKG_VERSION")),
            game: game.clone(),
            setup: Box::new(move |_| Ok(setup.clone())),
            bots: Box::new(|_| Vec::new()),
            players: Box::new(|_| 1),
            is_over: |_| false,
            local_view: Box::new(|_, _| {}),
        };
        Hunt {
            runner,
            ticks,
            variations: Variation::ALL.to_vec(),
            rebuild_ticks: None,
            is_fuzzed: false,
        }
    }

    /// Sets the function that gives each tick's commands.
    pub fn with_bots(mut self, bots: impl Fn(&View) -> Vec<(Player, C)> + 'a) -> Self {
        self.runner.bots = Box::new(bots);
        self
    }

    /// Sets the function that attaches a player's watchers to a peer, for the `view` twin.
    pub fn with_local_view(
        mut self,
        players: u8,
        attach: impl Fn(&mut Peer<C>, Player) + 'a,
    ) -> Self {
        self.runner.players = Box::new(move |_| players);
        self.runner.local_view = Box::new(attach);
        self
    }

    /// Tries only these variations.
    pub fn with_variations(self, variations: &[Variation]) -> Self {
        Hunt {
            variations: Variation::ALL
                .iter()
                .copied()
                .filter(|known| variations.contains(known))
                .collect(),
            ..self
        }
    }

    /// Sets the ticks between a twin's rebuilds. The default is 1 for a small match, and up to 50.
    pub fn with_rebuilds_every(self, ticks: NonZeroU32) -> Self {
        Hunt { rebuild_ticks: Some(ticks), ..self }
    }

    /// Adds commands that are made up from the game's schema, with live `Id`s and extreme numbers.
    /// If the match then panics, that is a finding.
    pub fn with_fuzzing(self) -> Self {
        Hunt { is_fuzzed: true, ..self }
    }

    fn search(&self) -> Search<'_> {
        Search {
            spawner: &self.runner,
            variations: &self.variations,
            rebuild_ticks: self.rebuild_ticks,
            shrinks: true,
        }
    }

    /// Plays the match and its twins.
    ///
    /// # Errors
    /// If the match itself does not start, or faults.
    pub fn run(&self) -> Result<Report, Error> {
        let (seed, ticks) = (None, Some(self.ticks));
        let source = if self.is_fuzzed {
            Source::Fuzz { seed, ticks }
        } else {
            Source::Bots { seed, ticks }
        };
        self.search().run(source, &mut |_| {})
    }

    /// Hunts in a replay, such as a finding's [`Case`](crate::Case). The Setup and the bots are not used.
    ///
    /// # Errors
    /// If the replay cannot be played.
    pub fn run_replay(&self, replay: &[u8]) -> Result<Report, Error> {
        let source = Source::Replay { bytes: replay.to_vec(), is_live: false };
        self.search().run(source, &mut |_| {})
    }

    /// Plays the match in some evidence again, says which side it agrees with, and looks for the
    /// system that caused the desync.
    ///
    /// # Errors
    /// If its replay cannot be played.
    pub fn explain(&self, evidence: &Evidence) -> Result<Explanation, Error> {
        self.search().explain(evidence, &mut || {})
    }

    /// Runs the hunt, as a test.
    ///
    /// # Panics
    /// If there is a finding or an error. The message has all of them.
    #[track_caller]
    pub fn assert_clean(&self) {
        match self.run() {
            Ok(Report { findings, .. }) if findings.is_empty() => {}
            Ok(Report { findings, .. }) => panic!(
                "{}",
                findings.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\n")
            ),
            Err(error) => panic!("{error}"),
        }
    }
}

impl<C: Command> Worker for &Runner<'_, C> {
    fn ask(&mut self, job: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(self.answer(job))
    }
}

impl<C: Command> WorkerSpawner for Runner<'_, C> {
    fn spawn(&self, _: Program) -> Result<Box<dyn Worker + '_>, Error> {
        Ok(Box::new(self))
    }

    fn is_isolated(&self) -> bool {
        false
    }
}
