//! The planted desyncs, each caught by the twin that should catch it, at its system and field.
//!
//! Those that do not compile are in `tests/compile_fail/desyncs.rs`.

use instep::breakables::{Breaker, Hit, HitKind, Level, Unit};
use instep::hunt::{Hunt, Variation};
use instep::prelude::*;
use instep::tasks::Task;
use instep::trees::{Forest, Mind};
use serde_json::{Value, json};
use skirmish::{Advances, Command, Options, Wall};

use crate::program::Folder;
use crate::source_lines::check_line;

/// The one finding for each variation. The first one's command must reproduce it.
fn hunt(plant: &str, vary: &str) -> Vec<Value> {
    let folder = Folder::new();
    let ran =
        folder.run(&format!("hunt --agents 700 --ticks 70 --plant {plant} --vary {vary} --json"));
    ran.expect(1, &[]);
    let findings = ran.objects()[0]["findings"].as_array().unwrap().clone();
    let variations: Vec<&str> =
        findings.iter().map(|finding| finding["variation"].as_str().unwrap()).collect();
    assert_eq!(variations.join(","), vary);

    let line = findings[0]["reproduce"].as_str().unwrap().strip_prefix("instep ").unwrap();
    let again = folder.run(&format!("{line} --json"));
    assert_eq!(
        (again.code, &again.objects()[0]["findings"][0]["system"]),
        (1, &findings[0]["system"]),
        "{line}"
    );
    assert!(
        findings[0]["case"]["ticks"].as_u64() <= Some(40)
            && findings[0]["case"]["commands"].as_u64() <= Some(2),
        "{}",
        findings[0]
    );
    let explained = folder
        .run(&format!("explain {} --json", findings[0]["evidence"].as_str().unwrap()))
        .objects()
        .remove(0);
    assert_eq!(
        [&explained["tick"], &explained["system"], &explained["source"]],
        [&findings[0]["tick"], &findings[0]["system"], &findings[0]["source"]]
    );
    findings
}

#[track_caller]
fn expect(plant: &str, vary: &str, system: &str, field: &str) {
    for finding in hunt(plant, vary) {
        assert_eq!(
            [&finding["system"], &finding["path"], &finding["repeats"]],
            [&json!(system), &json!(field), &json!(true)],
            "{finding}"
        );
        assert!(finding["id"].is_u64() && finding["left"] != finding["right"], "{finding}");
        assert_eq!(finding["by_chance"], plant == "hash-map-order");
        check_line(plant, &finding);
    }
}

#[test]
fn unsaved_toggle() {
    expect("unsaved-toggle", "process", "plants/sound_horn", "soldier.health");
}

#[test]
fn missing_template() {
    let failure = hunt("missing-template", "restore")[0]["failure"].to_string();
    assert!(
        failure.contains("cannot bind") && failure.contains("the template `scouting`"),
        "{failure}"
    );
}

#[test]
fn stale_cache() {
    expect("stale-cache", "cache", "plants/set_speeds", "mover.speed");
}

#[test]
fn unsaved_queue() {
    expect("unsaved-queue", "restore", "plants/serve_requests", "mover.speed");
}

#[test]
fn unregistered_tag() {
    Folder::new()
        .run("hunt --agents 10 --plant unregistered-tag")
        .expect(2, &["`plants/chill` uses `Veteran`, which is not registered"]);
}

#[test]
fn global_counter() {
    expect("global-counter", "process", "plants/number_squads", "squad.rally.x");
}

#[test]
fn late_setting() {
    expect("late-setting", "replay", "plants/harden_blows", "soldier.health");
}

#[test]
fn order_tie() {
    expect("order-tie", "order", "plants/shoot_nearest", "soldier.health");
}

#[test]
fn hash_map_order() {
    expect("hash-map-order", "vector", "plants/splash", "soldier.health");
}

#[test]
fn fog_draw() {
    expect("fog-draw", "view", "plants/throw_debris", "soldier.health");
}

#[test]
fn view_fills_cache() {
    expect("view-fills-cache", "cache,view", "plants/set_pace", "mover.speed");
}

