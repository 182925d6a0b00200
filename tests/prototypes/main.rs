//! Entities from data, and trees for several kinds of agent, through the facade alone.

mod game;
mod mistakes;
mod parts;
mod rows;
mod spawning;
