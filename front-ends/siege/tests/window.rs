//! The real program, in real windows, with real mouse and key input.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use instep::prelude::*;
use instep::replay::{Playback, Replay, Verifier};
use instep::space::Body;
use skirmish::Squad;
use tempfile::TempDir;
use xvfb::{Proxy, Screenshot, Session};

const PROGRAM: &str = env!("CARGO_BIN_EXE_play-siege");
const BLUE: [u8; 3] = [66, 150, 255];
const ORANGE: [u8; 3] = [255, 112, 48];
const MOVE_FLAG: [u8; 3] = [150, 255, 150];
const ATTACK_FLAG: [u8; 3] = [255, 70, 90];
/// The part of the window that no panel covers.
const FIELD: [u32; 4] = [0, 100, 960, 410];

/// The pixel where the minimap shows a place of the battle's map.
fn on_minimap(x: u32, y: u32) -> [u32; 2] {
    [11 + x * 180 / 160, 421 + y * 108 / 96]
}

fn click(session: &Session, [x, y]: [u32; 2], button: u8) {
    session.input(&format!("mousemove {x} {y} click {button}"));
}

fn around([x, y]: [u32; 2], reach: u32) -> [u32; 4] {
    [x - reach, y - reach, x + reach, y + reach]
}

fn count(screen: &Screenshot, colour: [u8; 3], area: [u32; 4]) -> usize {
    screen.find(colour, area).len()
}

/// The first number after some words.
fn number(text: &str, after: &str) -> u32 {
    let rest = text.split_once(after).unwrap().1;
    rest.split(|it: char| !it.is_ascii_digit()).find(|it| !it.is_empty()).unwrap().parse().unwrap()
}

fn path(folder: &TempDir, name: &str) -> String {
    folder.path().join(name).to_str().unwrap().to_owned()
}

/// The game's own battle, with another length.
fn battle_of(ticks: u32, folder: &TempDir) -> String {
    let assets = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../assets");
    let text = include_str!("../battle.toml").replace("../../assets", assets.to_str().unwrap());
    fs::write(path(folder, "battle.toml"), text.replace("6000", &ticks.to_string())).unwrap();
    path(folder, "battle.toml")
}

fn last_state(replay: &str) -> Peer<skirmish::Command> {
    let replay = Replay::open(File::open(replay).unwrap()).unwrap();
    let last = replay.last_tick();
    Playback::at(&skirmish::game().unwrap(), replay, last).unwrap().into_peer()
}

/// Checks a replay, and gives its outcome in the window's words.
fn verify(replay: &str) -> Option<String> {
    let verified = Verifier::new(&skirmish::game().unwrap()).verify(File::open(replay).unwrap());
    assert!(verified.error.is_none(), "{:?}", verified.error);
    verified.outcome.map(|it| it.replace("team 0", "Blue").replace("team 1", "Orange") + ".")
}

