//! What a player sees of a whole siege in a town: marches that get on, and soldiers who stand still.

use std::collections::BTreeMap;

use instep::cli::App;
use instep::orders::Errand;
use instep::prelude::*;
use instep::space::{Body, Crowd, Lookout, Mover, Neighbour, Terrain};
use instep::tasks::Orders;
use skirmish::{Options, Skirmish};

/// A turn back belongs to the same shudder if it follows the last step within this many ticks.
const SHUDDER_TICKS: u32 = 3;
/// A soldier's leash. A marcher may have to wait behind a fight that is this near.
const NEAR: Fx = fx!(12);

/// The worst that was seen of soldiers with no enemy near.
#[derive(Debug, Default)]
struct Worst {
    /// The ticks that a marcher took to get a metre away, queues included.
    standstill_ticks: u32,
    /// How often running an idle soldier turned back. A few turns are a jostle.
    turns: u32,
}

impl Worst {
    fn is_fine(&self) -> bool {
        self.standstill_ticks <= 300 && self.turns <= 10
    }
}

#[derive(Default)]
struct Track {
    /// Where it was, if it was idle.
    rest: Option<Vec2>,
    /// Its last step while idle, and when that was.
    step: Option<(Vec2, Tick)>,
    turns: u32,
    /// Its march, and where and when it last got on.
    march: Option<(Id, Vec2, Tick)>,
}

impl Track {
    fn note_rest(&mut self, rest: Option<Vec2>, now: Tick) -> u32 {
        let places = std::mem::replace(&mut self.rest, rest).zip(rest);
        if let Some(step) = places.map(|(old, new)| new - old).filter(|&step| step != Vec2::ZERO) {
            let is_back = |(last, then): (Vec2, Tick)| {
                now.since(then) <= SHUDDER_TICKS && step.dot(last) < Fx::ZERO
            };
            self.turns = if self.step.replace((step, now)).is_some_and(is_back) {
                self.turns + 1
            } else {
                0
            };
        }
        self.turns
    }

    fn note_march(&mut self, task: Option<Id>, at: Vec2, now: Tick) -> u32 {
        let stays = |&(old, from, _): &_| Some(old) == task && at.is_within(from, Fx::ONE);
        self.march = self.march.filter(stays).or(task.map(|task| (task, at, now)));
        self.march.map_or(0, |(.., since)| now.since(since))
    }
}

fn watch(setup: Setup) -> Worst {
    let mut sim = skirmish::game().unwrap().start(setup).unwrap();
    let (mut tracks, mut worst) = (BTreeMap::<Id, Track>::new(), Worst::default());
    while sim.outcome().is_none() {
        let of = |player| Skirmish::bot(&sim, player).into_iter().map(move |order| (player, order));
        let commands: Vec<_> = (0..2).map(Player::new).flat_map(of).collect();
        let now = sim.step(&commands).unwrap().tick;
        let crowd = sim.derived::<Crowd>().unwrap();
        for (id, body, mover, lookout, errand, orders) in
            sim.iter::<(Id, &Body, &Mover, &Lookout, &Errand, &Orders)>()
        {
            let (track, is_calm) = (tracks.entry(id).or_default(), lookout.rival().is_none());
            let is_idle = is_calm && !mover.has_goal() && errand.target().is_none();
            worst.turns = worst.turns.max(track.note_rest(is_idle.then_some(body.at()), now));
            let is_enemy = |other: &Neighbour| other.body.team != body.team;
            let is_behind_fight = || crowd.nearest(body.at(), NEAR, is_enemy).is_some();
            let march = orders.ordered().filter(|_| {
                is_calm && errand.is_marching() && !(id.is_due(now, 32) && is_behind_fight())
            });
            let standstill = track.note_march(march, body.at(), now);
            worst.standstill_ticks = worst.standstill_ticks.max(standstill);
        }
    }
    worst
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
    let worst = Vec::from_iter((1..=seeds).map(|seed| watch(setup(seed))));
    let first = watch(
        skirmish::game()
            .unwrap()
            .versions()
            .filter(|(_, versions)| !versions.contains(&RulesVersion::ABSENT))
            .fold(setup(1), |setup, (key, _)| setup.with_version(key, RulesVersion::FIRST)),
    );
    println!("{worst:?}, and under version 1 {first:?}");
    assert!(worst.iter().all(Worst::is_fine) && !first.is_fine());
}
