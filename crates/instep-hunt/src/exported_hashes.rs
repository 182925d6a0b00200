//! What `hunt --export` writes: one build's hash after each system of each tick.

use instep_core::{Command, Error, Sim, StateHash, Tick};
use instep_replay::Build;

use crate::script::InMemory;
use crate::trace::Trace;

#[instep_core::state]
pub(crate) struct Export {
    pub(crate) build: Build,
    /// The match, without keyframes.
    pub(crate) replay: Vec<u8>,
    first_hash: StateHash,
    pub(crate) systems: Vec<String>,
    /// For each tick, one after each system.
    pub(crate) hashes: Vec<StateHash>,
    /// The first tick whose hash is not the replay's, in full. The hashes end with it.
    pub(crate) divergence: Option<(Tick, Trace)>,
}

impl Export {
    pub(crate) fn of<C: Command>(
        build: Build,
        sim: &mut Sim<C>,
        replay: &mut InMemory<'_>,
    ) -> Result<Export, Error> {
        let has_diverged = sim.hash() != replay.header().first_hash();
        let mut export = Export {
            build,
            replay: replay.copy_until(replay.last_tick(), false, Vec::new())?,
            first_hash: sim.hash(),
            systems: sim.systems().map(|system| system.name.to_owned()).collect(),
            hashes: Vec::new(),
            divergence: has_diverged.then(|| (sim.tick(), Trace::of_start(sim))),
        };
        let ticks = if has_diverged { 0 } else { replay.last_tick().since(sim.tick()) };
        for frame in replay.frames_from(sim.tick()).take(ticks as usize) {
            let frame = frame?;
            let mut stepper = sim.begin(&frame.inputs)?;
            while stepper.run_next()?.is_some() {
                export.hashes.push(stepper.hash_so_far()?);
            }
            if stepper.finish()?.hash != frame.hash {
                break;
            }
        }
        Ok(export)
    }

    /// The ticks' own hashes, from the first on.
    pub(crate) fn tick_hashes(&self) -> impl Iterator<Item = StateHash> {
        let last_of_each = self
            .hashes
            .chunks_exact(self.systems.len().max(1))
            .filter_map(|tick| tick.last().copied());
        std::iter::once(self.first_hash).chain(last_of_each)
    }
}
