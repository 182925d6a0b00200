//! What an event's declaration says about how it is shown.

use std::any::TypeId;

use super::marked::Marked;
use super::roles::Keyed;
use super::shape::{Shape, Shaper};
use crate::{Id, State};

/// How an event is put into words.
#[derive(Clone, Copy, Debug)]
pub enum Sentence {
    /// Its key, and then its fields.
    Plain,
    /// Pieces of text, each followed by the value at a path such as `.at.x`, unless that is empty.
    Template(&'static [(&'static str, &'static str)]),
    /// The game's own function.
    Function(fn(&Marked) -> Option<String>),
}

/// Finds who attacked whom in an event.
pub(crate) type Attack = fn(&Marked) -> Option<(Id, Id)>;

/// A type of event that tools and front ends are told of, with the type erased.
#[derive(Clone, Copy, Debug)]
pub struct Listing {
    /// The Rust type. All forms of a generic type have one key.
    pub type_id: TypeId,
    /// Its key.
    pub key: &'static str,
    pub(crate) shape: fn(Shaper<'_>) -> Shape,
    pub(crate) sentence: Sentence,
    pub(crate) attack: Option<Attack>,
}

impl Listing {
    /// The listing of `E`.
    pub const fn of<E: Keyed + State>(sentence: Sentence, attack: Option<Attack>) -> Listing {
        Listing { type_id: TypeId::of::<E>(), key: E::KEY, shape: E::shape, sentence, attack }
    }
}
