//! What a command may write over, and what it must leave alone.

use std::fs::{self, File};

use crate::program::Folder;

const SMALL: &str = "--agents 10 --ticks 2";
const HUNT: &str = "hunt --agents 700 --ticks 8 --plant stale-cache --vary cache --no-shrink";

/// Each output's kind, and a command that ends in its flag. `s`, `r` and `e` are its inputs.
const WRITERS: [(&str, &str); 11] = [
    ("snapshot", "run --agents 10 --ticks 2 --save"),
    ("snapshot", "inspect r --save"),
    ("snapshot", "upgrade s --save"),
    ("hashes", "run --agents 10 --ticks 2 --hashes"),
    ("svg", "inspect s --svg"),
    ("svg", "tree show trees/army.xml --svg"),
    ("html", "explain e --html"),
    ("report", "verify r --report"),
    ("report", "hunt --agents 10 --ticks 2 --vary order --report"),
    ("junit", "verify r --junit"),
    ("export", "hunt --agents 10 --ticks 2 --export"),
];

fn with_inputs() -> Folder {
    let folder = Folder::with_assets();
    folder.json(&format!("run {SMALL} --save s --record r"));
    folder.json("netsim --agents 4 --ticks 9 --corrupt 1@3 --evidence .");
    fs::rename(folder.path("desync-tick-3-seat-1.evidence"), folder.path("e")).unwrap();
    folder
}

#[test]
fn an_output_replaces_its_own_kind_an_empty_file_and_with_force_anything() {
    let folder = with_inputs();
    let mut files = vec![("replay", folder.read("r")), ("evidence", folder.read("e"))];
    files.extend(["siege.toml", "trees/army.xml"].map(|name| (name, folder.read(name))));
    files.push(("numbers", b"1 2\n3 4\n".to_vec()));
    let succeeds = |line: String| {
        let ran = folder.run(&line);
        assert_eq!(ran.code, i32::from(line.starts_with("explain")), "{line}: {}", ran.err);
    };
    for (kind, line) in WRITERS {
        folder.write("out", "");
        succeeds(format!("{line} out"));
        files.push((kind, folder.read("out")));
    }
    for (kind, line) in WRITERS {
        for (other, bytes) in &files {
            folder.write("out", bytes);
            if *other == kind {
                succeeds(format!("{line} out"));
                continue;
            }
            let ran = folder.run(&format!("{line} out"));
            ran.expect(2, &["would write over", "out", "--force"]);
            assert!(ran.out.is_empty() && folder.read("out") == *bytes, "{line} over {other}");
        }
        folder.write("out", "precious");
        succeeds(format!("{line} out --force"));
        assert!(folder.read("out").len() > "precious".len(), "{line}");
    }
    let names = fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(names.filter(|name| name.to_string_lossy().starts_with('.')).count(), 0);
}

#[test]
fn a_refusal_comes_before_any_file_is_touched() {
    let folder = with_inputs();
    folder.json("verify r --report report");
    let before = ["s", "r", "report"].map(|name| folder.read(name));
    for line in [
        "run --agents 10 --ticks 4000000000 --record new --save r",
        "run --agents 10 --ticks 4000000000 --save s --hashes new --record r",
        "run --agents 10 --ticks 2 --save new --hashes ./new --force",
        "netsim --agents 10 --ticks 4000000000 --record s",
        "inspect r --svg new --save r",
        "inspect r --svg new --save new",
        "verify r --report report --junit s",
        "upgrade s --save ./s",
        "serve --agents 2 --record new --tickets siege.toml",
        "serve --agents 2 --keys new --tickets r",
        "serve --agents 2 --keys new --record r",
    ] {
        folder.run(line).expect(2, &["would write over"]);
        assert!(!folder.path("new").exists(), "{line}");
        assert!(before == ["s", "r", "report"].map(|name| folder.read(name)), "{line}");
    }
    folder.json("upgrade s --save s --force");
    folder.json("run --resume s --ticks 3 --save s");
    folder.write("empty", "");
    folder.json(&format!("run {SMALL} --record empty"));
}

#[cfg(unix)]
#[test]
fn a_file_that_is_being_recorded_is_safe_even_from_force_and_through_a_link() {
    let folder = with_inputs();
    let (file, before) = (File::open(folder.path("r")).unwrap(), folder.read("r"));
    // A recorder holds this lock.
    file.lock().unwrap();
    std::os::unix::fs::symlink("r", folder.path("link")).unwrap();
    for (_, line) in WRITERS {
        folder.run(&format!("{line} link --force")).expect(2, &["is being recorded"]);
    }
    assert!(folder.read("r") == before);
    std::os::unix::fs::symlink("new", folder.path("ahead")).unwrap();
    folder.run(&format!("run {SMALL} --record ahead --save new --force")).expect(2, &["same file"]);
}

