//! Snapshots: their schema and state, and then a restore and some ticks.

#![no_main]

use std::sync::LazyLock;

use instep::{Sim, Snapshot};
use instep_fuzz::{GAME, SETUP, forge, play, show};

static SIM: LazyLock<Sim<skirmish::Command>> = LazyLock::new(|| GAME.start(SETUP.clone()).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(snapshot) = Snapshot::from_bytes(&forge::snapshot(bytes)) {
        show(&snapshot, &SIM.snapshot());
        play(SIM.restore(&snapshot));
    }
});
