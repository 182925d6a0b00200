//! How a hosted match ends, and how its host does.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{Booking, Host, Process, check_replay, folder, replay_of};
use crate::network::faults::Sharing;

#[test]
fn matches_share_a_port_and_each_ends_in_its_own_way() {
    let folder = folder();
    let mut host = Host::start(&folder, " --max-ticks 30");
    let cases = [
        (json!({ "scenario": "short.toml", "seed": 5 }), json!([20, null])),
        (json!({ "scenario": "short.toml", "relay": true, "ticks": 25 }), json!([20, null])),
        (json!({ "scenario": "long.toml" }), json!([null, "tick_limit"])),
    ];
    let started = cases.map(|(request, end)| {
        let booking = host.api.create(&request);
        ([0, 1].map(|seat| host.join(&booking, seat, "")), booking, request, end)
    });
    for (players, booking, request, end) in started {
        let own = players.map(|mut player| player.finish(0));
        let report = host.wait_for(&booking, "over");
        assert_eq!(json!([report["outcome_tick"], report["ended_by"]]), end);
        assert!(own.iter().all(|own| own["hash"] == report["hash"]));
        assert!(request["ticks"].is_null() || request["ticks"] == report["tick"]);
        check_replay(&folder, &booking, &report);
        let info = folder.json(&format!("info {}", replay_of(&booking)));
        assert_eq!(info["seed"], request["seed"].as_u64().unwrap_or(1));
    }
    host.wait_until(|_| fs::read_dir(folder.path("data/live")).unwrap().count() == 0);
}

#[test]
fn a_match_that_nobody_joins_fails_and_frees_its_place() {
    let folder = folder();
    let mut host = Host::start(&folder, " --patience 1 --max-matches 1");
    let booking = host.api.create(&json!({ "scenario": "short.toml" }));
    assert_eq!(host.wait_for(&booking, "failed")["ended_by"], "abandonment");
    host.process.wait_for("its players did not all come", 1);
    host.join(&booking, 0, "").finish(2);
    host.api.create(&json!({ "scenario": "short.toml" }));
}

#[test]
#[ignore = "it waits for longer than a relay's own 30 s: `just soak-host` runs it"]
fn a_relay_waits_for_its_players_as_long_as_the_host_says() {
    let folder = folder();
    let mut host = Host::start(&folder, " --patience 35");
    let booking = host.api.create(&json!({ "scenario": "long.toml", "relay": true }));
    let players = [0, 1].map(|seat| host.join(&booking, seat, ""));
    host.wait_for(&booking, "running");
    players.iter().for_each(|player| player.signal("TERM"));
    host.wait_until(|api| api.report(&booking)["connected"] == 0);
    let left_at = host.api.report(&booking)["tick"].as_u64();
    let report = host.wait_for(&booking, "over");
    assert_eq!(report["ended_by"], "abandonment");
    assert!(report["tick"].as_u64() >= left_at, "{report}");
    check_replay(&folder, &booking, &report);
}

/// The game has no program of its own, so this test starts itself again to stand for one.
#[test]
fn another_games_fault_ends_only_its_own_match() {
    const LINE: &str = "INSTEP_SHARING";
    if let Ok(line) = std::env::var(LINE) {
        let (name, line) = line.split_once(' ').unwrap();
        let out = &mut File::create(format!("{name}.out")).unwrap();
        let words = format!("sharing --json {line}");
        let words = Vec::from_iter(words.split(' ').map(OsString::from));
        let exit = instep::cli::run::<Sharing<false>>(words, out, &mut io::stderr());
        std::process::exit(exit as i32);
    }
    let (folder, test) = (folder(), std::thread::current());
    let start = |name: &str, line: &str| {
        let child = Command::new(std::env::current_exe().unwrap())
            .args([test.name().unwrap(), "--exact", "--nocapture"])
            .env(LINE, format!("{name} {line}"))
            .current_dir(folder.path(""))
            .stdout(Stdio::null())
            .stderr(File::create(folder.path(&format!("{name}.log"))).unwrap())
            .spawn();
        Process { folder: &folder, name: name.to_owned(), child: child.unwrap() }
    };
    let mut host = Host::of(start("host", "host --data data --log-format json"));
    let [doomed, sound] =
        [100, 9].map(|ticks| host.api.create(&json!({ "players": 1, "ticks": ticks })));
    let join = |it: &Booking| start(&it.id, &format!("join {} --bot", it.tickets[0]));
    join(&doomed).finish(6);
    let report = host.wait_for(&doomed, "failed");
    assert!(report["tick"] == 60 && report["error"].as_str().unwrap().contains("as planned"));
    assert_eq!(join(&sound).finish(0)["hash"], host.wait_for(&sound, "over")["hash"]);
    assert_eq!(["faults_total", "matches_failed_total"].map(|it| host.api.metric(it)), [1.0; 2]);
    host.process.signal("TERM");
    host.process.finish(0);
    let log = host.process.log();
    assert!(log.contains("panicked at"), "{log}");
    assert!(log.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()), "{log}");
}

