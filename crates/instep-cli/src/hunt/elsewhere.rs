//! The surroundings of the `environment` twins.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use instep_hunt::workers::{ELSEWHERES, Surrounding};
use tempfile::TempDir;

use super::preload::Preload;

struct Place {
    locale: &'static str,
    /// As POSIX writes it, which needs no files.
    time_zone: &'static str,
    /// Of the variables that the game's source names.
    value: &'static str,
    /// Whether all other variables are removed.
    is_bare: bool,
}

/// Whatever a user's own locale and time zone are, one of these differs.
const PLACES: [Place; ELSEWHERES as usize] = [
    Place { locale: "de_DE.UTF-8", time_zone: "LINT-14", value: "1", is_bare: false },
    Place { locale: "en_US.UTF-8", time_zone: "MART9:30", value: "3", is_bare: true },
];

const LOCALE: [&str; 6] = ["LANG", "LANGUAGE", "LC_ALL", "LC_NUMERIC", "LC_COLLATE", "LC_TIME"];
const FOLDERS: [&str; 6] = ["HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "XDG_CONFIG_HOME"];
const NAMES: [&str; 6] = ["USER", "USERNAME", "LOGNAME", "HOSTNAME", "TERM", "SHELL"];
/// The starts of the variables that a process may need in order to run, or that tools watch it by.
const KEPT: [&str; 8] = ["LD_", "DYLD_", "RUST_", "QEMU_", "LLVM_", "ASAN_", "SYSTEMROOT", "PATH"];
/// The C library then picks the maths routines of an old processor.
const OLD_PROCESSOR: &str = "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4,-AVX2_Usable,-FMA_Usable";

/// A locale that the GNU C library always has.
const PLAIN_LOCALE: &str = "/usr/lib/locale/C.utf8";
/// The C library's file for numbers such as `1.000,5`: a magic number, a count, six offsets, and then
/// the decimal point, the separator, the grouping, the first two as wide characters, and the codeset.
const NUMERIC_HEAD: [u32; 8] = [0x2003_1114, 6, 32, 34, 36, 40, 44, 48];

const ABOUT: &str = "other time zones, working folders, variables and cores";

pub(super) struct Elsewhere {
    /// Those twins work in it.
    folder: TempDir,
    has_locale: bool,
    maths: Option<Preload>,
}

impl Elsewhere {
    pub(super) fn new(scratch: &Path) -> io::Result<Elsewhere> {
        let folder = tempfile::tempdir_in(scratch)?;
        fs::create_dir(folder.path().join("home"))?;
        // Few machines have the locale installed. Without it, its variables are still set.
        let has_locale =
            write_locale(&folder.path().join("locales").join(PLACES[0].locale)).is_ok();
        Ok(Elsewhere { folder, has_locale, maths: Preload::other_maths(scratch) })
    }

    pub(super) fn about(&self) -> String {
        let maths = self.maths.as_ref().map_or("", |_| "; with another maths library");
        let doubt = if self.has_locale { "" } else { " if that is installed" };
        format!("in {}{doubt}, with {ABOUT}{maths}", PLACES[0].locale)
    }

    /// Moves a worker there. `named` are the variables that the game may read.
    pub(super) fn send(
        &self,
        command: &mut Command,
        (number, only): (u8, Option<Surrounding>),
        named: &BTreeSet<String>,
    ) {
        let (place, home) =
            (&PLACES[usize::from(number) % PLACES.len()], self.folder.path().join("home"));
        let differs = |surrounding| only.is_none_or(|only| only == surrounding);
        if differs(Surrounding::Variables) {
            let is_free = |name: &str| {
                let is_kept = KEPT.iter().any(|start| name.to_uppercase().starts_with(start));
                !is_kept && !name.starts_with("LC_") && !LOCALE.contains(&name) && name != "TZ"
            };
            let present = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
            for name in present.filter(|name| place.is_bare && is_free(name)) {
                command.env_remove(name);
            }
            let unset = named
                .iter()
                .filter(|name| is_free(name) && (!place.is_bare || env::var_os(name).is_none()));
            command.envs(unset.map(|name| (name, place.value)));
            if !place.is_bare {
                command.envs(NAMES.map(|name| (name, "someone-else")));
            }
            command.envs(FOLDERS.map(|name| (name, &home)));
        }
        if differs(Surrounding::Locale) {
            command.envs(LOCALE.map(|name| (name, place.locale)));
            command.env("LOCPATH", self.folder.path().join("locales"));
        }
        if differs(Surrounding::TimeZone) {
            command.env("TZ", place.time_zone);
        }
        if differs(Surrounding::Folder) {
            command.current_dir(&home).env("PWD", &home);
        }
        if differs(Surrounding::Processor) && place.is_bare {
            command.arg("--one-core").env("GLIBC_TUNABLES", OLD_PROCESSOR);
        }
        if let Some(maths) = &self.maths
            && differs(Surrounding::Maths)
            && !place.is_bare
        {
            maths.give_to(command);
        }
    }
}

/// A copy of the plain locale, with a decimal comma.
fn write_locale(folder: &Path) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(PLAIN_LOCALE).follow_links(true) {
        let entry = entry?;
        let copy = folder.join(entry.path().strip_prefix(PLAIN_LOCALE).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?
        } else {
            fs::write(copy, fs::read(entry.path())?)?
        }
    }
    let (head, wide) =
        (NUMERIC_HEAD.map(u32::to_ne_bytes), [',', '.'].map(|it| u32::from(it).to_ne_bytes()));
    let numeric = [head.as_flattened(), b",\0.\0\x03\x03\0\0", wide.as_flattened(), b"UTF-8\0"];
    fs::write(folder.join("LC_NUMERIC"), numeric.concat())
}

/// Makes this process believe that the machine has one core, where that can be done.
pub(super) fn keep_to_one_core() {
    #[cfg(target_os = "linux")]
    {
        let mut cores = rustix::thread::CpuSet::new();
        cores.set(rustix::thread::sched_getcpu());
        let _ = rustix::thread::sched_setaffinity(None, &cores);
    }
}
