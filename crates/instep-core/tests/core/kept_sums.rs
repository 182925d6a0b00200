//! The hash keeps the sums of entities that nothing writes. No way of writing may escape it.

use std::num::NonZeroUsize;

use instep_core::{
    Builder, Chunk, Draws, Id, Now, Phase, Query, Random, Rng, RunOptions, Setup, Sim, Snapshot,
    Spawner, With, Without,
};

use crate::{Nothing, game, start};

#[instep_core::component("stone")]
struct Stone(u32);

#[instep_core::component("moss")]
struct Moss(Vec<u16>);

#[instep_core::component("rolling")]
struct Rolling;

#[instep_core::row]
struct Mossy<'a> {
    stone: &'a mut Stone,
    moss: Option<&'a mut Moss>,
}

fn lay<const COUNT: u32>(mut spawner: Spawner) {
    (0..COUNT).for_each(|number| _ = spawner.spawn((Stone(number), Moss(Vec::new()))));
}

/// In most ticks it does nothing, and else one thing to one stone or to all.
fn weather(mut all: Query<(Id, Mossy)>, ids: Query<Id>, mut rng: Rng, mut spawner: Spawner) {
    let (id, number) = (*rng.pick(&Vec::from_iter(ids.iter())).unwrap(), rng.below(1000));
    let wear = |mut chunk: Chunk<(Id, Mossy)>| chunk.row(chunk.len() - 1).1.stone.0 += 1;
    match rng.below(40) {
        0..4 => all.get_mut(id).unwrap().1.stone.0 += 1,
        4..7 => all.get_mut(id).unwrap().1.moss.into_iter().for_each(|moss| moss.0.push(1)),
        7 => wear(all.chunk_of(id).unwrap()),
        8 => all.iter_mut().filter(|it| it.0 == id).for_each(|(_, it)| it.stone.0 += 1),
        9 => all.for_each(|(other, it)| it.stone.0 += u32::from(other == id)),
        10 => spawner.insert(id, Stone(number)),
        11 => spawner.insert(id, Moss(vec![number as u16])),
        12 => spawner.remove::<Moss>(id),
        13 => spawner.despawn(id),
        14 => {
            spawner.despawn(id);
            spawner.spawn((Stone(number), Moss(Vec::new())));
        }
        _ => {}
    }
}

fn field(builder: &mut Builder) -> &mut Builder {
    builder.component::<Stone>().component::<Moss>().component::<Rolling>()
}

/// Reading a snapshot's bytes works the hash out afresh, and refuses them if it differs.
#[track_caller]
fn assert_fresh(sim: &Sim<Nothing>) {
    assert_eq!(Snapshot::from_bytes(&sim.snapshot().to_bytes()).unwrap().hash(), sim.hash());
}

#[test]
fn every_write_reaches_the_hash_also_after_copies_and_unhashed_ticks() {
    let game = game(|builder| field(builder).on_start(lay::<90>).system(Phase::Input, weather));
    for seed in 0..6 {
        let rows = NonZeroUsize::new([1, 20, 4096][seed as usize % 3]).unwrap();
        let options = RunOptions::default().with_chunk_rows(rows);
        let game = game.clone().with_options(options.with_threads(1 + seed as usize % 2).unwrap());
        let (mut sim, mut draws) = (game.start(Setup::seeded(seed)).unwrap(), Draws::seeded(seed));
        let mut earlier = sim.fork().unwrap();
        for _ in 0..500 {
            match draws.below(30) {
                0 => earlier.copy_from(&sim).unwrap(),
                1 => sim.copy_from(&earlier).unwrap(),
                2 => _ = sim.step_unhashed(&[]).unwrap(),
                3 => {
                    let mut stepper = sim.begin(&[]).unwrap();
                    while stepper.run_next().unwrap().is_some() {
                        stepper.hash_so_far().unwrap();
                    }
                }
                _ => {
                    sim.step(&[]).unwrap();
                    assert_fresh(&sim);
                }
            }
        }
    }
}

#[test]
fn an_entity_that_is_swept_in_another_table_and_returns_to_its_row_is_hashed_again() {
    fn loosen(still: Query<Id, (With<Stone>, Without<Rolling>)>, mut spawner: Spawner, now: Now) {
        let last = still.iter().last().filter(|_| now.get().is_multiple_of(5));
        last.into_iter().for_each(|id| spawner.insert(id, Rolling));
    }
    fn roll(mut rolling: Query<(Id, &mut Stone), With<Rolling>>, mut spawner: Spawner) {
        for (id, stone) in rolling.iter_mut() {
            stone.0 += 1;
            spawner.remove::<Rolling>(id);
        }
    }
    let mut sim = start(|builder| {
        field(builder).on_start(lay::<3>).system(Phase::Input, loosen).system(Phase::Move, roll)
    });
    for _ in 0..12 {
        sim.step(&[]).unwrap();
        assert_fresh(&sim);
    }
    assert_eq!(sim.iter::<&Stone>().last().unwrap().0, 4);
}

#[test]
fn sums_hold_across_an_arranging() {
    fn stir(mut all: Query<&mut Stone>, now: Now) {
        all.get_mut(Id::new(u64::from(now.get()) * 97 % 4200 + 1).unwrap()).unwrap().0 ^= 1 << 12;
    }
    let mut sim = start(|builder| {
        let builder = field(builder).on_start(lay::<4200>).system(Phase::Input, stir);
        builder.arrange_by(|_, stone: &Stone| stone.0)
    });
    for _ in 0..52 {
        sim.step(&[]).unwrap();
        assert_fresh(&sim);
    }
}
