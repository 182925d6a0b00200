//! Stand-ins for parts of the C library, each for one twin.
//!
//! Only the C library sees every reading of the clock, and every call of a maths routine. So a few
//! lines of C stand in for those, built by the `cc` that Rust links with.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tempfile::TempDir;

const PRELOAD: &str = "LD_PRELOAD";
/// The leaping clock is wrong by more than this.
const YEAR: Duration = Duration::from_hours(365 * 24);

pub(super) struct Preload {
    library: PathBuf,
    _folder: TempDir,
}

impl Preload {
    /// A clock that leaps whenever it is read. None where it cannot be built, or has no effect.
    pub(super) fn leaping_clock() -> Option<Preload> {
        let clock = Preload::build(include_str!("leaping_clock.c"))?;
        let mut date = Command::new("date");
        clock.give_to(date.arg("+%s").stderr(Stdio::null()));
        let seconds = String::from_utf8(date.output().ok()?.stdout).ok()?.trim().parse().ok()?;
        (UNIX_EPOCH + Duration::from_secs(seconds) > SystemTime::now() + YEAR).then_some(clock)
    }

    /// Maths routines whose inexact results are a little off.
    pub(super) fn other_maths() -> Option<Preload> {
        Preload::build(include_str!("other_maths.c"))
    }

    fn build(text: &str) -> Option<Preload> {
        if !cfg!(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static"))) {
            return None;
        }
        let folder = tempfile::tempdir().ok()?;
        let [source, library] = ["preload.c", "preload.so"].map(|name| folder.path().join(name));
        std::fs::write(&source, text).ok()?;
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-fno-builtin", "-o"]).args([&library, &source]).arg("-ldl");
        cc.output().ok()?.status.success().then_some(Preload { library, _folder: folder })
    }

    pub(super) fn give_to(&self, command: &mut Command) {
        let mut libraries = env::var_os(PRELOAD).unwrap_or_default();
        libraries.extend([" ".as_ref(), self.library.as_os_str()]);
        command.env(PRELOAD, libraries);
    }
}
