//! What a form is given to turn a designer's values into a component.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::RangeInclusive;

use super::document::Node;
use crate::assets::Assets;
use crate::store::needs::Needs;
use crate::{Fx, Problem, Setup, suggestion};

/// What a [form](crate::Builder::written_as) can know while a prototype is read.
pub struct Reading<'a> {
    pub(super) assets: &'a Assets,
    pub(super) keys: &'a [&'a str],
    pub(super) needs: RefCell<Vec<Needs>>,
}

impl Reading<'_> {
    /// What the match starts from.
    pub fn setup(&self) -> &Setup {
        &self.assets.setup
    }

    /// An asset that any of the game's modules added.
    pub fn asset<A: 'static>(&self) -> Option<&A> {
        self.assets.get()
    }

    /// Whether the prototype has the component with this key.
    pub fn has(&self, key: &str) -> bool {
        self.keys.contains(&key)
    }

    /// The value of a field, if it is within a range.
    ///
    /// # Errors
    /// If it is not.
    pub fn within<T: PartialOrd + Display>(
        &self,
        field: &str,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<T, FieldError> {
        if range.contains(&value) {
            return Ok(value);
        }
        let (low, high) = range.into_inner();
        Err(FieldError::new(field, format!("`{field}` must be from {low} to {high}, not {value}")))
    }

    /// A field's rate in a second, as a rate in a tick.
    ///
    /// # Errors
    /// If that is below zero, or above `most`.
    pub fn per_tick(&self, field: &str, per_second: Fx, most: Fx) -> Result<Fx, FieldError> {
        let rate = i32::from(self.setup().tick_rate().get());
        Ok(self.within(field, per_second, Fx::ZERO..=most * rate)? / rate)
    }

    /// A field's milliseconds as ticks, rounded up.
    ///
    /// # Errors
    /// If a `T` cannot count them.
    pub fn ticks<T: TryFrom<u32>>(&self, field: &str, milliseconds: u32) -> Result<T, FieldError> {
        let ticks = self.setup().ticks_in(milliseconds);
        T::try_from(ticks).map_err(|_| {
            FieldError::new(field, format!("`{field}` is too long: it lasts {ticks} ticks"))
        })
    }

    /// Says that an entity with this value must have other components too.
    #[doc(hidden)]
    pub fn need(&self, needs: Needs) {
        self.needs.borrow_mut().push(needs);
    }
}

/// A [form](crate::Builder::written_as)'s refusal of one field. It is shown with that field's line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldError {
    field: String,
    message: String,
    help: Option<String>,
}

impl FieldError {
    /// A mistake in a field, such as `range`, or `shot.speed` for one inside another.
    pub fn new(field: &str, message: impl Into<String>) -> FieldError {
        FieldError { field: field.to_owned(), message: message.into(), help: None }
    }

    /// Adds, as the fix for the name `found`, the nearest of the `known` names.
    #[must_use]
    pub fn suggesting<'a>(
        self,
        found: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> FieldError {
        FieldError { help: suggestion(found, known), ..self }
    }

    /// Places it in the last layer that has the most of its field's path.
    pub(super) fn placed(self, layers: &[&Node], owner: &Node) -> Problem {
        let deepest = layers.iter().map(|&layer| {
            let steps = self.field.split('.').scan(layer, |node, key| {
                *node = node.get(key)?;
                Some(*node)
            });
            std::iter::once(layer).chain(steps).enumerate().last().unwrap_or((0, layer))
        });
        let node = deepest.max_by_key(|&(depth, _)| depth).map_or(owner, |(_, node)| node);
        self.help.into_iter().fold(node.problem(self.message), Problem::with_help)
    }
}
