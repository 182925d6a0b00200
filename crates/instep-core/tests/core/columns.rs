//! Tables that are long enough for the paths that take many rows at once.

use instep_core::{Draws, Fx, Id, Phase, Query, Random, Sim, Snapshot, Spawner};

use crate::files::reseal;
use crate::{Nothing, assert_says, start};

#[instep_core::state]
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

#[instep_core::component("gauge")]
struct Gauge {
    is_on: bool,
    reading: Fx,
    side: Side,
    owner: Id,
    spare: Option<u16>,
    wide: i128,
    target: Option<Id>,
}

const GAUGE_BYTES: usize = 45;
const GAUGES: u64 = 700;

#[instep_core::component("log")]
struct Log(Vec<u8>, Vec<u16>);

fn gauges() -> Sim<Nothing> {
    fn fit(mut spawner: Spawner) {
        let mut draws = Draws::seeded(1);
        for _ in 0..GAUGES {
            let mut extreme = || *draws.pick(&[0, 1, -1, i64::MAX, -i64::MAX]).unwrap();
            spawner.spawn(Gauge {
                is_on: extreme() > 0,
                reading: Fx::from_bits(extreme()),
                side: if extreme() > 0 { Side::Left } else { Side::Right },
                owner: Id::new(extreme() as u64 | 1).unwrap(),
                spare: (extreme() > 0).then_some(extreme() as u16),
                wide: i128::from(extreme()) << 64 | i128::from(extreme()),
                target: Id::new(extreme() as u64),
            });
        }
    }
    start(|b| b.component::<Gauge>().on_start(fit))
}

/// Reading a snapshot works its hash out from the bytes, and refuses another.
#[track_caller]
fn assert_hashes_agree(sim: &Sim<Nothing>) {
    let read = Snapshot::from_bytes(&sim.snapshot().to_bytes()).unwrap();
    assert_eq!(sim.restore(&read).unwrap().hash(), sim.hash());
}

#[test]
fn live_values_hash_as_their_bytes_do_at_the_extremes() {
    assert_hashes_agree(&gauges());
}

#[test]
fn live_values_hash_as_their_bytes_do_at_any_length() {
    fn write(mut spawner: Spawner) {
        for length in (0..70).chain(2040..2056) {
            spawner.spawn(Log(vec![0xFF; length], vec![7; length % 3]));
            spawner.spawn(Log(vec![0; length % 5], vec![0; length]));
        }
    }
    assert_hashes_agree(&start(|b| b.component::<Log>().on_start(write)));
}

#[test]
fn a_malformed_field_is_placed_in_any_row() {
    let whole = gauges().snapshot().to_bytes();
    let least = i64::MIN.to_le_bytes();
    let faults: [(usize, &[u8], &str); 5] = [
        (0, &[2], "range"),
        (1, &least, "range"),
        (9, &[2], "unknown value"),
        (10, &[0; 8], "range"),
        (18, &[0, 1, 0], "padding"),
    ];
    for (offset, wrong, cause) in faults {
        for id in [1, 256, 257, GAUGES] {
            let mut bytes = whole.clone();
            let start = bytes.len() - (GAUGES + 1 - id) as usize * GAUGE_BYTES + offset;
            bytes[start..][..wrong.len()].copy_from_slice(wrong);
            reseal(&mut bytes);
            assert_says(
                Snapshot::from_bytes(&bytes),
                &[&format!("`gauge` of entity #{id}"), cause],
            );
        }
    }
}

#[test]
fn spawns_and_changes_take_effect_as_if_in_the_order_asked() {
    #[instep_core::component("number")]
    struct Number(u32);
    #[instep_core::component("mark")]
    struct Mark;

    fn raise(all: Query<Id>, mut spawner: Spawner) {
        for number in all.count() + 1..=all.count() + 6000 {
            // It is not there yet, so this does nothing.
            spawner.insert(Id::new(number.into()).unwrap(), Mark);
            let id = match number % 5 {
                0 => spawner.spawn((Number(0), Mark)),
                _ => spawner.spawn(Number(number)),
            };
            if number % 5 == 0 {
                spawner.insert(id, Number(number));
                spawner.remove::<Mark>(id);
            }
        }
    }
    let mut sim =
        start(|b| b.component::<Number>().component::<Mark>().system(Phase::Input, raise));
    sim.step(&[]).unwrap();
    sim.step(&[]).unwrap();
    assert_eq!((sim.count::<Number>(), sim.count::<Mark>()), (12_000, 0));
    assert!(sim.iter::<Id>().all(|id| u64::from(sim.get::<Number>(id).unwrap().0) == id.get()));
    assert_hashes_agree(&sim);
}
