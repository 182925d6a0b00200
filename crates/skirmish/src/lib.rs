//! A siege, as a studio would write it on instep. It uses the `instep` crate and no other of the
//! engine's.
//!
//! Two armies fight over walled keeps. Players order squads; each soldier's tree decides when to
//! follow that order, and when to fight or flee. Start reading at `siege.rs`.
//!
//! `plants/` is a gallery of desync bugs for the hunter. A game that copies this one leaves it out.

// Without the command line, a match's Setup comes from a replay or a server.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

#[cfg(feature = "cli")]
mod app;
mod bots;
mod combat;
mod commands;
#[cfg(feature = "cli")]
mod demo;
mod deploy;
mod field;
mod kinds;
mod leaves;
#[cfg(doctest)]
#[path = "../../../tests/manual/mod.rs"]
mod manual;
mod plants;
#[cfg(feature = "cli")]
mod route;
#[cfg(feature = "cli")]
mod scenario;
mod scene;
mod siege;
mod squads;
mod templates;
mod walls;

#[cfg(feature = "cli")]
pub use app::Skirmish;
pub use commands::Command;
pub use plants::game;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use route::read_problems;
#[cfg(feature = "cli")]
pub use scenario::{Options, setup};
pub use siege::Tally;
pub use squads::{Soldier, Squad};
pub use templates::{Advances, Assaults};
pub use walls::{Keep, Material, Wall};
