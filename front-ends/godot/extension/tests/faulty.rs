//! An extension whose game panics: in its setup with the seed 13, and otherwise in its fifth tick.

use std::path::Path;

use instep::Error;
use instep::cli::{App, NoExtras, NoOptions};
use instep::prelude::*;

#[instep::command("wait")]
struct Wait;

#[instep::singleton("hoard")]
struct Hoard {
    gold: u64,
}

impl Default for Hoard {
    fn default() -> Hoard {
        Hoard { gold: u64::MAX }
    }
}

struct Faulty;

fn stumble(now: Now) {
    assert!(now.get() < 5, "the floor gave way");
}

impl App for Faulty {
    const NAME: &'static str = "faulty";
    const VERSION: &'static str = "1";
    const ABOUT: &'static str = "A game that panics";

    type Command = Wait;
    type Options = NoOptions;
    type Extras = NoExtras;

    fn game() -> Result<Game<Wait>, Error> {
        Game::builder("faulty").singleton::<Hoard>().system(Phase::Input, stumble).build()
    }

    fn setup(_: Option<&Path>, seed: Option<u64>, _: &NoOptions) -> Result<Setup, Error> {
        assert!(seed != Some(13), "the seed is unlucky");
        Ok(Setup::seeded(1))
    }

    fn players(_: &View) -> u8 {
        1
    }

    fn bot(_: &View, _: Player) -> Vec<Wait> {
        Vec::new()
    }

    fn summary(_: &View) -> Vec<(&'static str, u64)> {
        Vec::new()
    }
}

instep_godot::extension!(Faulty);
