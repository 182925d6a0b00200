//! Making more Sims of one match, on any thread.

use instep_core::{AnyGame, AnySim, Error, Setup, Snapshot};

#[derive(Clone)]
pub(crate) struct SimFactory {
    game: AnyGame,
    setup: Setup,
}

impl SimFactory {
    pub(crate) fn new(game: AnyGame, setup: Setup) -> SimFactory {
        SimFactory { game, setup }
    }

    pub(crate) fn start(&self) -> Result<AnySim, Error> {
        self.game.start(self.setup.clone())
    }

    /// The snapshot need not have its Setup.
    pub(crate) fn restore(&self, snapshot: Snapshot) -> Result<AnySim, Error> {
        self.game.restore(&snapshot.with_setup(self.setup.clone())?)
    }
}
