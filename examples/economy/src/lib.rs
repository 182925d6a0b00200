//! A small economy game. Two teams share one mine, spend its gold on buildings and soldiers, and
//! try to raze each other's factories. `docs/tutorial.md` walks through it.

pub mod agents;
pub mod app;
pub mod bot;
pub mod buildings;
pub mod commands;
pub mod fog;
pub mod jobs;
pub mod leaves;
pub mod mining;
pub mod mirror;
pub mod rules;
pub mod scene;
pub mod shots;