/// A command whose encoding cannot be read back is dropped by its sender as by everyone else.
#[test]
fn sender_skips_codec() {
    let setup = skirmish::setup(None, None, &Options { agents: Some(10), map: None }).unwrap();
    let mut sender = skirmish::game().unwrap().start(setup).unwrap();
    let mut other = sender.restore(&sender.snapshot()).unwrap();
    let (squad, &skirmish::Squad { team, rally, .. }) =
        sender.iter::<(Id, &skirmish::Squad)>().next().unwrap();
    for count in [1, instep::MAX_COMMAND_BYTES] {
        let commands =
            [(Player::new(team), Command::March { squads: vec![squad; count], goal: rally })];
        assert_eq!(
            other.step_inputs(&sender.encode_all(&commands).unwrap()).unwrap(),
            sender.step(&commands).unwrap()
        );
    }
    assert!(sender.events::<instep::Rejected>().next().unwrap().reason.contains("longer than"));
}

#[test]
fn per_worker_batch() {
    expect("per-worker-batch", "threads", "plants/knock_on", "breakable.ring[1]");
}

#[test]
fn racy_read() {
    expect("racy-read", "order,threads", "plants/keep_step", "mover.speed");
}

#[test]
fn forward_only_cache() {
    expect("forward-only-cache", "rollback", "plants/hurry", "mover.speed");
    let line = "hunt --agents 100 --ticks 20 --plant forward-only-cache --no-shrink --json";
    assert_eq!(variations_that_find(line), ["rollback"]);
}

fn variations_that_find(line: &str) -> Vec<Value> {
    let found = Folder::new().run(line).objects().remove(0);
    found["findings"].as_array().unwrap().iter().map(|one| one["variation"].clone()).collect()
}

#[test]
fn a_static_is_laid_only_to_the_twins_that_it_outlives_and_the_clean_game_to_none() {
    let folder = Folder::new();
    let line = "hunt --agents 100 --ticks 20 --plant global-counter --no-shrink --json";
    assert_eq!(variations_that_find(line), ["process", "rollback"]);
    let clean = folder.json("hunt --agents 201 --ticks 70 --seeds 3 --shard 2/2 --out none");
    assert_eq!(
        (&clean["runs"], &clean["findings"], folder.path("none").exists()),
        (&json!(19), &json!([]), false)
    );
    folder.run("hunt --vary restroe").expect(2, &["`restore`"]);
    folder.run("hunt --plant list").expect(0, &["unsaved-toggle\nmissing-template\n"]);
}

#[test]
fn a_replay_is_hunted_in_and_checked_against_this_build() {
    let folder = Folder::new();
    folder.json("run --agents 700 --ticks 70 --plant late-setting --record r");
    let found = folder.run("hunt --replay r --vary replay,restore --json").objects().remove(0);
    let finding = &found["findings"][0];
    assert_eq!((&found["runs"], &finding["variation"]), (&json!(2), &json!("replay")));
    assert_eq!(finding["tick"], folder.run("verify r --json").objects()[0]["first_bad_tick"]);
    folder
        .run(finding["reproduce"].as_str().unwrap().strip_prefix("instep ").unwrap())
        .expect(1, &[]);
}

/// The side door of `late-setting` makes two builds of one: the live one, and any other.
#[test]
fn another_build_is_compared_by_running_it_or_by_its_exported_hashes() {
    let (folder, planted) = (Folder::new(), "hunt --agents 700 --ticks 70 --plant late-setting");
    let against = |line: &str| {
        folder
            .command(line)
            .args(["--against", env!("CARGO_BIN_EXE_instep"), "--json"])
            .output()
            .unwrap()
            .stdout
    };
    let first = |out: &[u8]| serde_json::from_slice::<Value>(out).unwrap()["findings"][0].clone();
    let place = |finding: &Value| json!([finding["variation"], finding["tick"], finding["system"]]);
    let finding = first(&against(planted));
    assert_eq!(
        [&finding["variation"], &finding["system"], &finding["path"]],
        ["build", "plants/harden_blows", "soldier.health"]
    );
    assert_eq!(first(&against("hunt --agents 20 --ticks 9")), Value::Null);
    folder
        .run("hunt --agents 20 --ticks 9 --against no-such-program")
        .expect(2, &["cannot start `no-such-program`"]);

    folder.json(&format!("{planted} --export theirs"));
    let by_hashes = first(folder.run("hunt --compare theirs --json").out.as_bytes());
    assert_eq!((place(&by_hashes), &by_hashes["path"]), (place(&finding), &Value::Null));
    // Given our hashes, their build exports the tick where it leaves them in full.
    folder.json(&format!(
        "hunt --agents 700 --plant late-setting --replay {} --export deeper",
        by_hashes["case"]["file"].as_str().unwrap()
    ));
    let in_full = first(folder.run("hunt --compare deeper --json").out.as_bytes());
    assert_eq!((place(&in_full), &in_full["id"]), (place(&finding), &finding["id"]));
}

