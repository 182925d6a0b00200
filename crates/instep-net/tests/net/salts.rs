//! Random numbers that nobody can foresee.

use std::io::Cursor;

use instep_core::{Input, Tick};
use instep_net::{Keys, Role, ServerConfig};
use instep_replay::Replay;

use crate::herd::*;

#[test]
fn two_matches_with_the_same_keys_and_setup_get_different_salts() {
    let hash = |change: fn(&mut ServerConfig)| {
        let keys = Keys::new([1; 32]);
        let mut config = ServerConfig::new(&keys, 1);
        change(&mut config);
        let mut room = Room::new(config);
        room.enter(keys.pass(Role::Player(0)));
        room.run_ticks(1);
        assert_eq!(room.server.tick().get(), 1);
        room.server.agreed().1
    };
    let repeats = |change| hash(change) == hash(change);
    assert!(!repeats(|_| {}));
    assert!(repeats(|config| config.seed = Some(3)) && repeats(|config| config.salt_period = None));
}

#[test]
fn the_salt_is_renewed_every_second_and_known_half_a_second_ahead_but_not_to_delayed_spectators() {
    for mode in MODES {
        let mut plan = plan(mode, 2, 130);
        (plan.spectators, plan.server.spectator_delay) = (1, ms(1000));
        let (mut session, mut foreseen) = (quiet(plan, 4), Vec::<(Tick, Input)>::new());
        for tick in 5..130 {
            session.run_until(tick).unwrap();
            let upcoming = session.client(0).unwrap().upcoming_salt();
            if let Some(next) = upcoming.filter(|next| foreseen.last() != Some(next)) {
                assert!((7..=10).contains(&(next.0.get() - tick)), "{next:?} at {tick}");
                foreseen.push(next);
            }
            assert!(session.client(2).unwrap().upcoming_salt().is_none());
        }
        let mut replay = Replay::open(Cursor::new(agreed(&mut session).replay)).unwrap();
        let frames = replay.frames_from(Tick::new(5)).map(Result::unwrap);
        let run: Vec<_> = frames.filter_map(|mut it| Some((it.tick, it.inputs.pop()?))).collect();
        assert!(run.iter().map(|(tick, _)| tick.get()).eq((21..130).step_by(20)));
        assert!(run == foreseen && run.windows(2).all(|pair| pair[0].1 != pair[1].1));
    }
}
