//! What touches what: rays, sweeps and overlaps, and the projectiles and areas that are built on them.
//!
//! It is flat geometry, with no forces. Use it through the `instep` crate. The manual's pages are
//! `docs/physics.md`, `docs/projectiles.md` and `docs/areas.md`.

// From the bottom up. A file imports only from the lines above its own.
//
//   collider, shape        what a query finds; what an overlap covers
//   sides                  who is on whose side
//   geometry/              exact tests of one shape against another
//   colliders/             derived data: the indexes, and the queries over them
//   module                 registers those
//   projectiles/, areas    the two modules that are built on the queries
//   forms                  their components as prototypes write them

mod areas;
mod collider;
mod colliders;
mod forms;
mod geometry;
mod module;
mod projectiles;
mod shape;
mod sides;

pub use areas::{Area, Areas, Entered, Left, Occupants, Teams};
pub use collider::{Collider, Contact, Layers};
pub use colliders::{AfterMove, Colliders};
pub use geometry::{MAX_REACH, MAX_SWEEP_RADIUS};
pub use module::Physics;
pub use projectiles::{Ammo, Flight, Impact, Launcher, Projectile, Projectiles, Victims};
pub use shape::Shape;
pub use sides::Allegiance;
