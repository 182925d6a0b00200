//! What routes cost at their worst, against the median tick of the same run: 20,000 agents on a
//! 512 × 512 map, with a wall falling under 100 routes, then 1,000 new goals, then a restore.
//! It is run on four kinds of ground.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/orders/game.rs"]
mod game;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use game::{Command, Field, at, ids, walker};
use instep_core::{Draws, Random, Snapshot};
use instep_orders::Errand;
use instep_space::{Cell, Footprint, Terrain};
use instep_task::Orders;

const AGENTS: u64 = 20_000;
/// Each part is played this often from one snapshot, and each tick's quickest time counts, so that
/// the machine's own hiccups are not taken for spikes.
const REPEATS: usize = 5;
/// Within this many ticks of a restore, every agent has twice asked for its route.
const RECOVERY_TICKS: usize = 64;

/// City blocks of uneven size, and a river down the middle with a bridge every 128 rows.
fn city() -> Terrain {
    Terrain::from_fn(512, 512, |Cell { x, y }| {
        let mut block = Draws::seeded(x as u64 / 24).keyed(y as u64 / 24);
        let is_house =
            [x, y].iter().all(|at| (0..4 + block.below(12) as i16).contains(&(at % 24 - 4)));
        if (250..262).contains(&x) { (60..68).contains(&(y % 128)) } else { !is_house }
    })
}

/// Corridors seven cells wide, with one way between any two places.
fn maze() -> Terrain {
    let (mut draws, mut trail) = (Draws::seeded(2), vec![Cell::new(0, 0)]);
    // Rooms have even coordinates, and the doors between them one odd one.
    let mut dug = BTreeSet::from([Cell::new(0, 0)]);
    while let Some(&room) = trail.last() {
        let mut steps = [(1, 0), (-1, 0), (0, 1), (0, -1)];
        draws.shuffle(&mut steps);
        let mut ways = steps.iter().map(|&(x, y)| [room.offset(x, y), room.offset(2 * x, 2 * y)]);
        let is_new = |to: Cell| [to.x, to.y].iter().all(|at| (0..128).contains(at));
        match ways.find(|&[_, to]| is_new(to) && !dug.contains(&to)) {
            Some(way) => {
                dug.extend(way);
                trail.push(way[1]);
            }
            None => _ = trail.pop(),
        }
    }
    let part = |at: i16| at / 8 * 2 + i16::from(at % 8 == 7);
    Terrain::from_fn(512, 512, |cell| dug.contains(&Cell { x: part(cell.x), y: part(cell.y) }))
}

/// The time of each of 48 ticks from an event on, and the match after them.
fn play_once(before: &Field, event: &[Command]) -> ([Duration; 48], Field) {
    let mut field = Field(before.0.restore(&before.0.snapshot()).unwrap());
    // Until every route has been asked for again.
    (0..32).for_each(|_| field.step([]));
    let times = std::array::from_fn(|tick| {
        let (commands, start) =
            (if tick == 0 { event.to_vec() } else { Vec::new() }, Instant::now());
        field.step(commands);
        let time = start.elapsed();
        let is_under_way = |(orders, errand): (&Orders, &Errand)| {
            orders.ordered().is_none() || errand.is_marching()
        };
        assert!(tick != 39 || field.0.iter::<(&Orders, &Errand)>().all(is_under_way));
        time
    });
    (times, field)
}

/// Each tick's quickest time, the quickest tick first.
fn play(before: &Field, event: &[Command]) -> [Duration; 48] {
    let plays = [(); REPEATS].map(|()| play_once(before, event).0);
    let mut times =
        std::array::from_fn(|tick| plays.iter().map(|times| times[tick]).min().unwrap());
    times.sort();
    times
}

