//! Stand-ins for parts of the C library, each for one twin.
//!
//! Only the C library sees every reading of the clock, and every call of a maths routine. So a few
//! lines of C stand in for those, built by the `cc` that Rust links with.

use std::env;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tempfile::TempDir;

const LIBRARY: &str = "instep-preload.so";
/// The leaping clock is wrong by more than this.
const YEAR: Duration = Duration::from_hours(365 * 24);

pub(super) struct Preload {
    folder: TempDir,
}

impl Preload {
    /// A clock that leaps whenever it is read. None where it cannot be built, or has no effect.
    pub(super) fn leaping_clock(scratch: &Path) -> Option<Preload> {
        let clock = Preload::build(include_str!("leaping_clock.c"), scratch)?;
        let seconds = String::from_utf8(clock.date()?).ok()?.trim().parse().ok()?;
        (UNIX_EPOCH + Duration::from_secs(seconds) > SystemTime::now() + YEAR).then_some(clock)
    }

    /// Maths routines whose inexact results are a little off. None where they cannot be built or loaded.
    pub(super) fn other_maths(scratch: &Path) -> Option<Preload> {
        Preload::build(include_str!("other_maths.c"), scratch)
            .filter(|maths| maths.date().is_some())
    }

    /// What `date` prints with this library, unless the loader complains.
    fn date(&self) -> Option<Vec<u8>> {
        let mut date = Command::new("date");
        self.give_to(date.arg("+%s"));
        date.output().ok().filter(|output| output.stderr.is_empty()).map(|output| output.stdout)
    }

    fn build(text: &str, scratch: &Path) -> Option<Preload> {
        if !cfg!(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static"))) {
            return None;
        }
        let folder = tempfile::tempdir_in(scratch).ok()?;
        let [source, library] = ["preload.c", LIBRARY].map(|name| folder.path().join(name));
        std::fs::write(&source, text).ok()?;
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-fno-builtin", "-o"]).args([&library, &source]).arg("-ldl");
        cc.output().ok()?.status.success().then_some(Preload { folder })
    }

    /// The library is named without its folder, since a space would end a path in the list.
    pub(super) fn give_to(&self, command: &mut Command) {
        let added = [("LD_PRELOAD", LIBRARY.as_ref()), ("LD_LIBRARY_PATH", self.folder.path())];
        for (variable, item) in added {
            let mut list = item.as_os_str().to_owned();
            let rest = env::var_os(variable).filter(|rest| !rest.is_empty());
            rest.iter().for_each(|rest| list.extend([":".as_ref(), rest.as_os_str()]));
            command.env(variable, list);
        }
    }
}
