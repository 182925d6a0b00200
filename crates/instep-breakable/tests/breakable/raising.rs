//! Laying out, raising, gathering, hitting, the ring and generations.

use instep_breakable::{Generation, Hit, Level, MAX_UNITS, Unit};
use instep_core::{Id, Name, Player, Vec3, fx};

use crate::assert_says;
use crate::walls::{Answer::*, *};

fn refused(cause: &str) -> Answer {
    Refused(cause.to_owned())
}

#[test]
fn units_are_laid_out_intact_with_a_count_a_highest_level_and_a_generation() {
    let site = Site::new();
    let breakable = site.breakable();
    assert_eq!((breakable.count(), breakable.highest()), (6, GONE));
    assert_eq!((breakable.definition(), breakable.generation()), ("stone", Generation(0)));
    assert_eq!(site.levels(), [0; 6]);
    assert_eq!(breakable.level(Unit(6)), None);
}

#[test]
fn laying_out_refuses_an_unknown_definition_and_too_many_units() {
    let definitions = definitions();
    assert_says(definitions.get("stoen"), "did you mean `stone`?");
    let huge = Wall { width: MAX_UNITS + 1, courses: 1 };
    assert_says(definitions.get("stone").unwrap().lay_out(&huge, Generation(0)), "at most");
}

#[test]
fn breakables_come_and_go_during_a_match() {
    let (mut site, second) = (Site::new(), Id::new(2).unwrap());
    site.step([build("stone", 2, 1), Order::Demolish(wall())]);
    let gone = Refused(format!("entity {} is not a breakable with a layout", wall()));
    let answers = site.step([raise(0, 1), apply(1), Order::Hit(second, Unit(1), blow(1))]);
    assert_eq!(answers, [gone.clone(), gone, Rose(vec![1])]);
}

#[test]
fn a_layout_that_changes_its_count_is_a_fault() {
    let mut site = Site::new();
    site.step([Order::Widen(wall())]);
    assert_says(site.0.step(&[(Player::HOST, raise(0, 1))]), "no longer has the count");
}

#[test]
fn a_raise_confirms_a_level_with_its_impact_and_response() {
    let mut site = Site::new();
    let (unit, level, impact) = (Unit(4), Level(2), blow(7));
    let response = definitions().get("stone").unwrap().response("smash");
    assert_eq!(site.step([Order::Raise(wall(), unit, level, impact, response)]), [Rose(vec![4])]);
    assert_eq!(site.levels(), [0, 0, 0, 0, 2, 0]);
    let ring =
        site.breakable().ring().map(|it| (it.tick, it.unit, it.level, it.impact, it.response));
    assert!(response.is_some() && ring.eq([(site.0.tick(), unit, level, impact, response)]));
}

#[test]
fn a_refused_raise_says_why_and_changes_nothing() {
    let mut site = Site::new();
    site.step([raise(0, 2)]);
    let before = site.breakable().clone();
    assert_eq!(
        site.step([raise(6, 1), raise(1, 0), raise(1, 4), raise(0, 2), raise(0, 1)]),
        [
            "there is no unit 6",
            "no unit can rise to level 0",
            "no unit can rise to level 4",
            "the unit is at level 2 already",
            "the unit is at level 2 already",
        ]
        .map(refused)
    );
    assert_eq!((site.breakable(), site.changes()), (&before, vec![]));
}

#[test]
fn a_response_from_another_table_is_refused() {
    let mut site = Site::of(rules(), build("hoop", 2, 1));
    let smash = definitions().get("stone").unwrap().response("smash");
    let answers = site.step([Order::Raise(wall(), Unit(0), GONE, blow(1), smash)]);
    assert_eq!(answers, [refused("the definition has no response 1")]);
}

#[test]
fn gathered_units_rise_to_the_same_level_and_are_reported_together() {
    let mut site = Site::of(rules(), build("stone", 2, 3));
    assert_eq!(site.step([raise(3, 1), raise(1, 3)]), [Rose(vec![3]), Rose(vec![1, 3, 5])]);
    assert_eq!(site.changes(), [(3, 0, 1), (1, 0, 3), (3, 1, 3), (5, 0, 3)]);
}

