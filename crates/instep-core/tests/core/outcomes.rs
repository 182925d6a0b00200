//! A match's outcome is what the game said first, and a validator sees the same on every peer.

use instep_core::{
    Game, Player, Rejected, RulesVersion, RunOptions, Setup, Sim, Snapshot, Tick, VectorLevel, View,
};

use crate::{Nothing, game};

fn from_tick_3(view: &View) -> Option<String> {
    (view.tick().get() >= 3).then(|| format!("won at {}", view.tick()))
}

fn played(game: &Game<Nothing>, setup: Setup, ticks: u32) -> Sim<Nothing> {
    let mut sim = game.start(setup).unwrap();
    (0..ticks).for_each(|_| _ = sim.step(&[]).unwrap());
    sim
}

fn outcome(view: &View) -> Option<(&str, Option<u32>)> {
    view.outcome().map(|outcome| (outcome.text.as_str(), outcome.tick.map(Tick::get)))
}

#[test]
fn the_first_answer_stands_through_later_ticks_files_and_upgrades() {
    let (plain, game) = (game(|b| b), game(|b| b).with_outcome(from_tick_3));
    for setup in [Setup::seeded(1), Setup::seeded(1).with_version("instep", RulesVersion::FIRST)] {
        assert_eq!(outcome(&played(&game, setup.clone(), 2)), None);
        let sim = played(&game, setup.clone(), 9);
        assert_eq!(sim.hash(), played(&plain, setup, 9).hash());
        let file = Snapshot::from_bytes(&sim.snapshot().to_bytes()).unwrap();
        assert_eq!(file.outcome(), sim.outcome());
        let [restored, upgraded] = [game.restore(&file), game.upgrade(&file, Setup::seeded(2))];
        for mut sim in [sim, restored.unwrap(), upgraded.unwrap()] {
            sim.step(&[]).unwrap();
            assert_eq!(outcome(&sim), Some(("won at 3", Some(3))));
        }
    }
}

#[test]
fn a_snapshot_that_records_no_outcome_cannot_tell_its_tick() {
    let (plain, game) = (game(|b| b), game(|b| b).with_outcome(from_tick_3));
    let restored =
        |ticks| game.restore(&played(&plain, Setup::seeded(1), ticks).snapshot()).unwrap();
    assert_eq!(outcome(&restored(9)), Some(("won at 9", None)));
    let mut undecided = restored(2);
    undecided.step(&[]).unwrap();
    assert_eq!(outcome(&undecided), Some(("won at 3", Some(3))));
}

#[test]
fn a_validator_sees_nothing_that_differs_between_peers() {
    let tell = |view: &View, _, _: &Nothing| {
        let (options, saved) = (view.options(), view.snapshot().to_bytes());
        Err(format!("{options:?} {} {:?} {saved:?}", view.is_fresh(), view.outcome()))
    };
    let game = Game::builder("test").validator(tell).build().unwrap();
    let host = game.start(Setup::seeded(1)).unwrap();
    let options = RunOptions::default().with_vector(VectorLevel::Scalar).with_max_entities(9);
    let joiner = game.with_options(options).restore(&host.snapshot()).unwrap();
    let judge = game.with_outcome(|_| Some("over".to_owned())).start(Setup::seeded(1)).unwrap();
    let seen = [host, joiner, judge].map(|mut sim| {
        sim.step(&[(Player::new(0), Nothing)]).unwrap();
        sim.events::<Rejected>().next().unwrap().reason.clone()
    });
    assert_eq!([&seen[0], &seen[0]], [&seen[1], &seen[2]]);
}
