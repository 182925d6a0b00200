//! The siege over the network: simulated, and with real processes on loopback.

#[cfg(unix)]
mod processes;
mod soak;
mod worlds;

use crate::program::Folder;

#[test]
fn a_seed_of_the_soak_holds_with_a_server_that_simulates() {
    soak::soak(0).unwrap_or_else(|flaw| panic!("{flaw}"));
}

#[test]
fn a_seed_of_the_soak_holds_with_a_relay() {
    soak::soak(4).unwrap_or_else(|flaw| panic!("{flaw}"));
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
fn wrong_options_are_refused_before_any_file_is_made() {
    let folder = Folder::new();
    folder.write("keys", "\u{feff}{\"secret\": \"abcd\"}\r\n");
    for (line, words) in [
        ("netsim --agents 2 --corrupt 2@5 --record a", "there is no peer 2"),
        ("netsim --drop 1 --record a", "`1@300`"),
        ("netsim --rtt 300..40 --record a", "the least first"),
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
