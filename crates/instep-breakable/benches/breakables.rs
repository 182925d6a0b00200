//! What breakables cost: idle, falling in a chain, and under siege.
//!
//! The things compared take turns within one run, and each figure is a median.

use std::hint::black_box;
use std::time::Instant;

use instep_breakable::{
    Bounds, BreakRules, Breakables, Breaker, Changed, Definitions, Generation, Hit, Layout, Level,
    Trackers, Unit,
};
use instep_core::{
    Asset, Fx, Game, Id, Inputs, Peer, Phase, Player, Sent, Setup, Sim, Spawner, Text, Vec3,
};
use xxhash_rust::xxh3::xxh3_64;

const MILLION: u32 = 1_000_000;
/// A prime, so that hits in turn fall on breakables that are far apart.
const SCATTER: u32 = 7919;
const TABLE: &str = "highest = 255\n[[response]]\nname = 'chip'\nstrength = 1\nadd = 1";
/// The level at which a unit takes the next along by the gather rule.
const GATHERED: Level = Level(255);
/// The level at which a handler does it.
const HANDLED: Level = Level(254);

#[instep_core::component("row")]
#[derive(Clone, PartialEq)]
struct Row(u32);

impl Layout for Row {
    fn count(&self) -> u32 {
        self.0
    }

    fn bounds(&self, unit: Unit) -> Bounds {
        let x = unit.0.cast_signed();
        Bounds { min: Vec3::from_ints(x, 0, 0), max: Vec3::from_ints(x + 1, 1, 1) }
    }
}

#[instep_core::command("order")]
enum Order {
    Build { rows: u32, units: u32 },
    Topple(Level),
    Rebuild { rows: u32 },
    Siege { rows: u32, units: u32, hits: u32, strength: Fx },
}

fn row(index: u32) -> Id {
    Id::new(u64::from(index) + 1).unwrap()
}

fn obey(
    orders: Inputs<Order>,
    definitions: Asset<Definitions<Row>>,
    mut breaker: Breaker<Row>,
    mut spawner: Spawner,
) {
    for (_, order) in orders.iter() {
        match *order {
            Order::Build { rows, units } => (0..rows).for_each(|_| {
                let breakable = definitions.get("row").unwrap().lay_out(&Row(units), Generation(0));
                spawner.spawn((breakable.unwrap(), Row(units)));
            }),
            Order::Topple(level) => {
                breaker.raise(row(0), Unit(0), level, Hit::default(), None).unwrap();
            }
            Order::Rebuild { rows } => (0..rows).map(row).for_each(|id| {
                let next = breaker.get(id).unwrap().0.generation().next();
                breaker.apply_generation(id, next).unwrap();
            }),
            Order::Siege { rows, units, hits, strength } => (0..hits).for_each(|hit| {
                let (id, unit) = (row(hit % rows * SCATTER % rows), Unit(hit / rows % units));
                black_box(breaker.hit(id, unit, Hit { strength, ..Hit::default() }).unwrap());
            }),
        }
    }
}

fn topple_next(change: &Sent<Changed>, mut breaker: Breaker<Row>) {
    let Changed { breakable, unit, level, .. } = **change;
    if level == HANDLED {
        let _ = breaker.raise(breakable, Unit(unit.0 + 1), level, Hit::default(), None);
    }
}

fn start(rows: u32, units: u32, has_handler: bool) -> Sim<Order> {
    let rules = BreakRules::<Row>::new().gather(|_, unit, level, gathered| {
        if level == GATHERED {
            gathered.add(Unit(unit.0 + 1));
        }
    });
    let mut game = Game::builder("bench")
        .module(Breakables::new().define("row", "row.toml", rules))
        .component::<Row>()
        .system(Phase::Input, obey);
    if has_handler {
        game = game.handler(Phase::Resolve, topple_next);
    }
    let setup = Setup::seeded(1).with_text("row.toml", &Text::new("row.toml", TABLE).unwrap());
    let mut sim = game.build().unwrap().start(setup).unwrap();
    step(&mut sim, Some(Order::Build { rows, units }));
    sim
}

/// Microseconds.
fn time<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64() * 1e6
}

fn step(sim: &mut Sim<Order>, order: Option<Order>) -> f64 {
    let orders = Vec::from_iter(order.map(|order| (Player::HOST, order)));
    time(|| sim.step(&orders).unwrap())
}

fn medians<const N: usize>(rounds: usize, mut round: impl FnMut() -> [f64; N]) -> [f64; N] {
    let mut samples: Vec<_> = (0..rounds).map(|_| round()).collect();
    std::array::from_fn(|column| {
        samples.sort_by(|a, b| a[column].total_cmp(&b[column]));
        samples[rounds / 2][column]
    })
}

fn idle(rows: u32) {
    let mut sim = start(rows, MILLION / rows, false);
    // Untouched zeros would all be one page of memory, and flatter whichever side read them.
    step(
        &mut sim,
        Some(Order::Siege { rows, units: MILLION / rows, hits: MILLION, strength: Fx::ONE }),
    );
    step(&mut sim, Some(Order::Rebuild { rows }));
    let bytes = vec![1u8; MILLION as usize];
    let [tick, hash] = medians(501, || [step(&mut sim, None), time(|| xxh3_64(black_box(&bytes)))]);
    let hits = || Some(Order::Siege { rows, units: MILLION / rows, hits: 100, strength: Fx::ZERO });
    let [struck] = medians(501, || [step(&mut sim, hits())]);
    let each = sim.snapshot().to_bytes().len() as f64 / f64::from(MILLION);
    println!(
        "a million idle units in {rows:>5}: {tick:6.1} us a tick, {:5.2} x xxh3 ({hash:.1} us), \
         {each:.3} bytes a unit; {:.1} x with 100 hits a tick",
        tick / hash,
        struck / hash
    );
}

fn chain(name: &str, level: Level) {
    let mut sims = [10_000, 100_000].map(|units| start(1, units, level == HANDLED));
    let [short, long] = medians(31, || {
        sims.each_mut().map(|sim| {
            step(sim, Some(Order::Rebuild { rows: 1 }));
            step(sim, Some(Order::Topple(level)))
        })
    });
    println!(
        "a chain by {name}: 10,000 in {short:.0} us, 100,000 in {long:.0} us, {:.1} x as long",
        long / short
    );
}

fn siege() {
    let (rows, units, hits) = (300, 32, 3000);
    let mut sim = start(rows, units, false);
    let siege = |strength| Some(Order::Siege { rows, units, hits, strength });
    let [_, raising, harmless, idle] = medians(201, || {
        step(&mut sim, Some(Order::Rebuild { rows }));
        [None, siege(Fx::ONE), siege(Fx::ZERO), None].map(|order| step(&mut sim, order))
    });
    let each = |tick: f64| (tick - idle) * 1000.0 / f64::from(hits);
    println!("a hit: {:.0} ns if it raises, {:.0} if not", each(raising), each(harmless));

    let mut peer = Peer::new(sim.restore(&sim.snapshot()).unwrap());
    peer.watch(Trackers::<Row>::new(&peer));
    let [bare, tracked] = medians(201, || [step(&mut sim, None), time(|| peer.step(&[]).unwrap())]);
    println!("the idle trackers of {rows} breakables of {units}: {:.1} us a tick", tracked - bare);
}

fn main() {
    [1, 100, 1000, 15_625].into_iter().for_each(idle);
    chain("the gather rule", GATHERED);
    chain("a handler", HANDLED);
    siege();
}
