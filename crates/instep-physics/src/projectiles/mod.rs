//! Projectiles, and the weapons that fire them.
//!
//! From the bottom up: `ammo`, `projectile`, `impact`; `hits`, `flight`; `launcher`, `events`; `module`.

mod ammo;
mod events;
mod flight;
mod hits;
mod impact;
mod launcher;
mod module;
mod projectile;

pub use ammo::{Ammo, Flight, Victims};
pub use impact::Impact;
pub use launcher::Launcher;
pub use module::Projectiles;
pub use projectile::Projectile;