/// The ticks since it was made, which derived data must not know.
#[derive(Default)]
struct Age(u32);

fn meddle(
    (age, now, forest): (Derived<Age>, Now, Asset<Forest>),
    (mut minds, ids): (Query<&mut Mind>, Query<Id, With<Wall>>),
    mut variables: SingleMut<Advances>,
    (mut tasks, mut walls): (Query<&mut Task>, Breaker<Wall>),
) {
    if now.get() == 30 && age.0 < 30 {
        minds.iter_mut().for_each(|mind| *mind = forest.mind(mind.tree()));
        variables.arrivals += 1;
        let mut both = tasks.iter_mut();
        both.next()
            .zip(both.next())
            .into_iter()
            .for_each(|(one, other)| std::mem::swap(one, other));
        let hit =
            Hit { point: Vec3::ZERO, direction: Vec3::ZERO, strength: Fx::ONE, kind: HitKind(0) };
        walls.raise(ids.iter().next().unwrap(), Unit(2), Level(1), hit, None).unwrap();
    }
}

struct Meddler;

impl Module for Meddler {
    fn key(&self) -> &str {
        "meddler"
    }

    fn build(
        &self,
        builder: &mut Builder,
        _: RulesVersion,
        _: &Setup,
    ) -> Result<(), instep::Error> {
        builder
            .derived::<Age, _>(Phase::Sense, |mut age: Refresh<Age>| age.0 += 1)
            .system(Phase::Resolve, meddle);
        Ok(())
    }
}

#[test]
fn a_trees_memory_a_task_a_variable_and_a_level_show_by_their_authors_names() {
    use instep::cli::App;
    let game = skirmish::game().unwrap().with_module(Meddler).unwrap();
    let setup = skirmish::setup(None, None, &Options { agents: Some(300), map: None }).unwrap();
    let bots = |view: &View| {
        [0, 1]
            .map(Player::new)
            .into_iter()
            .flat_map(|seat| {
                skirmish::Skirmish::bot(view, seat).into_iter().map(move |command| (seat, command))
            })
            .collect()
    };
    let report = Hunt::new(&game, setup, 30)
        .with_bots(bots)
        .with_variations(&[Variation::Cache])
        .run()
        .unwrap();
    let summary = report.findings[0].summary(0).unwrap();
    let fields: Vec<&str> = summary.fields.iter().map(|(field, _)| field.as_str()).collect();
    for wanted in [
        "advance.arrivals",
        "breakable.levels[]",
        "task.given[]",
        "mind.tree.Soldier.flags.FollowTask",
    ] {
        assert!(
            fields.iter().any(|field| field.contains(wanted)),
            "`{wanted}` is not in {fields:?}"
        );
    }
}

#[test]
fn the_demo_detects_repairs_explains_and_verifies() {
    let folder = Folder::new();
    let demo = folder.json("demo --out shown");
    assert_eq!([&demo["system"], &demo["verdict"]], ["plants/serve_requests", "verified"]);
    assert!(demo["resyncs"].as_u64() >= Some(1) && demo["resyncs"] == demo["desyncs"], "{demo}");
    assert_eq!(folder.json("info shown/match.replay")["hash"], demo["hash"]);
    assert_eq!(folder.json("info shown/desync.evidence")["tick"], demo["desync_tick"]);
}