#[test]
fn a_player_selects_groups_and_orders_soldiers_and_they_obey() {
    let folder = TempDir::new().unwrap();
    let replay = path(&folder, "a.replay");
    let game = Session::start(PROGRAM, &["--agents", "480", "--record", &replay]);
    game.read("title", "You are Blue");
    game.read("meanings", "Attack-move");
    game.read("pace", "Paused");
    game.keep("siege-help");
    game.input("key Escape");
    game.read_none("title");
    let screen = game.see("our army", |it| count(it, BLUE, FIELD) > 500);
    assert_eq!(count(&screen, ORANGE, FIELD), 0, "the fog hides the enemy");
    let brightness = |x, y| screen.pixel(on_minimap(x, y))[1];
    assert!(brightness(45, 53) / 2 > brightness(140, 70), "the minimap has fog");

    game.input("key e");
    game.read("selection", "240 selected");
    game.input("key Escape");
    game.read_none("selection");
    game.input("mousemove 250 300 mousedown 1 mousemove 700 440");
    game.see("the box", |it| count(it, [245; 3], [300, 297, 650, 303]) > 200);
    game.keep("siege-box");
    game.input("mouseup 1");
    let boxed = number(&game.read("selection", "selected"), "");
    assert!((30..200).contains(&boxed), "{boxed}");
    game.input("key ctrl+1");

    // The camera goes to the foremost company of the centre, which is then in the window's middle.
    click(&game, on_minimap(58, 48), 1);
    game.input("mousemove 480 270");
    game.read("pointed", "Blue swordsman, health 120 of 120");
    game.input("click 1");
    let company = number(&game.read("selection", "selected: swordsman"), "");
    game.input("key ctrl+2 key 1");
    game.read("selection", &format!("{boxed} selected"));
    game.input("key 2");
    game.read("selection", &format!("{company} selected"));

    // A metre is 10 pixels, so these are at (58, 58) and (40, 58) on the map.
    let (first, second) = ([480, 370], [300, 370]);
    click(&game, first, 3);
    game.input("key a keydown shift");
    game.read("hint", "Click where to attack");
    click(&game, second, 1);
    game.input("keyup shift key Escape mousemove 940 200");
    game.see("both flags", |it| {
        count(it, MOVE_FLAG, around(first, 20)) > 10
            && count(it, ATTACK_FLAG, around(second, 20)) > 10
    });
    game.keep("siege-orders");
    game.see("them at the first flag", |it| count(it, BLUE, around(first, 25)) > 40);
    game.see("them at the second", |it| {
        count(it, BLUE, around(second, 25)) > 40 && count(it, ATTACK_FLAG, around(second, 20)) == 0
    });

    game.input("key F9");
    game.read("network", "repairs 1");
    game.read("notices", "Repaired at tick");
    game.keep("siege-repaired");
    game.input("key F9");
    game.read("network", "repairs 2");
    game.read_none("pace");
    game.input("key F9");
    game.read("notices", "only so often");
    game.input("key p");
    game.read("pace", "Paused");
    let near = count(&game.see("a frame", |_| true), BLUE, around(second, 60));
    game.input("mousemove 300 370 click --repeat 5 4");
    game.see("larger soldiers", |it| count(it, BLUE, around(second, 60)) > near * 3);
    game.keep("siege-zoomed");
    game.input("keydown Down");
    game.see("them panned away", |it| count(it, BLUE, around(second, 60)) == 0);
    game.input("keyup Down");
    assert_eq!(game.quit("ctrl+q"), (Some(0), String::new()));

    assert_eq!(verify(&replay), None);
    let state = last_state(&replay);
    let squad = state.iter::<&Squad>().find(|it| it.rally == Vec2::from_ints(58, 48)).unwrap();
    let is_there =
        |&&id: &&Id| state.get::<Body>(id).unwrap().at().is_within(Vec2::from_ints(40, 58), fx!(6));
    assert_eq!(squad.members.iter().filter(is_there).count(), company as usize);
}

#[test]
fn two_windows_agree_through_delay_a_desync_and_a_rejoin_and_the_replay_can_be_watched() {
    let (folder, proxy) = (TempDir::new().unwrap(), Proxy::new(Duration::from_millis(150)));
    let [tickets, replay] = ["tickets", "a.replay"].map(|name| path(&folder, name));
    let (scenario, listen, advertise) =
        (battle_of(1300, &folder), proxy.server.to_string(), proxy.address.to_string());
    let hosting = ["--host", "--listen", &listen, "--advertise", &advertise, "--tickets", &tickets];
    let host = Session::start(
        PROGRAM,
        &[&[&scenario, "--agents", "240", "--record", &replay], &hosting[..]].concat(),
    );
    host.read("title", "Waiting for the other players");
    host.keep("siege-waiting");
    let tickets = fs::read_to_string(tickets).unwrap();
    let join = || Session::start(PROGRAM, &["--join", tickets.lines().next().unwrap()]);

    let guest = join();
    guest.read("Orange", "(you)");
    host.read_none("title");
    for player in [&host, &guest] {
        player.input("key Escape key e");
        player.read("selection", "120 selected");
    }
    // Orange holds back, so Blue takes the bridge and wins.
    guest.input("key h");
    host.input("key a");
    click(&host, on_minimap(92, 48), 1);
    click(&host, on_minimap(80, 48), 1);
    guest.input("key F9");
    let network = guest.read("network", "repairs 1");
    assert!((150..600).contains(&number(&network, "round trip")), "{network}");
    assert!(number(&network, "rollbacks") > 0, "{network}");
    guest.keep("siege-guest-repaired");

    drop(guest);
    let guest = join();
    guest.read("Orange", "(you)");
    guest.input("key Escape");
    click(&guest, on_minimap(80, 48), 1);
    for player in [&host, &guest] {
        player
            .see("both armies", |it| count(it, BLUE, FIELD) > 60 && count(it, ORANGE, FIELD) > 60);
    }
    guest.keep("siege-guest-rejoined");

    let verdict = host.read("detail", " wins, ");
    assert_eq!(guest.read("detail", " wins, "), verdict);
    assert_eq!([host.read("title", ""), guest.read("title", "")], ["Victory", "Defeat"]);
    let points = number(&verdict, "Blue wins");
    for player in [&host, &guest] {
        player.read("Blue", &format!(" {points}"));
    }
    host.keep("siege-over");
    assert_eq!([guest.quit("Escape").0, host.quit("Escape").0], [Some(0); 2]);
    assert_eq!(verify(&replay).as_ref(), Some(&verdict));

    let watcher = Session::start(PROGRAM, &["--watch", &replay]);
    watcher.read("meanings", "10 seconds back");
    watcher.input("key Escape");
    watcher.read_none("pace");
    watcher.input("key p key Home");
    watcher.read("network", "tick 0 ");
    watcher.input("key period key period key period key comma");
    watcher.read("network", "tick 400 ");
    watcher.read("clock", "0:45");
    click(&watcher, [480, 496], 1);
    watcher.read("network", "tick 650 ");
    watcher.keep("siege-replay");
    watcher.input("key equal key equal key equal key p");
    assert_eq!(watcher.read("detail", " wins, "), verdict);
}

