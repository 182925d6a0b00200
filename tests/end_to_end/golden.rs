//! What must not change by accident. `.ci/run` checks the release build against the same hashes.

use std::fs;

use skirmish::Options;

use crate::program::{Folder, repository};

fn golden(name: &str) -> String {
    fs::read_to_string(repository().join("tests/golden").join(name)).unwrap().replace("\r\n", "\n")
}

#[test]
fn the_built_in_siege_has_its_hashes() {
    let folder = Folder::new();
    folder.json("run --hashes all");
    let hundredths: Vec<String> =
        folder.text("all").lines().step_by(100).map(|line| format!("{line}\n")).collect();
    assert_eq!(hundredths.concat(), golden("siege.hashes"));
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
