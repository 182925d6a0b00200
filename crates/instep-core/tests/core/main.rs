//! Core's invariants, on small games.

mod arranging;
mod building;
mod carried;
mod columns;
mod copies;
mod events;
mod files;
mod kept_sums;
mod limits;
mod messages;
mod order;
mod outcomes;
mod peers;
mod requirements;
mod tables;
mod text;
mod versions;
mod zoo;

use instep_core::{Builder, Error, Game, Module, RulesVersion, Setup, Sim};

#[instep_core::command("nothing")]
struct Nothing;

/// A module made of one function.
struct Rules(fn(&mut Builder) -> &mut Builder);

impl Module for Rules {
    fn key(&self) -> &str {
        "test"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        (self.0)(builder);
        Ok(())
    }
}

fn game(register: fn(&mut Builder) -> &mut Builder) -> Game<Nothing> {
    Game::builder("test").module(Rules(register)).build().unwrap()
}

fn start(register: fn(&mut Builder) -> &mut Builder) -> Sim<Nothing> {
    game(register).start(Setup::seeded(1)).unwrap()
}

#[track_caller]
fn assert_says<T>(result: Result<T, Error>, phrases: &[&str]) {
    let message = result.err().expect("it should be refused").to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "`{phrase}` is not in: {message}");
    }
}
