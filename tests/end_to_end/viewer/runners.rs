//! A game that shares nothing with the siege, shown through the library and by another's program.

use std::io::Cursor;
use std::num::NonZeroU32;
use std::sync::RwLock;

use instep::prelude::*;
use instep::replay::{Build, Mark, Recorder, Recording, Replay};
use instep::viewer::{Server, Viewer};
use instep::{Form, GameBuilder, Scene, Score, Tone};
use serde_json::json;

use super::Viewing;
use super::browser::{Browser, END, ENTER, RIGHT};
use super::hostile::{NAME, check_shown};
use super::http::{frame, index_status};
use super::playing::{TEAM_COLOURS, colour_at, field, pixel_of, tick};
use crate::program::Folder;

#[instep::component("runner")]
struct Runner {
    at: Vec2,
}

#[instep::singleton("race")]
#[derive(Default)]
struct Race {
    sponsor: String,
}

#[instep::command("enter")]
struct Enter(String);

#[instep::event("entered", sentence = "{runner} runs for {sponsor}, the #1 sponsor")]
struct Entered {
    runner: Id,
    sponsor: String,
}

fn enter(
    entries: Inputs<Enter>,
    now: Now,
    mut race: SingleMut<Race>,
    mut spawner: Spawner,
    mut entered: Emit<Entered>,
) {
    for (_, Enter(sponsor)) in entries.iter() {
        race.sponsor.clone_from(sponsor);
        let runner = spawner.spawn(Runner { at: Vec2::from_ints(-40, now.get() as i32) });
        entered.send(Entered { runner, sponsor: sponsor.clone() });
    }
}

fn run(mut runners: Query<&mut Runner>) {
    runners.for_each(|runner| runner.at.x += Fx::ONE);
}

fn paint(view: &View, scene: &mut Scene) {
    for (id, runner) in view.iter::<(Id, &Runner)>() {
        scene.figure(id, Form::Disc(runner.at, Fx::HALF), Tone::Team(1));
        // Rubble, which must not hide the runner.
        let corner = Vec2::new(Fx::HALF, Fx::HALF);
        scene.figure(
            None,
            Form::Block(runner.at - corner, runner.at + corner),
            Tone::Structure(255),
        );
    }
}

fn runners() -> GameBuilder<Enter> {
    let game = Game::builder("runners").component::<Runner>().singleton::<Race>();
    let game =
        game.score(|_| Score::new([NAME], NAME).row(NAME, [1])).outcome(|_| Some(NAME.to_owned()));
    game.system(Phase::Input, enter).system(Phase::Move, run)
}

/// 30 ticks, with a keyframe at every tenth, a runner entered in ticks 1 to 3, and a mark.
fn race() -> Vec<u8> {
    let mut sim = runners().build().unwrap().start(Setup::seeded(1)).unwrap();
    let recording = Recording::new(Build::of(NAME, "1", &sim)).with_keyframes(NonZeroU32::new(10));
    let mut recorder = Recorder::start(Vec::new(), &sim, recording).unwrap();
    for tick in 1..=30 {
        let entry =
            (tick <= 3).then(|| sim.encode(Player::new(0), &Enter(NAME.to_owned())).unwrap());
        sim.step_inputs(entry.as_slice()).unwrap();
        recorder.record(entry.as_slice(), &sim).unwrap();
    }
    recorder.mark(Mark::new(Tick::new(3), "desync", NAME)).unwrap();
    recorder.finish().unwrap()
}

fn serve(game: GameBuilder<Enter>) -> Server {
    let replay = Replay::open(Cursor::new(race())).unwrap();
    let viewer = Viewer::replay(NAME, replay, Some(&game.build().unwrap())).unwrap();
    viewer.listen(([127, 0, 0, 1], 0).into()).unwrap()
}

pub(super) fn small_games(browser: &Browser) {
    let plain = serve(runners());
    browser.open(&plain.url());
    browser.click("#marks .desync");
    assert_eq!(browser.texts("#entities td:first-child"), ["#1", "#2", "#3"]);
    browser.click("#entities tr[data-id='2']");
    assert_eq!((tick(browser), field(browser, "runner.at")), (3, "{x: -38, y: 2}".to_owned()));
    check_shown(browser, &["h1", "li[data-path='race']", "#always dd", "#always code"]);
    assert_eq!(browser.text("#notices"), "");
    browser.click("#summary button[value='life']");
    browser.wait_for("#life li", "#2 runs for");
    browser.click("#result .plot");
    browser.wait_for("#plot .reading", NAME);
    let story = [
        ".outcome",
        "#result p",
        ".score thead",
        ".score tbody",
        "#events li",
        "#life li",
        "#plot",
    ];
    check_shown(browser, &story);
    assert_eq!(browser.texts("#events a"), ["#3"]);

    let drawn = serve(runners().scene(paint));
    browser.open(&format!("{}#tick=25", drawn.url()));
    let pixel = pixel_of(browser, [-17.0, 3.0]);
    assert_eq!(colour_at(browser, pixel), json!(TEAM_COLOURS[1]));
    browser.drag(&[pixel]);
    assert_eq!(field(browser, "runner.at"), "{x: -17, y: 3}");
}

