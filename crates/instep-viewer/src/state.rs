//! A match at one tick, of any game.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use instep_core::{AnySim, Command, Error, Game, Id, Scene, Score, Sim, Snapshot, View};
use serde_json::{Value as Json, json};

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

/// Runs the game's code that reads a state, which may be one that the game never thought of.
pub(crate) fn guarded<T>(view: &View, doing: &str, read: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(read))
        .map_err(|_| format!("The game panicked while it {doing} tick {}.", view.tick()))
}

pub(crate) fn scene(view: &View, subject: Option<Id>) -> Result<Scene, String> {
    guarded(view, "drew", || subject.map_or_else(|| view.scene(), |id| view.scene_about(id)))
}

/// The score, for the page.
pub(crate) fn score(view: &View) -> Result<Option<Json>, String> {
    let show = |Score { sides, rule, rows, .. }| json!({ "tick": view.tick(), "sides": sides, "rule": rule, "rows": rows });
    guarded(view, "scored", || view.score().map(show))
}

/// What these locks hold is only read after a panic.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
