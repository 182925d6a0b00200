//! The hunter as a library, on a small game with one bug at a time.

extern crate instep_core as instep;

mod evidence;
mod farm;
mod findings;
mod processes;
