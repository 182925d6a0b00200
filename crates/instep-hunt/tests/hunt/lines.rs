//! The line that a finding gives, and the functions that are not systems.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use instep_core::{
    Derived, Game, Id, Inputs, Now, Phase, Player, Query, Random, Rng, Setup, SingleMut, View,
};
use instep_hunt::{Finding, Hunt, Variation};

use crate::farm::{Age, Order, Sheep, age, bots, hunt};

/// The text of the line that the one finding of a variation gives.
fn line(hunt: Hunt<'_, Order>, variation: Variation) -> (Finding, &'static str) {
    let [finding] = hunt.with_variations(&[variation]).run().unwrap().findings.try_into().unwrap();
    let Finding { source, .. } = &finding;
    let source = source.clone().unwrap_or_else(|| panic!("{finding}"));
    assert_eq!(source.file, file!());
    (finding, include_str!("lines.rs").lines().nth(source.line as usize - 1).unwrap().trim())
}

#[instep_core::singleton("count")]
#[derive(Default)]
struct Count(u32);

#[test]
fn of_several_writes_it_is_the_one_that_made_the_difference() {
    fn shear(age: Derived<Age>, mut flock: Query<&mut Sheep>) {
        flock.for_each(|sheep| sheep.wool += 1);
        flock.iter_mut().for_each(|sheep| sheep.wool += age.0);
        flock.for_each(|sheep| sheep.wool += 2);
    }
    fn count(age: Derived<Age>, mut count: SingleMut<Count>) {
        count.0 += 1;
        count.0 += age.0;
        count.0 += 2;
    }
    let sheared = hunt(|it| it.derived::<Age, _>(Phase::Sense, age).system(Phase::Think, shear));
    assert!(line(sheared, Variation::Cache).1.ends_with("sheep.wool += age.0);"));
    let counted = hunt(|builder| {
        builder
            .singleton::<Count>()
            .derived::<Age, _>(Phase::Sense, age)
            .system(Phase::Think, count)
    });
    assert_eq!(line(counted, Variation::Cache).1, "count.0 += age.0;");
}

#[test]
fn a_draw_that_only_shifts_later_numbers_is_blamed_and_not_their_user() {
    fn waste(age: Derived<Age>, mut rng: Rng) {
        if age.0 > 9 {
            rng.below(2);
        }
    }
    fn brand(mut rng: Rng, mut flock: Query<&mut Sheep>) {
        flock.iter_mut().for_each(|sheep| sheep.brand = rng.below(u32::MAX));
    }
    let hunt = hunt(|builder| {
        builder.derived::<Age, _>(Phase::Sense, age);
        builder.system(Phase::Think, waste).system(Phase::Resolve, brand)
    });
    let (finding, text) = line(hunt, Variation::Cache);
    assert_eq!((finding.system.as_deref(), text), (Some("bug/waste"), "rng.below(2);"));
}

#[test]
fn a_tie_that_comes_once_between_two_entities_is_found_with_every_seed() {
    fn pick(now: Now, mut ids: Query<Id>, mut flock: Query<&mut Sheep>) {
        if now.get() == 7 {
            let first = ids.chunks()[0].id(0);
            flock.get_mut(first).unwrap().brand = 1;
        }
    }
    let game = crate::farm::game(|builder| builder.system(Phase::Think, pick));
    for seed in 0..8 {
        let hunt = Hunt::new(&game, Setup::seeded(seed), 8).with_bots(bots);
        assert!(line(hunt, Variation::Order).1.starts_with("flock.get_mut(first)"));
    }
}

#[test]
fn a_validator_and_an_outcome_function_are_named() {
    static ASKED: [AtomicU32; 2] = [const { AtomicU32::new(0) }; 2];
    fn obey(orders: Inputs<Order>, mut count: SingleMut<Count>) {
        count.0 += orders.iter().len() as u32;
    }
    fn ration(_: &View, _: Player, _: &Order) -> Result<(), String> {
        if ASKED[0].fetch_add(1, Relaxed).is_multiple_of(2) {
            Ok(())
        } else {
            Err("too soon".into())
        }
    }
    fn toss(view: &View) -> Option<String> {
        (view.tick().get() == 3).then(|| format!("{} wins", ASKED[1].fetch_add(1, Relaxed)))
    }
    let plain = || Game::builder("counts").singleton::<Count>().system(Phase::Input, obey);
    let rationed = plain().validator(ration);
    let tossed = plain().outcome(toss);
    for (game, system, call) in
        [(rationed, "validator", "(ration);"), (tossed, "outcome", "(toss);")]
    {
        let hunt = Hunt::new(&game.build().unwrap(), Setup::seeded(1), 4).with_bots(bots);
        let (finding, text) = line(hunt, Variation::Process);
        assert_eq!((finding.system.as_deref(), finding.tick.get()), (Some(system), 3), "{finding}");
        assert!(text.ends_with(call), "{text}");
    }
}
