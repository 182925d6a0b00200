//! The siege over the network: simulated, and with real processes on loopback.

mod faults;
#[cfg(unix)]
mod host;
#[cfg(unix)]
mod process;
#[cfg(unix)]
mod processes;
mod soak;
mod worlds;

use crate::program::Folder;

#[test]
fn a_seed_of_the_soak_holds_with_a_server_that_simulates() {
    let report = soak::soak(0).unwrap_or_else(|flaw| panic!("{flaw}"));
    assert!(report.desyncs.iter().any(|desync| desync.is_by_difference));
}

#[test]
fn a_seed_of_the_soak_holds_with_a_relay() {
    let report = soak::soak(4).unwrap_or_else(|flaw| panic!("{flaw}"));
    assert!(report.desyncs.iter().any(|desync| desync.is_by_difference));
}

#[test]
fn netsim_gives_the_bytes_and_the_time_of_a_repair() {
    let folder = Folder::new();
    let run = |flags| {
        let report =
            folder.json(&format!("netsim --agents 1500 --ticks 30 --rtt 100 --jitter 0{flags}"));
        ["repair_bytes", "repair_ms"].map(|key| report[key].as_u64().unwrap())
    };
    assert_eq!(run(""), [0, 0]);
    for flags in [" --corrupt 1@10", " --corrupt 1@10 --relay --players 3"] {
        // Whole snapshots would take about five times the most.
        let [bytes, ms] = run(flags);
        assert!((1000..20_000).contains(&bytes) && (100..400).contains(&ms), "{bytes}, {ms} ms");
    }
}

#[test]
fn netsim_repairs_rejoins_records_and_keeps_evidence() {
    let folder = Folder::new();
    let report = folder.json(
        "netsim --agents 40 --ticks 120 --players 3 --spectators 1 --rtt 40..300 --loss 5 --relay \
         --corrupt 1@30 --drop 0@50 --rejoin 0@70 --drop 3@90 --record a.replay --evidence kept",
    );
    let verified = folder.json("verify a.replay");
    assert_eq!(report["hashes"].as_array().unwrap(), &vec![verified["hash"].clone(); 3]);
    assert_eq!(
        ["tick", "desyncs", "resyncs", "stalled_ticks"].map(|key| &report[key]),
        [120, 1, 1, 0]
    );
    folder.run("explain kept/desync-tick-30-seat-1.evidence").expect(1, &["squad.strength"]);
}

#[test]
fn netsim_predicts_and_reports_the_response_either_way() {
    let folder = Folder::new();
    let run = |flags| {
        folder.json(format!("netsim --agents 200 --ticks 150 --rtt 150 {flags}").trim_end())
    };
    let [plain, predicted, delayed] =
        ["", "--predict 8 --loss 5 --corrupt 1@60", "--predict 8 --input-delay 2"].map(run);
    let number = |report: &serde_json::Value, key: &str| report[key].as_u64().unwrap();
    assert!(number(&plain, "response_ms_p50") >= 150, "{plain}");
    assert_eq!(["rollbacks", "resimulated_ticks", "late_commands"].map(|key| &plain[key]), [0; 3]);
    assert!(number(&predicted, "response_ms_p50") <= 55, "{predicted}");
    assert!(
        number(&predicted, "resimulated_ticks") > 0 && predicted["resyncs"] == 1,
        "{predicted}"
    );
    assert!((140..=160).contains(&number(&delayed, "response_ms_p50")), "{delayed}");
    assert_eq!([&plain, &delayed].map(|it| number(it, "input_delay_ms")), [0, 100]);
    assert!((1..=8).contains(&number(&predicted, "deepest_rollback")), "{predicted}");
    let [given, run, late] =
        ["given", "run", "after_end"].map(|it| number(&plain, &format!("commands_{it}")));
    assert_eq!(given, run + late);
}

