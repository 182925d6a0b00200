//! A match at one tick, with the game's command type erased, so that little here is compiled again
//! for each game.

use std::panic::{AssertUnwindSafe, catch_unwind};

use instep_core::{Command, Error, Game, Id, Input, Scene, Sim, Snapshot, View};

/// A [`Sim`] of any game.
pub(crate) trait AnySim: Send {
    fn view(&self) -> &View;
    fn step(&mut self, inputs: &[Input]) -> Result<(), Error>;
    fn restore(&self, snapshot: &Snapshot) -> Result<Box<dyn AnySim>, Error>;
}

impl<C: Command> AnySim for Sim<C> {
    fn view(&self) -> &View {
        self
    }

    fn step(&mut self, inputs: &[Input]) -> Result<(), Error> {
        self.step_inputs(inputs).map(drop)
    }

    fn restore(&self, snapshot: &Snapshot) -> Result<Box<dyn AnySim>, Error> {
        Ok(Box::new(Sim::restore(self, snapshot)?))
    }
}

/// Makes a Sim, if there is a game to make it with.
pub(crate) fn erased<C: Command>(
    game: Option<&Game<C>>,
    make: impl FnOnce(&Game<C>) -> Result<Sim<C>, Error>,
) -> Result<Box<dyn AnySim>, Error> {
    let missing = || Error::Incompatible("the game's code is not at hand".to_owned());
    Ok(Box::new(make(game.ok_or_else(missing)?)?))
}

/// A state that a file holds, and its Sim if the game takes it.
pub(crate) struct StoredState {
    pub(crate) snapshot: Snapshot,
    pub(crate) sim: Option<Box<dyn AnySim>>,
}

/// A painter is the game's code, and the state may be one that it never thought of.
pub(crate) fn scene(view: &View, subject: Option<Id>) -> Result<Scene, String> {
    let paint = || subject.map_or_else(|| view.scene(), |id| view.scene_about(id));
    catch_unwind(AssertUnwindSafe(paint))
        .map_err(|_| format!("The game panicked while it drew tick {}.", view.tick()))
}
