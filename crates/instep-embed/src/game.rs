//! `EmbeddedGame`: what a binding holds of a game.

use std::io::Read;

use instep_cli::{App, Failure, Json};
use instep_core::Error;

use crate::{EmbeddedMatch, EmbeddedServer};

/// A game with its types erased. Make one from the game's [`App`], and give it to a binding.
///
/// A game's own code can panic in these calls, as in [`App::setup`]. A binding must catch that.
#[derive(Clone, Copy, Debug)]
pub struct EmbeddedGame {
    name: &'static str,
    version: &'static str,
    start: fn(&str) -> Result<EmbeddedMatch, Failure>,
    serve: fn(&str) -> Result<EmbeddedServer, Failure>,
    verify: fn(&mut dyn Read) -> Result<Json, Error>,
}

impl EmbeddedGame {
    /// The game of this `App`.
    pub const fn of<A: App>() -> EmbeddedGame {
        EmbeddedGame {
            name: A::NAME,
            version: A::VERSION,
            start: EmbeddedMatch::start::<A>,
            serve: EmbeddedServer::start::<A>,
            verify: instep_cli::engine::verify::<A>,
        }
    }

    /// [`App::NAME`].
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// [`App::VERSION`].
    pub fn version(&self) -> &'static str {
        self.version
    }

    /// Starts a match: alone, or with the option `host`, `join` or `replay`. The options are a JSON
    /// object, which `docs/bindings.md` describes.
    ///
    /// # Errors
    /// If an option is unknown or wrong, or the match cannot start.
    pub fn start(&self, options: &str) -> Result<EmbeddedMatch, Failure> {
        (self.start)(options)
    }

    /// Hosts a match in which this program has no seat.
    ///
    /// # Errors
    /// As for [`EmbeddedGame::start`].
    pub fn serve(&self, options: &str) -> Result<EmbeddedServer, Failure> {
        (self.serve)(options)
    }

    /// Plays a replay again, and gives what `verify --json` prints of it. The bytes may be hostile.
    ///
    /// # Errors
    /// Only if the game does not build. What is wrong with a replay is in the `verdict`.
    pub fn verify(&self, replay: &mut dyn Read) -> Result<Json, Failure> {
        Ok((self.verify)(replay)?)
    }
}
