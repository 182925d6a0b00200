//! A match at one tick, of any game.

use std::panic::{AssertUnwindSafe, catch_unwind};

use instep_core::{AnySim, Command, Error, Game, Id, Scene, Sim, Snapshot, View};

/// Makes a Sim, if there is a game to make it with.
pub(crate) fn erased<C: Command>(
    game: Option<&Game<C>>,
    make: impl FnOnce(&Game<C>) -> Result<Sim<C>, Error>,
) -> Result<AnySim, Error> {
    let missing = || Error::Incompatible("the game's code is not available".to_owned());
    make(game.ok_or_else(missing)?).map(AnySim::from)
}

/// A state that a file holds, and its Sim if the game takes it.
pub(crate) struct StoredState {
    pub(crate) snapshot: Snapshot,
    pub(crate) sim: Option<AnySim>,
}

/// A painter is the game's code, and the state may be one that it never thought of.
pub(crate) fn scene(view: &View, subject: Option<Id>) -> Result<Scene, String> {
    let paint = || subject.map_or_else(|| view.scene(), |id| view.scene_about(id));
    catch_unwind(AssertUnwindSafe(paint))
        .map_err(|_| format!("The game panicked while it drew tick {}.", view.tick()))
}
