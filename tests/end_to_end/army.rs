//! What a player sees of a whole siege in a town: marches that get on, and soldiers who stand still.

use std::collections::BTreeMap;

use instep::cli::App;
use instep::orders::Errand;
use instep::prelude::*;
use instep::space::{Body, Lookout, Mover, Terrain};
use instep::tasks::{Orders, Reason};
use skirmish::{Advances, Options, Skirmish};

/// A marcher with no enemy in sight must get a metre away in this many ticks, queues included.
const MAX_STANDSTILL: u32 = 300;
/// Idle soldiers are jostled, but none may turn back in more ticks running than this.
const MAX_FLIPS: u32 = 4;

#[derive(Default)]
struct Track {
    at: Vec2,
    idle_step: Vec2,
    was_idle: bool,
    flips: u32,
    /// Its march, and where and when it last got on.
    march: Option<(Id, Vec2, Tick)>,
}

fn watch(setup: Setup) -> Result<(), String> {
    let mut sim = skirmish::game().unwrap().start(setup).unwrap();
    let mut tracks = BTreeMap::<Id, Track>::new();
    while sim.outcome().is_none() {
        let of = |player| Skirmish::bot(&sim, player).into_iter().map(move |order| (player, order));
        let commands: Vec<_> = (0..2).map(Player::new).flat_map(of).collect();
        let now = sim.step(&commands).unwrap().tick;
        if sim.single::<Advances>().last_reason == Some(Reason::TimedOut) {
            return Err(format!("a march timed out at tick {now}"));
        }
        for (id, body, mover, lookout, errand, orders) in
            sim.iter::<(Id, &Body, &Mover, &Lookout, &Errand, &Orders)>()
        {
            let (track, at, is_idle) =
                (tracks.entry(id).or_default(), body.at(), !mover.has_goal());
            let step = if is_idle && track.was_idle { at - track.at } else { Vec2::ZERO };
            track.flips = if step.dot(track.idle_step) < Fx::ZERO { track.flips + 1 } else { 0 };
            (track.at, track.idle_step, track.was_idle) = (at, step, is_idle);
            if track.flips > MAX_FLIPS {
                return Err(format!("{id} moves to and fro at {at}, at tick {now}"));
            }
            let task =
                orders.ordered().filter(|_| errand.is_marching() && lookout.rival().is_none());
            let stays = |&(old, from, _): &_| Some(old) == task && at.is_within(from, Fx::ONE);
            track.march = track.march.filter(stays).or(task.map(|task| (task, at, now)));
            if track.march.is_some_and(|(.., since)| now.since(since) > MAX_STANDSTILL) {
                return Err(format!("{id} is held up at {at}, at tick {now}"));
            }
        }
    }
    Ok(())
}

/// `INSTEP_MAP` names a map to play on with 3,000 agents, and `INSTEP_SEEDS` says how often.
#[test]
fn an_army_in_a_town_neither_jams_nor_shudders() {
    let map = std::env::var_os("INSTEP_MAP").map(Into::into);
    let seeds = std::env::var("INSTEP_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    let town =
        Terrain::from_fn(110, 110, |cell| (cell.x + cell.y / 2) % 23 > 9 || cell.y % 19 > 10);
    let options = Options { agents: Some(if map.is_some() { 3000 } else { 700 }), map };
    let setup = |seed| match skirmish::setup(None, Some(seed), &options).unwrap() {
        setup if options.map.is_some() => setup,
        setup => setup.with_text("map", &Text::new("town", town.to_string()).unwrap()),
    };
    (1..=seeds).for_each(|seed| assert_eq!(watch(setup(seed)), Ok(()), "seed {seed}"));
    let first = ["instep", "space", "orders", "skirmish"]
        .iter()
        .fold(setup(1), |setup, key| setup.with_version(key, RulesVersion::FIRST));
    assert!(watch(first).is_err(), "version 1 passes too");
}
