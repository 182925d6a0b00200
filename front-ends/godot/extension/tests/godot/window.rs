//! The sample in a real window, with real mouse and key input.

use std::fs;

use instep::cli::json;
use instep::prelude::*;
use instep::space::Body;
use skirmish::Squad;
use tempfile::TempDir;
use xvfb::{SIZE, Screenshot, Session};

use crate::{SIEGE, first_ticket, godot, last_state, repairs, source, text};

/// The colour of the rings under selected soldiers.
const RING: [u8; 3] = [150, 255, 150];
const WINDOW: [u32; 4] = [0, 0, SIZE[0], SIZE[1]];

fn start(arguments: &[&str]) -> Session {
    let (project, script, [width, height]) = (source("siege"), source("tests/window.gd"), SIZE);
    let window = ["--resolution", &format!("{width}x{height}"), "--position", "0,0"];
    let rest = ["--audio-driver", "Dummy", "--path", &project, "--script", &script, "--"];
    Session::start(&godot(), &[&window[..], &rest, arguments].concat())
}

#[track_caller]
fn quit(game: Session) -> String {
    let (code, log) = game.quit("ctrl+q");
    assert!(
        code == Some(0) && !log.contains("SCRIPT ERROR") && !log.contains("SHADER ERROR"),
        "{log}"
    );
    log
}

fn click(game: &Session, [x, y]: [u32; 2], button: u8) {
    game.input(&format!("mousemove {x} {y} click {button}"));
}

/// The sample's battle with another length and no patrols. With no bot either, nothing moves but by a
/// player's order, however slow the machine is.
fn calm_battle(folder: &TempDir, ticks: u32) -> String {
    let read = |path| fs::read_to_string(source(path)).unwrap();
    let field = read("../../assets/battle/field.toml").replace("patrols = true", "");
    let battle = read("../siege/battle.toml")
        .replace("ticks = 6000", &format!("ticks = {ticks}"))
        .replace("../../assets/battle/field.toml", "field.toml")
        .replace("../../assets", &source("../../assets"));
    fs::write(folder.path().join("field.toml"), field).unwrap();
    fs::write(folder.path().join("battle.toml"), battle).unwrap();
    text(folder.path().join("battle.toml"))
}

