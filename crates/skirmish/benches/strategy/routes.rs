//! Routes that weigh roads and mud, against plain ones between the same walls.

use std::hint::black_box;
use std::time::Instant;

use instep::Draws;
use instep::prelude::*;
use instep::space::{Body, Cell, Ground, Locomotion, Mover, Space, Terrain};

use crate::row;

const SIDE: u16 = 512;
const SURFACES: &str = "surfaces = { road = '=', mud = 'm' }
classes.walker.speeds = { ground = 1, road = 1.5, mud = 0.5 }";
const ROUTES: usize = 1000;
const SQUADS: usize = 200;
const TICKS: usize = 300;
/// Each side's quickest turn counts.
const TURNS: usize = 7;

/// A squad of 100 that sets off from a place to a goal.
#[instep::command("squad")]
struct Squad(Vec2, Vec2);

fn muster(squads: Inputs<Squad>, mut spawner: Spawner) {
    for (_, &Squad(camp, goal)) in squads.iter() {
        let mut mover = Mover::new(fx!(0.16));
        mover.go_to(goal);
        for index in 0..100 {
            let at = camp + Vec2::from_ints(index % 10, index / 10);
            spawner.spawn((Body::new(at, fx!(0.4), 0), mover));
        }
    }
}

/// Whether a cell is in its square's blot. Squares are `side` across, and a third have none.
fn is_in_blot(Cell { x, y }: Cell, side: i16, seed: u64) -> bool {
    let mut square = Draws::seeded(seed).keyed((x / side) as u64).keyed((y / side) as u64);
    let [dx, dy] = [x, y].map(|at| at % side - side / 4 - square.below(side as u32 / 2) as i16);
    square.below(3) > 0
        && dx * dx + dy * dy < (side / 8 + square.below(side as u32 / 4) as i16).pow(2)
}

/// Rocks; and the same with patches of mud, and roads 3 m wide every 60 m.
fn maps() -> [Terrain; 2] {
    let is_road = |cell: Cell| (cell.x + cell.y / 5) % 60 < 3 || cell.y % 60 < 3;
    let plain = Terrain::from_fn(SIDE, SIDE, |cell| is_road(cell) || !is_in_blot(cell, 24, 1));
    let muddy =
        plain.clone().with_letter('m', |cell| plain.is_open(cell) && is_in_blot(cell, 40, 2));
    [plain, muddy.with_letter('=', is_road)]
}

fn start(terrain: &Terrain, has_surfaces: bool) -> Sim<Squad> {
    let game = Game::builder("routes");
    let game = if has_surfaces { game.module(Locomotion::new("surfaces")) } else { game };
    let game = game.module(Space::new("map")).system(Phase::Input, muster).build().unwrap();
    let setup = Setup::seeded(1).with_text("map", &Text::new("map", terrain.to_string()).unwrap());
    game.start(setup.with_text("surfaces", &Text::new("surfaces", SURFACES).unwrap())).unwrap()
}

/// The seconds that each side takes, from a match that has no routes yet.
fn in_turns(sims: &[Sim<Squad>; 2], work: impl Fn(&mut Sim<Squad>)) -> [f64; 2] {
    let mut least = [f64::INFINITY; 2];
    for (sim, side) in sims.iter().zip(0..).cycle().take(2 * TURNS) {
        let mut sim = sim.restore(&sim.snapshot()).unwrap();
        sim.step(&[]).unwrap();
        let began = Instant::now();
        work(&mut sim);
        least[side] = began.elapsed().as_secs_f64().min(least[side]);
    }
    least
}

pub(crate) fn routes(_: &Game<skirmish::Command>) {
    let ([plain, weighted], mut draws) = (maps(), Draws::seeded(3));
    let sims = [start(&plain, false), start(&weighted, true)];
    let anywhere = || Cell::new(draws.below(SIDE.into()) as i32, draws.below(SIDE.into()) as i32);
    let cells = std::iter::repeat_with(anywhere).filter(|&cell| plain.is_open(cell));
    let ends: Vec<Cell> = cells.take(2 * ROUTES).collect();

    let [plain, weighted] = in_turns(&sims, |sim| {
        let ground = sim.derived::<Ground>().unwrap();
        ends.chunks(2).for_each(|ends| _ = black_box(ground.route(ends[0], ends[1])));
    });
    println!("a whole plain route to a new goal: {:.0} µs", plain * 1e6 / ROUTES as f64);
    row("weighted routes, against plain ones", weighted / plain, 1.5);

    let squad = |ends: &[Cell]| (Player::HOST, Squad(ends[0].centre(), ends[1].centre()));
    let squads: Vec<_> = ends.chunks(2).take(SQUADS).map(squad).collect();
    let [plain, weighted] = in_turns(&sims, |sim| {
        sim.step(&squads).unwrap();
        (0..TICKS).for_each(|_| _ = sim.step(&[]).unwrap());
    });
    println!("a tick of 20,000 agents on plain routes: {:.2} ms", plain * 1e3 / TICKS as f64);
    row("the same march over roads and mud", weighted / plain, 1.5);
}
