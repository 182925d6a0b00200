//! Recording, verifying and reading replays, with the built program.

mod farm;
mod fixtures;
mod limits;
mod outcomes;
#[cfg(unix)]
mod schedulers;

use std::collections::BTreeSet;
use std::fs;
use std::process::Stdio;
use std::time::Duration;

use instep::replay::{Build, Recorder, Recording};
use serde_json::{Value, json};

use crate::program::Folder;

const SMALL: &str = "--agents 60";

#[test]
fn a_replay_verifies_to_the_live_hash_and_gives_every_tick() {
    let folder = Folder::new();
    let live = folder.json(&format!(
        "run {SMALL} --ticks 130 --record r --keyframes 50 --hashes h --note who=<me>"
    ));
    let (verified, info) = (folder.json("verify r"), folder.json("info r"));
    assert_eq!(
        [&verified["verdict"], &verified["tick"], &verified["hash"]],
        [&json!("verified"), &json!(130), &live["hash"]]
    );
    assert_eq!(
        [&info["kind"], &info["game"], &info["keyframes"], &info["notes"]["who"]],
        [&json!("replay"), &json!("skirmish"), &json!(4), &json!("<me>")]
    );
    let hashes = folder.text("h");
    for tick in [0, 1, 49, 50, 77, 130] {
        let hash = folder.json(&format!("inspect r --tick {tick} --save s"))["hash"].clone();
        assert_eq!(hashes.lines().nth(tick).unwrap(), format!("{tick} {}", hash.as_str().unwrap()));
        assert_eq!(folder.json("diff r s")["total"], 0);
    }
    folder.run("inspect r --tick 131").expect(2, &["ticks 0 to 130"]);

    folder.json("inspect r --tick 77 --save s");
    assert_eq!(folder.json("run --resume s --ticks 130 --record rest")["hash"], live["hash"]);
    let rest = folder.json("verify rest");
    assert_eq!((&rest["hash"], &rest["from_save"]), (&live["hash"], &json!(true)));
    assert_eq!(folder.json("diff r rest")["tick"], 130);
}

#[test]
fn a_trace_shows_what_each_node_of_one_agent_returned() {
    let folder = Folder::new();
    folder.json("run --agents 700 --ticks 200 --record r --save s");
    let state = instep::Snapshot::from_bytes(&folder.read("s")).unwrap();
    let sim = skirmish::game().unwrap().restore(&state).unwrap();
    let forest = sim.asset::<instep::trees::Forest>();
    let is_fighting = |(id, mind): &(instep::Id, &instep::trees::Mind)| {
        let has_order = sim.get::<instep::tasks::Orders>(*id).unwrap().ordered().is_some();
        has_order && forest.running(mind).contains(&"fight")
    };
    let (id, mind) = sim.iter::<(instep::Id, &instep::trees::Mind)>().find(is_fighting).unwrap();

    let ticks =
        folder.run(&format!("tree trace r --id {} --ticks 199..200 --json", id.get())).objects();
    let nodes = ticks[1]["nodes"].as_array().unwrap();
    let running: Vec<&str> = nodes
        .iter()
        .filter(|node| node["status"] == "running")
        .map(|node| node["name"].as_str().unwrap())
        .collect();
    assert_eq!((ticks.len(), &ticks[1]["tick"], running), (2, &json!(200), forest.running(mind)));
    // One of them was called away from its order by the fight.
    let fighters = sim.iter::<(instep::Id, &instep::trees::Mind)>().filter(is_fighting);
    let mut traces = fighters.map(|(id, _)| folder.run(&format!("tree trace r --id {}", id.get())));
    let halted = traces.find(|trace| trace.out.contains("halted")).unwrap();
    halted.expect(0, &["ticks ", "RivalNear", "failure", "FollowTask", "line "]);
    folder.run("tree trace r --id 999999").expect(2, &["no entity #999999 runs a tree"]);
}

#[test]
fn recording_never_overwrites_unasked() {
    let folder = Folder::new();
    folder.write("r", "precious");
    folder.run("run --agents 10 --ticks 1 --record r").expect(2, &["--force"]);
    folder.run("run missing.toml --record r --force").expect(2, &["missing.toml"]);
    folder.run("run --agents 10 --ticks 1 --record r --force --save ./r").expect(2, &["same file"]);
    assert_eq!(folder.text("r"), "precious");
    folder.json("run --agents 10 --ticks 1 --record r --force");
    folder.run("inspect r --save r").expect(2, &["write over"]);
    folder.run("verify . --junit r").expect(2, &["write over the replay"]);
    folder.json("verify r");
}

