//! A siege, as a studio would write it on instep. It uses the `instep` crate and no other of the
//! engine's.
//!
//! Two armies fight over walled keeps. Players order squads; each soldier's tree decides when to
//! follow that order, and when to fight or flee. Start reading at `siege.rs`.
//!
//! `plants/` is a gallery of desync bugs for the hunter. A game that copies this one leaves it out.

// From the bottom up. A file imports only from the lines above its own.
//
//   map, tally                           the built-in map; the score's counts
//   settings, v1                         the Setup's numbers; what differs under the first rules
//   walls, kinds, squads                 what is on the field
//   combat, templates, deploy, scene     damage; what tasks mean; tick 0; the viewer's panels
//   commands, leaves, outcome            what players and trees can ask for; who has won
//   siege                                the game
//   bots, plants/, scenario, route/      stand-ins for players; planted bugs; files; a command
//   demo, app                            the command line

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
mod kinds;
mod leaves;
#[cfg(doctest)]
#[path = "../../../tests/manual/mod.rs"]
mod manual;
mod map;
mod outcome;
mod plants;
#[cfg(feature = "cli")]
mod route;
#[cfg(feature = "cli")]
mod scenario;
mod scene;
mod settings;
mod siege;
mod squads;
mod tally;
mod templates;
mod v1;
mod walls;

#[cfg(feature = "cli")]
pub use app::Skirmish;
pub use commands::Command;
pub use kinds::Kind;
pub use plants::game;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use route::read_problems;
#[cfg(feature = "cli")]
pub use scenario::{Options, setup};
pub use squads::{Soldier, Squad};
pub use tally::Tally;
pub use templates::{Advances, Assaults};
pub use walls::{Keep, Material, Wall};
