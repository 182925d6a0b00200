//! Turns a game into a library with a C interface. Call [`export!`] in a crate of the type `cdylib` or
//! `staticlib`, and include `include/instep.h`. `docs/bindings.md` is the manual.
//!
//! The header is generated from these files, with their comments: run `just header` after a change.

// Each module imports only from those on the lines above it:
//
// error                  codes, the last error, and catching panics
// pointers, handles      all that is read or written through a caller's pointer; the live handles
// game, status, view     the game that the macro gave; a status; a frame as C has it
// events                 keeping an event that did not fit its buffer
// frame                  `instep_frame_*`
// library, running, server    the functions with no handle; `instep_match_*`; `instep_server_*`
//
// Each `no_mangle` is sound since its name starts with `instep_`, which is this library's alone.

mod error;
mod events;
mod frame;
mod game;
mod handles;
mod library;
mod pointers;
mod running;
mod server;
mod status;
mod view;

#[doc(hidden)]
pub use instep::embed::EmbeddedGame as __EmbeddedGame;

/// The version of this interface. It rises when a program must be compiled again.
pub const INSTEP_VERSION: u32 = 1;

/// Gives this crate the C interface for a game, given the game's [`App`](instep::cli::App). A library
/// holds one game. For C#, name the library `instep_game`.
///
/// ```ignore
/// instep_c::export!(skirmish::Skirmish);
/// ```
#[macro_export]
macro_rules! export {
    ($app:ty) => {
        const _: () = {
            #[cfg(panic = "abort")]
            compile_error!(
                "with `panic = \"abort\"`, a game's panic would end the program that loads it"
            );

            // SAFETY: `game.rs` declares this symbol with this type. A second one fails to link.
            #[unsafe(no_mangle)]
            fn instep_c_exported_game() -> $crate::__EmbeddedGame {
                $crate::__EmbeddedGame::of::<$app>()
            }
        };
    };
}
