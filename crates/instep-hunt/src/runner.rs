//! Runs a worker's jobs. No other part of the search knows the game's types.

use std::num::{NonZeroU32, NonZeroUsize};

use instep_core::engine::{decode, sim_of};
use instep_core::{
    Command, Error, Game, Input, Peer, Player, Setup, Snapshot, StateHash, Tick, VectorLevel, View,
};
use instep_replay::wire::pack_snapshot;
use instep_replay::{Build, Frame, Playback, Recorder, Recording};

use crate::Variation;
use crate::exported_hashes::Export;
use crate::job::{Divergence, Job, Probed, Reference, TwinResult, answer};
use crate::rollback::Rollbacks;
use crate::script::{InMemory, Script, open};
use crate::trace::Trace;
use crate::variation::{History, TwinConfig};

/// More than two, so that a piece can have a different thread on each side of it.
const PRETENDED_THREADS: usize = 3;
/// Whenever a reference's replay has grown by this much, its keyframes get twice as rare.
const THINNING_BYTES: usize = 32 << 20;

type Bots<'a, C> = dyn Fn(&View) -> Vec<(Player, C)> + 'a;
type LocalView<'a, C> = dyn Fn(&mut Peer<C>, Player) + 'a;

/// A game, and the host's code around it.
#[expect(missing_docs, reason = "each is as in `App`")]
pub struct Runner<'a, C> {
    pub program: (&'a str, &'a str),
    pub game: Game<C>,
    pub setup: Box<dyn Fn(Option<u64>) -> Result<Setup, Error> + 'a>,
    pub bots: Box<Bots<'a, C>>,
    pub players: Box<dyn Fn(&View) -> u8 + 'a>,
    pub is_over: fn(&View) -> bool,
    pub local_view: Box<LocalView<'a, C>>,
}

/// A peer on its way through a script.
struct Twin<'s, C> {
    game: Game<C>,
    peer: Peer<C>,
    config: TwinConfig,
    bots: Option<&'s Bots<'s, C>>,
    rollbacks: Option<Rollbacks<C>>,
}

impl<C: Command> Twin<'_, C> {
    /// Does what comes between two ticks.
    fn prepare(&mut self) -> Result<(), Error> {
        let is_due = self.peer.tick().get().is_multiple_of(self.config.rebuild_ticks);
        match self.config.variation.filter(|_| is_due) {
            // As a joiner does, who parses the assets for itself.
            Some(Variation::Restore) => {
                self.peer = Peer::new(
                    self.game.restore(&Snapshot::from_bytes(&self.peer.snapshot().to_bytes())?)?,
                )
            }
            Some(Variation::Order) => self.peer.resync(&self.peer.snapshot())?,
            _ => {}
        }
        if let Some(rollbacks) = self.rollbacks.as_mut().filter(|_| is_due) {
            rollbacks.mispredict(sim_of(&mut self.peer))?;
        }
        self.bots.iter().for_each(|bots| drop(bots(&self.peer)));
        Ok(())
    }

    fn step(&mut self, inputs: &[Input]) -> Result<(), Error> {
        self.prepare().and_then(|()| self.peer.step_inputs(inputs).map(drop))
    }

    /// Plays up to a tick, and stops at the first hash that is not the script's.
    fn follow(&mut self, replay: &mut InMemory<'_>, last: Tick) -> Result<(), Error> {
        let (tick, played, recorded) =
            (self.peer.tick(), self.peer.hash(), replay.header().first_hash());
        if tick == replay.first_tick() && played != recorded {
            return Err(Error::Diverged { tick, recorded, played });
        }
        frames(replay, tick, last).try_for_each(|frame| {
            let frame = frame?;
            self.step(&frame.inputs).and_then(|()| frame.check(self.peer.hash()))
        })
    }

    /// Plays up to a tick, whatever the hashes.
    fn play_on(&mut self, replay: &mut InMemory<'_>, last: Tick) -> Result<(), Error> {
        frames(replay, self.peer.tick(), last).try_for_each(|frame| self.step(&frame?.inputs))
    }

    fn packed(&self) -> Vec<u8> {
        pack_snapshot(&self.peer.snapshot())
    }
}

/// None where playing from the start is no longer.
fn keyframe_before(replay: &mut InMemory<'_>, tick: Tick) -> Result<Option<Snapshot>, Error> {
    if tick > replay.first_tick() { replay.keyframe(Tick::new(tick.get() - 1)) } else { Ok(None) }
}

fn frames(
    replay: &mut InMemory<'_>,
    after: Tick,
    last: Tick,
) -> impl Iterator<Item = Result<Frame, Error>> {
    replay.frames_from(after + 1).take(last.since(after) as usize)
}