#[test]
fn a_hundred_thousand_agents_are_drawn() {
    let siege = concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/siege.toml");
    let game = Session::start(PROGRAM, &[siege, "--agents", "100000"]);
    game.read("title", "You are Blue");
    game.input("key Escape key e mousemove 480 270 click --repeat 20 --delay 10 5");
    game.read("selection", "4096 selected, which is the most");
    game.read("clock", "0:5");
    // The last rows are in the last batch, so each corner shows that all were drawn.
    let corners =
        [[250, 60, 480, 200], [480, 60, 710, 200], [250, 330, 480, 470], [480, 330, 710, 470]];
    game.see("armies all over the map", |it| {
        corners
            .iter()
            .all(|&corner| count(it, BLUE, corner) > 200 && count(it, ORANGE, corner) > 200)
    });
    game.keep("siege-100000");
}

#[test]
fn a_wrong_ticket_and_a_lost_server_are_told() {
    let (folder, proxy) = (TempDir::new().unwrap(), Proxy::new(Duration::ZERO));
    let (listen, advertise) = (proxy.server.to_string(), proxy.address.to_string());
    let host = Session::start(
        PROGRAM,
        &[
            &battle_of(9000, &folder),
            "--agents",
            "60",
            "--host",
            "--listen",
            &listen,
            "--advertise",
            &advertise,
        ],
    );
    let log = host.log();
    let ticket = log.split_whitespace().skip_while(|&word| word != "--join").nth(1).unwrap();

    let guest = Session::start(PROGRAM, &["--join", ticket]);
    guest.read("Orange", "(you)");
    drop(host);
    guest.read("title", "The connection is lost");
    guest.keep("siege-reconnecting");
    guest.read("detail", "The server was lost");
    guest.keep("siege-lost");
    let (code, printed) = guest.quit("Escape");
    assert!(code == Some(2) && printed.contains("error: the server was lost"), "{printed}");

    // Another match is at that address now.
    let _other = Session::start(PROGRAM, &["--agents", "60", "--host", "--listen", &listen]);
    let late = Session::start(PROGRAM, &["--join", ticket]);
    late.read("title", "The match cannot go on");
    late.read("detail", "ticket");
    late.keep("siege-wrong-ticket");
}

#[test]
fn what_stops_it_before_a_window_is_told_in_a_line() {
    let folder = TempDir::new().unwrap();
    let notes = path(&folder, "notes.txt");
    fs::write(&notes, "This is no replay, and must be kept.").unwrap();
    for (arguments, message) in [
        (&[][..], "cannot open a window: there is no display"),
        (&["--join", "nonsense"], "ticket"),
        (&["--watch", "absent.replay"], "cannot read absent.replay"),
        (&["--watch", &notes], "notes.txt"),
        (&["absent.toml"], "absent.toml"),
        (&["--record", &notes], "--force"),
        (&["--size", "big"], "such as 1280x720"),
        (&["--watch", "a.replay", "--agents", "5"], "its own options"),
    ] {
        let output = Command::new(PROGRAM).args(arguments).env_remove("DISPLAY").output().unwrap();
        let printed = String::from_utf8(output.stderr).unwrap();
        assert!(
            printed.starts_with("error: ") && printed.contains(message),
            "{arguments:?}: {printed}"
        );
        assert_eq!(output.status.code(), Some(2), "{arguments:?}: {printed}");
    }
    assert!(fs::read_to_string(notes).unwrap().ends_with("kept."));
}
