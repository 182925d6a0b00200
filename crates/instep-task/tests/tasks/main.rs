//! The rules of tasks and templates, on a kind of the tests' own.

mod game;
mod resyncs;
mod rules;
mod versions;
