//! Any one field of the siege's state reaches the hash, and the diff names it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use instep::{Error, Id, Sim, Snapshot};
use proptest::prelude::{ProptestConfig, proptest};
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use skirmish::Command;

use crate::program::Folder;

/// A siege in full swing, and its fields. Those that differ only by entity or index are together.
struct Battle {
    sim: Sim<Command>,
    snapshot: Snapshot,
    fields: BTreeMap<String, Vec<(Option<Id>, String)>>,
}

static BATTLE: LazyLock<Battle> = LazyLock::new(|| {
    let folder = Folder::new();
    folder.json("run --agents 1200 --ticks 420 --save battle");
    let snapshot = Snapshot::from_bytes(&folder.read("battle")).unwrap();
    let mut fields = BTreeMap::<String, Vec<_>>::new();
    let components = snapshot
        .entities()
        .flat_map(|entity| entity.components().map(move |part| (Some(entity.id()), part)));
    for (id, (key, value)) in snapshot.singletons().map(|part| (None, part)).chain(components) {
        value.walk(key, &mut |path, _| {
            fields
                .entry(path.replace(char::is_numeric, ""))
                .or_default()
                .push((id, path.to_owned()))
        });
    }
    Battle { sim: skirmish::game().unwrap().restore(&snapshot).unwrap(), snapshot, fields }
});

/// Whether the change could be made, and then whether the game took it.
fn change(id: Option<Id>, path: &str) -> Option<bool> {
    let (before, mut after) = (&BATTLE.snapshot, BATTLE.snapshot.clone());
    after.nudge(id, path).ok()?;
    assert_ne!(after.hash(), before.hash(), "{path}");
    let differences = before.diff(&after).unwrap();
    let is_within = |found: &str| {
        found.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
    };
    assert!(
        matches!(&differences[..], [one] if one.id == id && is_within(&one.path)),
        "{path}: {differences:?}"
    );
    // The live World hashes to the same, unless a module's check refuses the value.
    match BATTLE.sim.restore(&after) {
        Ok(mut sim) => {
            assert_eq!(sim.hash(), after.hash(), "{path}");
            assert!(sim.step(&[]).is_ok(), "{path}: {:?}", sim.fault());
            Some(true)
        }
        Err(Error::Corrupt { cause, .. } | Error::Incompatible(cause))
            if !cause.contains("hashes to") =>
        {
            Some(false)
        }
        Err(other) => panic!("{path}: {other}"),
    }
}

#[test]
fn each_kind_of_field_changes_the_hash_and_is_named() {
    let first = |places: &Vec<(Option<Id>, String)>| change(places[0].0, &places[0].1);
    let taken: BTreeSet<&str> = BATTLE
        .fields
        .iter()
        .filter(|(_, places)| first(places) == Some(true))
        .map(|(path, _)| path.as_str())
        .collect();
    for path in [
        "instep.clock.salt",
        "advance.arrivals",
        "assault.strikes",
        "body.at.x",
        "breakable.levels[]",
        "task.given[]",
        "move_to.goal.y",
        "mind.tree.Soldier.flags.Engage.running",
        "mind.tree.Soldier.memory.pressed.since",
        "mind.tree.Healer.memory.Cast",
        "mind.tree.Healer.blackboard.cast",
    ] {
        assert!(taken.contains(path), "`{path}` is not among {taken:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_one_field_changes_the_hash_and_is_named(kind: Index, place: Index) {
        let (id, path) = place.get(BATTLE.fields.values().nth(kind.index(BATTLE.fields.len())).unwrap());
        change(*id, path);
    }

    #[test]
    fn an_empty_tag_on_any_entity_changes_the_hash_and_is_named(entity: Index) {
        let (plain, mut tagged) = (&BATTLE.snapshot, BATTLE.snapshot.clone());
        let id = plain.entities().nth(entity.index(plain.entities().len())).unwrap().id();
        tagged.add_component(id, "untargetable").unwrap();
        assert_ne!(BATTLE.sim.restore(&tagged).unwrap().hash(), plain.hash());
        for differences in [plain.diff(&tagged).unwrap(), tagged.diff(plain).unwrap()] {
            assert!(matches!(&differences[..], [one] if one.id == Some(id) && one.path == "untargetable"));
        }
        tagged.remove_component(id, "untargetable").unwrap();
        assert_eq!(tagged.hash(), plain.hash());
    }
}
