//! A replay's outcome is that of the first tick that decided it.

use instep_core::{Game, Outcome, RulesVersion, Setup, Tick, View};
use instep_replay::{Playback, Recorder, Verdict, Verifier};

use crate::race::{Order, game, open, play, recording, setup};

/// It is decided at tick 10, undecided again from 14, and then has other words.
fn judge(view: &View) -> Option<String> {
    matches!(view.tick().get(), 10..14 | 20..).then(|| format!("won at {}", view.tick()))
}

fn record(game: &Game<Order>, setup: Setup) -> Vec<u8> {
    let mut sim = game.start(setup).unwrap();
    let mut recorder = Recorder::start(Vec::new(), &sim, recording()).unwrap();
    play(&mut sim, &mut recorder, 30);
    recorder.finish().unwrap()
}

fn plain(outcome: Option<Outcome>) -> Option<(String, Option<Tick>)> {
    outcome.map(|outcome| (outcome.text, outcome.tick))
}

fn won() -> Option<(String, Option<Tick>)> {
    Some(("won at 10".to_owned(), Some(Tick::new(10))))
}

#[test]
fn a_new_file_states_it_and_an_old_file_is_played_to_find_it() {
    let judged = game().with_outcome(judge);
    let new = record(&judged, setup());
    let old = record(&game(), setup().with_version("instep", RulesVersion::FIRST));
    for (file, format, stated) in [(new, 2, won()), (old, 1, None)] {
        let mut replay = open(&file);
        assert_eq!(
            (replay.header().format(), plain(replay.survey().unwrap().outcome)),
            (format, stated)
        );
        for tick in 0..=30 {
            let found = plain(replay.find_outcome(&judged, Tick::new(tick)).unwrap());
            assert_eq!(found, won().filter(|_| tick >= 10), "{format}, {tick}");
        }
        let mut playback = Playback::at(&judged, replay, Tick::new(26)).unwrap();
        for tick in [26, 3, 17, 9, 30] {
            playback.seek(Tick::new(tick)).unwrap();
            assert_eq!(
                plain(playback.outcome().cloned()),
                won().filter(|_| tick >= 10),
                "{format}, {tick}"
            );
        }
        for verifier in [Verifier::new(&judged), Verifier::new(&game()).with_outcome(judge)] {
            let verified = verifier.verify(&file[..]);
            assert_eq!(verified.verdict(), Verdict::Verified);
            assert_eq!(verified.outcome.map(|text| (text, verified.outcome_tick)), won());
        }
    }
}

#[test]
fn a_verifier_believes_no_stated_outcome_and_a_patch_can_change_its_words() {
    let file = record(&game().with_outcome(|_| Some("I won".to_owned())), setup());
    let verified = Verifier::new(&game()).with_outcome(judge).verify(&file[..]);
    assert_eq!(
        (verified.verdict(), verified.outcome.as_deref()),
        (Verdict::Verified, Some("won at 10"))
    );
}

#[test]
fn a_copy_has_the_outcome_only_if_it_reaches_that_tick() {
    let file = record(&game().with_outcome(judge), setup());
    for (last, stated) in [(9, None), (10, won()), (30, won())] {
        let copy = open(&file).copy_until(Tick::new(last), true, Vec::new()).unwrap();
        assert_eq!(plain(open(&copy).survey().unwrap().outcome), stated);
    }
}
