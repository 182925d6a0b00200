//! What a binding for another language needs: a game's matches, servers and replays, with no type of
//! the game's in sight. Options, commands, events and state are JSON. Start at [`EmbeddedGame`].
//!
//! Use it through the `instep` crate. `docs/bindings.md` is the manual.

// Each module imports only from those on the lines above it:
//
// object, value     reading a JSON object, key by key; writing a game's value
// options, state    how a match is to be started; asking about its state
// events, report    news and status as JSON
// running, server   `EmbeddedMatch`, `EmbeddedServer`
// game              `EmbeddedGame`

mod events;
mod game;
mod object;
mod options;
mod report;
mod running;
mod server;
mod state;
mod value;

pub use game::EmbeddedGame;
pub use report::status_name;
pub use running::EmbeddedMatch;
pub use server::EmbeddedServer;
