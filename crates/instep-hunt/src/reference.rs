//! Recording the reference: its keyframes, the ticks at which others join, and what it ran.

use std::num::NonZeroU32;
use std::sync::Arc;

use instep_core::engine::game_sites;
use instep_core::{Command, Error, Game, Input, Peer, Tick};
use instep_replay::{Build, Recorder, Recording};

use crate::coverage::Coverage;
use crate::job::Reference;
use crate::source_line::SourceLine;
use crate::variation::TwinConfig;

/// Whenever a reference's replay has grown by this much, its keyframes get twice as rare.
const THINNING_BYTES: usize = 32 << 20;
/// The most joins that follow a tick in which the game did something new.
const MAX_NEW_JOINS: u32 = 48;

/// A reference while it is played.
pub(crate) struct ReferenceWriter {
    recorder: Recorder<Vec<u8>>,
    coverage: Arc<Coverage>,
    /// The only ticks to have keyframes, if they are given.
    keyframes: Option<Vec<Tick>>,
    joins: Vec<Tick>,
    new_joins: u32,
    entities: u32,
}

/// The game for a reference, and what observes it.
pub(crate) fn observed<C>(game: &Game<C>) -> (Game<C>, Arc<Coverage>) {
    let coverage = Arc::new(Coverage::default());
    (game.with_options(game.options().clone().with_observer(coverage.clone())), coverage)
}

impl ReferenceWriter {
    pub(crate) fn start<C>(
        peer: &Peer<C>,
        build: Build,
        coverage: Arc<Coverage>,
        keyframes: Option<Vec<Tick>>,
    ) -> Result<ReferenceWriter, Error> {
        let recording = Recording::new(build).with_keyframes(Some(NonZeroU32::MAX));
        let (recorder, entities) =
            (Recorder::start(Vec::new(), peer, recording)?, peer.entity_count());
        let (joins, new_joins) = (Vec::new(), 0);
        Ok(ReferenceWriter { recorder, coverage, keyframes, joins, new_joins, entities })
    }

    /// Records the tick that has just been run.
    pub(crate) fn record<C>(&mut self, inputs: &[Input], peer: &Peer<C>) -> Result<(), Error> {
        self.recorder.record(inputs, peer)?;
        self.entities = self.entities.max(peer.entity_count());
        let (tick, seed) = (peer.tick(), peer.setup().seed());
        let thinning = (self.recorder.get_ref().len() / THINNING_BYTES).min(20);
        let is_due = |period: u32| {
            let period = period << thinning;
            tick.get() % period == TwinConfig::phase(seed, period)
        };
        // What a rare line leaves in a static may matter for only a tick or two.
        let is_new = self.coverage.end_tick(inputs, peer) && self.new_joins < MAX_NEW_JOINS;
        let is_join = is_new || is_due(TwinConfig::join_ticks(self.entities));
        let is_small = TwinConfig::rebuild_ticks(self.entities) == 1;
        let is_keyframe = match &self.keyframes {
            Some(ticks) => ticks.contains(&tick),
            None => is_join || is_small && is_due(1),
        };
        if is_keyframe {
            self.recorder.keyframe(&peer.snapshot())?;
            self.joins.extend(is_join.then_some(tick));
            self.new_joins += u32::from(is_new);
        }
        Ok(())
    }

    pub(crate) fn finish<C: Command>(
        mut self,
        game: &Game<C>,
        peer: &Peer<C>,
        players: u8,
    ) -> Result<Reference, Error> {
        if peer.fault().is_none() {
            self.recorder.keyframe(&peer.snapshot())?;
        }
        let last = self.recorder.tick();
        self.joins.retain(|&tick| tick < last);
        Ok(Reference {
            replay: self.recorder.finish()?,
            entities: self.entities,
            players,
            joins: self.joins,
            never_ran: self.coverage.never_ran(peer),
            fuzzed: None,
            files: self.coverage.files(),
            outcome: peer.outcome().cloned(),
            outcome_line: game_sites(game).outcome.map(SourceLine::of_argument),
        })
    }
}
