//! The server's clock, and the order of commands.

use instep_core::Player;
use instep_net::netsim::{Action, Plan};
use instep_net::{ClientStatus, Mode, ServerStatus};

use crate::herd::*;

#[test]
fn a_late_command_runs_later_once_and_in_its_senders_order() {
    let mut session = quiet(plan(Mode::Authority, 2, 70), 4);
    session.run_until(10).unwrap();
    session.act(0, Action::Partition(ms(2000)));
    for note in 1..=3 {
        session.submit(0, &Call::Note(note)).unwrap();
    }
    session.submit(1, &Call::Note(9)).unwrap();
    agreed(&mut session);
    let [first, second] = [0, 1].map(Player::new);
    assert_eq!(
        diary(&mut session, 1).notes,
        [(12, second, 9), (52, first, 1), (52, first, 2), (52, first, 3)]
    );
}

#[test]
fn a_slow_a_silent_and_a_lost_peer_hold_nobody_up() {
    for mode in MODES {
        let plan = plan(mode, 5, 400)
            .at(10, 1, Action::Slow { tick: ms(90), restore: ms(0) })
            .at(20, 2, Action::Partition(ms(15_000)))
            .at(30, 3, Action::Drop);
        let mut session = chatty(plan, 4);
        session.run_until(1).unwrap();
        let start = session.now();
        for tick in (21..400).step_by(20) {
            session.run_until(tick).unwrap();
            assert_eq!(session.now() - start, ms(50) * (tick - 1));
            assert!(tick - tick_of(&mut session, 0) <= 2);
        }
        let report = session.run().unwrap();
        assert!(report.is_in_agreement() && report.desyncs.is_empty(), "{:?}", report.peers);
        assert_eq!((report.finishers().count(), report.peers[0].late_ticks), (4, 0));
    }
}

#[test]
fn speed_is_the_hosts_choice_and_changes_no_hash() {
    let run = |speed| {
        let mut session = quiet(plan(Mode::Authority, 2, 200), 4);
        session.server().set_speed(speed).unwrap();
        session.run_until(100).unwrap();
        let start = session.now();
        session.run_until(200).unwrap();
        (session.now() - start, agreed(&mut session).hash)
    };
    let (normal, hash) = run(1.0);
    assert_eq!((normal, run(5.0), run(0.5)), (ms(5000), (ms(1000), hash), (ms(10_000), hash)));
    for speed in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(quiet(plan(Mode::Authority, 1, 1), 1).server().set_speed(speed).is_err());
    }
}

#[test]
fn one_who_joins_during_a_pause_does_not_run_ahead() {
    for mode in MODES {
        let mut session = chatty(plan(mode, 3, 140).at(999, 2, Action::Join), 4);
        session.run_until(50).unwrap();
        session.server().set_paused(true);
        session.act(2, Action::Join);
        session.run_for(ms(30_000)).unwrap();
        assert_eq!([0, 1, 2].map(|peer| tick_of(&mut session, peer)), [50; 3]);
        let joiner = session.client(2).unwrap();
        assert!(joiner.is_paused() && joiner.status() == ClientStatus::Playing);
        session.server().set_paused(false);
        // Nor does the server make up for the time that it stood.
        session.run_for(ms(1010)).unwrap();
        assert_eq!(session.server().tick().get(), 70);
        assert_eq!([0, 1, 2].map(|peer| tick_of(&mut session, peer)), [69; 3]);
        assert_eq!(desyncs(&agreed(&mut session)), []);
    }
}

#[test]
fn a_burst_of_commands_is_spread_over_ticks_and_its_sender_is_not_dropped() {
    let mut session = quiet(plan(Mode::Authority, 2, 200), 4);
    session.run_until(5).unwrap();
    for note in 0..10_000 {
        session.submit(0, &Call::Note(note)).unwrap();
    }
    for _ in 0..10 {
        session.submit(0, &Call::Ballast(vec![0; 65_000])).unwrap();
    }
    assert!(session.submit(0, &Call::Ballast(vec![0; 70_000])).is_err());
    session.run_until(20).unwrap();
    assert!(diary(&mut session, 1).notes.last().unwrap().2 < 15 * 256);
    assert_eq!(agreed(&mut session).commands.run, 10_010);
}

