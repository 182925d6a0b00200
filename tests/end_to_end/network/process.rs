//! The program, running in the background.

use std::fs::File;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::program::Folder;

pub(super) const DEADLINE: Duration = Duration::from_secs(120);

/// A running command. It is killed when it is dropped.
pub(super) struct Process<'a> {
    pub(super) folder: &'a Folder,
    pub(super) name: String,
    pub(super) child: Child,
}

impl<'a> Process<'a> {
    pub(super) fn start(folder: &'a Folder, name: &str, line: &str) -> Process<'a> {
        let [out, log] = ["out", "log"]
            .map(|kind| File::create(folder.path(&format!("{name}.{kind}"))).unwrap());
        let child =
            folder.command(&format!("{line} --json")).stdout(out).stderr(log).spawn().unwrap();
        Process { folder, name: name.to_owned(), child }
    }

    pub(super) fn join(folder: &'a Folder, place: usize, more: &str) -> Process<'a> {
        let ticket = folder.text("tickets").lines().nth(place).unwrap().to_owned();
        Process::start(folder, &format!("peer-{place}"), &format!("join {ticket} --bot{more}"))
    }

    pub(super) fn log(&self) -> String {
        self.folder.text(&format!("{}.log", self.name))
    }

    #[track_caller]
    pub(super) fn wait_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < DEADLINE, "{}:\n{}", self.name, self.log());
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    pub(super) fn wait_for(&mut self, words: &str, times: usize) {
        self.wait_until(|process| {
            let has_ended = process.child.try_wait().unwrap().is_some();
            let is_said = process.log().matches(words).count() >= times;
            assert!(is_said || !has_ended, "it ended without `{words}`:\n{}", process.log());
            is_said
        });
    }

    pub(super) fn signal(&self, name: &str) {
        let line = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    }

    #[track_caller]
    pub(super) fn finish(&mut self, code: i32) -> Value {
        self.wait_until(|process| process.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.log());
        serde_json::from_str(&self.folder.text(&format!("{}.out", self.name))).unwrap_or_default()
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