/// What a restore takes, the old match's drop included; and how much longer the ticks after it
/// take than the same ticks of a match that was not restored, in all and at worst.
fn recover(before: &Field, orders: &[Command]) -> [Duration; 3] {
    let mut restore = Duration::MAX;
    let mut times = [[Duration::MAX; 2]; RECOVERY_TICKS];
    for _ in 0..REPEATS {
        let mut twins = [(); 2].map(|()| play_once(before, orders).1);
        let (bytes, start) = (twins[1].0.snapshot().to_bytes(), Instant::now());
        twins[1].0 = twins[1].0.restore(&Snapshot::from_bytes(&bytes).unwrap()).unwrap();
        restore = start.elapsed().min(restore);
        for times in &mut times {
            for (twin, time) in twins.iter_mut().zip(times) {
                let start = Instant::now();
                twin.step([]);
                *time = start.elapsed().min(*time);
            }
        }
        assert_eq!(twins[0].0.snapshot().to_bytes(), twins[1].0.snapshot().to_bytes());
    }
    let [kept, restored] = [0, 1].map(|twin| times.iter().map(move |times| times[twin]));
    let rebuild = restored.clone().sum::<Duration>().saturating_sub(kept.sum());
    [restore, rebuild, restored.max().unwrap()]
}

fn main() {
    let mut draws = Draws::seeded(3);
    measure("A city", &city(), 0);
    measure("The city, with 1,000 buildings as footprints", &city(), 1000);
    measure("A maze", &maze(), 0);
    measure(
        "A tenth of the cells blocked",
        &Terrain::from_fn(512, 512, |_| draws.below(10) > 0),
        0,
    );
}

fn measure(name: &str, terrain: &Terrain, buildings: usize) {
    let mut draws = Draws::seeded(1);
    let mut open_cell = |left: i32, width: u32| loop {
        let cell = Cell::new(left + draws.below(width) as i32, draws.below(512) as i32);
        if terrain.is_open(cell) {
            return (i32::from(cell.x), i32::from(cell.y));
        }
    };
    let mut field = Field::new(terrain);
    let camps: Vec<(i32, i32)> = (0..100).map(|_| open_cell(0, 230)).collect();
    field.step(
        camps
            .iter()
            .flat_map(|&(x, y)| (0..200).map(move |index| walker(x + index % 14, y + index / 14))),
    );
    let buildings = (0..buildings).map(|_| open_cell(0, 512));
    let buildings = buildings.map(|(x, y)| Footprint::new(Cell::new(x, y), 3, 3));
    let wall = Footprint::new(Cell::new(255, 188), 1, 8);
    field.step([wall].into_iter().chain(buildings).map(Command::Build));
    let mut orders = |count: u64, left: i32, width: u32| -> Vec<Command> {
        let size = AGENTS / count;
        let order =
            |(group, (x, y))| Command::Move(ids(group * size + 1..=(group + 1) * size), at(x, y));
        (0..count).map(|group| (group, open_cell(left, width))).map(order).collect()
    };
    field.step(orders(100, 280, 232));
    (0..100).for_each(|_| field.step([]));

    let (median, new_goals) = (play(&field, &[])[24], orders(1000, 0, 512));
    let ticks = |time: Duration| time.as_secs_f64() / median.as_secs_f64();
    let worst = |event: &[Command]| ticks(play(&field, event)[47]);
    println!("{name}: the median tick takes {median:.2?}. In such ticks:");
    let fall = [Command::Despawn(ids([AGENTS + 1])[0])];
    println!("{:6.2}  the worst tick after a wall falls under 100 routes", worst(&fall));
    println!(
        "{:6.2}  the worst after 1,000 new goals, all under way by the 40th",
        worst(&new_goals)
    );
    let [restore, rebuild, slowest] = recover(&field, &new_goals).map(ticks);
    let total = restore + rebuild;
    println!(
        "{total:6.2}  a restore with 1,000 routes: {restore:.1}, and {rebuild:.1} to rebuild them"
    );
    println!("{slowest:6.2}  the worst tick after it");
}
