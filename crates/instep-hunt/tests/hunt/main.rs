//! The hunter as a library, on a small game with one bug at a time.

mod evidence;
mod farm;
mod findings;
mod lines;
mod processes;
