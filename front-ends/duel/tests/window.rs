//! The real program, in a real window, with real mouse and key input.

use std::fs::{self, File};

use duel::fighters::Fighter;
use instep::replay::{Playback, Replay, Verifier};
use xvfb::{Screenshot, Session};

const PROGRAM: &str = env!("CARGO_BIN_EXE_play-duel");
const BLUE: [u8; 3] = [66, 150, 255];
const ORANGE: [u8; 3] = [255, 112, 48];
const ARENA: [u32; 4] = [85, 52, 875, 490];

#[test]
fn a_player_runs_shoots_dashes_and_wins() {
    let folder = tempfile::tempdir().unwrap();
    let [arena, tickets, replay] = ["arena.toml", "tickets", "a.replay"]
        .map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    fs::write(&arena, "downs_to_win = 1\nseconds = 300\n").unwrap();
    let host =
        Session::start(PROGRAM, &[&arena, "--host", "--tickets", &tickets, "--record", &replay]);
    let guest = Session::start(
        PROGRAM,
        &["--join", fs::read_to_string(tickets).unwrap().lines().next().unwrap()],
    );
    host.read("Blue", "(you) 0");
    guest.input("key Escape");
    host.read_none("title");

    let blue = |screen: &Screenshot| screen.middle(BLUE, ARENA).unwrap_or_default();
    let [x, y] = blue(&host.see("our fighter", |it| blue(it) != [0, 0]));
    host.input("keydown d");
    guest.see("it run right", |it| blue(it)[0] > x + 60 && blue(it)[1].abs_diff(y) < 8);
    host.input("keyup d keydown s key space");
    guest.see("it run down", |it| blue(it)[1] > y + 60);
    host.input("keyup s");

    let [x, y] = host.wait("the other", |it| it.see("a frame", |_| true).middle(ORANGE, ARENA));
    host.input(&format!("mousemove {x} {y} mousedown 1"));
    host.read("title", "Victory");
    host.keep("duel-over");
    assert_eq!([guest.read("title", ""), guest.read("detail", "")], ["Defeat", "Blue wins."]);
    guest.read("Blue", "Blue 1");
    assert_eq!([guest.quit("Escape").0, host.quit("Escape").0], [Some(0); 2]);

    let game = duel::rules::game().unwrap();
    let verified = Verifier::new(&game).verify(File::open(&replay).unwrap());
    assert_eq!(
        (verified.error.is_none(), verified.outcome.as_deref()),
        (true, Some("player 0 wins"))
    );
    let replay = Replay::open(File::open(&replay).unwrap()).unwrap();
    let end = Playback::at(&game, replay, verified.outcome_tick.unwrap()).unwrap();
    let winner = end.iter::<&Fighter>().next().unwrap();
    assert!(winner.shots_fired >= 3 && winner.dash_ready.get() > 0, "{winner:?}");
}

#[test]
fn the_bot_waits_for_the_help_to_be_read_and_then_fights() {
    let game = Session::start(PROGRAM, &["--lag", "100"]);
    game.read("meanings", "Dash");
    game.read("pace", "Paused");
    game.read("clock", "2:00");
    game.keep("duel-help");
    game.input("key Escape");
    game.read_none("pace");
    game.input("key F9");
    game.read("network", "repairs 1");
    game.keep("duel-playing");
    game.read("notices", "Orange downed Blue");
    game.wait("a score", |it| it.texts().remove("Orange").filter(|it| it != "Orange 0"));
}

#[test]
fn the_front_end_is_under_300_lines() {
    assert!(include_str!("../src/main.rs").lines().count() < 300);
}

#[test]
fn the_manual_quotes_the_real_code() {
    let sources = [include_str!("../src/main.rs"), include_str!("../../shell/src/lib.rs")].concat();
    let page = include_str!("../../../docs/front-ends.md");
    let blocks = page.split_once("## Bevy").unwrap().1.split("```rust,ignore\n").skip(1);
    let lines = blocks.flat_map(|block| block.lines().take_while(|&line| line != "```"));
    let quoted = Vec::from_iter(lines.map(str::trim).filter(|&line| line != "// ..."));
    assert!(quoted.len() > 10);
    for line in quoted {
        assert!(sources.contains(line), "{line}");
    }
}