#[test]
fn a_relay_that_plays_past_the_end_has_the_outcome_of_the_tick_that_decided_it() {
    let folder = Folder::new();
    folder.write("short.toml", "agents = 400\nticks = 400\nsquad_size = 20\n");
    let report = folder.json("netsim short.toml --seed 7 --relay --rtt 150..300 --record a");
    assert!(report["tick"].as_u64() > Some(400) && report["outcome_tick"] == 400);
    for line in ["verify a", "info a", "inspect a --tick 400"] {
        let other = folder.json(line);
        assert_eq!([&other["outcome"], &other["outcome_tick"]], [&report["outcome"], &400.into()]);
    }
}

#[test]
fn netsim_repeats_from_its_seed_and_renews_the_salt_unless_told_not_to() {
    let folder = Folder::new();
    let hash = |flag| folder.json(&format!("netsim --agents 20 --ticks 30{flag}"))["hash"].clone();
    assert!(hash("") == hash("") && hash("") != hash(" --fixed-salt"));
}

#[test]
fn netsim_says_when_its_script_left_nothing_to_show() {
    let folder = Folder::new();
    folder.write("short.toml", "agents = 4\nticks = 30\n");
    let run = |script: &str| folder.run(&format!("netsim short.toml {script}"));
    run("--drop 0@5 --drop 1@9").expect(1, &["no player was left"]);
    run("--drop 0@5 --drop 1@9 --relay --ticks 30").expect(1, &["no player was left"]);
    run("--corrupt 1@31").expect(2, &["`--corrupt 1@31` is past the match's last tick, 30"]);
    run("--drop 1@5 --corrupt 1@9").expect(0, &["`--corrupt 1@9` did nothing"]);
    assert_eq!(folder.json("netsim short.toml --corrupt 1@30")["resyncs"], 1);
}

#[test]
fn wrong_options_are_refused_before_any_file_is_made() {
    let folder = Folder::new();
    folder.write("keys", "\u{feff}{\"secret\": \"abcd\"}\r\n");
    folder.write("portless", format!(r#"{{"secret": "{:064}", "advertise": "localhost"}}"#, 0));
    for (line, words) in [
        ("netsim --agents 2 --corrupt 2@5 --record a", "there is no peer 2"),
        ("netsim --agents 2 --ticks 9 --corrupt 1@10 --record a", "`--corrupt 1@10` is past"),
        ("netsim --agents 2 --ticks 9 --join 1@10 --record a", "the match's last tick, 9"),
        ("serve --advertise localhost --record a", "give HOST:PORT"),
        ("serve --advertise http://localhost:1 --record a", "give HOST:PORT"),
        ("serve --advertise localhost:65536 --record a", "give HOST:PORT"),
        ("serve --advertise 127.0.0.256:1 --record a", "give HOST:PORT"),
        ("serve --advertise ::1:1 --record a", "give HOST:PORT"),
        ("serve --advertise :1 --record a", "give HOST:PORT"),
        ("serve --advertise 0.0.0.0:1 --record a", "nobody can connect"),
        ("serve --advertise localhost:0 --record a", "nobody can connect"),
        ("serve --keys portless --record a", "for `advertise`, give HOST:PORT"),
        ("join instep1-AAAA --addr localhost", "give HOST:PORT"),
        ("netsim --drop 1 --record a", "`1@300`"),
        ("netsim --rtt 300..40 --record a", "the least first"),
        ("netsim --predict 121 --record a", "0..=120"),
        ("netsim --rollback-budget 5 --record a", "--predict"),
        ("netsim --loss 100 --record a", "from 0 to 90"),
        ("serve --speed 0 --record a", "a speed is"),
        ("serve --players 0 --record a", "--players"),
        ("serve --listen 127.0.0.1 --record a", "cannot listen on 127.0.0.1"),
        ("serve --tickets a --record a", "would write over"),
        ("serve --agents 2 --tickets nowhere/tickets --record a", "cannot write nowhere/tickets"),
        ("serve --keys keys --record a", "`secret` must be 32 bytes"),
        ("serve --resume a", "cannot read a"),
        ("join hello", "that is no ticket"),
        ("join instep1-AAAA", "damaged or cut short"),
    ] {
        folder.run(line).expect(2, &[words]);
        assert!(!folder.path("a").exists(), "{line}");
    }
}
