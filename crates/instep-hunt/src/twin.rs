//! A peer on its way through a script, with one variation.

use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::Arc;

use instep_core::engine::sim_of;
use instep_core::{
    Command, Error, Game, Input, Peer, Player, RunOptions, Snapshot, Tick, VectorLevel, View,
};
use instep_replay::Frame;
use instep_replay::wire::pack_snapshot;

use crate::Variation;
use crate::rollback::Rollbacks;
use crate::script::InMemory;
use crate::tap::Tap;
use crate::variation::TwinConfig;

/// More than two, so that a piece can have a different thread on each side of it.
const PRETENDED_THREADS: usize = 3;
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;
/// The `view` twin is drawn once in this many rebuilds' time.
const DRAWING_REBUILDS: u32 = 4;

pub(crate) type Bots<'a, C> = dyn Fn(&View) -> Vec<(Player, C)> + 'a;

pub(crate) struct Twin<'s, C> {
    pub(crate) game: Game<C>,
    pub(crate) peer: Peer<C>,
    pub(crate) config: TwinConfig,
    pub(crate) bots: Option<&'s Bots<'s, C>>,
    pub(crate) rollbacks: Option<Rollbacks<C>>,
    pub(crate) tap: Arc<Tap>,
    /// The tick that it started at.
    pub(crate) first: Tick,
}

impl TwinConfig {
    /// The reference's options, as this twin changes them.
    pub(crate) fn options(self, options: RunOptions, seed: u64) -> Result<RunOptions, Error> {
        Ok(match self.variation {
            Some(Variation::Cache) => {
                let period = NonZeroU32::new(self.rebuild_ticks).unwrap_or(NonZeroU32::MIN);
                options.with_derived_dropped_at(period, self.phase)
            }
            Some(Variation::Order) => {
                options.with_scrambled_rows(seed).with_scramble_reversed(self.number == 1)
            }
            Some(Variation::Threads) => {
                let rows = NonZeroUsize::new(self.chunk_rows as usize).unwrap_or(NonZeroUsize::MIN);
                options.with_pretended_threads(PRETENDED_THREADS)?.with_chunk_rows(rows)
            }
            Some(Variation::Vector) if options.vector() == VectorLevel::Scalar => {
                options.with_vector(VectorLevel::Best)
            }
            Some(Variation::Vector) => options.with_vector(VectorLevel::Scalar),
            _ => options,
        })
    }
}

impl<C: Command> Twin<'_, C> {
    /// Does what comes between two ticks.
    fn prepare(&mut self) -> Result<(), Error> {
        let (tick, config) = (self.peer.tick(), self.config);
        let is_due = config.is_due(tick);
        match config.variation {
            // As a joiner does, who parses the assets for itself. The `order` twin starts restored.
            Some(Variation::Restore) if is_due || (tick == self.first && !config.is_once()) => {
                let state = Snapshot::from_bytes(&self.peer.snapshot().to_bytes())?;
                self.peer = Peer::new(self.game.restore(&state)?);
            }
            Some(Variation::Order) if is_due => self.peer.resync(&self.peer.snapshot())?,
            Some(Variation::View) if is_due => {
                self.peer.all_events().for_each(|event| drop(event.text()));
                if (tick.get() / config.rebuild_ticks).is_multiple_of(DRAWING_REBUILDS) {
                    drop((self.peer.scene(), self.peer.score()));
                }
            }
            _ => {}
        }
        if let Some(rollbacks) = self.rollbacks.as_mut().filter(|_| is_due) {
            rollbacks.mispredict(sim_of(&mut self.peer))?;
        }
        self.bots.iter().for_each(|bots| drop(bots(&self.peer)));
        self.tap.begin_tick();
        Ok(())
    }

    /// Runs the next tick by `run`. The `threads` twin takes a new thread for it now and then, whose
    /// thread-locals are new too.
    pub(crate) fn tick<R: Send>(
        &mut self,
        run: impl FnOnce(&mut Peer<C>) -> Result<R, Error> + Send,
    ) -> Result<R, Error> {
        self.prepare()?;
        let (peer, config) = (&mut self.peer, self.config);
        if config.variation != Some(Variation::Threads)
            || !config.is_due(peer.tick())
            || cfg!(target_arch = "wasm32")
        {
            return run(peer);
        }
        std::thread::scope(|scope| {
            let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
            let thread = builder.spawn_scoped(scope, || run(peer));
            let thread = thread.map_err(|cause| Error::io("cannot start a thread", &cause))?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    pub(crate) fn step(&mut self, inputs: &[Input]) -> Result<(), Error> {
        self.tick(|peer| peer.step_inputs(inputs).map(drop))
    }

    /// Plays up to a tick, and stops at the first hash that is not the script's.
    pub(crate) fn follow(&mut self, replay: &mut InMemory<'_>, last: Tick) -> Result<(), Error> {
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
    pub(crate) fn play_on(&mut self, replay: &mut InMemory<'_>, last: Tick) -> Result<(), Error> {
        frames(replay, self.peer.tick(), last).try_for_each(|frame| self.step(&frame?.inputs))
    }

    pub(crate) fn packed(&self) -> Vec<u8> {
        pack_snapshot(&self.peer.snapshot())
    }
}

pub(crate) fn frames(
    replay: &mut InMemory<'_>,
    after: Tick,
    last: Tick,
) -> impl Iterator<Item = Result<Frame, Error>> {
    replay.frames_from(after + 1).take(last.since(after) as usize)
}
