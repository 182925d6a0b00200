//! Queries against brute force, projectiles, launchers and areas.

mod areas;
mod determinism;
mod game;
mod launchers;
mod oracle;
mod projectiles;
mod properties;
mod queries;
