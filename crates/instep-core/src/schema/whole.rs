//! The layout of a match's state and commands together, as replays and handshakes carry it.

use std::sync::Arc;

use super::{Entry, StateSchema, bytes, compare, refuse};
use crate::input::Decoded;
use crate::state::reader::Reader;
use crate::{Error, Input, Value};

/// A command is shown up to this length.
const MAX_SHOWN_CHARS: usize = 400;

/// A game's name, and the layout of its state and commands under one Setup.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schema {
    pub(crate) state: Arc<StateSchema>,
    pub(crate) command: Arc<Entry>,
}

impl Schema {
    /// The name of the game.
    pub fn game(&self) -> &str {
        &self.state.game
    }

    /// Refuses a schema that is not this one. `what` has it: "the replay", or "the server".
    ///
    /// # Errors
    /// `Incompatible`, with every field and variant that differs.
    #[doc(hidden)]
    pub fn admit(&self, theirs: &Schema, what: &str) -> Result<(), Error> {
        self.state.admit(&theirs.state, what)?;
        let mut differences = Vec::new();
        compare(&self.command.key, &self.command.shape, &theirs.command.shape, &mut differences);
        refuse(&differences, what)
    }

    /// An input in words, without the game's code.
    pub fn describe(&self, input: &Input) -> String {
        let shape = &self.command.shape;
        let command = |bytes| {
            let mut from = Reader::plain(bytes);
            shape.check(&mut from).and_then(|()| from.finish()).map(|()| Value::new(shape, bytes))
        };
        match input.decode(command) {
            Ok(Decoded::Game(command)) => command.shortened(MAX_SHOWN_CHARS),
            Ok(Decoded::RenewSalt(_)) => "a new salt".to_owned(),
            Ok(Decoded::Presence(seat, presence)) => format!("seat {seat}: {presence:?}"),
            Err(cause) => format!("no command: {cause}"),
        }
    }

    /// The schema as files and handshakes carry it.
    pub fn to_bytes(&self) -> Vec<u8> {
        bytes::write_schema(&self.state, &self.command)
    }

    /// Reads and checks a schema. The bytes may be hostile.
    ///
    /// # Errors
    /// If they are no schema.
    pub fn from_bytes(bytes: &[u8]) -> Result<Schema, Error> {
        let (state, command) =
            bytes::read_schema(bytes).map_err(|cause| Error::corrupt("the schema", cause))?;
        Ok(Schema { state: Arc::new(state), command: Arc::new(command) })
    }
}
