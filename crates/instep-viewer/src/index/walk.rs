//! Playing a replay forwards, tick by tick, apart from the ticks that the page shows.

use std::sync::Arc;

use instep_core::{AnyGame, AnySim, Error, Snapshot, Tick, View};

use crate::replay_reader::ReplayReader;

/// What a walk starts from.
pub(crate) struct Origin {
    pub(crate) game: AnyGame,
    pub(crate) reader: ReplayReader,
    /// The state at the first tick, with its Setup.
    pub(crate) start: Arc<Snapshot>,
}

pub(super) struct Walk {
    reader: ReplayReader,
    sim: AnySim,
}

impl Walk {
    /// A walk from which a tick can be played, and so has its events; or one at the first tick.
    pub(super) fn before(origin: &Origin, tick: Tick) -> Result<Walk, Error> {
        let mut reader = origin.reader.clone();
        let mut sim = origin.game.restore(&origin.start)?;
        let keyframe = reader.keyframe_before(Tick::new(tick.get().saturating_sub(1)));
        if let Some(keyframe) = keyframe.filter(|&keyframe| keyframe > sim.tick()) {
            // Without it, the walk is only longer.
            let _ = reader.keyframe(keyframe).and_then(|state| sim.resync(&state));
        }
        Ok(Walk { reader, sim })
    }

    pub(super) fn tick(&self) -> Tick {
        self.sim.tick()
    }

    /// Plays at most one tick toward `tick`, and gives the state if it is then there.
    ///
    /// A tick that leaves the recorded hash is an error, since its events did not happen.
    pub(super) fn step_toward(&mut self, tick: Tick) -> Result<Option<&View>, Error> {
        if self.sim.tick() < tick {
            let frame = self.reader.frame(self.sim.tick() + 1)?;
            frame.check(self.sim.step_inputs(&frame.inputs)?.hash)?;
        }
        Ok((self.sim.tick() == tick).then_some(&*self.sim))
    }
}