pub(super) fn shows_its_progress(browser: &Browser) {
    static GATE: RwLock<()> = RwLock::new(());
    fn wait(now: Now) {
        drop((now.get() == 15).then(|| GATE.read()));
    }
    let server = serve(runners().system(Phase::Resolve, wait));
    let gate = GATE.write();
    browser.open(&format!("{}#tick=2&id=1", server.url()));
    browser.wait_for("#indexing", "Indexing: tick 14 of 30");
    browser.wait_for("#summary", "borntick 1endnot found yet");
    // The page works meanwhile, beyond the index too.
    browser.press(END);
    assert_eq!((tick(browser), field(browser, "runner.at")), (30, "{x: -10, y: 1}".to_owned()));
    assert_eq!(browser.text("#events p"), "None that are known: the index has not reached it.");
    drop(gate);
    browser.wait_for("#events p", "Nothing happened.");
    browser.wait_for("#summary", "still there at the last tick");
    assert_eq!(browser.text("#indexing"), "");

    // An index that stops short does not say that nothing more happened.
    let server = serve(runners().system(Phase::Resolve, |now: Now| assert!(now.get() != 14)));
    browser.open_indexed(&format!("{}#tick=20&id=1", server.url()));
    browser.wait_for("#summary", "endnot known: the index stops at tick 13");
    browser.press("n");
    assert_eq!(browser.text("#said"), "There is no later event as far as the index goes.");
    assert!(browser.text("#types .warning").contains("cannot follow the replay to tick 14"));
}

pub(super) fn without_the_game(browser: &Browser) {
    let folder = Folder::new();
    folder.write("race", race());
    let viewing = Viewing::of(&folder, "race");
    browser.open(&format!("{}#tick=2", viewing.url));
    assert!(browser.text("#notices").contains("the game runners, not skirmish"));
    check_shown(browser, &["#always code"]);
    browser.press(&format!("{END}{{/1{ENTER}{RIGHT}"));
    let state = folder.json("inspect race --tick 20 --id 1");
    assert_eq!(state["components"]["runner"]["at"], json!({ "x": -20.0, "y": 1.0 }));
    assert_eq!((tick(browser), field(browser, "runner.at")), (21, "{x: -20, y: 1}".to_owned()));
    assert_eq!(browser.text("#entity h2"), "Fields at tick 20");
}

fn notices(server: &Server, tick: u32) -> (u64, String) {
    let frame = frame(&server.url(), &format!("tick={tick}")).0;
    (frame["tick"].as_u64().unwrap(), frame["notices"].to_string())
}

#[test]
fn a_build_that_leaves_the_record_says_so_until_the_next_keyframe() {
    fn drift(mut runners: Query<&mut Runner>, now: Now) {
        runners.iter_mut().filter(|_| now.get() == 14).for_each(|runner| runner.at.y += Fx::ONE);
    }
    let server = serve(runners().system(Phase::Resolve, drift));
    for (tick, has_left) in
        [(13, false), (14, true), (19, true), (20, false), (21, false), (15, true)]
    {
        assert_eq!(notices(&server, tick).1.contains("not the recorded state"), has_left, "{tick}");
    }
    // The events of a match that was never played are not told.
    let progress = index_status(&server.url())["progress"].take();
    assert!(progress["reached"] == 13 && progress["failure"].as_str().unwrap().contains("tick 14"));
}

#[test]
fn a_fault_stops_at_the_tick_before_and_later_keyframes_are_still_shown() {
    fn stumble(now: Now) {
        assert!(now.get() != 14, "a stumble");
    }
    let server = serve(runners().system(Phase::Resolve, stumble));
    for wanted in [17, 14] {
        let (tick, said) = notices(&server, wanted);
        assert!(
            tick == 13 && said.contains("Tick 14 cannot be played") && said.contains("a stumble")
        );
        assert_eq!(
            [12, 25].map(|tick| notices(&server, tick)),
            [12, 25].map(|tick| (tick, "[]".to_owned()))
        );
    }
}

#[test]
fn a_painter_that_panics_costs_only_the_map() {
    let server = serve(runners().scene(|_, _| panic!("no brush")));
    let frame = frame(&server.url(), "tick=5").0;
    assert_eq!(frame["notices"], json!(["The game panicked while it drew tick 5."]));
    assert_eq!(frame["sides"][0]["list"]["total"], 3);
}
