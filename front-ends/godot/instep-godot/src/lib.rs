//! Runs an instep match in Godot 4. [`extension!`] turns a game into a GDExtension, which gives GDScript
//! the classes [`InstepMatch`] and [`InstepFrame`]. `docs/bindings.md` is the manual.

// From the bottom up. A file imports only from the lines above its own.
//
//   json, filter        from Variants to JSON and back; which things a call means
//   multimesh           a frame's rows, as a MultiMesh's buffer
//   frame               `InstepFrame`
//   node                `InstepMatch`

mod filter;
mod frame;
mod json;
mod multimesh;
mod node;

pub use frame::InstepFrame;
pub use node::InstepMatch;
#[doc(hidden)]
pub use node::register;

/// Makes this crate a GDExtension that plays a game, given the game's [`App`](instep::cli::App).
///
/// The crate must be a `cdylib`, and depend on `godot`. Its entry symbol is `gdext_rust_init`. Any
/// classes of its own are registered too.
#[macro_export]
macro_rules! extension {
    ($app:ty) => {
        struct InstepExtension;

        // SAFETY: `godot` asks for this as consent to its safety model, in which scripts must not free
        // or race on what Rust is using. The classes here hold no borrow while a script runs.
        #[::godot::init::gdextension]
        unsafe impl ::godot::init::ExtensionLibrary for InstepExtension {
            fn on_stage_init(_: ::godot::init::InitStage) {
                $crate::register::<$app>();
            }
        }
    };
}