#[test]
fn a_killed_recorder_leaves_a_beginning_that_is_true() {
    let folder = Folder::new();
    let mut child = folder
        .command("run --agents 10 --ticks 4000000000 --record r")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let has_grown = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        fs::metadata(folder.path("r")).is_ok_and(|file| file.len() > 20_000)
    });
    let second = folder.run("run --agents 10 --ticks 1 --record r --force");
    child.kill().and_then(|()| child.wait()).unwrap();
    second.expect(2, &["is being recorded"]);
    let ran = folder.run("verify r --json");
    let found = &ran.objects()[0];
    assert!(
        has_grown
            && ran.code == 3
            && found["verdict"] == "truncated"
            && found["tick"].as_u64() > Some(0),
        "{found}"
    );
    assert_eq!(
        folder.json(&format!("run --agents 10 --ticks {}", found["tick"]))["hash"],
        found["hash"]
    );
    ["info r", "inspect r", "diff r r"]
        .iter()
        .for_each(|line| folder.run(line).expect(3, &["stops at tick"]));
}

#[test]
fn a_folder_of_good_and_bad_files_gets_a_verdict_each_and_the_highest_code() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("all/deeper")).unwrap();
    folder.json(&format!("run {SMALL} --ticks 30 --record all/good"));
    folder.json("run --agents 700 --ticks 70 --plant late-setting --record all/deeper/cheat");
    let good = folder.read("all/good");
    folder.write("all/cut", &good[..good.len() - 1]);
    folder.write("all/flipped", [&good[..100], &[!good[100]], &good[101..]].concat());
    folder.write(if cfg!(windows) { "all/&.txt" } else { "all/<&\u{1b}.txt" }, "hello");
    folder.write("all/.hidden", "");

    let ran = folder.run("verify all all/good missing --jobs 3 --junit all/report.xml --json");
    let verdicts: Vec<Value> = ran.objects().iter().map(|file| file["verdict"].clone()).collect();
    assert_eq!(
        (ran.code, json!(verdicts)),
        (4, json!(["unreadable", "truncated", "diverged", "corrupt", "verified", "unreadable"]))
    );
    let cheat = &ran.objects()[2];
    assert_eq!(cheat["first_bad_tick"].as_u64(), cheat["tick"].as_u64().map(|tick| tick + 1));
    assert!(
        cheat["keyframe"] == 70 && cheat["fields"]["soldier.health"].as_u64() > Some(0),
        "{cheat}"
    );
    let report = folder.text("all/report.xml");
    assert!(
        report.contains(r#"tests="6" failures="3" errors="2""#)
            && report.contains("&amp;")
            && !report.contains('\u{1b}'),
        "{report}"
    );

    fs::remove_file(folder.path("all/report.xml")).unwrap();
    let shards = [1, 2, 3]
        .map(|shard| folder.run(&format!("verify all --shard {shard}/3 --json")).objects());
    let files = shards.iter().flatten().map(|file| file["file"].to_string());
    assert_eq!((files.clone().count(), BTreeSet::from_iter(files).len()), (5, 5));
    folder.run("verify all --shard 0/3").expect(2, &["K from 1 to N"]);
}

#[test]
fn two_builds_replays_are_compared_where_they_part() {
    let folder = Folder::new();
    folder.json("run --agents 700 --ticks 70 --plant hash-map-order --record a");
    folder.json("run --agents 700 --ticks 70 --plant hash-map-order --record b");
    let ran = folder.run("diff a b --json");
    let found = &ran.objects()[0];
    assert!(
        ran.code == 1
            && found["first_different_hash"].as_u64() <= found["tick"].as_u64()
            && found["total"] != 0,
        "{found}"
    );
    folder.run("diff a b").expect(1, &["the hashes first differ at tick", "soldier.health"]);
}

