//! Files of every released format version. `tests/fixtures/README.md` says how they were made.

use std::io::Cursor;

use instep::Snapshot;
use instep::replay::{Evidence, Playback, Replay};

use crate::program::{Folder, repository};

/// The newest format that a release has written. A later one can still change, so it has no fixture.
const RELEASED_FORMAT: u32 = 1;

/// Each version's file of one kind, copied to a folder as `fixture`.
fn fixtures(kind: &str, extension: &str) -> Vec<Folder> {
    let copy = |version: u32| {
        let name = format!("tests/fixtures/format-{version}.{extension}");
        let bytes = std::fs::read(repository().join(&name))
            .unwrap_or_else(|_| panic!("{kind} format {version} has no fixture: add {name}"));
        let folder = Folder::new();
        folder.write("fixture", bytes);
        let info = folder.json("info fixture");
        assert!(info["kind"] == kind && info["format"] == version, "{name}: {info}");
        folder
    };
    (1..=RELEASED_FORMAT).map(copy).collect()
}

fn open(folder: &Folder) -> Replay<Cursor<Vec<u8>>> {
    Replay::open(Cursor::new(folder.read("fixture"))).unwrap()
}

#[test]
fn a_replay_of_each_format_verifies_and_plays_on_from_its_keyframes() {
    for folder in fixtures("replay", "replay") {
        assert_eq!(folder.json("verify fixture")["verdict"], "verified");
        let (game, replay) = (skirmish::game().unwrap(), open(&folder));
        assert!(replay.keyframes().any(|tick| tick < replay.last_tick()));
        for tick in replay.keyframes() {
            let mut playback = Playback::at(&game, open(&folder), tick).unwrap();
            while playback.step().unwrap().is_some() {}
            assert_eq!(playback.tick(), replay.last_tick());
        }
    }
}

#[test]
fn a_snapshot_of_each_format_restores_and_goes_on_as_its_match_did() {
    let replays = fixtures("replay", "replay");
    for folder in fixtures("snapshot", "snap") {
        let snapshot = Snapshot::from_bytes(&folder.read("fixture")).unwrap();
        let mut sim = skirmish::game().unwrap().restore(&snapshot).unwrap();
        let is_its = |replay: &Replay<_>| {
            replay.header().setup().unwrap().fingerprint() == snapshot.setup_fingerprint()
        };
        let mut replay = replays.iter().map(open).find(is_its).expect("a replay of its match");
        assert_eq!(sim.hash(), replay.frame(sim.tick()).unwrap().hash);
        for frame in replay.frames_from(sim.tick() + 1).map(Result::unwrap) {
            assert_eq!(sim.step_inputs(&frame.inputs).unwrap().hash, frame.hash);
        }
        assert!(sim.tick() > snapshot.tick());
    }
}

#[test]
fn evidence_of_each_format_is_explained_and_both_sides_restore() {
    for folder in fixtures("evidence", "evidence") {
        folder.run("explain fixture").expect(1, &["squad.strength"]);
        let evidence = Evidence::from_bytes(&folder.read("fixture")).unwrap();
        let game = skirmish::game().unwrap();
        let led_up = Playback::at(&game, evidence.replay().unwrap(), evidence.tick).unwrap();
        assert_eq!(led_up.hash(), evidence.sides[0].hash);
        for side in evidence.sides {
            let state = side.snapshot.unwrap().with_setup(led_up.setup().clone()).unwrap();
            assert_eq!(game.restore(&state).unwrap().hash(), side.hash);
        }
    }
}

#[test]
fn exported_hashes_and_a_shards_report_are_still_read() {
    let folder = Folder::new();
    for name in ["format-1.hashes", "format-1.report"] {
        folder.write(name, std::fs::read(repository().join("tests/fixtures").join(name)).unwrap());
    }
    assert_eq!(folder.json("hunt --compare format-1.hashes")["runs"], 1);
    assert_eq!(
        folder.json("merge format-1.report")["results"][0]["details"]["verdict"],
        "verified"
    );
}
