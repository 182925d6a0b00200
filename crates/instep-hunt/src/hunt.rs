//! The hunt as one call, within one process.

use std::num::NonZeroU32;

use instep_core::{Command, Error, Game, Peer, Player, Setup, View};
use instep_replay::Evidence;

use crate::job::{Lab, Place, Worker};
use crate::search::Search;
use crate::source::Source;
use crate::stage::Stage;
use crate::{Explanation, Report, Variation};

/// A hunt for desyncs in one match, for a studio's tests.
///
/// All twins run in this process, one after another, so they share its statics. A bug in those
/// shows as a `process` finding, perhaps without its system, and the `replay` twin can miss a side
/// door. The `hunt` command gives each twin a process of its own.
#[cfg_attr(not(doctest), doc = include_str!("../doc/hunt.md"))]
#[must_use]
pub struct Hunt<'a, C> {
    stage: Stage<'a, C>,
    ticks: u32,
    variations: Vec<Variation>,
    rebuild_ticks: Option<NonZeroU32>,
}

impl<'a, C: Command> Hunt<'a, C> {
    /// A hunt over this many ticks, with every variation, and no commands.
    pub fn new(game: &Game<C>, setup: Setup, ticks: u32) -> Hunt<'a, C> {
        let stage = Stage {
            program: ("instep-hunt", env!("CARGO_PKG_VERSION")),
            game: game.clone(),
            setup: Box::new(move |_| Ok(setup.clone())),
            bots: Box::new(|_| Vec::new()),
            players: Box::new(|_| 1),
            is_over: |_| false,
            local_view: Box::new(|_, _| {}),
        };
        Hunt { stage, ticks, variations: Variation::ALL.to_vec(), rebuild_ticks: None }
    }

    /// Sets what gives each tick's commands.
    pub fn with_bots(mut self, bots: impl Fn(&View) -> Vec<(Player, C)> + 'a) -> Self {
        self.stage.bots = Box::new(bots);
        self
    }

    /// Sets what adds a player's front end to a peer, for the `view` twin.
    pub fn with_local_view(
        mut self,
        players: u8,
        attach: impl Fn(&mut Peer<C>, Player) + 'a,
    ) -> Self {
        self.stage.players = Box::new(move |_| players);
        self.stage.local_view = Box::new(attach);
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

    /// Sets the ticks between a twin's rebuilds. Otherwise they follow the match's size.
    pub fn with_rebuilds_every(self, ticks: NonZeroU32) -> Self {
        Hunt { rebuild_ticks: Some(ticks), ..self }
    }

    fn search(&self) -> Search<'_> {
        Search {
            lab: &self.stage,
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
        self.search().run(Source::Bots { seed: None, ticks: Some(self.ticks) }, &mut |_| {})
    }

    /// The same on a replay, such as a finding's case, in place of the Setup and the bots.
    ///
    /// # Errors
    /// If the replay cannot be played.
    pub fn run_replay(&self, replay: &[u8]) -> Result<Report, Error> {
        let source = Source::Replay { bytes: replay.to_vec(), is_live: false };
        self.search().run(source, &mut |_| {})
    }

    /// Says which side of some evidence a fresh run agrees with, and looks for the system.
    ///
    /// # Errors
    /// If its replay cannot be played.
    pub fn explain(&self, evidence: &Evidence) -> Result<Explanation, Error> {
        self.search().explain(evidence)
    }

    /// Runs the hunt, as a test.
    ///
    /// # Panics
    /// With every finding, or the error, if there is any.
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

impl<C: Command> Worker for &Stage<'_, C> {
    fn ask(&mut self, job: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(self.answer(job))
    }
}

impl<C: Command> Lab for Stage<'_, C> {
    fn hire(&self, _: Place) -> Result<Box<dyn Worker + '_>, Error> {
        Ok(Box::new(self))
    }

    fn is_isolated(&self) -> bool {
        false
    }
}
