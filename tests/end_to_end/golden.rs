//! What must not change by accident. `just golden` makes the hashes with a release build, and these
//! tests check the dev profile against them.

use std::fs;

use instep::RulesVersion;
use skirmish::Options;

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

/// These are the hashes of instep 0.1, and are never made again.
#[test]
fn under_the_first_version_of_every_module_it_has_the_hashes_of_the_first_release() {
    let (folder, game) = (Folder::new(), skirmish::game().unwrap());
    let newest = skirmish::setup(None, None, &Options::default()).unwrap();
    // Only a battle has the modules that can be absent.
    let first = game
        .versions()
        .filter(|(_, versions)| !versions.contains(&RulesVersion::ABSENT))
        .fold(newest, |setup, (key, _)| setup.with_version(key, RulesVersion::FIRST));
    let start = game.start(first).unwrap();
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
