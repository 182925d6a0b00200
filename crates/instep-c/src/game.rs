//! The game that [`export!`](crate::export) has given to this library.

use instep::embed::EmbeddedGame;

// SAFETY: only `export!` defines this symbol, as a safe function of this type.
unsafe extern "Rust" {
    safe fn instep_c_exported_game() -> EmbeddedGame;
}

pub(crate) fn game() -> EmbeddedGame {
    instep_c_exported_game()
}
