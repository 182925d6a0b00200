//! The two kinds of task that every strategy game has, the leaves that go with them, and walls
//! that block until they fall.
//!
//! All of it is built on the public API of the other crates. Use it through the `instep` crate;
//! `docs/tasks.md` is the manual.

mod attend;
mod chase;
mod errand;
mod leaves;
mod march;
mod module;
mod pursuit;
mod report;
mod walls;

pub use chase::{ChaseAttack, ChaseEvent, Strike, Untargetable, Weapon};
pub use errand::Errand;
pub use leaves::{combat_leaves, task_leaves};
pub use march::{MoveEvent, MoveTo};
pub use module::{Errands, task_module};
pub use walls::Walls;
