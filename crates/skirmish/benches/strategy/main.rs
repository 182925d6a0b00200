//! What the optional parts of a strategy game cost, as shares of the default siege's tick.
//!
//! The two sides of each ratio take turns, so that noise falls on both alike. An argument picks one
//! of [`PARTS`].

#![allow(clippy::disallowed_types, reason = "a benchmark needs a clock")]

mod formations;
mod physics;
mod routes;
mod vision;

use std::time::Instant;

use instep::Error;
use instep::cli::{App, percentile};
use instep::prelude::*;
use skirmish::{Command, Options, Skirmish};

/// A word for the command line, and what it measures. Each is given the default siege.
type Part = (&'static str, fn(&Game<Command>));

const PARTS: &[Part] = &[
    // The same match twice, which shows how far the other ratios can be trusted.
    ("noise", noise),
    ("routes", routes::routes),
    ("formations", formations::measure),
    ("vision", vision::measure),
    ("projectiles", physics::projectiles),
    ("rays", physics::rays),
    ("tenfold", physics::tenfold),
];

const AGENTS: u32 = 100_000;
const TICKS: usize = 200;
/// Each side runs this many ticks in a turn, so that it has the cache to itself for most of them.
const TURN: usize = 20;

/// A match, and what its ticks took, in nanoseconds.
struct Timed {
    sim: Sim<Command>,
    ticks: Vec<f64>,
}

impl Timed {
    /// A siege in which the armies have met.
    fn siege(game: &Game<Command>, agents: u32) -> Timed {
        let setup =
            skirmish::setup(None, None, &Options { agents: Some(agents), map: None }).unwrap();
        let mut timed = Timed { sim: game.start(setup).unwrap(), ticks: Vec::new() };
        while !Skirmish::is_under_way(&timed.sim) {
            timed.play(1);
        }
        timed.ticks.clear();
        timed
    }

    /// The bots' thinking is not timed.
    fn play(&mut self, ticks: usize) {
        for _ in 0..ticks {
            let sim = &self.sim;
            let bot = |seat| Skirmish::bot(sim, seat).into_iter().map(move |order| (seat, order));
            let commands: Vec<_> =
                (0..Skirmish::players(sim)).map(Player::new).flat_map(bot).collect();
            let (inputs, began) = (sim.encode_all(&commands).unwrap(), Instant::now());
            self.sim.step_inputs(&inputs).unwrap();
            self.ticks.push(began.elapsed().as_nanos() as f64);
        }
    }

    fn median(&self) -> f64 {
        percentile(&self.ticks, 50)
    }
}

fn in_turns(matches: &mut [Timed]) {
    for _ in 0..TICKS / TURN {
        matches.iter_mut().for_each(|timed| timed.play(TURN));
    }
}

fn row(what: &str, figure: f64, at_most: f64) {
    let verdict = if figure <= at_most { "met" } else { "MISSED" };
    println!("{what}: {figure:.3} (at most {at_most}: {verdict})");
}

/// More state and systems for the siege, through `Game::with_module`.
struct Extra(fn(&mut Builder));

impl Module for Extra {
    fn key(&self) -> &str {
        "extra"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        (self.0)(builder);
        Ok(())
    }
}

fn noise(siege: &Game<Command>) {
    let same = siege.with_module(Extra(|_| {})).unwrap();
    let mut both = [Timed::siege(siege, AGENTS), Timed::siege(&same, AGENTS)];
    in_turns(&mut both);
    let [one, other] = both.map(|timed| timed.median());
    println!("the default siege's tick: {:.1} ms", one / 1e6);
    row("the difference between two equal sieges", (other / one - 1.0).abs(), 0.03);
}

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, part) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            part(&skirmish::game().unwrap());
        }
    }
}
