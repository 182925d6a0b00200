//! The game plays, and its peers agree.

mod patching;
mod peers;
mod playing;

use economy::commands::Command;
use economy::{bot, rules, teams};
use instep::prelude::*;

fn start(seed: u64) -> Sim<Command> {
    rules::game().unwrap().start(rules::setup(seed).unwrap()).unwrap()
}

/// Both bots' commands for the next tick.
fn bots(view: &View) -> Vec<(Player, Command)> {
    let of = |team| bot::commands(view, team).into_iter().map(move |it| (Player::new(team), it));
    (0..teams::TEAMS).flat_map(of).collect()
}
