//! What must not change by accident. `just golden` makes the hashes with a release build, and these
//! tests check the dev profile against them.

use std::fs;

use instep::{RulesVersion, Sim};
use skirmish::{Command, Options};

use crate::program::{Folder, repository};

fn golden(name: &str) -> String {
    fs::read_to_string(repository().join("tests/golden").join(name)).unwrap().replace("\r\n", "\n")
}

fn every_hundredth_hash(folder: &Folder) -> String {
    let is_hundredth = |line: &&str| line.contains("00 ") || line.starts_with("0 ");
    folder.text("all").lines().filter(is_hundredth).map(|line| format!("{line}\n")).collect()
}

#[test]
fn the_built_in_siege_has_its_hashes() {
    let folder = Folder::new();
    folder.json("run --hashes all");
    assert_eq!(every_hundredth_hash(&folder), golden("siege.hashes"));
}

fn start_under_the_first_rules() -> Sim<Command> {
    let game = skirmish::game().unwrap();
    let newest = skirmish::setup(None, None, &Options::default()).unwrap();
    // Only a battle has the modules that can be absent.
    let first = game
        .versions()
        .filter(|(_, versions)| !versions.contains(&RulesVersion::ABSENT))
        .fold(newest, |setup, (key, _)| setup.with_version(key, RulesVersion::FIRST));
    game.start(first).unwrap()
}

#[test]
fn the_fields_that_the_first_rules_lack_cost_their_hash_no_allocations() {
    let mut sim = start_under_the_first_rules();
    let (entities, mut tick) = (sim.entity_count(), sim.begin(&[]).unwrap());
    let count = allocation_counter::measure(|| _ = tick.hash_so_far().unwrap()).count_total;
    assert!(count < u64::from(entities / 4), "{count} for {entities} entities");
}

/// These are the hashes of instep 0.1, and are never made again.
#[test]
fn under_the_first_version_of_every_module_it_has_the_hashes_of_the_first_release() {
    let (folder, start) = (Folder::new(), start_under_the_first_rules());
    folder.write("start", start.snapshot().to_bytes());
    folder.json("run --resume start --hashes all");
    // A resumed match lists the ticks that it plays.
    let all = format!("0 {}\n{}", start.hash(), every_hundredth_hash(&folder));
    assert_eq!(all, golden("siege-version-1.hashes"));
}

#[test]
fn the_siege_has_its_systems_in_their_order() {
    let sim = skirmish::game()
        .unwrap()
        .start(skirmish::setup(None, None, &Options::default()).unwrap())
        .unwrap();
    let systems: Vec<String> =
        sim.systems().map(|system| format!("{:?} {}\n", system.phase, system.name)).collect();
    assert_eq!(systems.concat(), golden("siege.systems"));
}
