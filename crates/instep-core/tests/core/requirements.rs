//! An entity that lacks a required component is named when it is made.

use instep_core::{Builder, Error, Id, Now, Phase, RulesVersion, Setup, Spawner};

use crate::{assert_says, game, start};

#[instep_core::component("rider")]
struct Rider;

#[instep_core::component("saddle")]
struct Saddle;

#[instep_core::component("hat")]
struct Hat;

fn riders(builder: &mut Builder) -> &mut Builder {
    builder.component::<Rider>().component::<Saddle>().component::<Hat>();
    builder.require::<Rider, (Id, &mut Saddle, Option<&Hat>)>()
}

fn recruit(mut spawner: Spawner) {
    spawner.spawn(Rider);
}

fn equip(now: Now, mut spawner: Spawner) {
    if now.get() < 3 {
        spawner.insert(Id::new(now.get().into()).unwrap(), Saddle);
    }
}

#[test]
fn a_later_system_of_the_tick_can_complete_an_entity_and_else_its_maker_is_named() {
    let mut sim = start(|b| riders(b).system(Phase::Input, recruit).system(Phase::Cleanup, equip));
    (0..2).for_each(|_| _ = sim.step(&[]).unwrap());

    let mut edited = sim.snapshot();
    edited.remove_component(Id::new(2).unwrap(), "saddle").unwrap();
    assert!(matches!(sim.restore(&edited), Err(Error::Corrupt { .. })));
    assert_says(sim.restore(&edited), &["entity #2", "`Saddle`"]);

    assert_says(
        sim.step(&[]),
        &["tick 3", "`test/recruit`", "entity #3 has `Rider` but not `Saddle`"],
    );
}

#[test]
fn a_start_is_refused_but_under_version_1() {
    let game = game(|b| riders(b).on_start(recruit));
    assert_says(game.start(Setup::seeded(1)), &["tick 0", "`test/recruit`", "`Saddle`"]);
    let old = game.start(Setup::seeded(1).with_version("instep", RulesVersion::FIRST)).unwrap();
    assert_says(game.upgrade(&old.snapshot(), Setup::seeded(1)), &["entity #1", "`Saddle`"]);
}
