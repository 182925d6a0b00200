//! Breakable units: the stones of a wall, the panes of a window. Games reach this crate as
//! `instep::breakables`.
//!
//! A [`Breakable`] is a set of units, each of which rises from level 0, intact, to a highest
//! level, gone. The game describes where they stand with a [`Layout`] component, adds the
//! [`Breakables`] module, and strikes them in its systems through a [`Breaker`].
//!
//! The Sim confirms levels. What a peer shows is local: a [`Tracker`] for each breakable predicts
//! a hit at once, and gives a [`Notice`] for all that a front end must draw or play. The
//! [`Trackers`] watcher feeds them from a Sim; [`Update`]s feed one where there is none.
//!
//! Each file uses only those before it in this table.
//!
//! | Layer | Files |
//! |---|---|
//! | Values | `limits`, `unit`, `hit`, `refusal`, `layout`, `shapes` |
//! | What a hit does | `response_table`, `gather` |
//! | State | `ring`, `breakable` |
//! | Kinds of breakable | `definition`, `definitions` |
//! | In the Sim | `breaker`, `events`, `module` |
//! | On a peer | `tracker` |

mod breakable;
mod breaker;
mod definition;
mod definitions;
mod events;
mod gather;
mod hit;
mod layout;
mod limits;
mod module;
mod refusal;
mod response_table;
mod ring;
mod shapes;
mod tracker;
mod unit;

pub use breakable::Breakable;
pub use breaker::{Breaker, Changed, Risen};
pub use definition::{BreakRules, Definition, HitRule, Ruling};
pub use definitions::Definitions;
pub use gather::{GatherRule, Gathered};
pub use hit::{Hit, HitKind, Response, Trace};
pub use layout::{Bounds, Layout};
pub use limits::*;
pub use module::Breakables;
pub use refusal::Refusal;
pub use ring::Raise;
pub use shapes::{Part, Shapes};
pub use tracker::{Notice, OneShot, Tracker, Trackers, Update};
pub use unit::{Generation, Level, Unit};
