//! Games that break a rule are refused, with the fix; faults stop one match.

use instep_core::{
    Asset, Builder, Derived, Effects, Emit, EmitAny, Error, Fx, Id, Phase, Query, Refresh, Setup,
    Single, SingleMut, Spawner, With, Without,
};

use crate::{assert_says, game, start};

#[instep_core::component("health")]
struct Health(u32);

#[instep_core::component("tag")]
struct Tag;

#[instep_core::singleton("score")]
#[derive(Default)]
struct Score(u32);

#[instep_core::effect("hit")]
struct Hit;

#[derive(Default)]
struct Total(u32);

fn add_up(mut total: Refresh<Total>, healths: Query<&Health>) {
    total.0 = healths.iter().map(|health| health.0).sum();
}

#[track_caller]
fn assert_refused(register: fn(&mut Builder) -> &mut Builder, phrases: &[&str]) {
    assert_says(game(register).start(Setup::seeded(1)), phrases);
}

#[test]
fn an_unregistered_type_is_named_even_in_a_filter() {
    fn look(_: Query<&Health, Without<Tag>>, _: Single<Score>, _: Asset<String>) {}
    let phrases = ["`test/look`", ".component::<Tag>()", ".singleton::<Score>()", "`String`"];
    assert_refused(|b| b.component::<Health>().system(Phase::Think, look), &phrases);
}

#[test]
fn spawning_an_unregistered_component_is_a_fault() {
    fn make(mut spawner: Spawner) {
        spawner.spawn(Tag);
    }
    assert_says(
        start(|b| b.system(Phase::Input, make)).step(&[]),
        &["tick 1", "`test/make`", ".component::<Tag>()"],
    );
}

#[test]
fn overlapping_queries_are_refused_and_disjoint_ones_are_not() {
    fn overlapping(_: Query<&mut Health>, _: Query<Option<&Health>, With<Tag>>) {}
    fn disjoint(
        _: Query<&mut Health, Without<Tag>>,
        _: Query<&Health, With<Tag>>,
        _: Spawner,
        _: Spawner,
    ) {
    }
    fn twice(_: Single<Score>, _: SingleMut<Score>) {}
    assert_refused(
        |b| b.component::<Health>().component::<Tag>().system(Phase::Move, overlapping),
        &["`Health` twice"],
    );
    assert_refused(|b| b.singleton::<Score>().system(Phase::Move, twice), &["`Score` twice"]);
    assert!(
        start(|b| b.component::<Health>().component::<Tag>().system(Phase::Move, disjoint))
            .step(&[])
            .is_ok()
    );
}

#[test]
fn derived_data_cannot_be_read_before_its_refresh_or_written_by_others() {
    fn read(_: Derived<Total>) {}
    fn write(_: Refresh<Total>) {}
    fn cheat(_: Refresh<Total>, _: SingleMut<Score>) {}
    fn with_total(builder: &mut Builder) -> &mut Builder {
        builder.component::<Health>().derived::<Total, _>(Phase::Sense, add_up)
    }
    assert_refused(
        |b| with_total(b).system(Phase::Input, read),
        &["before it is refreshed", "`test/add_up`"],
    );
    assert_refused(|b| with_total(b).on_start(read), &["before it is refreshed"]);
    assert_refused(|b| with_total(b).system(Phase::Move, write), &["only its own refresh"]);
    assert_refused(
        |b| b.singleton::<Score>().derived::<Total, _>(Phase::Sense, cheat),
        &["may not write state"],
    );
}

