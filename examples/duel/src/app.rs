//! What instep's command line needs to know of the game.

use std::path::Path;

use instep::Error;
use instep::cli::{App, NoExtras, clap, read_text};
use instep::net::FieldPath;
use instep::prelude::*;

use crate::controls::Command;
use crate::fighters::Fighter;
use crate::{bot, rules};

pub struct Duel;

#[derive(clap::Args, Default, PartialEq)]
pub struct Options {
    /// How many play, from 2 to 4 [default: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(2..=4))]
    fighters: Option<u8>,
}

impl App for Duel {
    const NAME: &'static str = rules::NAME;
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const ABOUT: &'static str = "Two to four fighters steer, shoot and dash";

    type Command = Command;
    type Options = Options;
    type Extras = NoExtras;

    fn game() -> Result<Game<Command>, Error> {
        rules::game()
    }

    fn setup(arena: Option<&Path>, seed: Option<u64>, options: &Options) -> Result<Setup, Error> {
        let setup = rules::setup(seed.unwrap_or(1), options.fighters.unwrap_or(2))?;
        match arena {
            Some(path) => Ok(setup.with_text(rules::ARENA, &read_text(path)?)),
            None => Ok(setup),
        }
    }

    fn players(view: &View) -> u8 {
        view.asset::<rules::Seats>().0
    }

    fn bot(view: &View, player: Player) -> Vec<Command> {
        player.seat().map_or_else(Vec::new, |seat| bot::commands(view, seat))
    }

    fn summary(view: &View) -> Vec<(&'static str, u64)> {
        let sum = |count: fn(&Fighter) -> u64| view.iter::<&Fighter>().map(count).sum();
        vec![("shots", sum(|it| it.shots_fired.into())), ("downs", sum(|it| it.score.into()))]
    }

    fn drill(view: &View) -> Option<FieldPath> {
        let (id, _) = view.iter::<(Id, &Fighter)>().next()?;
        Some(FieldPath::of_entity(id, "fighter.shots_fired"))
    }
}
