//! The roles that a declared type can have.

use super::duplicate::Duplicate;
use super::listing::Listing;
use super::marked::Marked;
use crate::{RulesVersion, State};

/// A type with a stable key, given by one of the macros.
pub trait Keyed: Send + Sync + 'static {
    /// Its name in files and diffs. Renaming the Rust type changes nothing.
    ///
    /// Keys that start with `instep.` are the engine's. Any that it adds will start so.
    const KEY: &'static str;
    /// The rules version that added it.
    const SINCE: RulesVersion = RulesVersion::FIRST;
    /// Whether some of its fields are marked `#[identity]`.
    #[doc(hidden)]
    const HAS_IDENTITY: bool = false;

    /// Encodes the fields of a component or an event that prediction knows it again by.
    #[doc(hidden)]
    fn identify(&self, _: &mut Marked) {}
}

/// State that entities carry. Declare one with [`#[instep::component]`](macro@crate::component).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "declare it with `#[instep::component(\"key\")]`"
)]
pub trait Component: Keyed + Duplicate {
    /// For one of the engine's own: the fields that are not public, which a prototype cannot set.
    #[doc(hidden)]
    const PRIVATE: &'static [&'static str] = &[];

    /// The bytes that spawning this value adds to the state.
    #[doc(hidden)]
    fn encoded_len(&self) -> u64 {
        0
    }

    /// A digest of the value, by which the hunter tells which access changed it.
    #[doc(hidden)]
    fn digest(&self) -> u64 {
        0
    }
}

/// State of which a match has one. Declare one with
/// [`#[instep::singleton]`](macro@crate::singleton).
#[doc(alias("resource", "global"))]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a singleton",
    note = "declare it with `#[instep::singleton(\"key\")]`"
)]
pub trait Singleton: Keyed + State + Default {}

/// A game's input. Declare one with [`#[instep::command]`](macro@crate::command).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a command",
    note = "declare it with `#[instep::command(\"key\")]`"
)]
pub trait Command: Keyed + State {}

/// An [`Effect`] or an [`Event`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither an effect nor an event",
    note = "declare it with `#[instep::effect(\"key\")]` for other systems, or `#[instep::event(\"key\")]` for watchers"
)]
pub trait Message: Keyed + State {
    /// How it is shown, if it is an event that tools and front ends are told of.
    #[doc(hidden)]
    const LISTING: Option<Listing> = None;
    /// Whether it is an event that a front end may be told of before it is certain.
    #[doc(hidden)]
    const IS_PREDICTED: bool = false;
}

/// A message from one system to later ones. Declare one with
/// [`#[instep::effect]`](macro@crate::effect).
#[doc(alias = "signal")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an effect",
    note = "systems hear only effects: declare it with `#[instep::effect(\"key\")]`"
)]
pub trait Effect: Message {}

/// A message that leaves the Sim. Declare one with [`#[instep::event]`](macro@crate::event).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event",
    note = "watchers hear only events: declare it with `#[instep::event(\"key\")]`"
)]
pub trait Event: Message {}
