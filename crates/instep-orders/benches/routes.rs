//! What routes cost at their worst, against the median tick of the same run: 20,000 agents on a
//! 512 × 512 map, with a wall falling under 100 routes, then 1,000 new goals, then a restore.

extern crate instep_core as instep;

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/orders/field.rs"]
mod field;

use std::time::{Duration, Instant};

use field::{Command, Field, at, ids, walker};
use instep::{Draws, Random, Snapshot};
use instep_orders::Errand;
use instep_space::{Cell, Footprint, Terrain};
use instep_task::Orders;

const AGENTS: u64 = 20_000;
/// Each part is played this often from one snapshot, and each tick's quickest time counts, so that
/// the machine's own hiccups are not taken for spikes.
const REPEATS: usize = 5;

/// City blocks of uneven size, and a river down the middle with a bridge every 128 rows.
fn city() -> Terrain {
    Terrain::from_fn(512, 512, |Cell { x, y }| {
        let mut block = Draws::seeded(x as u64 / 24).keyed(y as u64 / 24);
        let is_house =
            [x, y].iter().all(|at| (0..4 + block.below(12) as i16).contains(&(at % 24 - 4)));
        if (250..262).contains(&x) { (60..68).contains(&(y % 128)) } else { !is_house }
    })
}

/// The time of each of 48 ticks from an event on, and the match after them.
fn play(before: &Field, event: &[Command]) -> (Vec<Duration>, Field) {
    let (mut times, mut after) = (vec![Duration::MAX; 48], None);
    for _ in 0..REPEATS {
        let mut field = Field(before.0.restore(&before.0.snapshot()).unwrap());
        // Until every route has been asked for again.
        (0..32).for_each(|_| field.step([]));
        for (tick, time) in times.iter_mut().enumerate() {
            let (commands, start) =
                (if tick == 0 { event.to_vec() } else { Vec::new() }, Instant::now());
            field.step(commands);
            *time = start.elapsed().min(*time);
            assert!(
                tick != 39
                    || field
                        .0
                        .iter::<(&Orders, &Errand)>()
                        .all(|(orders, errand)| orders.ordered().is_none() || errand.is_marching())
            );
        }
        after = Some(field);
    }
    (times, after.unwrap())
}

fn main() {
    let (terrain, mut draws) = (city(), Draws::seeded(1));
    let mut open_cell = |left: i32, width: u32| loop {
        let cell = Cell::new(left + draws.below(width) as i32, draws.below(512) as i32);
        if terrain.is_open(cell) {
            return (i32::from(cell.x), i32::from(cell.y));
        }
    };
    let mut field = Field::new(&terrain);
    let camps: Vec<(i32, i32)> = (0..100).map(|_| open_cell(0, 230)).collect();
    field.step(
        camps
            .iter()
            .flat_map(|&(x, y)| (0..200).map(move |index| walker(x + index % 14, y + index / 14))),
    );
    field.step([Command::Build(Footprint::new(Cell::new(255, 188), 1, 8))]);
    let mut orders = |count: u64, left: i32, width: u32| -> Vec<Command> {
        let size = AGENTS / count;
        let order =
            |(group, (x, y))| Command::Move(ids(group * size + 1..=(group + 1) * size), at(x, y));
        (0..count).map(|group| (group, open_cell(left, width))).map(order).collect()
    };
    field.step(orders(100, 280, 232));
    (0..100).for_each(|_| field.step([]));

    let mut usual = play(&field, &[]).0;
    usual.sort();
    let ratio = |time: Duration| time.as_secs_f64() / usual[usual.len() / 2].as_secs_f64();
    println!("median tick: {:.2?}", usual[usual.len() / 2]);
    let worst = |times: Vec<Duration>| times.into_iter().map(ratio).fold(0.0, f64::max);
    println!(
        "a wall falls under 100 routes: worst tick {:.2} × the median",
        worst(play(&field, &[Command::Despawn(ids([AGENTS + 1])[0])]).0)
    );
    let (times, mut busy) = play(&field, &orders(1000, 0, 512));
    println!(
        "1,000 new goals in one tick: worst tick {:.2} × the median; all under way by the 40th",
        worst(times)
    );

    let bytes = busy.0.snapshot().to_bytes();
    let start = Instant::now();
    busy.0 = busy.0.restore(&Snapshot::from_bytes(&bytes).unwrap()).unwrap();
    let restored = start.elapsed();
    (0..32).for_each(|_| busy.step([]));
    let cold = start.elapsed() - restored;
    println!(
        "a restore with 1,000 routes: {:.1} ticks; the next 32 ticks, which rebuild them, take {:.1}",
        ratio(restored),
        ratio(cold)
    );
}
