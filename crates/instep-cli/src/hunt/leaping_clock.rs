//! A clock that leaps whenever it is read, for one `stall` twin.
//!
//! A twin can be held up only where it calls the engine, and a time budget may lie between two such
//! calls. Only the C library sees every reading of the clock. So a few lines of C stand in for it,
//! built by the `cc` that Rust links with.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tempfile::TempDir;

const PRELOAD: &str = "LD_PRELOAD";
/// The clock is wrong by more than this.
const YEAR: Duration = Duration::from_hours(365 * 24);

pub(super) struct LeapingClock {
    library: PathBuf,
    _folder: TempDir,
}

impl LeapingClock {
    /// None where it cannot be built, or has no effect.
    pub(super) fn build() -> Option<LeapingClock> {
        if !cfg!(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static"))) {
            return None;
        }
        let folder = tempfile::tempdir().ok()?;
        let [source, library] = ["clock.c", "clock.so"].map(|name| folder.path().join(name));
        std::fs::write(&source, include_str!("leaping_clock.c")).ok()?;
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-o"]).args([&library, &source]).output().ok()?;
        let clock = LeapingClock { library, _folder: folder };
        let mut date = Command::new("date");
        clock.give_to(date.arg("+%s").stderr(Stdio::null()));
        let seconds = String::from_utf8(date.output().ok()?.stdout).ok()?.trim().parse().ok()?;
        (UNIX_EPOCH + Duration::from_secs(seconds) > SystemTime::now() + YEAR).then_some(clock)
    }

    pub(super) fn give_to(&self, command: &mut Command) {
        let mut libraries = env::var_os(PRELOAD).unwrap_or_default();
        libraries.extend([" ".as_ref(), self.library.as_os_str()]);
        command.env(PRELOAD, libraries);
    }
}
