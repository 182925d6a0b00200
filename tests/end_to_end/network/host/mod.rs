//! `host` as a real process.

mod api;
#[cfg(target_os = "linux")]
mod crashes;
mod lifecycle;
mod matchmaker;
mod monitoring;

use serde_json::Value;

use self::matchmaker::{Booking, Matchmaker};
use super::process::Process;
use crate::program::Folder;

/// A folder with the scenarios `short.toml`, which is decided at tick 20, and `long.toml`.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("scenarios/short.toml", "agents = 8\nticks = 20\n");
    folder.write("scenarios/long.toml", "agents = 40\nticks = 1000000\nsquad_size = 4\n");
    folder
}

struct Host<'a> {
    process: Process<'a>,
    api: Matchmaker,
}

impl<'a> Host<'a> {
    fn start(folder: &'a Folder, more: &str) -> Host<'a> {
        let line = format!("host --data data --scenarios scenarios{more}");
        Host::of(Process::start(folder, "host", &line))
    }

    fn of(mut process: Process<'a>) -> Host<'a> {
        let folder = process.folder;
        process.wait_for("listening on", 1);
        process.wait_until(|_| folder.text("host.out").ends_with('\n'));
        Host { process, api: Matchmaker::new(&folder.text("host.out"), &folder.path("data")) }
    }

    fn join(&self, booking: &Booking, seat: usize, more: &str) -> Process<'a> {
        let line = format!("join {} --bot{more}", booking.tickets[seat]);
        Process::start(self.process.folder, &format!("{}-{seat}", booking.id), &line)
    }

    #[track_caller]
    fn wait_until(&mut self, is_done: impl Fn(&Matchmaker) -> bool) {
        self.process.wait_until(|_| is_done(&self.api));
    }

    /// Gives the match's report once it has that status.
    #[track_caller]
    fn wait_for(&mut self, booking: &Booking, status: &str) -> Value {
        self.wait_until(|api| api.report(booking)["status"] == status);
        self.api.report(booking)
    }

    /// Gives the last report of a match that it has ended.
    #[track_caller]
    fn end(&mut self, booking: &Booking) -> Value {
        let answer = self.api.ask(&format!("DELETE /matches/{}", booking.id), "");
        if answer.code == 202 { self.wait_for(booking, "over") } else { answer.json(200) }
    }
}

/// A match's replay, by its path in the test's folder.
fn replay_of(booking: &Booking) -> String {
    format!("data/matches/{}/match.replay", booking.id)
}

/// Checks that a match's replay verifies, and ends as its report says.
#[track_caller]
fn check_replay(folder: &Folder, booking: &Booking, report: &Value) {
    let verified = folder.json(&format!("verify {}", replay_of(booking)));
    let keys = ["tick", "hash", "outcome", "outcome_tick"];
    assert_eq!(keys.map(|key| &verified[key]), keys.map(|key| &report[key]));
    let named = std::fs::read(report["replay"].as_str().unwrap()).unwrap();
    assert!(named == folder.read(&replay_of(booking)));
}
