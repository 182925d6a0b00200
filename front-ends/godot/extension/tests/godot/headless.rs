//! Scripts that need no window.

use std::fs::{self, File};
use std::process;
use std::time::Duration;

use instep::cli::{Json, json};
use instep::front::to_vec2;
use instep::prelude::*;
use instep::replay::Replay;
use skirmish::Command;
use tempfile::TempDir;
use xvfb::Proxy;

use crate::{SIEGE, first_ticket, godot, repairs, source, text, verify};

/// Runs a script in a project until it quits with no error, and gives its stdout and its stderr.
fn run(project: &str, script: &str, arguments: &[&str]) -> (String, String) {
    // Godot goes on for ever after a script's error.
    let output = process::Command::new("timeout")
        .args(["300", &godot(), "--headless", "--no-header", "--path", project, "--script"])
        .args([&source(&format!("tests/{script}")), "--"])
        .args(arguments)
        .output()
        .unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    let is_sound = output.status.success() && !errors.contains("SCRIPT ERROR");
    assert!(is_sound, "{script}: {}\n{out}\n{errors}", output.status);
    (out, errors)
}

/// Runs a script that extends `suite.gd`. Each of its tests must pass. It gives the stderr.
fn run_suite(project: &str, script: &str, arguments: &[&str]) -> String {
    let code = fs::read_to_string(source(&format!("tests/{script}"))).unwrap();
    let names =
        code.lines().filter_map(|line| Some(line.strip_prefix("func test_")?.split_once('(')?.0));
    let wanted = String::from_iter(names.map(|name| format!("ran test_{name}\n")));
    let (out, errors) = run(project, script, arguments);
    assert!(!wanted.is_empty() && out == wanted, "{out}\n{errors}");
    errors
}

fn line_of(state: &Json) -> String {
    format!("{} {}\n", state["tick"], state["hash"].as_str().unwrap())
}

#[test]
fn the_script_gives_the_hashes_of_rust_and_its_replay_verifies() {
    let (folder, path) = (TempDir::new().unwrap(), source("../../tests/bindings/siege.script"));
    let script = fs::read_to_string(&path).unwrap();
    let running = SIEGE.start(script.lines().next().unwrap()).unwrap();
    let mut wanted = String::new();
    for tick in 0.. {
        let due = script.lines().filter_map(|line| line.strip_prefix(&format!("{tick} ")));
        due.for_each(|command| running.submit(command).unwrap());
        if !running.step().unwrap() {
            break;
        }
        wanted += &line_of(&running.state("").unwrap());
    }

    let replay = text(folder.path().join("scripted.replay"));
    let (played, errors) = run(&source("siege"), "scripted.gd", &[&path, &replay]);
    assert_eq!((&played, errors.as_str()), (&wanted, ""));
    let (tick, hash) = verify(replay);
    assert_eq!(played.lines().last().unwrap(), format!("{} {hash}", tick.get()));
    assert!(tick.get() > 100);
}

#[test]
fn the_node_and_its_frame_work_and_a_click_is_exact() {
    let folder = TempDir::new().unwrap();
    let [hosted, clicked] = ["hosted", "clicked"].map(|it| text(folder.path().join(it)));
    assert_eq!(run_suite(&source("siege"), "api.gd", &[&hosted, &clicked]), "");
    assert_eq!(verify(hosted).0, Tick::new(20));

    let mut replay = Replay::open(File::open(clicked).unwrap()).unwrap();
    let sim = skirmish::game().unwrap().start(replay.header().setup().unwrap()).unwrap();
    let given = replay.frame(Tick::new(1)).unwrap().inputs;
    for goal in
        [to_vec2([30.1, 1e-7]), Vec2::new(fx!(30.1), fx!(2)), Vec2::from_ints(16_777_217, -3)]
    {
        let march = Command::March { squads: Vec::new(), goal };
        assert!(given.contains(&sim.encode(Player::new(0), &march).unwrap()), "{goal:?}");
    }
}

#[test]
fn the_sample_and_the_script_of_the_manual_work() {
    let folder = TempDir::new().unwrap();
    let replay = text(folder.path().join("sample.replay"));
    assert_eq!(run_suite(&source("siege"), "sample.gd", &[&replay]), "");
}

#[test]
fn bad_calls_give_errors_and_no_panic() {
    let errors = run_suite(&source("siege"), "misuse.gd", &[]);
    assert!(!errors.contains("panic") && !errors.contains("leaked"), "{errors}");
    // A frame has only the debugger to tell.
    for cause in [
        "a filter has `looks`, `teams` and `ids`, and no `team`",
        "a filter's `teams` must be an array of integers",
        "a place or an area must be finite",
        "fill_multimesh needs a MultiMesh",
    ] {
        assert!(errors.contains(cause), "{cause}: {errors}");
    }
}

#[test]
fn a_game_that_panics_gives_errors() {
    let (project, test) = (TempDir::new().unwrap(), std::env::current_exe().unwrap());
    let library = test.ancestors().nth(2).unwrap().join("examples/libfaulty.so");
    let extension = fs::read_to_string(source("siege/siege.gdextension")).unwrap();
    fs::create_dir(project.path().join(".godot")).unwrap();
    for (name, content) in [
        ("project.godot", "config_version=5\n"),
        ("faulty.gdextension", &extension.replace("res://bin/libsiege_godot.so", &text(library))),
        (".godot/extension_list.cfg", "res://faulty.gdextension\n"),
    ] {
        fs::write(project.path().join(name), content).unwrap();
    }
    run_suite(project.path().to_str().unwrap(), "faulty.gd", &[]);
}

#[test]
fn a_client_that_desyncs_is_repaired_and_says_so() {
    // Without a delay, a repair can begin and end between two frames.
    let proxy = Proxy::new(Duration::from_millis(400));
    let options = json!({
        "arguments": ["--agents=200"], "bot_seats": [1], "last_tick": 300,
        "host": proxy.server, "advertise": proxy.address,
    });
    let server = SIEGE.serve(&options.to_string()).unwrap();
    let (out, _) = run(&source("siege"), "client.gd", &[&first_ticket(&server), "10"]);
    let mut lines = out.lines();
    for wanted in ["event joined", "event drilled", "event desync", "event repaired", "status over"]
    {
        assert!(lines.any(|line| line == wanted), "{wanted}: {out}");
    }
    assert!(out.contains("status repairing\n"), "{out}");
    assert!(out.ends_with(&format!("end {}", line_of(&server.state("").unwrap()))), "{out}");
    assert_eq!(repairs(&server), 1);
}