impl<C: Command> Runner<'_, C> {
    /// Does a job. Any failure is in the answer.
    pub fn answer(&self, job: &[u8]) -> Vec<u8> {
        match decode(job) {
            Ok(Job::Play { seed, ticks }) => answer(self.play(seed, ticks)),
            Ok(Job::Copy { script, last, left_out }) => answer(self.copy(&script, last, &left_out)),
            Ok(Job::Cut { script, first, last }) => answer(self.cut(&script, first, last)),
            Ok(Job::Follow { script, config }) => answer(self.follow(&script, config)),
            Ok(Job::Probe { script, config, tick, from_keyframe }) => {
                answer(self.probe(&script, config, tick, from_keyframe))
            }
            Ok(Job::Sample { script, tick, last }) => answer(self.sample(&script, tick, last)),
            Ok(Job::Sweep { script }) => answer(self.sweep(&script)),
            Ok(Job::Export { script }) => answer(self.export(&script)),
            Err(cause) => answer::<()>(Err(Error::corrupt("the job", cause))),
        }
    }

    fn build(&self, view: &View) -> Build {
        Build::of(self.program.0, self.program.1, view)
    }

    /// A twin at the script's start, or else at a keyframe.
    fn twin(
        &self,
        script: &Script,
        replay: &mut InMemory<'_>,
        config: TwinConfig,
        keyframe: Option<Snapshot>,
    ) -> Result<Twin<'_, C>, Error> {
        if script.is_live {
            (self.setup)(Some(replay.header().seed()))?;
        }
        let options = self.game.options().clone();
        let game = self.game.with_options(match config.variation {
            Some(Variation::Cache) => options.with_derived_dropped_every(
                NonZeroU32::new(config.rebuild_ticks).unwrap_or(NonZeroU32::MIN),
            ),
            Some(Variation::Order) => options.with_scrambled_rows(replay.header().seed()),
            Some(Variation::Threads) => {
                options.with_pretended_threads(PRETENDED_THREADS)?.with_chunk_rows(
                    NonZeroUsize::new(config.chunk_rows as usize).unwrap_or(NonZeroUsize::MIN),
                )
            }
            Some(Variation::Vector) if options.vector() == VectorLevel::Scalar => {
                options.with_vector(VectorLevel::Best)
            }
            Some(Variation::Vector) => options.with_vector(VectorLevel::Scalar),
            _ => options,
        });
        let keyframe = if let History::Joins(tick) = config.history {
            replay.keyframe(tick)?
        } else {
            keyframe
        };
        let mut peer = Peer::new(replay.sim(&game, keyframe)?);
        if config.variation == Some(Variation::View) {
            (self.local_view)(&mut peer, Player::new(config.seat));
        }
        let rollbacks = (config.variation == Some(Variation::Rollback))
            .then(|| Rollbacks::new(&peer, replay, config.rebuild_ticks))
            .transpose()?;
        Ok(Twin { game, peer, config, bots: script.is_live.then_some(&*self.bots), rollbacks })
    }

    /// Records a match for as long as `next` gives commands.
    fn record(&self, mut peer: Peer<C>, next: &mut NextInputs<'_, C>) -> Result<Reference, Error> {
        let recording = Recording::new(self.build(&peer)).with_keyframes(Some(NonZeroU32::MAX));
        let (mut recorder, mut entities) =
            (Recorder::start(Vec::new(), &peer, recording)?, peer.entity_count());
        while let Some(inputs) = next(&peer)? {
            let tick = peer.step_inputs(&inputs)?.tick.get();
            recorder.record(&inputs, &peer)?;
            entities = entities.max(peer.entity_count());
            let period = match TwinConfig::rebuild_ticks(entities) {
                1 => 1,
                ticks => 4 * ticks,
            };
            if tick % (period << (recorder.get_ref().len() / THINNING_BYTES).min(20)) == 0 {
                recorder.keyframe(&peer.snapshot())?;
            }
        }
        recorder.keyframe(&peer.snapshot())?;
        Ok(Reference { replay: recorder.finish()?, entities, players: (self.players)(&peer) })
    }

    fn play(&self, seed: Option<u64>, ticks: Option<u32>) -> Result<Reference, Error> {
        self.record(Peer::new(self.game.start((self.setup)(seed)?)?), &mut |peer| {
            let is_over =
                ticks.map_or_else(|| (self.is_over)(peer), |last| peer.tick().get() >= last);
            (!is_over).then(|| peer.encode_all(&(self.bots)(peer))).transpose()
        })
    }

    fn copy(
        &self,
        script: &Script,
        last: Option<Tick>,
        left_out: &[u32],
    ) -> Result<Reference, Error> {
        let mut replay = open(&script.replay)?;
        let last = last.unwrap_or(replay.last_tick());
        let Twin { peer, bots, .. } = self.twin(script, &mut replay, TwinConfig::PLAIN, None)?;
        let (mut frames, mut numbers) = (frames(&mut replay, peer.tick(), last), 0..);
        self.record(peer, &mut |peer| {
            let Some(Frame { mut inputs, .. }) = frames.next().transpose()? else {
                return Ok(None);
            };
            bots.iter().for_each(|bots| drop(bots(peer)));
            inputs.retain(|_| {
                numbers.next().is_some_and(|number| left_out.binary_search(&number).is_err())
            });
            Ok(Some(inputs))
        })
    }

    fn cut(&self, script: &Script, first: Tick, last: Tick) -> Result<Vec<u8>, Error> {
        let replay = open(&script.replay)?;
        if script.is_live {
            (self.setup)(Some(replay.header().seed()))?;
        }
        let mut playback = Playback::at(&self.game, replay, first)?;
        let mut recorder =
            Recorder::start(Vec::new(), &playback, Recording::new(self.build(&playback)))?;
        for frame in frames(playback.replay_mut(), first, last) {
            let frame = frame?;
            recorder.announce(&frame.inputs).and_then(|()| recorder.confirm(frame.hash))?;
        }
        recorder.finish()
    }

    fn follow(&self, script: &Script, config: TwinConfig) -> Result<TwinResult, Error> {
        let mut replay = open(&script.replay)?;
        let (mut twin, last) = (self.twin(script, &mut replay, config, None)?, replay.last_tick());
        let divergence = twin.follow(&mut replay, last).err().map(|error| {
            let tick = twin.peer.tick();
            if !matches!(error, Error::Diverged { .. }) {
                return Divergence {
                    tick: Some(tick),
                    failure: Some(error.into()),
                    state: None,
                    at_keyframe: None,
                };
            }
            let (state, keyframe) =
                (Some(twin.packed()), replay.keyframes().find(|&other| other >= tick));
            let at_keyframe = keyframe
                .and_then(|keyframe| twin.play_on(&mut replay, keyframe).ok())
                .map(|()| twin.packed());
            Divergence { tick: Some(tick), failure: None, state, at_keyframe }
        });
        Ok(TwinResult { build: self.build(&twin.peer), divergence })
    }

    fn probe(
        &self,
        script: &Script,
        config: TwinConfig,
        tick: Tick,
        from_keyframe: bool,
    ) -> Result<Probed, Error> {
        let (mut replay, before) = (open(&script.replay)?, Tick::new(tick.get().saturating_sub(1)));
        let is_start = tick == replay.first_tick();
        let keyframe = if from_keyframe { keyframe_before(&mut replay, tick)? } else { None };
        let mut twin = self.twin(script, &mut replay, config, keyframe)?;
        if is_start {
            return Ok(Probed::Traced {
                trace: Trace::of_start(&twin.peer),
                wanted: replay.header().first_hash(),
            });
        }
        match twin.follow(&mut replay, before) {
            Err(Error::Diverged { tick, .. }) => return Ok(Probed::Left(tick)),
            other => other.and_then(|()| twin.prepare())?,
        }
        let frame = replay.frame(tick)?;
        Ok(Probed::Traced {
            trace: Trace::of_tick(sim_of(&mut twin.peer), &frame.inputs)?,
            wanted: frame.hash,
        })
    }

    fn sample(&self, script: &Script, tick: Tick, last: Tick) -> Result<StateHash, Error> {
        let mut replay = open(&script.replay)?;
        let keyframe = keyframe_before(&mut replay, tick)?;
        let mut twin = self.twin(script, &mut replay, TwinConfig::PLAIN, keyframe)?;
        twin.play_on(&mut replay, last).map(|()| twin.peer.hash())
    }

    /// Going backwards, whatever a static carries from tick to tick is wrong at every keyframe.
    fn sweep(&self, script: &Script) -> Result<Vec<Tick>, Error> {
        let mut replay = open(&script.replay)?;
        let (ticks, mut wrong) = (Vec::from_iter(replay.keyframes()), Vec::new());
        let mut twin = self.twin(script, &mut replay, TwinConfig::PLAIN, None)?;
        for pair in ticks.windows(2).skip(1).rev() {
            let restored =
                replay.keyframe(pair[0])?.map_or(Ok(()), |state| twin.peer.resync(&state));
            wrong.extend(
                restored
                    .and_then(|()| twin.follow(&mut replay, pair[1]))
                    .is_err()
                    .then_some(pair[0]),
            );
        }
        Ok(wrong)
    }

    fn export(&self, script: &Script) -> Result<Export, Error> {
        let mut replay = open(&script.replay)?;
        let Twin { mut peer, .. } = self.twin(script, &mut replay, TwinConfig::PLAIN, None)?;
        Export::of(self.build(&peer), sim_of(&mut peer), &mut replay)
    }
}

type NextInputs<'a, C> = dyn FnMut(&Peer<C>) -> Result<Option<Vec<Input>>, Error> + 'a;
