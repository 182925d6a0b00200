//! The fuzzer's scripts: that they reach what they are meant to, and what they have found.

use instep_core::engine::encode;
use instep_core::{Draws, Game, Inputs, Phase, Random, Setup};
use instep_net::FieldPath;
use instep_net::fuzz::{self, COMMAND, DRILL, FORGE, PAUSE, Reached, Victim, WAIT};

use crate::herd::*;

#[track_caller]
pub(crate) fn play(victim: Victim, script: &[u8]) -> Reached {
    thread_local!(static GAME: instep_core::Game<Call> = Herd::Sound.game());
    GAME.with(|game| fuzz::play((game, setup(2), drill), victim, script)).unwrap()
}

/// A step that takes a length and bytes.
pub(crate) fn step(opening: &[u8], bytes: &[u8]) -> Vec<u8> {
    [opening, &[bytes.len() as u8], bytes].concat()
}

#[test]
fn random_scripts_reach_repairs_votes_and_rollbacks_and_harm_no_honest_player() {
    for victim in [Victim::Server, Victim::Client] {
        let (mut draws, mut totals) = (Draws::seeded(3), Reached::new());
        for flags in (0..32).cycle().take(256) {
            let mut script = vec![flags];
            for _ in 0..12 {
                let [seat, small, any] = [3, 20, 256].map(|end| draws.below(end) as u8);
                script.extend(match draws.below(9) {
                    0 => vec![DRILL],
                    1 => vec![FORGE, any],
                    2 => step(&[COMMAND, seat], &encode(&Call::Note(any.into()))),
                    3 if small < 4 => step(&[COMMAND, seat], &encode(&Call::Panic)),
                    4 => vec![any % (PAUSE + 1), small, seat, 0, any],
                    _ => vec![WAIT, any],
                });
            }
            let played = std::panic::catch_unwind(|| play(victim, &script));
            for (what, times) in played.unwrap_or_else(|_| panic!("the script was {script:?}")) {
                *totals.entry(what).or_default() += times;
            }
        }
        assert!(totals.len() == 9 && totals.values().all(|&times| times > 0), "{totals:?}");
    }
}

#[test]
fn a_forgery_that_copies_a_drill_outvotes_a_relay_and_neither_does_alone() {
    // It does not change by itself, so it is damaged alike in any tick.
    #[instep_core::singleton("gold")]
    #[derive(Default)]
    struct Gold {
        coins: u8,
    }
    fn obey(calls: Inputs<Call>) {
        assert!(calls.iter().all(|(_, call)| *call != Call::Panic));
    }
    let game: Game<Call> =
        Game::builder("vault").singleton::<Gold>().system(Phase::Input, obey).build().unwrap();
    let panic = step(&[COMMAND, 0], &encode(&Call::Panic));
    let is_outvoted = |drill: &[u8], forgery: &[u8]| {
        let script = [&[fuzz::RELAY | fuzz::DRILLS_HONEST], drill, &panic, forgery, &[WAIT, 3]];
        let coins: fuzz::Drill = |_| Some(FieldPath::of_singleton("gold.coins"));
        let reached =
            fuzz::play((&game, Setup::seeded(0), coins), Victim::Client, &script.concat());
        reached.unwrap().contains_key("desyncs by a wrong majority")
    };
    assert!(is_outvoted(&[DRILL], &[FORGE, 0]));
    assert!(!is_outvoted(&[DRILL], &[]) && !is_outvoted(&[], &[FORGE, 0]));
}