#[test]
fn a_despawn_before_the_refresh_shows_its_hooks_the_same_derived_data_after_a_restore() {
    fn recruit(mut spawner: Spawner) {
        let ids = [1, 10, 100, 1000].map(|health| spawner.spawn(Health(health)));
        spawner.despawn(ids[3]);
    }
    fn dismiss(agents: Query<Id, With<Health>>, mut spawner: Spawner) {
        agents.iter().take(1).for_each(|id| spawner.despawn(id));
    }
    fn grow(mut healths: Query<&mut Health>) {
        healths.for_each(|health| health.0 *= 2);
    }
    fn note(total: Derived<Total>, mut score: SingleMut<Score>) {
        score.0 = total.0;
    }
    let mut sim = start(|b| {
        b.component::<Health>().singleton::<Score>().derived::<Total, _>(Phase::Sense, add_up);
        b.on_start(recruit).before_despawn(note);
        b.system(Phase::Input, dismiss).system(Phase::Move, grow)
    });
    assert_eq!(sim.single::<Score>().0, 1111);
    sim.step(&[]).unwrap();
    let mut restored = sim.restore(&sim.snapshot()).unwrap();
    assert_eq!(sim.step(&[]).unwrap(), restored.step(&[]).unwrap());
    assert_eq!(sim.single::<Score>().0, 220);
}

#[test]
fn a_restore_rebuilds_derived_data() {
    let sim = start(|b| {
        b.component::<Health>()
            .derived::<Total, _>(Phase::Sense, add_up)
            .on_start(|mut s: Spawner| _ = s.spawn(Health(7)))
    });
    assert_eq!(
        sim.restore(&sim.snapshot()).unwrap().derived::<Total>().map(|total| total.0),
        Some(7)
    );
}

#[test]
fn an_effect_that_its_reader_would_miss_is_refused() {
    fn hear(_: Effects<Hit>) {}
    fn send(_: Emit<Hit>) {}
    fn send_any(mut any: EmitAny) {
        any.send(Hit);
    }
    assert_refused(
        |b| b.system(Phase::Move, send).system(Phase::Think, hear),
        &["too late for `test/hear`"],
    );
    assert_says(
        start(|b| b.system(Phase::Move, send_any).system(Phase::Think, hear)).step(&[]),
        &["`hit` was sent too late"],
    );
}

#[test]
fn a_repeated_key_and_a_recursive_type_are_refused() {
    #[instep_core::singleton("health")]
    #[derive(Default)]
    struct Twin;
    #[instep_core::component("tree")]
    struct Tree(Vec<Tree>, Vec<Tree>);
    assert_refused(
        |b| b.component::<Health>().singleton::<Twin>(),
        &["`health` is registered twice"],
    );
    assert_refused(|b| b.component::<Tree>(), &["`tree` cannot be state", "holds itself"]);
}

#[test]
fn an_overlong_key_is_refused() {
    #[instep_core::state]
    struct Wordy;
    impl instep_core::Keyed for Wordy {
        const KEY: &'static str = match str::from_utf8(&[b'x'; 257]) {
            Ok(key) => key,
            Err(_) => "",
        };
    }
    impl instep_core::Component for Wordy {}
    assert_refused(|b| b.component::<Wordy>(), &["more than 256 bytes"]);
}

#[test]
fn a_fault_stops_one_match_and_names_tick_and_system() {
    fn divide(mut score: SingleMut<Score>) {
        score.0 += 1;
        let _ = Fx::ONE / Fx::from_int(3 - score.0 as i32);
    }
    let mut sim = start(|b| b.singleton::<Score>().system(Phase::Resolve, divide));
    let mut other = sim.restore(&sim.snapshot()).unwrap();
    sim.step(&[]).and_then(|_| sim.step(&[])).unwrap();
    for _ in 0..2 {
        let Err(Error::Fault(fault)) = sim.step(&[]) else { panic!("it should fault") };
        assert_eq!(fault.to_string(), "fault at tick 3 in system `test/divide`: division by zero");
    }
    assert_eq!(sim.single::<Score>().0, 3);
    assert!(other.step(&[]).is_ok());
}

#[test]
fn the_engines_own_key_is_refused() {
    #[instep_core::command("nothing")]
    struct Nothing;

    let built = instep_core::Game::<Nothing>::builder("instep").component::<Health>().build();
    assert!(built.unwrap_err().to_string().contains("the key `instep` is the engine's"));
}
