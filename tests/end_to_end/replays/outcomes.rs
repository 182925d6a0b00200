//! Every command gives the outcome of the tick that decided the match, and fingerprints of both sizes.

use std::io::Cursor;

use instep::replay::Replay;
use serde_json::{Value, json};

use crate::program::{Folder, repository};

fn with_old_relay() -> Folder {
    let folder = Folder::new();
    let path = repository().join("tests/fixtures/format-1-relay.replay");
    folder.write("old", std::fs::read(path).unwrap());
    folder
}

fn outcome(folder: &Folder, line: &str) -> Value {
    let found = folder.json(line);
    assert!(
        found.get("outcome_tick").is_some() && found.get("outcome_unknown").is_none(),
        "{found}"
    );
    json!([found["outcome"], found["outcome_tick"]])
}

#[test]
fn the_outcome_of_an_old_relay_is_found_by_playing() {
    let folder = with_old_relay();
    for line in ["verify old", "info old", "inspect old --save s", "info s", "run --resume s"] {
        assert_eq!(outcome(&folder, line), json!(["team 1 wins, 65 to 64", 400]), "{line}");
    }
    assert_eq!(outcome(&folder, "inspect old --tick 399"), json!([null, null]));

    // A snapshot as 0.1 saved it: from a game that has no outcome function.
    let mut replay = Replay::open(Cursor::new(folder.read("old"))).unwrap();
    let game = skirmish::game().unwrap().with_outcome(|_| None);
    let mut sim = replay.start(&game).unwrap();
    replay.frames_from(sim.tick() + 1).for_each(|it| _ = sim.step_inputs(&it.unwrap().inputs));
    folder.write("late", sim.snapshot().to_bytes());
    assert_eq!(folder.json("info late")["format"], 1);
    for line in ["info late", "inspect late"] {
        assert_eq!(outcome(&folder, line), json!(["team 0 wins, 66 to 65", null]), "{line}");
    }
}

#[test]
fn new_files_keep_the_outcome_however_long_the_match_runs_on() {
    let folder = Folder::new();
    folder.write("short.toml", "agents = 400\nticks = 250\nsquad_size = 20");
    let decided = outcome(&folder, "run short.toml");
    assert!(decided[0].is_string() && decided[1] == 250, "{decided}");
    folder.json("netsim short.toml --relay --ticks 270 --record relayed");
    for line in [
        "run short.toml --ticks 450 --save s --record r",
        "verify r",
        "info r",
        "info s",
        "inspect s",
        "inspect r --tick 260",
        "run --resume s --ticks 460 --record rest",
        "verify rest",
    ] {
        assert_eq!(outcome(&folder, line), decided, "{line}");
    }
    assert_eq!(outcome(&folder, "inspect r --tick 249"), json!([null, null]));
    let relayed = outcome(&folder, "verify relayed");
    assert!(relayed[1] == 250 && relayed == outcome(&folder, "info relayed"), "{relayed}");
}

#[test]
fn fingerprints_are_whole_and_those_noted_from_old_files_match_only_those() {
    let folder = with_old_relay();
    let noted = "--require-setup 04818c1e4025eaca --require-rules 3c059c86b5988850 --require-assets 3cc9418a41327cef";
    folder.json(&format!("verify old {noted}"));
    folder.json("run --agents 10 --ticks 2 --record new");
    let found = folder.json("verify new --report report");
    let merged = folder.json("merge report");
    for key in ["setup", "rules", "assets"] {
        let whole = found[key].as_str().unwrap();
        assert!(whole.len() == 64 && folder.json("info new")[key] == whole, "{found}");
        assert_eq!(merged["results"][0]["details"][key], whole);
        folder.json(&format!("verify new --require-{key} {whole}"));
        let other = format!("{}{}", &whole[..63], if whole.ends_with('0') { 1 } else { 0 });
        for wrong in [&other, &whole[..16]] {
            folder.run(&format!("verify new --require-{key} {wrong}")).expect(5, &["incompatible"]);
        }
    }
}

#[test]
fn an_upgrade_from_short_fingerprints_names_no_asset_that_is_unchanged() {
    let folder = with_old_relay();
    folder.json("inspect old --tick 5 --save s");
    let changes = folder.json("upgrade s --save new")["changes"].to_string();
    assert!(changes.contains("rules version") && !changes.contains("asset"), "{changes}");
}
