//! `serve` and `join` as real processes.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use instep::net::quic::Ticket;

use super::process::Process;
use crate::program::{Folder, repository};

const CORRUPTED_TICK: u32 = 20;

fn serve<'a>(folder: &'a Folder, options: &str) -> Process<'a> {
    let mut server =
        Process::start(folder, "server", &format!("serve --tickets tickets {options}"));
    server.wait_for("listening on 127.0.0.1", 1);
    server
}

/// One player is corrupted, one is killed and comes back, and a spectator joins late. Then the
/// server is killed and resumed, if that is asked for.
fn play(agents: u32, is_relay: bool, is_resumed: bool) {
    let (folder, players) = (Folder::new(), if is_relay { 4 } else { 2 });
    let mode = if is_relay { " --relay" } else { "" };
    let options =
        format!("--agents {agents} --players {players} --ticks 5000 --record a.replay{mode}");
    let mut server = serve(&folder, &format!("--keys keys --evidence kept {options}"));
    let drill = format!(" --corrupt-at {CORRUPTED_TICK}");
    let mut peers: Vec<_> = (0..players)
        .map(|seat| Process::join(&folder, seat, if seat == 1 { &drill } else { "" }))
        .collect();
    server.wait_for("seat 1 is repaired", 1);
    server.wait_for("evidence is in", 1);
    drop(peers.remove(0));
    peers.extend([0, players].map(|place| Process::join(&folder, place, "")));
    server.wait_for("has joined", players + 2);
    let (tickets, mut logs) = (folder.text("tickets"), server.log());
    if is_resumed {
        drop(server);
        // As a power cut can leave it.
        folder.write("a.replay", [folder.read("a.replay"), vec![0; 5000]].concat());
        folder.run("verify a.replay").expect(3, &["truncated"]);
        server = serve(&folder, "--keys keys --evidence kept --resume a.replay");
        server.wait_for("has joined", players + 1);
        assert_eq!(folder.text("tickets"), tickets);
    }
    server.wait_for("the match is playing", 1);
    let length = |_: &_| fs::metadata(folder.path("a.replay")).unwrap().len();
    let before = length(&server);
    server.wait_until(|server| length(server) > before + 500);

    server.signal(if is_relay { "INT" } else { "TERM" });
    let (last, verified) = (server.finish(0), folder.json("verify a.replay"));
    assert_eq!([&last["tick"], &last["hash"]], [&verified["tick"], &verified["hash"]]);
    assert_eq!([&last["desyncs"], &last["resyncs"]], [u32::from(!is_resumed); 2]);
    for peer in &mut peers {
        let own = peer.finish(0);
        assert_eq!([&own["tick"], &own["hash"]], [&last["tick"], &last["hash"]]);
        assert_eq!(own["resyncs"], u32::from(peer.name == "peer-1"));
        logs += &peer.log();
    }
    let explained = folder
        .run(&format!("explain kept/desync-tick-{CORRUPTED_TICK}-seat-1.evidence --json"))
        .objects()
        .remove(0);
    let [difference] = &explained["differences"].as_array().unwrap()[..] else {
        panic!("{explained}")
    };
    assert_eq!(
        (&explained["tick"], &difference["path"]),
        (&CORRUPTED_TICK.into(), &"squad.strength".into())
    );
    assert!(logs.contains(&format!("damaged `squad.strength` of #{}", difference["id"])), "{logs}");

    // The player's own copy of the evidence has gone, and no secret has got out.
    assert!(!folder.path(&format!("own-side-tick-{CORRUPTED_TICK}-seat-1.evidence")).exists());
    assert!(tickets.lines().all(|ticket| !logs.contains(&ticket[ticket.len() - 30..])));
    for private in ["keys", "tickets"] {
        assert_eq!(fs::metadata(folder.path(private)).unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn a_match_survives_a_corruption_a_killed_player_and_a_killed_server() {
    play(100, false, true);
}

#[test]
fn a_relay_of_four_survives_a_corruption_a_killed_player_and_a_killed_server() {
    play(100, true, true);
}

#[test]
#[ignore = "it takes a minute: `just soak` runs it"]
fn so_do_matches_of_five_thousand_agents() {
    for (is_relay, is_resumed) in [(false, false), (true, false), (false, true), (true, true)] {
        play(5000, is_relay, is_resumed);
    }
}

#[test]
fn a_match_ends_by_itself_and_a_stranger_is_turned_away() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    let mut server =
        serve(&folder, "--agents 20 --players 1 --ticks 60 --speed 10 --record a.replay");
    let _other = serve(&elsewhere, "--agents 2");
    let address =
        server.log().split("listening on ").nth(1).unwrap().lines().next().unwrap().to_owned();
    let mut stranger = Process::join(&elsewhere, 0, &format!(" --addr {address}"));
    stranger.finish(2);
    assert!(stranger.log().contains("another certificate"));
    folder.run("serve --resume a.replay").expect(2, &["being recorded by another server"]);

    // The server keeps no evidence, so the player keeps its own.
    let own = Process::join(&folder, 0, " --corrupt-at 7").finish(0);
    let last = server.finish(0);
    assert_eq!(
        [&own["tick"], &own["hash"], &own["resyncs"]],
        [&60.into(), &last["hash"], &last["resyncs"]]
    );
    folder.run("explain own-side-tick-7-seat-0.evidence").expect(1, &["squad.strength"]);
}

#[test]
fn a_signal_waits_for_delayed_spectators_unless_it_comes_twice() {
    for signals in [1, 2] {
        let folder = Folder::new();
        let mut server = serve(&folder, "--agents 4 --players 1 --spectator-delay 4 --record a");
        let [_player, mut spectator] = [0, 1].map(|place| Process::join(&folder, place, ""));
        server.wait_for("has joined", 2);
        let length = || fs::metadata(folder.path("a")).unwrap().len();
        let before = length();
        server.wait_until(|_| length() > before);
        for _ in 0..signals {
            server.signal("TERM");
            server.wait_for("asked to stop", 1);
        }
        let (last, own) = (server.finish(0), spectator.finish(signals - 1));
        assert_eq!(own["hash"] == last["hash"], signals == 1);
    }
}

#[test]
fn tickets_hold_the_advertised_address() {
    let folder = Folder::new();
    for address in ["localhost:4000", "[::1]:4000", "127.0.0.1:4000"] {
        let _server = serve(&folder, &format!("--agents 2 --advertise \t{address}"));
        let ticket: Ticket = folder.text("tickets").lines().next().unwrap().parse().unwrap();
        assert_eq!(ticket.address, address);
    }
}

#[test]
fn a_finished_replay_and_options_that_contradict_one_are_refused_and_it_is_untouched() {
    let folder = Folder::new();
    let mut server =
        serve(&folder, "--agents 4 --seed 3 --players 1 --ticks 9 --speed 10 --record a");
    Process::join(&folder, 0, "").finish(0);
    server.finish(0);
    let whole = folder.read("a");
    folder.run("serve --resume a").expect(2, &["the match was finished at tick 9"]);
    serve(&folder, "--resume a --record copy --ticks 20").wait_for("resuming at tick 9", 1);
    assert!(folder.read("a") == whole);

    let replay = &whole[..whole.len() - 1];
    folder.write("a", replay);
    for (options, words) in [
        ("--players 2", "other `--players` or `--relay`"),
        ("--relay", "other `--players` or `--relay`"),
        ("--seed 4", "is not of the match that the options describe"),
        ("--agents 6", "is not of the match that the options describe"),
        ("--ticks 8", "is at tick 9, which is past `--ticks 8`"),
        ("--tickets ./a", "would write over"),
        ("--keys a", "would write over"),
        ("--keys lost", "cannot read lost"),
    ] {
        let mut server = Process::start(&folder, "server", &format!("serve --resume a {options}"));
        server.finish(2);
        let said = server.log() + &folder.text("server.out");
        assert!(said.contains(words) && folder.read("a") == replay, "{options}: {said}");
    }
    serve(&folder, "--resume a --agents 4 --seed 3 --players 1").wait_for("resuming at tick 9", 1);
}

#[test]
fn a_hangup_finishes_the_replay_unless_the_server_runs_under_nohup() {
    let folder = Folder::new();
    let mut server = serve(&folder, "--agents 4 --players 1 --record a");
    let mut player = Process::join(&folder, 0, "");
    server.wait_for("the match is playing", 1);
    server.signal("HUP");
    assert_eq!(server.finish(0)["hash"], folder.json("verify a")["hash"]);
    player.finish(0);

    let line = "serve --agents 4 --players 1 --ticks 20 --speed 10 --tickets tickets --json";
    let [out, log] =
        ["out", "log"].map(|it| File::create(folder.path(&format!("kept.{it}"))).unwrap());
    let mut nohup = Command::new("nohup");
    nohup.arg(env!("CARGO_BIN_EXE_instep")).args(line.split(' ')).current_dir(folder.path(""));
    let child = nohup.stdout(out).stderr(log).spawn().unwrap();
    let mut server = Process { folder: &folder, name: "kept".to_owned(), child };
    server.wait_for("listening on", 1);
    server.signal("HUP");
    Process::join(&folder, 0, "").finish(0);
    assert_eq!(server.finish(0)["tick"], 20);
}

#[test]
fn a_signal_ends_a_server_that_is_waiting_for_a_pipe() {
    let folder = Folder::new();
    assert!(Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let line = format!("serve --agents 2 --keys {signal} --tickets pipe");
        let mut server = Process::start(&folder, "server", &line);
        server.wait_until(|_| folder.path(signal).exists());
        server.signal(signal);
        server.finish(code);
    }
}

#[test]
fn a_read_only_key_file_is_used_and_left_as_it_is() {
    let folder = Folder::new();
    drop(serve(&folder, "--agents 2 --keys secret"));
    let (keys, first) = (folder.read("secret"), folder.text("tickets"));
    fs::set_permissions(folder.path("secret"), fs::Permissions::from_mode(0o400)).unwrap();
    let server = serve(&folder, "--agents 2 --keys secret --advertise localhost:4000");
    let pass = |text: &str| text.lines().next().unwrap().parse::<Ticket>().unwrap().pass;
    assert_eq!(pass(&folder.text("tickets")), pass(&first));
    assert!(folder.read("secret") == keys && server.log().contains("is read-only"));
    folder.run("serve --agents 2 --tickets secret").expect(2, &["not a list of tickets"]);
}

#[test]
fn netsim_records_as_it_goes() {
    let folder = Folder::new();
    let mut netsim =
        Process::start(&folder, "netsim", "netsim --agents 4 --ticks 4000000000 --record a");
    netsim.wait_until(|_| fs::metadata(folder.path("a")).is_ok_and(|file| file.len() > 20_000));
    drop(netsim);
    let found = folder.run("verify a --json").objects().remove(0);
    assert!(found["verdict"] == "truncated" && found["tick"].as_u64() > Some(0), "{found}");
}

#[test]
fn a_match_that_was_recorded_by_0_1_resumes_and_stays_valid() {
    let old = fs::read(repository().join("tests/fixtures/format-1-relay.replay")).unwrap();
    for mode in ["", " --relay"] {
        let folder = Folder::new();
        folder.write("a", &old[..old.len() * 3 / 4]);
        let last = folder.run("info a --json").objects()[0]["tick"].as_u64().unwrap() + 30;
        let mut server = serve(&folder, &format!("--resume a --ticks {last} --speed 5{mode}"));
        let mut players = [0, 1].map(|seat| Process::join(&folder, seat, ""));
        let (ended, verified) = (server.finish(0), folder.json("verify a"));
        assert_eq!((&verified["tick"], &verified["hash"]), (&last.into(), &ended["hash"]));
        assert!(players.iter_mut().all(|player| player.finish(0)["hash"] == ended["hash"]));
        assert_eq!((&ended["desyncs"], &folder.json("info a")["format"]), (&0.into(), &1.into()));
    }
}

#[test]
fn a_player_does_not_join_a_match_that_was_started_afresh_with_the_same_keys() {
    let (folder, options) = (Folder::new(), "--agents 4 --players 1 --keys keys");
    let mut first = serve(&folder, options);
    let mut player = Process::join(&folder, 0, "");
    first.wait_for("has joined", 1);
    drop(first);
    let _second = serve(&folder, options);
    player.finish(5);
    assert!((player.log() + &folder.text("peer-0.out")).contains("hosts another match"));
}
