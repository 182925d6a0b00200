//! A command that panics, as the command line shows it.

use std::path::Path;

use instep::Error;
use instep::cli::{App, Exit, NoExtras, NoOptions};
use instep::prelude::*;
use serde_json::Value;

use crate::program::Folder;

#[instep::command("share")]
pub(super) struct Share(u32);

#[instep::singleton("pot")]
#[derive(Default)]
struct Pot {
    portion: u32,
}

/// Seat 1's bot divides by zero, once. Tick 61 panics whatever its commands are.
pub(super) struct Sharing<const IS_FIXED: bool>;

impl<const IS_FIXED: bool> App for Sharing<IS_FIXED> {
    const NAME: &'static str = "sharing";
    const VERSION: &'static str = "1";
    const ABOUT: &'static str = "Share a pot";

    type Command = Share;
    type Options = NoOptions;
    type Extras = NoExtras;

    fn game() -> Result<Game<Share>, Error> {
        let divide = |now: Now, shares: Inputs<Share>, mut pot: SingleMut<Pot>| {
            assert!(now.get() <= 60, "as planned");
            for (_, share) in shares.iter().filter(|(_, share)| share.0 > 0 || !IS_FIXED) {
                pot.portion = 1000 / share.0;
            }
        };
        Game::builder("sharing").singleton::<Pot>().system(Phase::Input, divide).build()
    }

    fn setup(_: Option<&Path>, seed: Option<u64>, _: &NoOptions) -> Result<Setup, Error> {
        Ok(Setup::seeded(seed.unwrap_or(0)))
    }

    fn players(_: &View) -> u8 {
        2
    }

    fn bot(view: &View, player: Player) -> Vec<Share> {
        vec![Share(view.tick().get().abs_diff(10) + u32::from(player == Player::new(0)))]
    }

    fn summary(_: &View) -> Vec<(&'static str, u64)> {
        Vec::new()
    }
}

fn run<A: App>(words: &[&str]) -> (Exit, Value) {
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let line = ["sharing", "--json"].iter().chain(words).map(Into::into);
    let exit = instep::cli::run::<A>(line.collect::<Vec<std::ffi::OsString>>(), &mut out, &mut err);
    (exit, serde_json::from_slice(&out).unwrap_or_default())
}

#[test]
fn a_divisor_of_zero_ends_no_match_and_its_evidence_shows_whether_a_fix_works() {
    for mode in [&[][..], &["--relay"]] {
        let folder = Folder::new();
        let [replay, kept] = ["a", "kept"].map(|name| folder.path(name).display().to_string());
        let line = ["netsim", "--ticks", "60", "--record", &replay, "--evidence", &kept];
        let (exit, report) = run::<Sharing<false>>(&[&line[..], mode].concat());
        assert_eq!(
            (exit, &report["tick"], &report["void_commands"]),
            (Exit::Ok, &60.into(), &1.into())
        );
        assert_eq!(run::<Sharing<false>>(&["verify", &replay]).1["hash"], report["hash"]);

        let file = std::fs::read_dir(kept).unwrap().next().unwrap().unwrap().path();
        let file = file.to_str().unwrap();
        assert!(file.contains("fault-tick-") && file.ends_with("-seat-1.evidence"), "{file}");
        let verdict = |(_, explained): (_, Value)| explained["verdict"].to_string();
        assert!(verdict(run::<Sharing<false>>(&["explain", file])).contains("divide by zero"));
        assert!(verdict(run::<Sharing<true>>(&["explain", file])).contains("does not panic"));
    }
}