#[test]
fn counters_wrap_while_the_buffers_shrink_and_nothing_is_lost() {
    for (mode, before_end) in
        MODES.into_iter().flat_map(|mode| [0, 1, 70, 170].map(|left| (mode, left)))
    {
        // The partition swells the buffer, which then shrinks for the rest of the match.
        let mut plan = plan(mode, 3, 400)
            .at(10, 0, Action::Partition(ms(600)))
            .at(60, 1, Action::Corrupt)
            .at(68, 0, Action::Cut)
            .at(75, 0, Action::Rejoin)
            .at(150, 1, Action::Corrupt);
        plan.server.counters_from = u32::MAX - before_end;
        let mut session = chatty(plan, 4);
        session.run_until(200).unwrap();
        session.restart_server().unwrap();
        let report = agreed(&mut session);
        assert_eq!((desyncs(&report), report.resyncs), (vec![(1, 60), (1, 150)], 2));
        assert!(report.commands.run == report.commands.given && report.commands.run > 900);
    }
}

#[test]
fn a_relay_ends_when_most_players_say_that_the_match_is_over() {
    let mut session = quiet(open_ended(), 4).with_outcome(|view| view.tick().get() >= 50);
    session.run_until(5).unwrap();
    session.client(0).unwrap().declare_over();
    assert!((50..55).contains(&agreed(&mut session).tick.get()));
}

/// A relay of three, with no last tick.
fn open_ended() -> Plan {
    let mut plan = plan(Mode::Relay, 3, 0);
    plan.server.last_tick = None;
    plan
}

#[test]
fn word_that_the_match_is_over_can_be_taken_back_however_often() {
    let mut session = quiet(open_ended(), 4);
    for tick in 5..60 {
        session.run_until(tick).unwrap();
        let client = session.client(0).unwrap();
        if tick % 2 == 0 { client.declare_over() } else { client.withdraw_over() }
    }
    session.run_until(80).unwrap();
    session.client(1).unwrap().declare_over();
    session.run_until(100).unwrap();
    assert_eq!(session.server().status(), ServerStatus::Playing);
    session.client(0).unwrap().declare_over();
    assert!((100..105).contains(&agreed(&mut session).tick.get()));
}

#[test]
fn word_that_the_match_is_over_is_void_if_it_came_from_a_wrong_state() {
    // Seat 0 speaks before its desync, or after it and before it knows.
    for (spoken_at, is_void) in [(10, false), (22, true)] {
        let mut session = quiet(open_ended().at(20, 0, Action::Corrupt), 4);
        session.run_until(spoken_at).unwrap();
        assert_eq!(tick_of(&mut session, 0) >= 20, is_void);
        session.client(0).unwrap().declare_over();
        session.run_until(60).unwrap();
        session.client(1).unwrap().declare_over();
        session.run_until(100).unwrap();
        assert_eq!(session.server().status() == ServerStatus::Playing, is_void);
        assert_eq!(session.server().resyncs(), 1);
    }
}

#[test]
fn a_match_that_every_player_has_left_is_no_agreement() {
    for mode in MODES {
        let plan = plan(mode, 2, 60).at(10, 0, Action::Drop).at(20, 1, Action::Drop);
        assert!(!quiet(plan, 4).run().unwrap().is_in_agreement());
    }
}

#[test]
fn traffic_in_normal_play_does_not_grow_with_the_state() {
    for mode in MODES {
        let traffic = |walkers| {
            let mut session = chatty(plan(mode, 2, 500), walkers);
            let mut bytes_at = |tick| {
                session.run_until(tick).unwrap();
                session
                    .server()
                    .peers()
                    .map(|peer| peer.live_bytes_sent + peer.bulk_bytes_sent + peer.bytes_received)
                    .sum::<u64>()
            };
            let before = bytes_at(20);
            bytes_at(420) - before
        };
        assert_eq!(traffic(4), traffic(400));
    }
}

#[test]
fn a_seed_repeats_a_session_exactly() {
    let run = |seed| {
        let mut plan = plan(Mode::Relay, 3, 150).at(30, 1, Action::Corrupt);
        (plan.seed, plan.conditions.loss, plan.conditions.jitter) = (seed, 0.1, ms(40));
        agreed(&mut chatty(plan, 4)).replay
    };
    assert!(run(1) == run(1) && run(1) != run(2));
}
