//! Metrics and logs, through a desync.

use std::fs::File;
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use serde_json::{Value, json};

use super::{Booking, Host, Matchmaker, Process, check_replay, folder};
use crate::program::repository;

/// Plays a match in which seat 0 predicts and seat 1 desyncs.
fn play_through_a_desync(host: &mut Host) -> Booking {
    let (folder, booking) =
        (host.process.folder, host.api.create(&json!({ "scenario": "long.toml" })));
    let players =
        [host.join(&booking, 0, " --predict 8"), host.join(&booking, 1, " --corrupt-at 5")];
    host.process.wait_for("evidence is in", 1);
    host.wait_until(|api| api.metric("repairs_total") > 0.0 && api.metric("rollbacks_total") > 0.0);
    let gauges = [r#"matches{status="running"}"#, r#"peers{role="player"}"#];
    assert_eq!(gauges.map(|series| host.api.metric(series)), [1.0, 2.0]);
    let report = host.end(&booking);
    let [predictor, _] = players.map(|mut player| player.finish(0));
    check_replay(folder, &booking, &report);

    assert_eq!(gauges.map(|series| host.api.metric(series)), [0.0; 2]);
    let once = ["desyncs_total", "repairs_total", "matches_started_total", "matches_over_total"];
    assert_eq!(once.map(|series| host.api.metric(series)), [1.0; 4]);
    assert_eq!([&report["desyncs"], &report["resyncs"]], [1, 1]);
    assert_eq!(Some(host.api.metric("tick_seconds_count")), report["tick"].as_f64());
    assert_eq!(host.api.metric(r#"disconnects_total{reason="finished"}"#), 2.0);
    assert!(Some(host.api.metric("rollbacks_total")) <= predictor["rollbacks"].as_f64());
    booking
}

#[test]
fn a_desync_shows_in_the_metrics_the_json_log_and_the_evidence() {
    let folder = folder();
    let mut host = Host::start(&folder, " --log-format json --no-forwarding");
    let series = |host: &Host| {
        let text = host.api.ask("GET /metrics", "").body;
        let lines = text.lines().filter(|it| !it.starts_with('#') && !it.contains("{code="));
        Vec::from_iter(lines.map(|line| line.split(' ').next().unwrap().to_owned()))
    };
    let before = series(&host);
    let booking = play_through_a_desync(&mut host);
    assert_eq!(series(&host), before, "no match or peer may add a series");
    for flowing in ["live_sent_bytes_total", "bulk_sent_bytes_total", "received_bytes_total"] {
        assert!(host.api.metric(flowing) > 0.0, "{flowing}");
    }
    let manual = std::fs::read_to_string(repository().join("docs/hosting.md")).unwrap();
    let text = host.api.ask("GET /metrics", "").body;
    for name in text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()) {
        assert!(manual.contains(&format!("`{}`", name.strip_prefix("instep_").unwrap())), "{name}");
    }
    let evidence = format!("data/matches/{}/desync-tick-5-seat-1.evidence", booking.id);
    folder.run(&format!("explain {evidence}")).expect(1, &["squad.strength"]);

    host.process.signal("TERM");
    host.process.finish(0);
    let log = host.process.log();
    let lines = Vec::from_iter(log.lines().map(|it| serde_json::from_str::<Value>(it).unwrap()));
    let says = |line: &&Value| line["message"].as_str().unwrap().contains("seat 1 is repaired");
    assert_eq!(lines.iter().find(says).unwrap()["span"]["id"], booking.id);
    assert!(lines.iter().find(says).unwrap()["tick"].is_u64());
    assert!(lines.iter().all(|line| !line["tick"].is_string()));
    let mut secrets = booking.tickets.iter().chain([&host.api.token]);
    assert!(secrets.all(|secret| !log.contains(&secret[secret.len() - 30..])));
}

#[test]
#[ignore = "it needs `prometheus` and `promtool`: `just soak-host` runs it"]
fn prometheus_scrapes_a_host_through_a_desync() {
    let folder = folder();
    let mut host = Host::start(&folder, " --no-forwarding");
    let job = json!({ "job_name": "host", "static_configs": [{ "targets": [host.api.address] }] });
    let config = json!({ "global": { "scrape_interval": "200ms" }, "scrape_configs": [job] });
    folder.write("prometheus.yml", config.to_string());
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let child = Command::new("prometheus")
        .args(["--config.file=prometheus.yml", "--storage.tsdb.path=series"])
        .arg(format!("--web.listen-address={address}"))
        .current_dir(folder.path(""))
        .stderr(File::create(folder.path("prometheus.log")).unwrap())
        .spawn()
        .expect("install `prometheus`");
    let mut prometheus = Process { folder: &folder, name: "prometheus".to_owned(), child };
    prometheus.wait_for("Server is ready", 1);
    prometheus.wait_until(|_| TcpStream::connect(&address).is_ok());
    let queries = Matchmaker { address, token: String::new() };
    let mut expect = |query: &str, value: &str| {
        prometheus.wait_until(|_| {
            let answer = queries.ask(&format!("GET /api/v1/query?query={query}"), "").json(200);
            answer["data"]["result"][0]["value"][1] == value
        });
    };
    expect("instep_desyncs_total", "0");
    play_through_a_desync(&mut host);
    expect("instep_desyncs_total", "1");
    expect("instep_repairs_total", "1");
    expect("max(max_over_time(instep_peers[10m]))", "2");
    expect("sgn(histogram_quantile(0.99,instep_tick_seconds_bucket))", "1");
    expect("min_over_time(up[10m])", "1");

    folder.write("metrics", host.api.ask("GET /metrics", "").body);
    let text = File::open(folder.path("metrics")).unwrap();
    let checked = Command::new("promtool").args(["check", "metrics"]).stdin(text).output().unwrap();
    assert!(checked.status.success(), "{checked:?}");
}
