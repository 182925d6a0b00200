//! What prediction does with a game's commands, without knowing their type.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::input::Decoded;
use crate::state::codec::read;
use crate::state::marked::Marked;
use crate::state::reader::Reader;
use crate::versions::Versions;
use crate::{Command, Error, Fault, Id, Input, Player, Tick, View};

/// Guesses another player's command for the tick after the one in the [`View`]. It is given the
/// player, and the tick and the value of that player's last known command.
pub type Guess<C> = fn(&View, Player, Tick, &C) -> Option<C>;

/// A game's command type.
pub trait CommandType: Send + Sync {
    /// The rules versions that commands are encoded under.
    fn version(&self) -> Versions;

    /// Whether the game has a [`Guess`].
    fn has_guess(&self) -> bool;

    /// Calls the game's [`Guess`].
    ///
    /// # Errors
    /// If it panics, or gives what cannot be encoded.
    fn guess(&self, view: &View, tick: Tick, last: &Input) -> Result<Option<Input>, Error>;

    /// The same command with each `Id` replaced. What is no command of the game is unchanged.
    fn rename(&self, view: &View, input: Input, rename: &mut dyn FnMut(Id) -> Id) -> Input;
}

pub(crate) struct Typed<C> {
    pub(crate) version: Versions,
    pub(crate) guess: Option<Guess<C>>,
}

impl<C: Command> Typed<C> {
    fn decode(&self, view: &View, input: &Input) -> Option<C> {
        let rows = &view.store.types.rows;
        match input.decode(|bytes| read(Reader::new(bytes, self.version).with_rows(rows))) {
            Ok(Decoded::Game(command)) => Some(command),
            _ => None,
        }
    }
}

impl<C: Command> CommandType for Typed<C> {
    fn version(&self) -> Versions {
        self.version
    }

    fn has_guess(&self) -> bool {
        self.guess.is_some()
    }

    fn guess(&self, view: &View, tick: Tick, last: &Input) -> Result<Option<Input>, Error> {
        let player = last.sender();
        let Some((guess, last)) = self.guess.zip(self.decode(view, last)) else { return Ok(None) };
        catch_unwind(AssertUnwindSafe(|| guess(view, player, tick, &last)))
            .map_err(|payload| Fault::from_panic(view.tick() + 1, "guess", &*payload))?
            .map(|command| Input::encode(player, &command, self.version))
            .transpose()
    }

    fn rename(&self, view: &View, input: Input, rename: &mut dyn FnMut(Id) -> Id) -> Input {
        let Some(command) = self.decode(view, &input) else { return input };
        let mut marked = Marked::of(&command);
        marked.rename(rename);
        let encode = |command: C| Input::encode(input.sender(), &command, self.version).ok();
        marked.decode().and_then(encode).unwrap_or_else(|| input.voided())
    }
}
