//! The whole product: the built program, the sample game, and a second game that shares nothing
//! with it.

#![allow(
    clippy::disallowed_types,
    clippy::disallowed_methods,
    reason = "tests are no game's rules"
)]

mod army;
mod bad_input;
mod battle;
mod cards;
mod commands;
mod compile_fail;
mod copies;
#[cfg(unix)]
mod disturbed_hunts;
mod events;
mod every_field;
mod gallery;
mod golden;
mod manual;
mod network;
mod new_game;
mod outputs;
mod program;
mod replays;
mod same_hashes;
mod siege;
mod source_lines;
mod trees;
mod viewer;

// The rules that `instep new` writes, with their lints. They expect to be the top of a crate `game`.
#[path = "../../crates/skirmish/template/src/lib.rs"]
#[allow(unreachable_pub, reason = "it is a library")]
#[warn(clippy::disallowed_types, clippy::disallowed_methods)]
mod template;
extern crate self as game;
use template::{app, bot, combat, looks, orders, rules, units};
