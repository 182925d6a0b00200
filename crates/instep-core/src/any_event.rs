//! Events of any type, described by their schema.

use std::any::TypeId;
use std::fmt::{self, Write};
use std::sync::Arc;

use smallvec::SmallVec;

use crate::state::listing::{Listing, Sentence};
use crate::state::marked::Marked;
use crate::state::row_names::TableNames;
use crate::state::shape::{Shape, Shaper};
use crate::versions::Versions;
use crate::{Event, Id, Value};

/// A value in a sentence is cut to this length.
const MAX_SHOWN_CHARS: usize = 400;

/// A type of event that a match can tell of.
#[derive(Clone, Debug)]
pub struct EventType {
    pub(crate) listing: &'static Listing,
    shape: Option<Arc<Shape>>,
}

impl EventType {
    pub(crate) fn new(listing: &'static Listing, tables: &[TableNames]) -> EventType {
        // Events are never saved, so they are described with every field that they have.
        let shape = Shaper::run(Versions::ALL, tables, listing.shape);
        EventType { listing, shape: shape.ok().map(Arc::new) }
    }

    /// Its key.
    pub fn key(&self) -> &'static str {
        self.listing.key
    }

    /// The layout of its values. None for a type that could not be state, such as one that holds itself.
    #[doc(hidden)]
    pub fn shape(&self) -> Option<&Shape> {
        self.shape.as_deref()
    }

    pub(crate) fn describe(&self, marked: Marked) -> AnyEvent {
        AnyEvent { of: self.clone(), bytes: marked.to_bytes(), marked }
    }
}

/// An event of any type. Use it in code that does not know the game's types, such as a log, a tool
/// or a binding for another language. [`View::all_events`](crate::View::all_events) gives them.
#[derive(Clone)]
pub struct AnyEvent {
    of: EventType,
    marked: Marked,
    bytes: SmallVec<[u8; 48]>,
}

impl AnyEvent {
    /// The key of its type.
    pub fn key(&self) -> &'static str {
        self.of.key()
    }

    /// Its fields.
    pub fn value(&self) -> Value<'_> {
        self.of.shape().map_or(Value::nothing(), |shape| Value::new(shape, &self.bytes))
    }

    /// The entities that it names, each once, in the order of its fields.
    pub fn ids(&self) -> Vec<Id> {
        let mut ids: Vec<(usize, Id)> = self.marked.ids().enumerate().collect();
        ids.sort_unstable_by_key(|&(place, id)| (id, place));
        ids.dedup_by_key(|&mut (_, id)| id);
        ids.sort_unstable();
        ids.into_iter().map(|(_, id)| id).collect()
    }

    /// The attacker and the target, if its type is declared with `attack` and it names both.
    pub fn attack(&self) -> Option<(Id, Id)> {
        self.of.listing.attack?(&self.marked)
    }

    /// Its sentence. A type that has none gives its key and its fields.
    pub fn text(&self) -> String {
        let whole = self.value();
        let sentence = match self.of.listing.sentence {
            Sentence::Plain => None,
            Sentence::Template(pieces) => fill(pieces, whole),
            Sentence::Function(write) => write(&self.marked),
        };
        sentence.unwrap_or_else(|| match whole.bytes {
            [] => self.key().to_owned(),
            _ => format!("{} {}", self.key(), whole.shortened(MAX_SHOWN_CHARS)),
        })
    }

    /// The event, if it is of this type.
    pub fn get<E: Event>(&self) -> Option<E> {
        (self.of.listing.type_id == TypeId::of::<E>()).then(|| self.marked.decode()).flatten()
    }
}

/// None if the value lacks one of the paths.
fn fill(pieces: &[(&str, &str)], whole: Value<'_>) -> Option<String> {
    let mut text = String::new();
    for &(words, path) in pieces {
        text.push_str(words);
        if !path.is_empty() {
            // The shape of a newtype is that of its one field.
            let value = whole.at(path).or_else(|| whole.at(path.strip_prefix(".0")?))?;
            match value.unwrapped().text() {
                Some(bare) => write!(text, "{bare:.MAX_SHOWN_CHARS$}").ok()?,
                None => text.push_str(&value.shortened(MAX_SHOWN_CHARS)),
            }
        }
    }
    Some(text)
}

impl fmt::Debug for AnyEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.key(), self.value())
    }
}
