//! Snapshots: whole ones restore, and forged ones are refused.

use instep_breakable::{Breakable, Definitions, Hit, Unit};
use instep_core::{Game, RunOptions, VectorLevel};

use crate::assert_says;
use crate::walls::*;

#[track_caller]
fn check(edits: &[(&str, &str)], phrase: &str) {
    let mut site = Site::new();
    site.step([Order::Hit(wall(), Unit(0), blow(1)), raise(1, 2)]);
    let mut snapshot = site.0.snapshot();
    for (path, text) in edits {
        snapshot.set(Some(wall()), path, text).unwrap();
    }
    assert_says(site.0.restore(&snapshot), phrase);
}

#[test]
fn a_forged_level_is_refused() {
    check(&[("breakable.levels[5]", "4")], "level 4 is past the highest");
    check(&[("breakable.levels[5]", "4"), ("breakable.highest", "4")], "not those of `stone`");
    check(&[("breakable.passable_from", "None")], "not those of `stone`");
}

#[test]
fn an_unknown_definition_is_refused() {
    check(&[("breakable.definition", "straw")], "no breakable definition `straw`");
}

#[test]
fn a_layout_of_another_count_is_refused() {
    check(&[("wall.width", "0")], "it has 6 units, and its layout 0");
}

#[test]
fn a_forged_raise_in_the_ring_is_refused() {
    check(&[("breakable.ring[0].unit", "6")], "there is no unit 6");
    check(&[("breakable.ring[0].level", "0")], "no unit can rise to level 0");
    check(&[("breakable.ring[0].level", "2")], "lower than its ring says");
    check(&[("breakable.ring[0].response", "2")], "no response 2");
    check(&[("breakable.ring[1].tick", "3")], "out of order");
    check(&[("breakable.ring[1].tick", "1")], "out of order");
}

#[test]
fn an_overlong_ring_is_refused() {
    let mut site = Site::of(rules(), build("glass", 6, 1));
    site.step((0..5).map(|unit| raise(unit, 1)));
    let mut snapshot = site.0.snapshot();
    snapshot.set(Some(wall()), "breakable.definition", "stone").unwrap();
    snapshot.set(Some(wall()), "breakable.passable_from", "2").unwrap();
    assert_says(site.0.restore(&snapshot), "holds 5 raises, and has room for 4");
}

#[test]
fn long_and_short_breakables_side_by_side_hash_as_the_plain_definition_does() {
    let run = |game: &Game<Order>| {
        let mut site = Site(instep_core::Peer::new(game.start(setup(STONE)).unwrap()));
        let widths = [70_000, 2048, 2049, 3015, 4096, 2047, 0, 20_000, 1, 255];
        site.step(widths.map(|width| build("stone", width, 1)));
        site.step([raise(69_999, 2)]);
        site.0.hash()
    };
    let game = rules().build().unwrap();
    let plain = game.with_options(RunOptions::default().with_vector(VectorLevel::Scalar));
    assert_eq!(run(&game), run(&plain));
}

#[test]
fn a_ring_of_any_length_is_restored_as_it_was() {
    let sim = rules().build().unwrap().start(setup("highest = 1\nring = 21")).unwrap();
    let mut site = Site(instep_core::Peer::new(sim));
    site.step([build("stone", 50, 1)]);
    for unit in 0..50 {
        site.step([raise(unit, 1)]);
        assert_eq!(site.joiner().breakable(), site.breakable());
    }
}

#[test]
fn an_idle_unit_takes_a_byte() {
    let bytes = |units| Site::of(rules(), build("stone", units, 1)).0.snapshot().state_bytes();
    assert_eq!(bytes(100_001) - bytes(1), 100_000);
}

#[test]
fn an_upgrade_finds_the_ring_s_responses_again_by_name() {
    let mut site = Site::new();
    let smash = Hit { kind: HEAVY, ..blow(3) };
    site.step(
        [(3, blow(1)), (4, smash), (5, blow(1))]
            .map(|(unit, hit)| Order::Hit(wall(), Unit(unit), hit)),
    );
    let upgrade = |table: &str| rules().build().unwrap().upgrade(&site.0.snapshot(), setup(table));
    let responses = |table: &str| {
        let sim = upgrade(table).unwrap();
        let stone = sim.asset::<Definitions<Wall>>().get("stone").unwrap();
        let names = sim
            .get::<Breakable>(wall())
            .unwrap()
            .ring()
            .map(|raise| stone.response_name(raise.response?));
        names.map(|name| name.unwrap_or("none")).collect::<Vec<_>>().join(" ")
    };
    let [head, chip, smash] = STONE.split("[[response]]").collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!(responses(&[head, smash, chip].join("[[response]]")), "chip smash chip");
    assert_eq!(responses(&[head, smash].join("[[response]]")), "none smash none");
    assert_eq!(responses(&STONE.replace("ring = 4", "ring = 2")), "smash chip");
    assert_says(upgrade(&STONE.replace("highest = 3", "highest = 4")), "`highest` or");
}
