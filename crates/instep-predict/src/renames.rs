//! Which `Id`s no longer name what they did.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use instep_core::Id;

/// The predicted entities that a rollback has given another `Id`, or has undone. Apply it to every
/// `Id` that you keep, such as a selection or the keys of your sprites.
///
/// The renames hold all at once: two entities may have swapped their `Id`s.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use = "an `Id` that you keep may now name another entity"]
pub struct Renames {
    pub(crate) changed: BTreeMap<Id, Option<Id>>,
    /// All of these count as undone: too many piled up to keep each, or a resync took them back.
    pub(crate) forgotten: Option<RangeInclusive<Id>>,
}

impl Renames {
    /// Whether every `Id` names what it did.
    pub fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.forgotten.is_none()
    }

    /// The `Id` that an entity has now, or none if its spawn was undone. For most it is the same.
    pub fn get(&self, was: Id) -> Option<Id> {
        let is_forgotten = self.forgotten.as_ref().is_some_and(|range| range.contains(&was));
        self.changed.get(&was).copied().unwrap_or(Some(was)).filter(|_| !is_forgotten)
    }

    /// Each `Id` that has changed, with what [`Renames::get`] gives for it.
    pub fn iter(&self) -> impl Iterator<Item = (Id, Option<Id>)> {
        let numbers = self.forgotten.iter().flat_map(|ids| ids.start().get()..=ids.end().get());
        let forgotten = numbers.filter_map(Id::new).map(|was| (was, None));
        forgotten.chain(self.changed.iter().map(|(&was, &now)| (was, now)))
    }
}
