//! The macros that declare state. Use them through the `instep` crate.
//!
//! The code that they write names `::instep`. The engine's own crates lie below that facade, so
//! each macro has a `core_` twin, which names `::instep_core`.
//!
//! From the bottom up: `item` reads a type, `encoding` writes its `State`, `duplicate` the code that
//! copies it, `listing` an event's sentence, and `declare` gives it its role. `bundles` stands alone,
//! and `in_core` turns any of their output into the twin's.

mod bundles;
mod declare;
mod duplicate;
mod encoding;
mod in_core;
mod item;
mod listing;

use proc_macro::TokenStream;

use crate::declare::Role;

fn expand(result: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    result.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Declares a struct or enum that can be a field of state.
///
/// One declaration gives the type its encoding, schema, hash and field diff. No field can opt
/// out. A field or variant marked `#[since(2)]` exists from rules version 2 of the module that
/// registers the state; under earlier versions a field must hold its default.
///
/// The engine's own types that games hold use `#[since(instep = 2)]`, which follows the core's version.
#[proc_macro_attribute]
pub fn state(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(declare::declare(Role::Part, arguments.into(), item.into()))
}

/// Declares state that entities carry: `#[instep::component("key")]`.
///
/// The key names it in files and diffs. `since = 2` after the key gives the rules version that
/// added it. Fields are as for [`macro@state`].
///
/// After a rollback, a predicted entity is known again by all that it was spawned with. If any of
/// those fields is marked `#[identity]`, only the marked ones count.
#[proc_macro_attribute]
pub fn component(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(declare::declare(Role::Component, arguments.into(), item.into()))
}

/// Declares state of which a match has one: `#[instep::singleton("key")]`.
///
/// It starts as its `Default`. The arguments are as for [`macro@component`].
#[proc_macro_attribute]
pub fn singleton(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(declare::declare(Role::Singleton, arguments.into(), item.into()))
}

/// Declares a game's command type: `#[instep::command("key")]`.
#[proc_macro_attribute]
pub fn command(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(declare::declare(Role::Command, arguments.into(), item.into()))
}

/// Declares a message from one system to later ones: `#[instep::effect("key")]`.
#[proc_macro_attribute]
pub fn effect(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(declare::declare(Role::Effect, arguments.into(), item.into()))
}

/// Declares a message that leaves the Sim, for watchers: `#[instep::event("key")]`.
///
/// After a rollback, a predicted event is known again by its type and all its fields. If any field
/// is marked `#[identity]`, only the marked ones count.
///
/// | After the key | Meaning |
/// |---|---|
/// | `sentence = "{victim} was hit by {attacker}"` | Its words in the viewer and in `events`. Each pair of braces holds a field, or a path such as `at.x`. |
/// | `sentence = Self::words` | The same, from a `fn(&Self) -> String` |
/// | `attack(attacker, victim)` | These two fields, each an `Id` or an `Option<Id>`, say who attacked whom. |
/// | `confirmed` | It is never predicted. Use it for what cannot be taken back, such as a victory. |
/// | `unlisted` | Only `View::events` gives it. Use it for a module's messages to its own watchers. |
#[proc_macro_attribute]
pub fn event(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(declare::declare(Role::Event, arguments.into(), item.into()))
}

/// Bundles system parameters into a new one: a struct with named fields and one lifetime.
///
/// What a query fetches is written with `'static`: `Query<'a, &'static mut Health>`.
#[proc_macro_attribute]
pub fn params(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(bundles::params(arguments.into(), item.into()))
}

/// Names what a query fetches from each entity: a struct with one lifetime, whose fields are
/// `Id`, `&T`, `&mut T` or an `Option` of a reference.
#[proc_macro_attribute]
pub fn row(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(bundles::row(arguments.into(), item.into()))
}

macro_rules! core_twins {
    ($($twin:ident: $write:path $([$role:expr])?;)*) => {$(
        #[doc(hidden)]
        #[proc_macro_attribute]
        pub fn $twin(arguments: TokenStream, item: TokenStream) -> TokenStream {
            expand($write($($role,)? arguments.into(), item.into()).map(in_core::repoint))
        }
    )*};
}

core_twins! {
    core_state: declare::declare [Role::Part];
    core_component: declare::declare [Role::EngineComponent];
    core_singleton: declare::declare [Role::Singleton];
    core_command: declare::declare [Role::Command];
    core_effect: declare::declare [Role::Effect];
    core_event: declare::declare [Role::Event];
    core_params: bundles::params;
    core_row: bundles::row;
}
