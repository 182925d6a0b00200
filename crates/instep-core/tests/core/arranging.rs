//! Large tables are sorted now and then, and nothing else shows it.

use instep_core::{Builder, Id, Phase, Query, Random, Rng, Setup, Sim, Spawner, With};

use crate::{game, start};

const HERD: u32 = 5000;
const FIRST_ARRANGED_TICK: u32 = 48;

#[instep_core::component("sheep")]
struct Sheep {
    pasture: u32,
}

/// It is on the heap, and names its owner.
#[instep_core::component("collar")]
struct Collar(Vec<Id>);

/// Lambs come and go so fast that their ids take the old sheep's places in the directory.
fn graze(mut herd: Query<(Id, &mut Sheep)>, mut rng: Rng, mut spawner: Spawner) {
    let kept = herd.iter_mut().map(|(id, _)| id).enumerate();
    kept.filter(|(place, _)| *place >= HERD as usize - 200).for_each(|(_, id)| spawner.despawn(id));
    for _ in 0..if herd.count() == 0 { HERD } else { 200 } {
        let id = spawner.spawn(Sheep { pasture: rng.below(30) });
        spawner.insert(id, Collar(vec![id]));
    }
}

fn farm(builder: &mut Builder) -> &mut Builder {
    builder.component::<Sheep>().component::<Collar>().system(Phase::Cleanup, graze)
}

fn by_pasture(builder: &mut Builder) -> &mut Builder {
    farm(builder).arrange_by(|_, sheep: &Sheep| sheep.pasture)
}

#[test]
fn arranging_keeps_every_hash_and_every_look_up() {
    let mut plain = start(farm);
    let mut arranged = game(by_pasture).start(plain.setup().clone()).unwrap();
    let mut copy: Sim<_> = arranged.fork().unwrap();
    for tick in 1..=FIRST_ARRANGED_TICK + 4 {
        let hash = plain.step(&[]).unwrap().hash;
        assert_eq!(arranged.step(&[]).unwrap().hash, hash, "at tick {tick}");
        if tick + 2 >= FIRST_ARRANGED_TICK {
            copy.copy_from(&arranged).unwrap();
            for (sim, id) in plain.iter::<Id>().flat_map(|id| [(&arranged, id), (&copy, id)]) {
                assert_eq!(sim.get::<Collar>(id).unwrap().0, [id]);
            }
        }
    }
    assert_eq!(arranged.snapshot().to_bytes(), plain.snapshot().to_bytes());
}

#[test]
fn rows_are_in_the_order_of_their_keys_after_each_arranging() {
    fn check(mut herd: Query<&Sheep>, now: instep_core::Now) {
        let chunks = herd.chunks().into_iter().flat_map(|chunk| chunk.into_columns().1);
        let is_sorted = chunks.is_sorted_by_key(|sheep| sheep.pasture);
        assert_eq!(is_sorted, [1, FIRST_ARRANGED_TICK].contains(&now.get()));
    }
    let game = game(|builder| by_pasture(builder).system(Phase::Input, check));
    let mut sim = game.start(Setup::seeded(1)).unwrap();
    (0..=FIRST_ARRANGED_TICK).for_each(|_| _ = sim.step(&[]).unwrap());
}

#[test]
fn a_finder_finds_what_a_query_gets_however_rows_have_moved() {
    /// It moves some sheep from table to table.
    fn shear(herd: Query<Id, With<Sheep>>, mut rng: Rng, mut spawner: Spawner) {
        herd.iter().filter(|_| rng.below(300) == 0).for_each(|id| spawner.remove::<Collar>(id));
    }
    fn check(herd: Query<(Id, &Sheep, Option<&Collar>)>, collared: Query<&Collar>) {
        let (all, some) = (herd.finder(), collared.finder());
        let newest = herd.iter().map(|(id, ..)| id.get()).max().unwrap_or(0);
        for id in (1..newest + 9).filter_map(Id::new) {
            let found = all.find(id).map(|((ids, _, collars), row)| (ids[row], collars.is_some()));
            assert_eq!(found, herd.get(id).map(|(id, _, collar)| (id, collar.is_some())));
            let collar = some.find(id).map(|(collars, row)| &collars[row].0);
            assert_eq!(collar, collared.get(id).map(|collar| &collar.0));
        }
    }
    let game =
        game(|builder| by_pasture(builder).system(Phase::Input, shear).system(Phase::Think, check));
    let mut sim = game.start(Setup::seeded(1)).unwrap();
    (0..=FIRST_ARRANGED_TICK).for_each(|_| _ = sim.step(&[]).unwrap());
}
