//! A Predictor beside a verified Sim, with the test in the place of the network.

mod certainty;
mod entities;
mod events;
mod game;
mod rig;
mod sweep;
mod ticks;
