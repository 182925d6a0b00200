//! The built-in kinds of task, [`MoveTo`] and [`ChaseAttack`], their behaviour tree leaves, and walls
//! that block until they fall. The module [`Stances`] adds the other usual orders, and formations.
//!
//! The types [`Order`](instep_task::Order), which describes a new task, and
//! [`Orders`](instep_task::Orders), the component that lets an agent be given tasks, are in
//! `instep::tasks`. They serve every kind of task.
//!
//! All of this is built on the public API of the other crates. Use it through the `instep` crate;
//! `docs/tasks.md` is the manual.

// From the bottom up. A file imports only from the lines above its own.
//
//   guard, flood                             a fighter's post; nearby cells, nearest first
//   move_to, chase_attack, weapon, errand    the two kinds of task, and an agent's components
//   target, altitude, walls                  what is attacked; ground and air; breakables that block
//   places, reach                            where a group's agents stand; where a blow can land from
//   pursuit, report                          one step of a chase; passing events on to tasks
//   aiming                                   turning to a target, and holding a weapon until then
//   march                                    one look at a marcher
//   execute, rivals, leaves                  updates each agent; whom it may fight; the leaves
//   forms                                    the components as prototypes write them
//   events                                   strikes and attackers, for the viewer
//   v1/                                      the rules of version 1
//   stances/                                 the usual orders and formations, as a module of their own
//   module                                   registers all of the above

mod aiming;
mod altitude;
mod chase_attack;
mod errand;
mod events;
mod execute;
mod flood;
mod forms;
mod guard;
mod leaves;
mod march;
mod module;
mod move_to;
mod places;
mod pursuit;
mod reach;
mod report;
mod rivals;
mod stances;
mod target;
mod v1;
mod walls;
mod weapon;

pub use aiming::WeaponArc;
pub use altitude::WeaponTargets;
pub use chase_attack::{ChaseAttack, ChaseEvent, Untargetable};
pub use errand::Errand;
pub use leaves::{combat_leaves, task_leaves};
pub use module::{Errands, task_module};
pub use move_to::{MoveEvent, MoveTo};
pub use stances::{
    AttackMove, Follow, Formation, Guard, Hold, March, Patrol, Stance, Stances, Stop,
};
pub use walls::Walls;
#[doc(hidden)]
pub use weapon::Blow;
pub use weapon::{Strike, Weapon};
