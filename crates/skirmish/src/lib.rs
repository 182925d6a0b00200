//! A siege, as a studio would write it on instep. It uses the `instep` crate and no other of the
//! engine's.
//!
//! Two armies fight over walled keeps. Players order squads; each soldier's tree decides when to
//! follow that order, and when to fight or flee. Start reading at [`game`].

mod app;
mod bots;
mod combat;
mod commands;
mod deploy;
mod field;
mod kinds;
mod leaves;
mod route;
mod scenario;
mod scene;
mod siege;
mod squads;
mod templates;
mod walls;

pub use app::Skirmish;
pub use commands::Command;
pub use scenario::{Options, setup};
pub use siege::{Tally, game};
pub use squads::{Soldier, Squad};
pub use templates::{Advances, Assaults};
pub use walls::{Keep, Material, Wall};
