//! The rules of tasks and templates, on a kind of the tests' own.

extern crate instep_core as instep;

mod chores;
mod resyncs;
mod rules;