#[test]
fn an_archive_can_leave_out_keyframes_and_assets_and_require_its_rules() {
    let folder = Folder::new();
    let live =
        folder.json(&format!("run {SMALL} --ticks 40 --record lean --keyframes 0 --assets store"));
    folder.json("run --agents 59 --ticks 40 --record easier");
    assert!(folder.read("lean").len() * 3 < folder.read("easier").len());
    folder.run("verify lean").expect(2, &["was left out"]);
    let found = folder.json("verify lean --assets store");
    assert_eq!(
        (&found["hash"], &folder.json("inspect lean --assets store")["hash"]),
        (&live["hash"], &live["hash"])
    );
    let rules = found["rules"].as_str().unwrap();
    folder.json(&format!("verify lean --assets store --require-rules {}", rules.to_uppercase()));
    folder
        .run(&format!("verify easier --require-rules {rules}"))
        .expect(5, &["incompatible", rules]);
    folder.run("verify easier --max-entities 20").expect(2, &["limit of 20 entities"]);
}

#[test]
fn a_whole_team_dies_in_one_tick_and_the_replay_verifies_in_a_fresh_process() {
    let folder = Folder::with_assets();
    // One soldier a side, whose first blow kills.
    let soldiers = "[[kind]]\nname = 'duellist'\nshare = 1\ntree = 'Soldier'\nhealth = 1\nradius = 0.4\nspeed = 6\nsight = 8\n\
        weapon = { blow = 'heavy', damage = 900, range = 8, windup_msec = 0, cooldown_msec = 50 }";
    folder.write("soldiers.toml", soldiers);
    folder.write(
        "siege.toml",
        "agents = 2\nreinforce_ticks = 4000000000\nsoldiers = 'soldiers.toml'",
    );
    let setup =
        skirmish::setup(Some(&folder.path("siege.toml")), None, &Default::default()).unwrap();
    let mut sim = skirmish::game().unwrap().start(setup).unwrap();
    let mut recorder = Recorder::start(Vec::new(), &sim, Recording::new(Build::default())).unwrap();
    while sim.count::<skirmish::Soldier>() == 2 && sim.tick().get() < 2000 {
        let squads: Vec<_> = sim
            .iter::<(instep::Id, &skirmish::Squad)>()
            .filter(|(_, squad)| !squad.members.is_empty())
            .collect();
        let meet = |&(id, squad): &(instep::Id, &skirmish::Squad)| {
            (
                instep::Player::new(squad.team),
                skirmish::Command::March { squads: vec![id], goal: squads[0].1.rally },
            )
        };
        let inputs = sim
            .encode_all(&Vec::from_iter(
                squads.iter().filter(|(_, squad)| squad.task.is_none()).map(meet),
            ))
            .unwrap();
        sim.step_inputs(&inputs).and_then(|_| recorder.record(&inputs, &sim)).unwrap();
    }
    assert!(sim.count::<skirmish::Soldier>() < 2);
    (0..5).for_each(|_| sim.step(&[]).and_then(|_| recorder.record(&[], &sim)).unwrap());
    folder.write("r", recorder.finish().unwrap());
    assert_eq!(folder.json("verify r")["hash"], sim.hash().to_string());
}

#[test]
fn a_save_is_upgraded_to_edited_trees_and_plays_on() {
    let folder = Folder::with_assets();
    folder.json("run siege.toml --agents 200 --ticks 100 --save old");
    folder.write(
        "trees/army.xml",
        folder.text("trees/army.xml").replace("name=\"fight\"", "name=\"brawl\""),
    );
    folder.run("run siege.toml --agents 200 --resume old").expect(2, &["trees.xml"]);
    folder
        .run("upgrade old siege.toml --agents 200 --save new")
        .expect(0, &["the asset `trees.xml`", "tick 100"]);
    assert_eq!(
        folder.json("run --resume new --ticks 200 --record r")["hash"],
        folder.json("verify r")["hash"]
    );
    assert_eq!(folder.json("upgrade old --save same")["hash"], folder.json("info old")["hash"]);
}

#[cfg(unix)]
#[test]
fn bash_completes_the_engines_and_the_games_own_words() {
    let folder = Folder::new();
    folder.write("script", folder.run("completions bash").out);
    for (line, word) in [("ver", "verify"), ("dem", "demo"), ("serve --age", "--agents")] {
        let ask = format!(
            r#"source ./script; COMP_WORDS=(instep {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _instep instep "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"; echo "${{COMPREPLY[@]}}""#
        );
        let mut bash = std::process::Command::new("bash");
        let said = bash.args(["-c", &ask]).current_dir(folder.path("")).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&said.stdout).trim(), word);
    }
    folder.run("completions csh").expect(2, &["zsh"]);
}