#[test]
fn a_cycle_of_gathering_is_harmless_and_spreads_nearest_first() {
    let mut site = Site::of(rules(), build("hoop", 5, 1));
    assert_eq!(site.step([raise(0, 1)]), [Rose(vec![0, 1, 4, 2, 3])]);
}

#[test]
fn the_table_decides_a_hit_and_the_result_says_whether_anything_changed() {
    let mut site = Site::new();
    let hit =
        |unit, strength, kind| Order::Hit(wall(), Unit(unit), Hit { strength, kind, ..blow(0) });
    let answers = site.step([
        hit(0, fx!(0.99), BLOW),
        hit(0, fx!(9), BLOW),
        hit(1, fx!(2.49), HEAVY),
        hit(2, fx!(2.5), HEAVY),
        hit(2, fx!(9), HEAVY),
        hit(6, fx!(9), HEAVY),
    ]);
    assert_eq!(answers[..5], [vec![], vec![0], vec![1], vec![2, 5], vec![]].map(Rose));
    assert_eq!(answers[5], refused("there is no unit 6"));
    assert_eq!(site.levels(), [1, 1, 3, 0, 0, 3]);
    let stone = definitions().get("stone").unwrap().clone();
    let chosen = site.breakable().ring().map(|raise| stone.response_name(raise.response?));
    assert!(chosen.eq(["chip", "chip", "smash"].map(Some)));
}

#[test]
fn a_game_can_replace_the_decision_of_a_hit() {
    let mut site = Site::of(rules(), build("glass", 6, 1));
    let point = Vec3::new(fx!(2.5), fx!(0.5), fx!(0.5));
    site.step([Order::Hit(wall(), Unit(2), Hit { point, ..blow(3) })]);
    assert_eq!(site.levels(), [1, 2, 3, 2, 1, 0]);
}

#[test]
fn the_ring_keeps_the_latest_raises_and_is_state() {
    let (mut site, mut other) = (Site::new(), Site::new());
    site.step((0..6).map(|unit| raise(unit, 1)));
    other.step((0..6).rev().map(|unit| raise(unit, 1)));
    assert!(site.breakable().ring().map(|raise| raise.unit.0).eq(2..6));
    assert_eq!(site.joiner().breakable(), site.breakable());
    assert_eq!(site.levels(), other.levels());
    assert_ne!(site.0.hash(), other.0.hash());
}

#[test]
fn newer_means_ahead_by_1_to_127() {
    for base in [0u8, 100, 255] {
        let is_newer = |by: &u8| Generation(base.wrapping_add(*by)).is_newer_than(Generation(base));
        assert!((0..=255).filter(is_newer).eq(1..=127));
    }
}

#[test]
fn only_a_newer_generation_resets_units_and_empties_the_ring() {
    let (definition, generation) = (Name::new("stone"), Generation(250));
    let mut site = Site::of(rules(), Order::Build { definition, width: 3, courses: 1, generation });
    site.step([raise(0, 1), raise(2, 3)]);
    assert_eq!(site.step([apply(250), apply(249), apply(122)]), [false; 3].map(Applied));
    assert_eq!((site.levels(), site.breakable().ring().len()), (vec![1, 0, 3], 2));
    assert_eq!(site.step([apply(121)]), [Applied(true)]);
    assert_eq!((site.levels(), site.breakable().ring().len()), (vec![0; 3], 0));
    assert_eq!(site.changes(), [(0, 1, 0), (2, 3, 0)]);
}

#[test]
fn the_definition_says_from_which_level_a_unit_does_not_block() {
    let blocking = |table| {
        let definitions = module().load(&setup(table)).unwrap();
        let wall = Wall { width: 1, courses: 1 };
        let breakable = definitions.get("stone").unwrap().lay_out(&wall, Generation(0)).unwrap();
        [0, 1, 2, 3].map(|level| breakable.blocks_at(Level(level)))
    };
    assert_eq!(blocking("highest = 3"), [true, true, true, false]);
    assert_eq!(blocking("highest = 3\npassable_from = 0"), [false; 4]);
    assert_eq!(blocking("highest = 3\nalways_blocks = true"), [true; 4]);
    let mut site = Site::new();
    site.step([raise(0, 1), raise(1, 2)]);
    assert_eq!([0, 1, 6].map(|unit| site.breakable().blocks(Unit(unit))), [true, false, false]);
}
