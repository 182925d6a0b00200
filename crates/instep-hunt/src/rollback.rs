//! The `rollback` twin's wrong ticks, and the copy that undoes them.

use instep_core::{Command, Draws, Error, Input, Random, Sim, Tick};

use crate::script::InMemory;

/// The most wrong ticks in a row. A twin that rolls back often runs fewer.
const MAX_DEPTH: u32 = 8;
const MIN_MAX_DEPTH: u32 = 3;
/// One command in this many is left out of the wrong ticks, so that the others get other `Id`s.
const LEFT_OUT: u32 = 4;

/// What a twin needs in order to mispredict. Its wrong ticks follow from the seed, the tick and the
/// commands to come, so a twin that starts from a keyframe runs the same ones.
pub(crate) struct Rollbacks<C> {
    /// Holds the right state while the twin runs wrong ticks.
    verified: Sim<C>,
    /// The script's commands, by rising tick.
    commands: Vec<(Tick, Input)>,
    period: u32,
}

impl<C: Command> Rollbacks<C> {
    pub(crate) fn new(
        sim: &Sim<C>,
        replay: &mut InMemory<'_>,
        period: u32,
    ) -> Result<Rollbacks<C>, Error> {
        let mut commands = Vec::new();
        for frame in replay.frames_from(sim.tick() + 1) {
            let frame = frame?;
            commands.extend(frame.inputs.into_iter().map(|input| (frame.tick, input)));
        }
        Ok(Rollbacks { verified: sim.fork()?, commands, period })
    }

    /// Runs wrong ticks, and then copies the right state back.
    pub(crate) fn mispredict(&mut self, sim: &mut Sim<C>) -> Result<(), Error> {
        self.verified.copy_from(sim)?;
        for inputs in self.wrong_ticks(sim.setup().seed(), sim.tick()) {
            // A fault only ends a prediction.
            if sim.step_unhashed(&inputs).is_err() {
                break;
            }
        }
        sim.copy_from(&self.verified)
    }

    /// Most of the commands that come before the next rollback, each in a random tick.
    fn wrong_ticks(&self, seed: u64, now: Tick) -> Vec<Vec<Input>> {
        let mut draws = Draws::seeded(seed).keyed(now.get().into());
        let depth = 1 + draws.below(self.period.clamp(MIN_MAX_DEPTH, MAX_DEPTH));
        let [first, end] = [now, now + self.period.max(depth)]
            .map(|last| self.commands.partition_point(|&(tick, _)| tick <= last));
        let mut ticks = vec![Vec::new(); depth as usize];
        for (_, input) in &self.commands[first..end] {
            if draws.below(LEFT_OUT) > 0 {
                ticks[draws.below(depth) as usize].push(input.clone());
            }
        }
        ticks
    }
}
