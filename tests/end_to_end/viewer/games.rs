//! The economy and the duel, of which the viewer knows nothing.

use std::io::Cursor;

use instep::prelude::*;
use instep::replay::{Build, Playback, Recorder, Recording, Replay};
use instep::viewer::Viewer;
use instep::{AnyEvent, Command};

use super::browser::Browser;
use super::playing::tick;
use crate::program::repository;

/// A game's replay in the page: who won, and who did the first deed of a type to whom.
fn check<C: Command>(browser: &Browser, game: &Game<C>, file: Vec<u8>, deed: &str, row: &str) {
    let open = || Replay::open(Cursor::new(file.clone())).unwrap();
    let viewer = Viewer::replay("match", open(), Some(game)).unwrap();
    let server = viewer.listen(([127, 0, 0, 1], 0).into()).unwrap();
    browser.open(&server.url());
    let (mut playback, mut first) =
        (Playback::new(game, open()).unwrap(), None::<(Tick, AnyEvent)>);
    while playback.outcome().is_none() {
        playback.step().unwrap().expect("the match is decided");
        let found = playback.all_events().find(|event| event.key() == deed);
        first = first.or(found.map(|event| (playback.tick(), event)));
    }
    let ((when, event), score) = (first.unwrap(), playback.score().unwrap());
    let (attacker, target) = event.attack().unwrap();

    browser.open_indexed(&format!("{}#tick={}&id={}", server.url(), when.get() - 1, target.get()));
    assert_eq!(browser.text(".outcome"), playback.outcome().unwrap().text);
    assert!(browser.text("#result").contains(&score.rule) && score.rows[0].0 == row);
    let numbers = score.rows.iter().flat_map(|(_, numbers)| numbers).map(i64::to_string);
    assert!(browser.texts(".score td").iter().map(|it| it.replace(',', "")).eq(numbers));
    browser.wait_for("#summary", "Life (");
    browser.click("#summary button[value='life']");
    browser.click(&format!("#life option[value='{deed}']"));
    browser.wait_for("#life li:first-child", &event.text());
    browser.click("#life li > a");
    assert_eq!(tick(browser), u64::from(when.get()));
    assert!(browser.text("#summary").contains(&format!("attacked by{attacker}")));
}

pub(super) fn tell_their_own(browser: &Browser) {
    let released = std::fs::read(repository().join("examples/economy/tests/released.replay"));
    check(browser, &economy::rules::game().unwrap(), released.unwrap(), "killed", "gold mined");

    let game = duel::rules::game().unwrap();
    let mut sim = game.start(duel::rules::setup(1, 2).unwrap()).unwrap();
    let recording = Recording::new(Build::of("duel", "1", &sim));
    let mut recorder = Recorder::start(Vec::new(), &sim, recording).unwrap();
    while sim.outcome().is_none() {
        let of_seat = |seat| {
            duel::bot::commands(&sim, seat).into_iter().map(move |it| (Player::new(seat), it))
        };
        let inputs = sim.encode_all(&Vec::from_iter((0..2).flat_map(of_seat))).unwrap();
        sim.step_inputs(&inputs).unwrap();
        recorder.record(&inputs, &sim).unwrap();
    }
    check(browser, &game, recorder.finish().unwrap(), "downed", "downs");
}
