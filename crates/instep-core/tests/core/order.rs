//! No run option, and no restore, changes a hash.

use std::num::NonZeroUsize;

use instep_core::{
    Builder, Effects, Emit, Id, Phase, Query, Random, Rng, RunOptions, Setup, SingleMut, Snapshot,
    Spawner, StateHash, VectorLevel,
};

use crate::{game, start};

#[instep_core::component("worker")]
struct Worker {
    gold: u32,
    trips: Vec<u8>,
}

#[instep_core::component("veteran")]
struct Veteran;

#[instep_core::singleton("mine")]
#[derive(Default)]
struct Mine {
    gold: u32,
    ledger: u64,
}

#[instep_core::effect("dig")]
struct Dig(u32);

#[instep_core::row]
struct Crew<'a> {
    id: Id,
    worker: &'a mut Worker,
    veteran: Option<&'a Veteran>,
}

#[instep_core::params]
struct Town<'a> {
    crews: Query<'a, Crew<'static>>,
    rng: Rng<'a>,
}

fn churn(mut town: Town, mut spawner: Spawner) {
    for crew in town.crews.iter_mut() {
        match town.rng.below(12) {
            0 => spawner.despawn(crew.id),
            1 => spawner.insert(crew.id, Veteran),
            2 => spawner.remove::<Veteran>(crew.id),
            _ => {}
        }
    }
    for _ in 0..40 {
        spawner.spawn(Worker { gold: 0, trips: Vec::new() });
    }
}

fn dig(Town { mut crews, rng }: Town, mut digs: Emit<Dig>) {
    crews.for_each_emitting(&mut digs, |crew, digs| {
        let mut draws = rng.of(crew.id, "dig");
        (0..=u8::from(crew.veteran.is_some())).for_each(|_| digs.send(Dig(draws.below(5))));
        crew.worker.trips.push(draws.below(200) as u8);
    });
}

/// There is not enough for all, so who asked first shows.
fn share_out(digs: Effects<Dig>, mut mine: SingleMut<Mine>, mut workers: Query<&mut Worker>) {
    mine.gold += 300;
    for dig in digs.iter() {
        let given = dig.0.min(mine.gold);
        mine.gold -= given;
        workers.get_mut(dig.sender().unwrap()).unwrap().gold += given;
    }
    mine.ledger = workers.sum(|worker| worker.gold.into()) as u64;
}

fn economy(builder: &mut Builder) -> &mut Builder {
    builder
        .component::<Worker>()
        .component::<Veteran>()
        .singleton::<Mine>()
        .bundle::<(Worker, Veteran)>();
    builder.system(Phase::Input, churn).system(Phase::Think, dig).system(Phase::Resolve, share_out)
}

fn hashes(options: RunOptions, restore_every: u32) -> Vec<StateHash> {
    let mut sim = game(economy).with_options(options).start(Setup::seeded(3)).unwrap();
    let step = |tick: u32| {
        if tick.is_multiple_of(restore_every) {
            sim = sim.restore(&Snapshot::from_bytes(&sim.snapshot().to_bytes()).unwrap()).unwrap();
        }
        sim.step(&[]).unwrap().hash
    };
    (1..=60).map(step).collect()
}

#[test]
fn options_and_restores_keep_every_hash() {
    let plain = RunOptions::default;
    let expected = hashes(plain(), u32::MAX);
    let small_chunks = plain().with_chunk_rows(NonZeroUsize::new(7).unwrap());
    assert_eq!(hashes(small_chunks.with_threads(5).unwrap(), u32::MAX), expected);
    assert_eq!(hashes(plain().with_vector(VectorLevel::Scalar), u32::MAX), expected);
    assert_eq!(hashes(plain(), 1), expected);
    assert_eq!(hashes(plain().with_scrambled_rows(9), 7), expected);
}

#[test]
fn scrambling_does_change_storage_order() {
    #[instep_core::singleton("first")]
    #[derive(Default)]
    struct First(Vec<Id>);
    fn leak(mut all: Query<Id>, mut first: SingleMut<First>) {
        first.0 = all.chunks().iter().map(|chunk| chunk.id(0)).collect();
    }
    let game = game(|b| economy(b).singleton::<First>().system(Phase::Cleanup, leak));
    let run = |options| {
        let mut sim = game.with_options(options).start(Setup::seeded(3)).unwrap();
        sim.step(&[]).unwrap();
        sim.restore(&sim.snapshot()).unwrap().step(&[]).unwrap().hash
    };
    assert_ne!(run(RunOptions::default()), run(RunOptions::default().with_scrambled_rows(1)));
}

#[test]
fn ids_rise_and_are_never_reused() {
    let mut sim = start(economy);
    for tick in 1..=30 {
        sim.step(&[]).unwrap();
        let ids: Vec<Id> = sim.iter::<Id>().collect();
        assert!(ids.is_sorted());
        assert_eq!(ids.last().map(|id| id.get()), Some(40 * tick));
    }
    assert!(sim.count::<Worker>() < 600);
}

#[test]
fn a_sim_can_move_to_another_thread() {
    let mut sim = start(economy);
    assert_eq!(std::thread::spawn(move || sim.step(&[]).unwrap().tick.get()).join().unwrap(), 1);
}
