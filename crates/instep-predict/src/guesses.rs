//! Guessing the commands of the other players.

use std::collections::BTreeMap;

use instep_core::engine::command_type;
use instep_core::{Error, Input, Player, Presence, Tick, View};

/// Each other player's last known command, which the game's guess starts from.
#[derive(Clone)]
pub(crate) struct Guesses {
    local: Option<Player>,
    last: BTreeMap<Player, (Tick, Input)>,
}

impl Guesses {
    pub(crate) fn new(local: Option<Player>) -> Guesses {
        Guesses { local, last: BTreeMap::new() }
    }

    pub(crate) fn forget(&mut self) {
        self.last.clear();
    }

    /// Takes the inputs that are known of the next tick.
    pub(crate) fn note(&mut self, view: &View, tick: Tick, inputs: &[Input]) {
        if !command_type(view).has_guess() {
            return;
        }
        let is_other = |input: &&Input| {
            input.sender() != Player::HOST && Some(input.sender()) != self.local && !input.is_void()
        };
        let others = inputs.iter().filter(is_other);
        self.last.extend(others.map(|input| (input.sender(), (tick, input.clone()))));
        for (player, presence) in inputs.iter().filter_map(Input::as_presence) {
            if presence != Presence::Joined {
                self.last.remove(&player);
            }
        }
    }

    /// The game's guesses for the tick after the view's, whose known inputs have been noted.
    pub(crate) fn guess(&self, view: &View) -> Result<Vec<Input>, Error> {
        let silent = self.last.values().filter(|(tick, _)| *tick <= view.tick());
        silent
            .filter_map(|(tick, last)| command_type(view).guess(view, *tick, last).transpose())
            .collect()
    }
}