#[test]
fn a_signal_drains_the_host_and_a_second_leaves_its_matches_to_the_next() {
    let folder = folder();
    let mut host = Host::start(&folder, "");
    let booking = host.api.create(&json!({ "scenario": "long.toml", "players": 1 }));
    let mut player = host.join(&booking, 0, "");
    let drain = |host: &mut Host| {
        host.wait_for(&booking, "running");
        host.process.signal("TERM");
        host.process.wait_for("draining", 1);
        host.api.ask("POST /matches", "").json(503);
        let probes = ["GET /healthz", "GET /healthz?ready"];
        assert_eq!(probes.map(|line| host.api.ask(line, "").code), [200, 503]);
        let tick = host.api.report(&booking)["tick"].as_u64().unwrap();
        host.wait_until(|api| api.report(&booking)["tick"].as_u64() > Some(tick + 3));
    };
    drain(&mut host);
    host.process.signal("TERM");
    host.process.finish(0);

    let mut host = Host::start(&folder, "");
    drain(&mut host);
    host.api.ask(&format!("DELETE /matches/{}", booking.id), "");
    host.process.finish(0);
    let own = player.finish(0);
    let report = Host::start(&folder, "").api.report(&booking);
    assert_eq!((&report["status"], &report["hash"]), (&"over".into(), &own["hash"]));
    check_replay(&folder, &booking, &report);
}

#[test]
fn a_host_that_was_killed_as_a_match_ended_still_tells_its_players() {
    let folder = folder();
    let mut host = Host::start(&folder, "");
    let booking = host.api.create(&json!({ "scenario": "short.toml", "players": 1 }));
    host.join(&booking, 0, "").finish(0);
    let (report, replay) = (host.wait_for(&booking, "over"), folder.read(&replay_of(&booking)));
    for has_result in [true, false] {
        // These are the files at the two moments before the farewells.
        drop(host);
        folder.write(&format!("data/live/{}", booking.id), "");
        if !has_result {
            fs::remove_file(folder.path(&replay_of(&booking)).with_file_name("result.json"))
                .unwrap();
        }
        host = Host::start(&folder, "");
        assert_eq!(host.api.report(&booking) == report, has_result);
        assert_eq!(host.join(&booking, 0, "").finish(0)["hash"], report["hash"]);
        assert_eq!(host.wait_for(&booking, "over"), report);
        assert!(folder.read(&replay_of(&booking)) == replay);
    }
}

#[test]
fn a_replay_that_cannot_be_resumed_is_left_as_it_is_and_stops_no_other() {
    let folder = folder();
    let host = Host::start(&folder, "");
    let [damaged, sound] = [(); 2].map(|()| host.api.create(&json!({ "scenario": "short.toml" })));
    drop(host);
    let whole = folder.read(&replay_of(&damaged));
    let mut bytes = whole.clone();
    bytes[whole.len() / 2] ^= 1;
    folder.write(&replay_of(&damaged), &bytes);
    let host = Host::start(&folder, "");
    let report = host.api.report(&damaged);
    assert!(report["error"].as_str().unwrap().contains("cannot be resumed"), "{report}");
    assert_eq!([&report["status"], &host.api.report(&sound)["status"]], ["failed", "gathering"]);
    assert!(folder.read(&replay_of(&damaged)) == bytes);

    drop(host);
    folder.write(&replay_of(&damaged), whole);
    assert_eq!(Host::start(&folder, "").api.report(&damaged)["status"], "gathering");
}
