//! The layer for other languages, with the siege. instep-c's tests try every kind of value.

use std::time::{Duration, Instant};

use instep::cli::{App, Json, json};
use instep::embed::{EmbeddedGame, EmbeddedMatch};
use instep::front::Frame;
use instep::prelude::*;
use skirmish::{Command, Deed, Skirmish};

const SIEGE: EmbeddedGame = EmbeddedGame::of::<Skirmish>();
const SCRIPT: &str = include_str!("../bindings/siege.script");

fn start(changes: Json) -> Result<EmbeddedMatch, String> {
    let mut options: Json = SCRIPT.lines().next().unwrap().parse().unwrap();
    options.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    SIEGE.start(&options.to_string()).map_err(|failure| failure.to_string())
}

/// The script's commands, as Rust has them.
fn typed_commands(tick: u32) -> Vec<Command> {
    let id = |number| Id::new(number).unwrap();
    let ids = |numbers: &[u64]| Vec::from_iter(numbers.iter().copied().map(id));
    let order = |soldiers, deed, is_queued| Command::Order { soldiers, deed, is_queued };
    match tick {
        0 => vec![Command::March {
            squads: ids(&[10]),
            goal: Vec2::new(fx!(30.1), fx!(44.000000001)),
        }],
        7 => vec![Command::Attack { squads: ids(&[172]), target: id(115) }],
        20 => vec![
            order(ids(&[30, 31, 32]), Deed::AttackMove(Vec2::new(fx!(50.5), fx!(40.5))), false),
            order(ids(&[30]), Deed::Hold, true),
        ],
        64 => vec![Command::Rebuild { wall: id(1) }],
        90 => {
            vec![Command::March { squads: ids(&[10, 172]), goal: Vec2::new(fx!(60), fx!(41.25)) }]
        }
        _ => Vec::new(),
    }
}

fn hash_of(running: &EmbeddedMatch) -> Json {
    running.state("").unwrap()["hash"].take()
}

#[test]
fn the_script_gives_the_hashes_of_a_plain_sim_and_its_replay_verifies() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scripted.replay");
    let running = start(json!({ "record": path })).unwrap();
    let words = instep::cli::engine::MatchWords::<Skirmish>::read(&[
        "--agents=200".into(),
        "--seed=7".into(),
    ]);
    let mut sim = Skirmish::game().unwrap().start(words.unwrap().setup().unwrap()).unwrap();
    let mut hashes = Vec::new();
    for tick in 0..120 {
        let due = SCRIPT.lines().filter_map(|line| line.strip_prefix(&format!("{tick} ")));
        due.for_each(|command| running.submit(command).unwrap());
        assert!(running.step().unwrap());
        let own = typed_commands(tick).into_iter().map(|it| (Player::new(0), it));
        let bot = Skirmish::bot(&sim, Player::new(1)).into_iter().map(|it| (Player::new(1), it));
        let commands = Vec::from_iter(own.chain(bot));
        hashes.push(json!(sim.step(&commands).unwrap().hash));
        assert_eq!(sim.events::<instep::Rejected>().next(), None);
        assert_eq!(Some(&hash_of(&running)), hashes.last(), "at tick {}", tick + 1);
    }
    // The other languages' checks compare theirs with these.
    if let Some(path) = std::env::var_os("INSTEP_SCRIPT_HASHES") {
        let line = |(tick, hash): (u32, &Json)| format!("{tick} {}\n", hash.as_str().unwrap());
        std::fs::write(path, (1..).zip(&hashes).map(line).collect::<String>()).unwrap();
    }
    assert!(!running.step().unwrap());
    assert_eq!(running.report()["status"], "over");
    drop(running);
    let found = SIEGE.verify(&mut std::fs::File::open(&path).unwrap()).unwrap();
    assert_eq!([&found["verdict"], &found["hash"]], [&json!("verified"), &hashes[119]]);

    assert!(start(json!({ "record": path })).unwrap_err().contains("would write over"));
    let replayed = SIEGE.start(&json!({ "replay": path, "stepped": true }).to_string()).unwrap();
    assert!(replayed.step().unwrap());
    assert_eq!(hash_of(&replayed), hashes[0]);
    // The second seek is to the tick that it is at.
    for _ in 0..2 {
        replayed.seek(Tick::new(100)).unwrap();
        assert!(replayed.step().unwrap());
        assert_eq!(hash_of(&replayed), hashes[99]);
    }
    assert!(replayed.step().unwrap());
    assert_eq!(hash_of(&replayed), hashes[100]);
}