#[cfg(unix)]
#[test]
fn a_pipe_or_a_device_is_always_written_and_a_redirected_file_is_added_to() {
    let folder = Folder::new();
    let line = format!("run {SMALL} --hashes /dev/stdout --save /dev/null --record /dev/null");
    let piped = folder.run(&line);
    piped.expect(0, &["\n2 ", "outcome"]);
    folder.write("log", "earlier\n");
    let log = File::options().append(true).open(folder.path("log")).unwrap();
    assert!(folder.command(&line).stdout(log).status().unwrap().success());
    assert_eq!(folder.text("log"), format!("earlier\n{}", piped.out));
}

#[test]
fn hunt_and_demo_replace_only_the_files_that_they_made() {
    let folder = with_inputs();
    let found = folder.run(&format!("{HUNT} --json")).objects().remove(0);
    let finding = &found["findings"][0];
    let [case, evidence] =
        [&finding["case"]["file"], &finding["evidence"]].map(|path| path.as_str().unwrap());
    folder.run(HUNT).expect(1, &["differs"]);
    folder.json("demo --out d");
    folder.json("demo --out d");
    for (line, path, foreign) in [
        (HUNT, case, "r"),
        (HUNT, evidence, "e"),
        (HUNT, case, "d/match.replay"),
        ("demo --out d", "d/match.replay", "r"),
        ("demo --out d", "d/desync.evidence", "e"),
    ] {
        let own = folder.read(path);
        folder.write(path, folder.read(foreign));
        let ran = folder.run(line);
        ran.expect(2, &["did not make", "--force"]);
        assert!(ran.out.is_empty() && folder.read(path) == folder.read(foreign), "{path}");
        folder.write(path, own);
    }
    folder.write(case, folder.read("r"));
    folder.run(&format!("{HUNT} --force")).expect(1, &["differs"]);
    assert!(folder.read(case) != folder.read("r"));
}

#[test]
fn the_command_line_leaves_a_games_json_maps_sorted_and_its_own_keys_in_order() {
    let map = serde_json::json!({ "b": 1, "a": 2 });
    assert_eq!(Vec::from_iter(map.as_object().unwrap().keys()), ["a", "b"]);
    let folder = Folder::new();
    assert!(folder.run(&format!("run {SMALL}")).out.starts_with("tick "));
    assert!(folder.run(&format!("run {SMALL} --json")).out.starts_with(r#"{"tick":2,"hash":"#));
}

/// Only the system calls show this, so it needs `strace`.
#[cfg(target_os = "linux")]
#[test]
fn a_folder_is_synced_after_a_file_is_created_or_renamed_in_it() {
    use std::io::Write;
    use std::process::Command;

    if !Command::new("strace").arg("true").output().is_ok_and(|it| it.status.success()) {
        // Straight to the stream, since the harness hides what a passing test prints.
        let said = b"\nLEFT OUT, since `strace` does not run here: the check of synced folders\n";
        return std::io::stderr().write_all(said).unwrap();
    }
    let folder = Folder::new();
    fs::create_dir(folder.path("out")).unwrap();
    for line in [
        "run --agents 4 --ticks 2 --save out/save",
        "run --agents 4 --ticks 2 --record out/replay",
        "netsim --agents 4 --ticks 9 --corrupt 1@3 --evidence out",
    ] {
        let mut strace = Command::new("strace");
        strace.args(["-f", "-y", "-o", "calls", "-e", "trace=%file,fsync"]);
        strace.arg(env!("CARGO_BIN_EXE_instep")).args(line.split(' '));
        assert!(strace.current_dir(folder.path("")).output().unwrap().status.success());
        let calls = folder.text("calls");
        let is_change = |call: &&str| {
            ["rename", "O_CREAT", "link"].iter().any(|it| call.contains(it))
                && !call.contains("readlink")
        };
        let mut after_last_change = calls.lines().rev().take_while(|call| !is_change(call));
        let is_sync = |call: &str| call.contains("fsync(") && call.contains("/out>");
        assert!(after_last_change.any(is_sync), "{line}:\n{calls}");
    }
}
