//! A hunt that is stopped, or whose program is rebuilt, while it runs.

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, UNIX_EPOCH};

use crate::program::Folder;

/// A long hunt by a copy of the program, once it has made its temporary files.
fn start(folder: &Folder) -> Child {
    // A file that this process has had open for writing may be too busy to run.
    let copy =
        Command::new("cp").arg(env!("CARGO_BIN_EXE_instep")).arg(folder.path("copy")).status();
    assert!(copy.unwrap().success());
    fs::create_dir(folder.path("tmp")).unwrap();
    let mut hunt = Command::new(folder.path("copy"))
        .args("hunt --agents 20 --ticks 20 --vary environment --seeds 2000".split(' '))
        .current_dir(folder.path(""))
        .env("TMPDIR", folder.path("tmp"))
        .stdout(Stdio::null())
        .stderr(File::create(folder.path("log")).unwrap())
        .spawn()
        .unwrap();
    let has_locale = || {
        let below = |path| fs::read_dir(path).into_iter().flatten().flatten().map(|it| it.path());
        below(folder.path("tmp")).flat_map(below).any(|path| path.join("home").exists())
    };
    while !has_locale() {
        assert!(hunt.try_wait().unwrap().is_none(), "{}", folder.text("log"));
        std::thread::sleep(Duration::from_millis(20));
    }
    hunt
}

#[test]
fn a_signal_leaves_no_temporary_files() {
    let folder = Folder::new();
    let mut hunt = start(&folder);
    let line = format!("kill -s TERM {}", hunt.id());
    assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    assert_eq!(hunt.wait().unwrap().code(), Some(143), "{}", folder.text("log"));
    assert_eq!(fs::read_dir(folder.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_rebuild_is_named_and_is_no_finding() {
    let folder = Folder::new();
    let mut hunt = start(&folder);
    File::open(folder.path("copy")).unwrap().set_modified(UNIX_EPOCH).unwrap();
    assert_eq!(hunt.wait().unwrap().code(), Some(2), "{}", folder.text("log"));
    assert!(folder.text("log").contains("was rebuilt during the hunt"), "{}", folder.text("log"));
    assert!(!folder.path("findings").exists());
}
