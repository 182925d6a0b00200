//! Why nothing changed.

use instep_core::Id;

use crate::{Level, Response, Unit};

/// Why a raise, a hit, a prediction or a cancellation changed nothing.
#[doc(alias = "BreakError")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The entity is gone, or lacks a [`Breakable`](crate::Breakable) or its layout.
    #[error("entity {0} is not a breakable with a layout")]
    NotBreakable(Id),
    /// The index is past the last unit.
    #[error("there is no unit {}", .0.0)]
    BadUnit(Unit),
    /// The level is 0, or past the highest.
    #[error("no unit can rise to level {}", .0.0)]
    BadLevel(Level),
    /// The response is a row of some other table.
    #[error("the definition has no response {}", .0.index())]
    BadResponse(Response),
    /// The unit is at this level, which is the one asked for or higher.
    #[error("the unit is at level {} already", .0.0)]
    AlreadyAt(Level),
    /// There is nothing to cancel.
    #[error("unit {} has no prediction", .0.0)]
    NotPredicted(Unit),
    /// The tracker holds [`MAX_PREDICTIONS`](crate::MAX_PREDICTIONS).
    #[error("too many predictions are waiting")]
    TooManyPredictions,
}
