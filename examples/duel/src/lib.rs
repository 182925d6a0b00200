//! A small action game for two to four players, at 60 ticks a second. Fighters steer, shoot, and
//! dash through each other's shots. It is made to be predicted: see `docs/prediction.md`.

// From the bottom up. A file imports only from the lines above its own.
//
//   arena, controls, events
//   fighters
//   shots
//   looks, stage, bot
//   rules
//   app

pub mod app;
pub mod arena;
pub mod bot;
pub mod controls;
pub mod events;
pub mod fighters;
pub mod looks;
pub mod rules;
pub mod shots;
pub mod stage;
