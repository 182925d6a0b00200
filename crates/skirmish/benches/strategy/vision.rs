//! The siege with fog of war: every soldier sees 12 m, and walls and boulders hide things.

use instep::prelude::*;
use instep::space::{Body, Terrain};
use instep::vision::{Fog, Sight, Vision};
use skirmish::Command;

use crate::{AGENTS, Extra, Timed, in_turns, row};

const SIGHT: u8 = 12;

fn open_eyes(blind: Query<Id, (With<Body>, Without<Sight>)>, mut spawner: Spawner) {
    blind.iter().for_each(|id| spawner.insert(id, Sight::new(SIGHT)));
}

pub(crate) fn measure(siege: &Game<Command>) {
    let eyes = Extra(|builder| _ = builder.system(Phase::Input, open_eyes));
    let foggy = siege.with_module(Vision::new()).unwrap().with_module(eyes).unwrap();
    let sieges = [(siege, AGENTS), (&foggy, AGENTS), (siege, AGENTS / 10), (&foggy, AGENTS / 10)];
    let mut all = sieges.map(|(game, agents)| Timed::siege(game, agents));
    in_turns(&mut all);

    let sim = &all[1].sim;
    let (fog, terrain) = (sim.derived::<Fog>().unwrap(), sim.asset::<Terrain>());
    let seen = terrain.cells().filter(|&cell| fog.sees(0, cell)).count() as f64;
    let share = seen / terrain.cells().count() as f64;
    println!("{} agents have sight, and team 0 sees {share:.2} of the map", sim.count::<Sight>());
    assert!(sim.count::<Sight>() > AGENTS / 10 * 9 && (0.1..0.99).contains(&share));

    let [plain, with_fog, small_plain, small_with_fog] = all.map(|timed| timed.median());
    row("vision for two teams, 12 m each, behind walls", with_fog / plain - 1.0, 0.3);
    row(
        "vision for ten times the agents",
        (with_fog - plain) / (small_with_fog - small_plain),
        13.0,
    );
}
