//! Which text counts as a number, under each version of the rules.

use std::ops::RangeInclusive;

use instep_behavior::{Forest, Mind, Nodes, Sketch, Trees};
use instep_core::{
    Asset, Builder, Error, Game, Module, RulesVersion, Setup, Sim, Snapshot, Spawner, Text,
};

use crate::workload::Nothing;
use crate::{file, tree};

fn trees() -> Trees<(), ()> {
    Trees::new(Nodes::<(), ()>::default().constant("SEVEN", 7)).file("main")
}

fn spawn(forest: Asset<'_, Forest>, mut spawner: Spawner<'_>) {
    spawner.spawn((forest.mind(forest.main().unwrap()),));
}

fn game() -> Game<Nothing> {
    Game::builder("test").module(trees()).on_start(spawn).build().unwrap()
}

fn setup(body: &str) -> Setup {
    Setup::seeded(0).with_text("main", &Text::new("main", file(body)).unwrap())
}

fn old(setup: Setup) -> Setup {
    setup.with_version("trees", RulesVersion::FIRST)
}

/// Runs a tick, and says whether the tree found its two values equal.
fn matched(sim: &mut Sim<Nothing>) -> bool {
    sim.step(&[]).unwrap();
    let mind = sim.iter::<&Mind>().next().unwrap();
    sim.asset::<Forest>().variable(mind, "matched").unwrap()
}

/// Under version 1, and in a new match.
fn matched_under_each(body: &str) -> [bool; 2] {
    [old(setup(body)), setup(body)].map(|setup| matched(&mut game().start(setup).unwrap()))
}

fn switch(variable: &str, case: &str) -> String {
    let [yes, no] = [1, 0].map(|n| Sketch::new("Script").with("code", format!("@matched := {n}")));
    let switch = Sketch::new("Switch2").with("variable", variable).with("case_1", case);
    switch.with("case_2", "other").children([yes, no.clone(), no]).to_string()
}

#[test]
fn a_switch_takes_text_for_a_number_only_where_upstream_does() {
    for (left, right, wanted) in [
        ("7 ", "7", [true, false]),
        (" 7", "7", [true, false]),
        ("7\n", "7.0", [true, false]),
        ("7\u{a0}", "7", [true, false]),
        ("+7", "7", [true, false]),
        ("+7.5", "7.5", [true, false]),
        ("0x7", "7", [true, false]),
        ("7 ", "7 ", [true, true]),
        ("007", "7.", [true, true]),
        ("-.5", "-5e-1", [true, true]),
        ("0.7E+1", "7", [true, true]),
        ("-0", "0", [true, true]),
        ("3e9", "3000000000", [false, true]),
        ("-3000000000.00", "-30e8", [false, true]),
        ("3000000000.5", "3000000000", [false, false]),
        (".-3e12", "-30000000000", [false, false]),
        ("7x", "7", [false, false]),
        ("true", "1", [false, false]),
    ] {
        assert_eq!(matched_under_each(&switch(left, right)), wanted, "{left:?} {right:?}");
        assert_eq!(matched_under_each(&switch(right, left)), wanted, "{right:?} {left:?}");
    }
}

#[test]
fn either_side_of_a_switch_can_name_a_constant() {
    let after = |code, switch: String| matched_under_each(&crate::after(code, &switch));
    assert_eq!(after("v := 7", switch("{v}", "SEVEN")), [true, true]);
    assert_eq!(after("v := '7 '", switch("{v}", "SEVEN")), [true, false]);
    assert_eq!(after("v := 'SEVEN'", switch("{v}", "7")), [false, true]);
    assert_eq!(after("v := 'SEVEN'", switch("7", "{v}")), [false, true]);
}

fn subtree_with(literal: &str) -> String {
    format!("<SubTree ID='T' p='{literal}'/>|||{}", tree("T", &switch("{p}", "7")))
}

#[test]
fn a_subtree_s_literal_stays_text_unless_it_is_a_plain_number() {
    for (literal, is_number) in [("7 ", false), ("+7", false), ("0x7", false), ("07", true)] {
        assert_eq!(matched_under_each(&subtree_with(literal)), [true, is_number], "{literal}");
    }
}

#[test]
fn blackboard_check_string_compares_text() {
    for (kind, value, is_same) in [
        ("String", "7 ", false),
        ("String", "07", false),
        ("String", "7", true),
        ("Int", "07", true),
    ] {
        let check = format!(
            "<root><BehaviorTree><Fallback><BlackboardCheck{kind} value_A='{value}' value_B='7'>
            <Script code='matched := 1'/></BlackboardCheck{kind}><Script code='matched := 0'/>
            </Fallback></BehaviorTree></root>"
        );
        assert_eq!(matched_under_each(&check), [true, is_same], "{kind} {value}");
    }
}

#[test]
fn an_old_save_plays_on_until_it_is_upgraded() {
    for body in [switch("7 ", "7"), subtree_with("7 ")] {
        let mut sim = game().start(old(setup(&body))).unwrap();
        assert!(matched(&mut sim));
        let save = Snapshot::from_bytes(&sim.snapshot().to_bytes()).unwrap();
        assert!(matched(&mut game().restore(&save).unwrap()));
        assert!(!matched(&mut game().upgrade(&save, setup(&body)).unwrap()), "{body}");
    }
}

/// A game's module that builds the trees itself, and was at its own version 2 under instep 0.1.
struct Wrapper(&'static str);

impl Module for Wrapper {
    fn key(&self) -> &str {
        self.0
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::FIRST..=RulesVersion::new(2)
    }

    fn build(
        &self,
        builder: &mut Builder,
        version: RulesVersion,
        setup: &Setup,
    ) -> Result<(), Error> {
        let patch =
            trees().since(self.0, RulesVersion::new(2)).tree("Added", Sketch::new("AlwaysSuccess"));
        patch.build(builder, version, setup)
    }
}

#[test]
fn a_game_s_own_version_2_of_its_trees_is_not_taken_for_ours() {
    for key in ["trees", "brains"] {
        let game = Game::builder("test").module(Wrapper(key)).on_start(spawn).build().unwrap();
        let new = setup(&switch("7 ", "7"));
        let mut released =
            game.start(new.clone().with_version("instep", RulesVersion::FIRST)).unwrap();
        assert!(matched(&mut released) && released.asset::<Forest>().tree("Added").is_ok());
        assert!(!matched(&mut game.upgrade(&released.snapshot(), new.clone()).unwrap()));
        assert!(!matched(&mut game.start(new).unwrap()));
    }
}
