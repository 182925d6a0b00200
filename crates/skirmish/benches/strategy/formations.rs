//! What formations cost: the same groups on an attack-move in boxes, and on a plain MoveTo.

use std::time::Instant;

use instep::cli::percentile;
use instep::orders::{
    AttackMove, Errand, Errands, Formation, MoveTo, Stances, Weapon, task_module,
};
use instep::prelude::*;
use instep::space::{Body, Locomotion, Lookout, Mover, Space, Terrain};
use instep::tasks::{Bindings, NoPayload, Order, Orders, Tasks, Template};

use crate::{AGENTS, Command, TURN, row};

const GROUP: u32 = 1000;
/// Each group has a square of this side, and walks across the next one.
const PLOT: i32 = 96;
/// Long enough for each group to form, and to go through a gap.
const TICKS: usize = 600;

struct Unheard;

impl Template for Unheard {
    const KEY: &'static str = "unheard";
    type Payload = NoPayload;

    fn bind(bindings: &mut Bindings<Self>) {
        bindings.ignore::<MoveTo>().ignore::<AttackMove>();
    }
}

#[instep::command("muster")]
struct Muster {
    groups: u32,
    is_in_formation: bool,
}

fn muster(commands: Inputs<Muster>, mut spawner: Spawner, mut tasks: Tasks) {
    for (_, &Muster { groups, is_in_formation }) in commands.iter() {
        for group in 0..groups as i32 {
            let corner = Vec2::from_ints(group % 10 * 2 * PLOT + 30, group / 10 * PLOT + 32);
            let recruit = |n: i32| {
                let body = Body::new(corner + Vec2::from_ints(n / 32, n % 32), fx!(0.4), 0);
                let fighter = (Weapon::new(fx!(0.6), 6, 18), Lookout::new(8));
                spawner.spawn((
                    body,
                    Mover::new(fx!(0.16)),
                    Orders::obedient(),
                    Errand::default(),
                    fighter,
                ))
            };
            let agents = Vec::from_iter((0..GROUP as i32).map(recruit));
            let goal = corner + Vec2::from_ints(130, 16);
            if is_in_formation {
                let kind = AttackMove::new(goal).in_formation(Formation::BOX);
                tasks.start::<Unheard, _>(Order::new(kind, agents), NoPayload);
            } else {
                tasks.start::<Unheard, _>(Order::new(MoveTo::new(goal), agents), NoPayload);
            }
        }
    }
}

fn start(agents: u32, is_in_formation: bool) -> Sim<Muster> {
    let game = Game::builder("drill")
        .module(Locomotion::default())
        .module(Space::new("map"))
        .module(task_module().template::<Unheard>())
        .module(Errands)
        .module(Stances)
        .system(Phase::Input, muster);
    let map = Terrain::from_fn(20 * PLOT as u16, 10 * PLOT as u16, |cell| {
        i32::from(cell.x) % (2 * PLOT) != PLOT || (40..56).contains(&(i32::from(cell.y) % PLOT))
    });
    let setup = Setup::seeded(1).with_text("map", &Text::new("map", map.to_string()).unwrap());
    let mut sim = game.build().unwrap().start(setup).unwrap();
    sim.step(&[(Player::HOST, Muster { groups: agents / GROUP, is_in_formation })]).unwrap();
    sim
}

pub(crate) fn measure(_: &Game<Command>) {
    let sims = [start(AGENTS, false), start(AGENTS, true), start(AGENTS / 10, true)];
    let mut runs = sims.map(|sim| (sim, Vec::new()));
    for _ in 0..TICKS / TURN {
        for (sim, ticks) in &mut runs {
            for _ in 0..TURN {
                let began = Instant::now();
                sim.step(&[]).unwrap();
                ticks.push(began.elapsed().as_nanos() as f64);
            }
        }
    }
    let slowest = percentile(&runs[1].1, 99);
    let [plain, formed, tenth] = runs.map(|(_, ticks)| ticks.iter().sum::<f64>() / TICKS as f64);
    println!(
        "a tick in formations of {GROUP}: {:.1} ms, and {:.1} ms at the 99th percentile",
        formed / 1e6,
        slowest / 1e6
    );
    row("formations, against plain marches", formed / plain, 2.0);
    row("ten times the formations", formed / tenth, 13.0);
}
