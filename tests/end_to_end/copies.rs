//! A copy in place is as good as a restore from bytes, in each sample game.

use duel::app::Duel;
use economy::app::Economy;
use instep::cli::App;
use instep::prelude::*;
use instep::space::{Crowd, Ground, Terrain};
use instep::{Draws, Input, Random, Snapshot};
use skirmish::{Options, Skirmish};

const FOLLOWED_TICKS: u32 = 50;
const MAX_WRONG_TICKS: u32 = 12;

fn bots<A: App>(sim: &Sim<A::Command>) -> Vec<Input> {
    let of = |seat| A::bot(sim, seat).into_iter().map(move |command| (seat, command));
    sim.encode_all(&Vec::from_iter((0..A::players(sim)).map(Player::new).flat_map(of))).unwrap()
}

/// Copies at random ticks, after random wrong ticks.
fn check<A: App>(setup: impl Fn(u64) -> Setup, ticks: u32) {
    let seeds = std::env::var("INSTEP_SEEDS").map_or(2, |count| count.parse().unwrap());
    let mut reshaped = 0;
    for seed in 0..seeds {
        let (mut draws, mut given) = (Draws::seeded(seed), Vec::new());
        let mut original = A::game().unwrap().start(setup(seed)).unwrap();
        let mut copy = original.fork().unwrap();
        while original.tick().get() < ticks {
            for _ in 0..draws.below(ticks / 10) {
                let inputs = bots::<A>(&original);
                original.step_inputs(&inputs).unwrap();
                given.extend(inputs);
            }
            // Half of the time, the copy is ahead of the original, as a prediction is.
            if draws.below(2) == 0 {
                copy.copy_from(&original).unwrap();
            }
            let (bytes, place) = (original.snapshot().to_bytes(), (seed, original.tick()));
            for _ in 0..=draws.below(MAX_WRONG_TICKS) {
                let mut wrong = bots::<A>(&copy);
                wrong.retain(|_| draws.below(2) == 0);
                wrong.extend((0..draws.below(3)).filter_map(|_| draws.pick(&given).cloned()));
                copy.step_unhashed(&wrong).unwrap();
            }
            reshaped += u32::from(!copy.iter::<Id>().eq(original.iter::<Id>()));
            copy.copy_from(&original).unwrap();

            let mut restored = original.restore(&Snapshot::from_bytes(&bytes).unwrap()).unwrap();
            assert_eq!(copy.hash(), restored.hash(), "{place:?}");
            assert!(copy.snapshot().to_bytes() == bytes, "{place:?}");
            for _ in 0..FOLLOWED_TICKS {
                let inputs = bots::<A>(&restored);
                let hashes = [&mut copy, &mut original, &mut restored]
                    .map(|sim| sim.step_inputs(&inputs).unwrap().hash);
                assert_eq!(hashes, [hashes[2]; 3], "{place:?}");
                given.extend(inputs);
            }
        }
    }
    assert!(reshaped > 0, "no copy had to spawn or despawn");
}

fn siege(agents: u32, seed: u64) -> Setup {
    skirmish::setup(None, Some(seed), &Options { agents: Some(agents), map: None }).unwrap()
}

#[test]
fn in_the_siege() {
    check::<Skirmish>(|seed| siege(400, seed), 900);
}

#[test]
fn in_the_economy() {
    check::<Economy>(|seed| economy::rules::setup(seed).unwrap(), 2000);
}

#[test]
fn in_the_duel() {
    check::<Duel>(|seed| duel::rules::setup(seed, 2 + (seed % 3) as u8).unwrap(), 1200);
}

#[test]
fn a_rollback_of_the_siege_leaves_nothing_of_the_wrong_ticks_to_see_and_seldom_allocates() {
    let mut verified = skirmish::game().unwrap().start(siege(2000, 1)).unwrap();
    let step = |sim: &mut Sim<_>| _ = sim.step_inputs(&bots::<Skirmish>(sim)).unwrap();
    while !Skirmish::is_under_way(&verified) {
        step(&mut verified);
    }
    let bodies = |view: &View| {
        let all = view.derived::<Crowd>().unwrap().within(Vec2::ZERO, fx!(1000), |_| true);
        Vec::from_iter(all.into_iter().map(|neighbour| (neighbour.id, neighbour.body.at())))
    };
    let open = |view: &View| {
        let ground = view.derived::<Ground>().unwrap();
        Vec::from_iter(view.asset::<Terrain>().cells().map(|cell| ground.is_open(cell)))
    };
    let (mut predicted, mut counts, mut regrounded) = (verified.fork().unwrap(), Vec::new(), 0);
    for _ in 0..300 {
        (0..3).for_each(|_| _ = predicted.step_unhashed(&[]).unwrap());
        step(&mut verified);
        let is_ground_same = open(&predicted) == open(&verified);
        let copy = || predicted.copy_from(&verified).unwrap();
        let count = allocation_counter::measure(copy).count_total;
        assert!(bodies(&predicted) == bodies(&verified));
        if is_ground_same {
            counts.push(count);
        } else {
            regrounded += 1;
            let restored = verified.restore(&verified.snapshot()).unwrap();
            assert!(open(&predicted) == open(&restored));
        }
    }
    assert!(regrounded > 0, "no wall fell");
    // A battle is never quite steady: now and then a list outgrows the room that the copy has for it.
    let settled = &counts[counts.len() / 2..];
    let allocating = settled.iter().filter(|&&count| count > 0).count();
    assert!(allocating * 5 < settled.len(), "{counts:?}");
    assert!(settled.iter().sum::<u64>() < settled.len() as u64, "{counts:?}");
}