#[test]
fn wrong_options_are_named_and_leave_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let record = folder.path().join("never.replay");
    for (options, wanted) in [
        (json!({ "seeed": 1 }), "takes no `seeed`: did you mean `seed`?"),
        (json!({ "seats": 1.5 }), "`seats` in the options: invalid type: floating point"),
        (json!({ "seat": 2.0, "record": record }), "there is no seat 2 among 2 seats"),
        (json!({ "arguments": ["--agent", "5"] }), "unexpected argument '--agent'"),
        (json!({ "bot_seats": [1] }), "a match alone takes no `bot_seats`"),
        (json!({ "host": "127.0.0.1:0" }), "a hosted match takes no `stepped`"),
        (json!({ "join": "x" }), "has its own scenario, seed and arguments"),
        (json!({ "join": "x", "replay": "y" }), "only one of"),
        (json!({ "scenario": "-absent.toml" }), "cannot read -absent.toml"),
    ] {
        let refusal = start(options).unwrap_err();
        assert!(refusal.contains(wanted), "{refusal}");
    }
    assert!(!record.exists());
}

#[test]
fn state_is_read_by_entity_or_by_component() {
    let running = start(json!({})).unwrap();
    let squads = running.state(r#"{"with": "squad"}"#).unwrap()["entities"].take();
    let ids = Vec::from_iter(squads.as_array().unwrap().iter().map(|it| it["id"].clone()));
    assert_eq!(ids, [10, 61, 121, 172]);
    let wall = running.state(r#"{"id": 115}"#).unwrap()["entities"][0]["components"].take();
    assert_eq!([&wall["wall"]["owner"], &wall["footprint"]["height"]], [1, 8]);
    assert_eq!(running.state(r#"{"id": 99999}"#).unwrap()["entities"], json!([]));
    assert_eq!(running.state("").unwrap()["singletons"]["tally"]["died"], json!([0, 0]));
    let refusal = running.state(r#"{"with": "sqad"}"#).unwrap_err().to_string();
    assert!(refusal.contains("did you mean `squad`?"), "{refusal}");
}

#[test]
fn a_server_repairs_a_drilled_client_and_both_say_so() {
    let folder = tempfile::tempdir().unwrap();
    let options =
        json!({ "arguments": ["--agents=200"], "bot_seats": [1], "evidence": folder.path() });
    let server = SIEGE.serve(&options.to_string()).unwrap();
    let client =
        SIEGE.start(&json!({ "join": server.tickets()[0]["ticket"] }).to_string()).unwrap();
    let (began, mut frame, mut kinds) = (Instant::now(), Frame::default(), Vec::new());
    let mut wait_for = |wanted: &str| {
        while !kinds.contains(&json!(wanted)) {
            assert!(
                began.elapsed().as_secs() < 60,
                "no {wanted} in {kinds:?}: {}",
                client.report()
            );
            std::thread::sleep(Duration::from_millis(5));
            client.take_frame(&mut frame);
            let events = std::iter::from_fn(|| client.poll_event().or_else(|| server.poll_event()));
            kinds
                .extend(events.map(|mut it| {
                    it["type"].take().as_str().map_or(it["kind"].take(), Json::from)
                }));
        }
    };
    ["joined", "peer_joined"].into_iter().for_each(&mut wait_for);
    // The siege lets the host rebuild no wall.
    server.submit(r#"{"Rebuild": {"wall": 1}}"#).unwrap();
    wait_for("instep.rejected");
    client.drill().unwrap();
    ["drilled", "desync", "repaired", "peer_desync", "peer_repaired", "evidence"]
        .into_iter()
        .for_each(&mut wait_for);
    server.end().unwrap();
    wait_for("peer_left");
    let report = server.report();
    assert_eq!([&report["desyncs"], &report["resyncs"]], [1, 1]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn evidence_that_was_never_polled_is_saved_on_leaving() {
    let folder = tempfile::tempdir().unwrap();
    let running = start(json!({ "evidence": folder.path() })).unwrap();
    running.drill().unwrap();
    for _ in 0..60 {
        running.step().unwrap();
    }
    drop(running);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn csharp_types_replace_only_their_own_kind_of_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("Siege.cs");
    let csharp = |namespace: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_instep"));
        command.args(["csharp", "--agents=200", "--namespace", namespace, "--out"]).arg(&path);
        (command.output().unwrap().status.code(), std::fs::read_to_string(&path).unwrap())
    };
    assert_eq!(csharp("First").0, Some(0));
    let (code, source) = csharp("Studio.Siege");
    assert_eq!(code, Some(0));
    assert!(
        source.contains("public sealed class March : global::Studio.Siege.Command"),
        "{source}"
    );
    assert!(source.contains(r#""died" => global::Studio.Siege.DiedEvent.FromJson"#), "{source}");
    assert_eq!(csharp("A; class B"), (Some(2), source));
    std::fs::write(&path, "class Mine {}").unwrap();
    assert_eq!(csharp("First"), (Some(2), "class Mine {}".to_owned()));
}