/// Gives the pixel of a place on the map, while the camera is over the middle of a team's army.
fn camera_of(team: u8) -> impl Fn(f64, f64) -> [u32; 2] {
    let options = json!({
        "scenario": source("../siege/battle.toml"), "arguments": ["--agents=240"], "stepped": true,
    });
    let state = SIEGE.start(&options.to_string()).unwrap().state(r#"{"with": "squad"}"#).unwrap();
    let squads = state["entities"].as_array().unwrap().iter().map(|it| &it["components"]["squad"]);
    let own = Vec::from_iter(squads.filter(|squad| squad["team"] == team));
    let [across, down] = ["x", "y"].map(|axis| {
        own.iter().map(|squad| squad["rally"][axis].as_f64().unwrap()).sum::<f64>()
            / own.len() as f64
    });
    // The window is 40 m high, the camera looks down by 0.9 radians, and clicks are 0.5 m above the ground.
    let ([width, height], (sin, cos)) = (SIZE.map(f64::from), 0.9f64.sin_cos());
    move |x, y| {
        let [right, below] =
            [x - across, (y - down) * sin - 0.5 * cos].map(|it| it * height / 40.0);
        [width / 2.0 + right, height / 2.0 + below].map(|it| it.round() as u32)
    }
}

/// Waits until the selected soldiers stand about a pixel.
#[track_caller]
fn see_selection_at(game: &Session, [x, y]: [u32; 2]) {
    game.see("the selection at its goal", |screen| {
        let near = screen.find(RING, [x - 60, y - 50, x + 60, y + 50]).len();
        near > 100 && near == rings(screen)
    });
}

fn rings(screen: &Screenshot) -> usize {
    screen.find(RING, WINDOW).len()
}

/// The replay must verify, and end with the company that gathered at one place standing at another.
#[track_caller]
fn assert_has_marched(replay: &str, [from, to]: [[i32; 2]; 2]) {
    let (state, [from, to]) = (last_state(replay), [from, to].map(|[x, y]| Vec2::from_ints(x, y)));
    let squad = state.iter::<&Squad>().find(|it| it.rally == from).unwrap();
    let places =
        Vec::from_iter(squad.members.iter().map(|&id| state.get::<Body>(id).unwrap().at()));
    assert!(places.len() > 5 && places.iter().all(|at| at.is_within(to, fx!(5))), "{places:?}");
}

#[test]
fn alone_a_player_selects_and_orders_squads_and_they_obey() {
    let (folder, pixel) = (TempDir::new().unwrap(), camera_of(0));
    let replay = text(folder.path().join("alone.replay"));
    let battle = calm_battle(&folder, 60_000);
    let game = start(&["--scenario", &battle, "--agents", "240", "--no-bot", "--record", &replay]);
    game.read("Network", "Playing");
    game.read("Blue", "(you)");
    game.keep("godot-start");

    game.input("key e");
    game.read("Selection", "of 120 soldiers");
    game.see("rings", |it| rings(it) > 500);
    game.input("key Escape");
    game.read_none("Selection");
    game.see("no ring", |it| rings(it) == 0);
    let ([left, top], [right, bottom]) = (pixel(32.0, 43.0), pixel(52.0, 53.0));
    game.input(&format!("mousemove {right} {bottom} mousedown 1 mousemove {left} {top}"));
    game.see("the box", |it| it.find([255; 3], [left, top - 2, right, top + 2]).len() > 200);
    game.keep("godot-box");
    game.input("mouseup 1");
    game.read("Selection", "selected: 2,");
    game.input("keydown shift");
    click(&game, pixel(58.0, 48.0), 1);
    game.input("keyup shift");
    game.read("Selection", "selected: 3,");
    click(&game, pixel(58.0, 48.0), 1);
    game.read("Selection", "selected: 1,");

    click(&game, pixel(50.0, 39.0), 3);
    see_selection_at(&game, pixel(50.0, 39.0));
    game.input("key a");
    game.read("Hint", "Click where to attack");
    click(&game, pixel(38.0, 38.0), 1);
    see_selection_at(&game, pixel(38.0, 38.0));
    game.input("key p");
    game.read("Network", "Paused");
    game.keep("godot-ordered");

    let before = rings(&game.see("a frame", |_| true));
    game.input("click --repeat 4 4");
    game.see("larger rings", |it| rings(it) > before * 2);
    game.keep("godot-zoomed");
    game.input("keydown Right");
    game.see("them panned away", |it| rings(it) == 0);
    game.input("keyup Right");
    assert!(!quit(game).contains("ERROR"));
    assert_has_marched(&replay, [[58, 48], [38, 38]]);
}

#[test]
fn a_player_types_a_ticket_gives_an_order_and_is_repaired() {
    let (folder, pixel) = (TempDir::new().unwrap(), camera_of(1));
    let replay = text(folder.path().join("served.replay"));
    let options = json!({
        "scenario": calm_battle(&folder, 60_000), "arguments": ["--agents=240"],
        "bots": false, "bot_seats": [0], "record": replay,
    });
    let server = SIEGE.serve(&options.to_string()).unwrap();
    let game = start(&[]);
    game.read("Title", "The siege");
    game.keep("godot-menu");
    let enter = |ticket: &str| {
        game.input("key shift+Tab");
        game.input(&format!("type --delay 1 {ticket}"));
        game.input("key Return");
    };
    enter("nonsense");
    game.read("Title", "The match cannot start");
    game.read("Detail", "ticket");
    game.keep("godot-refused");
    enter(&first_ticket(&server));
    game.read("Orange", "(you)");
    game.read("Network", "Playing");

    click(&game, pixel(124.0, 48.0), 1);
    game.read("Selection", "selected: 1,");
    click(&game, pixel(124.0, 58.0), 3);
    game.input("key p");
    game.read("Notice", "Only the host can pause");
    game.input("key F9");
    game.read("Notice", "This peer is repaired");
    game.read("Network", "repairs 1");
    see_selection_at(&game, pixel(124.0, 58.0));
    game.keep("godot-joined");
    server.end().unwrap();
    game.read("Detail", "The server was stopped");
    game.read_none("Network");
    assert_eq!(repairs(&server), 1);
    drop(server);
    quit(game);
    assert_has_marched(&replay, [[124, 48], [124, 58]]);
}

#[test]
fn a_match_ends_with_its_verdict_and_another_can_start() {
    let folder = TempDir::new().unwrap();
    let game = start(&["--scenario", &calm_battle(&folder, 10), "--agents", "240"]);
    game.read("Detail", "A draw, 0 all");
    game.read("Clock", "0:00");
    game.keep("godot-over");
    game.input("key Return");
    game.read("Clock", "4:");
    game.read_none("Title");
    assert!(!quit(game).contains("ERROR"));
}
