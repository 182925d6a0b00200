//! Local code that follows a match.

use std::any::Any;
use std::ops::Deref;

use crate::View;

/// Local code that follows a match and cannot change it: a front end, a tracker, a tally.
///
/// A watcher's data is never hashed or saved, and stays as it is across a resync.
#[doc(alias("listener", "callback", "observer"))]
pub trait Watcher: Any + Send + Sync {
    /// Called after each tick, with that tick's events.
    fn after_tick(&mut self, view: &View);

    /// Called once when the state has been replaced: by a resync, a join, a load or a seek.
    ///
    /// Ticks may have been skipped, or may run again. An `Id` from the old state may be given to
    /// another entity, so rebuild whatever you keep by `Id`.
    fn after_resync(&mut self, resync: &Resync<'_>) {
        let _ = resync;
    }
}

/// The state was replaced. It dereferences to a [`View`] of the new state.
pub struct Resync<'a> {
    pub(crate) restored: &'a View,
    pub(crate) abandoned: Option<&'a View>,
}

impl Resync<'_> {
    /// The state before the resync. There is none on a join or a load.
    pub fn abandoned(&self) -> Option<&View> {
        self.abandoned
    }
}

impl Deref for Resync<'_> {
    type Target = View;

    fn deref(&self) -> &View {
        self.restored
    }
}
