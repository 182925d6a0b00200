//! What can be state, and the roles that a declared type can have.

mod bit_set;
pub(crate) mod codec;
mod containers;
mod name;
mod scalars;
pub(crate) mod short_fx;

pub use bit_set::BitSet;
pub use name::Name;

use crate::RulesVersion;
use crate::schema::shape::{Shape, Shaper};
use codec::{Malformed, Reader, Sink};

/// A type that can be hashed, saved and compared field by field, the same on every processor.
///
/// It is implemented for whole numbers of a fixed width, `bool`, [`Fx`](crate::Fx), vectors,
/// angles, [`Id`](crate::Id), [`Name`], `String` and [`BitSet`]; for `Option`, tuples,
/// arrays, `Vec`, `VecDeque`, `BTreeMap` and `BTreeSet` of those; and by the macros.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be state",
    label = "this cannot be hashed and saved the same way on every peer",
    note = "use `Fx` for floats, `u32` or `u64` for `usize`, and `BTreeMap` for `HashMap`",
    note = "for a struct or enum of your own, add `#[instep::state]`"
)]
pub trait State: Sized + Send + Sync + 'static {
    /// The length of every value's encoding, if all have the same.
    #[doc(hidden)]
    fn size(version: RulesVersion) -> Option<usize>;

    #[doc(hidden)]
    fn shape(shaper: Shaper<'_>) -> Shape;

    #[doc(hidden)]
    fn encode(&self, out: &mut impl Sink);

    /// Lets a list of bytes be one copy.
    #[doc(hidden)]
    #[inline(always)]
    fn encode_all(items: &[Self], out: &mut impl Sink) {
        out.put_each(items);
    }

    /// Asks for what the value holds on the heap, which is about to be encoded.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch(&self) {}

    /// For `Id`, which is never 0: an `Option` of it is one number, and 0 for none.
    #[doc(hidden)]
    const NUMBER: Option<fn(&Self) -> u64> = None;

    #[doc(hidden)]
    fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed>;
}

/// A type with a stable key, given by one of the macros.
pub trait Keyed: Send + Sync + 'static {
    /// Its name in files and diffs. Renaming the Rust type changes nothing.
    ///
    /// Keys that start with `instep.` are the engine's. Any that it adds will start so.
    const KEY: &'static str;
    /// The rules version that added it.
    const SINCE: RulesVersion = RulesVersion::FIRST;
}

/// State that entities carry. Declare one with [`#[instep::component]`](macro@crate::component).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "declare it with `#[instep::component(\"key\")]`"
)]
pub trait Component: Keyed {}

/// State of which a match has one. Declare one with
/// [`#[instep::singleton]`](macro@crate::singleton).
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
pub trait Message: Keyed + State {}

/// A message between systems within one tick. Declare one with
/// [`#[instep::effect]`](macro@crate::effect).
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
