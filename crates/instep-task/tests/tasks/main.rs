//! The rules of tasks and templates, on a kind of the tests' own.

mod chores;
mod resyncs;
mod rules;
