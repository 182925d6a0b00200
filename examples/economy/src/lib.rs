//! A small economy game. Two teams share one mine, spend its gold on buildings and soldiers, and
//! try to raze each other's factories. `docs/tutorial.md` walks through it.

// From the bottom up. A file imports only from the lines above its own.
//
//   teams, agents, weapons
//   buildings
//   mining, shots, sight
//   v1/
//   jobs, leaves, looks, mirror
//   commands
//   rules, bot
//   app

pub mod agents;
pub mod app;
pub mod bot;
pub mod buildings;
pub mod commands;
pub mod jobs;
pub mod leaves;
pub mod looks;
pub mod mining;
pub mod mirror;
pub mod rules;
pub mod shots;
pub mod sight;
pub mod teams;
pub mod v1;
pub mod weapons;
