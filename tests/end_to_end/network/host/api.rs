//! What the API takes, and what it refuses.

use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::{Host, Matchmaker, check_replay, folder};

#[test]
fn it_listens_on_loopback_and_wants_its_private_token() {
    let folder = folder();
    let host = Host::start(&folder, "");
    assert_eq!(folder.text("host.out").matches("127.0.0.1:").count(), 2);
    for private in ["data/admin.token", "data/host.keys"] {
        assert_eq!(fs::metadata(folder.path(private)).unwrap().permissions().mode() & 0o077, 0);
    }
    let booking = host.api.create(&json!({ "scenario": "short.toml" }));
    let [show, end] = ["GET", "DELETE"].map(|method| format!("{method} /matches/{}", booking.id));
    let token = &host.api.token;
    for token in [String::new(), token[1..].to_owned(), format!("{token}0")] {
        let stranger = Matchmaker { address: host.api.address.clone(), token };
        for line in ["POST /matches", "GET /matches", &show, &end, "GET /", "GET /metrics/"] {
            stranger.ask(line, "").json(401);
        }
        assert_eq!(["GET /healthz", "GET /metrics"].map(|it| stranger.ask(it, "").code), [200; 2]);
    }
    assert_eq!(host.api.report(&booking)["status"], "gathering");
    folder.run("host --data data").expect(2, &["another host is using data"]);

    // A token of the operator's own, as an editor saves it.
    drop(host);
    folder.write("data/admin.token", "short");
    folder.run("host --data data").expect(2, &["admin.token must hold one word"]);
    folder.write("data/admin.token", "\u{feff}the-operators-own-token\r\n");
    let mut host = Host::start(&folder, "");
    host.api.token = "the-operators-own-token".to_owned();
    assert_eq!(host.api.report(&booking)["status"], "gathering");
}

#[test]
fn a_bad_request_is_told_why_and_leaves_nothing() {
    let folder = folder();
    folder.write("outside.toml", "agents = 2\n");
    folder.write("scenarios/inner/nested.toml", "agents = 2\n");
    folder.write("scenarios/broken.toml", "agents = many\n");
    symlink("../outside.toml", folder.path("scenarios/link.toml")).unwrap();
    let host = Host::start(&folder, " --max-players 8 --max-ticks 500");
    let absolute = json!({ "scenario": folder.path("outside.toml") }).to_string();
    for (body, words) in [
        ("{", "not JSON"),
        ("[]", "must be a JSON object"),
        (&"[".repeat(3000), "not JSON"),
        (&" ".repeat(100_000), "at most 4096 bytes"),
        (r#"{"players": 0}"#, "`players` must be a whole number from 1 to 8"),
        (r#"{"players": 9}"#, "`players` must be"),
        (r#"{"ticks": 501}"#, "`ticks` must be a whole number from 1 to 500"),
        (r#"{"seed": -1}"#, "`seed` must be"),
        (r#"{"relay": "yes"}"#, "`relay` must be true or false"),
        (r#"{"scenario": 1}"#, "`scenario` must be a string"),
        (r#"{"seed": 1, "seed": 2}"#, "duplicate field `seed`"),
        (r#"{"record": "a"}"#, "unknown field `record`"),
        (r#"{"scenario": "../outside.toml"}"#, "no path"),
        (r#"{"scenario": "..\\outside.toml"}"#, "no path"),
        (r#"{"scenario": "inner/nested.toml"}"#, "no path"),
        (r#"{"scenario": "short.toml\u0000"}"#, "no path"),
        (&absolute, "no path"),
        (r#"{"scenario": "link.toml"}"#, "there is no scenario"),
        (r#"{"scenario": "inner"}"#, "there is no scenario"),
        (r#"{"scenario": ""}"#, "there is no scenario"),
        (r#"{"scenario": "broken.toml"}"#, "broken.toml"),
    ] {
        let refusal = host.api.ask("POST /matches", body).json(400);
        assert!(refusal["error"].as_str().unwrap().contains(words), "{refusal}");
    }
    for (line, code) in [
        ("GET /matches/0000000000000000", 404),
        ("GET /matches/../admin.token", 404),
        ("DELETE /matches/..", 404),
        ("GET /matches?limit=0", 400),
        ("PUT /matches", 405),
        ("POST /metrics", 405),
        (&format!("GET /{}", "a".repeat(40_000)), 431),
    ] {
        assert_eq!(host.api.ask(line, "").code, code, "{line:.40}");
    }
    assert_eq!(host.api.ask("GET /matches", "").json(200), json!([]));
    assert_eq!(fs::read_dir(folder.path("data/matches")).unwrap().count(), 0);
    host.api.ask("POST /matches", "\u{feff}{\"scenario\": \"short.toml\"}\r\n").json(201);
}

#[test]
fn connections_that_never_finish_a_request_keep_nobody_out() {
    let folder = folder();
    let host = Host::start(&folder, "");
    let stall = |_| {
        let mut stream = TcpStream::connect(&host.api.address).unwrap();
        stream.write_all(b"POST /matches HTTP/1.1\r\nHo").unwrap();
        stream
    };
    let _stalled: Vec<TcpStream> = (0..270).map(stall).collect();
    host.api.create(&json!({ "scenario": "short.toml" }));
}

#[test]
fn a_full_host_refuses_a_match_until_one_has_ended() {
    let folder = folder();
    let mut host = Host::start(&folder, " --max-matches 2");
    let request = json!({ "scenario": "short.toml", "players": 3 });
    let [first, second] = [(); 2].map(|()| host.api.create(&request));
    assert_eq!(first.tickets.len(), 3);
    let refusal = host.api.ask("POST /matches", "").json(503);
    assert!(refusal["error"].as_str().unwrap().contains("full"), "{refusal}");
    let probes = ["GET /healthz", "GET /healthz?ready"];
    assert_eq!(probes.map(|line| host.api.ask(line, "").code), [200, 503]);

    let ended = host.end(&first);
    assert_eq!([&ended["status"], &ended["ended_by"]], ["over", "request"]);
    check_replay(&folder, &first, &ended);
    assert_eq!(host.end(&first), ended);
    let third = host.api.create(&request);

    let ids = |line: &str| {
        let answer = host.api.ask(&format!("GET {line}"), "");
        let list = answer.json(200);
        let ids = list.as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap().to_owned());
        (Vec::from_iter(ids), answer.head.split(['<', '>']).nth(1).map(str::to_owned))
    };
    let (newest, next) = ids("/matches?limit=2");
    let (oldest, last) = ids(&next.unwrap());
    let mut all = [&first, &second, &third].map(|booking| booking.id.clone());
    all.sort_by(|left, right| right.cmp(left));
    assert_eq!(([newest, oldest].concat(), last), (all.to_vec(), None));
    assert_eq!(
        ids("/matches?live").0,
        Vec::from_iter(all.into_iter().filter(|it| *it != first.id))
    );

    fs::remove_dir_all(folder.path(&format!("data/matches/{}", first.id))).unwrap();
    host.api.ask(&format!("GET /matches/{}", first.id), "").json(404);
}

#[test]
fn by_default_a_host_takes_as_many_matches_as_its_workers_can_carry() {
    for (workers, capacity) in [(2, 150.0), (8, 250.0)] {
        let folder = folder();
        let host = Host::start(&folder, &format!(" --workers {workers}"));
        assert_eq!(host.api.metric("max_matches"), capacity);
    }
}
