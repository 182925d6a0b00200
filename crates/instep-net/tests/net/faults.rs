//! Commands that panic, and ticks that panic without one.

use std::cell::Cell;
use std::io::Cursor;

use instep_core::{Builder, Error, Game, Inputs, Module, Phase, Player, RulesVersion, Setup};
use instep_net::netsim::{Action, Netsim};
use instep_net::{ClientEvent, Keys, Mode, Reason, Server, ServerConfig, ServerStatus};
use instep_replay::{Evidence, Replay, Verdict, Verifier};

use crate::herd::*;

thread_local!(pub(crate) static TICKS_BEGUN: Cell<u32> = const { Cell::new(0) });

/// The game, with a count of the ticks that any Sim on this thread begins.
pub(crate) fn counted() -> Game<Call> {
    struct Counter;
    impl Module for Counter {
        fn key(&self) -> &str {
            "counter"
        }

        fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
            builder.system(Phase::Input, || TICKS_BEGUN.set(TICKS_BEGUN.get() + 1));
            Ok(())
        }
    }
    Game::builder("herd").module(Counter).module(Herd::Sound).build().unwrap()
}

fn notes(session: &mut Netsim<Call>, seat: u8) -> Vec<u32> {
    let own = diary(session, 0).notes.iter().filter(|(_, player, _)| *player == Player::new(seat));
    own.map(|&(.., note)| note).collect()
}

#[test]
fn a_command_that_panics_is_void_and_the_match_goes_on_with_all_others() {
    let culprits = [(Call::Panic, "`herd/write`: as ordered"), (Call::Share(0), "`validator`")];
    for (mode, players) in MODES.into_iter().flat_map(|mode| [(mode, 2), (mode, 3)]) {
        for (culprit, words) in culprits.clone() {
            let mut plan = plan(mode, players, 330);
            plan.spectators = 1;
            let mut session = quiet(plan, 4);
            session.run_until(250).unwrap();
            for call in [Call::Note(1), culprit, Call::Note(2)] {
                session.submit(1, &call).unwrap();
                session.submit(0, &Call::Note(7)).unwrap();
            }
            session.run_until(253).unwrap();
            session.submit(1, &Call::Note(3)).unwrap();
            let report = agreed(&mut session);

            assert_eq!([notes(&mut session, 0), notes(&mut session, 1)], [[7; 3], [1, 2, 3]]);
            assert_eq!(voids(&report, 1), [false, true, false, false]);
            assert_eq!((desyncs(&report), report.resyncs), (vec![], 0));
            assert_eq!(marks(&report), [(252, "void".to_owned())]);
            let is_told = |event: &ClientEvent| matches!(event, ClientEvent::CommandVoided { fault, .. } if fault.contains(words));
            assert_eq!([0, 1].map(|peer| has_heard(&session, peer, is_told)), [false, true]);

            let [void] = &report.void_commands[..] else { panic!("{:?}", report.void_commands) };
            let evidence = Evidence::from_bytes(void.evidence.as_ref().unwrap()).unwrap();
            assert!(evidence.notes["fault"].contains(words) && evidence.sides[1].name == "seat 1");
            let again = Verifier::new(&Herd::Sound.game()).verify(&evidence.replay[..]);
            assert!(again.error.unwrap().to_string().contains(words));
        }
    }
}

#[test]
fn several_seats_commands_can_panic_in_the_first_and_the_last_ticks() {
    for (mode, given_at) in MODES.into_iter().flat_map(|mode| [(mode, 1), (mode, 58)]) {
        let mut session = quiet(plan(mode, 3, 60), 4);
        session.run_until(given_at).unwrap();
        for (seat, calls) in
            [(0, [Call::Panic, Call::Note(1)]), (2, [Call::Note(2), Call::Share(0)])]
        {
            calls.iter().for_each(|call| session.submit(seat, call).unwrap());
        }
        let report = agreed(&mut session);
        assert_eq!([voids(&report, 0), voids(&report, 2)], [[true, false], [false, true]]);
    }
}

#[test]
fn of_two_commands_that_only_panic_together_one_runs() {
    let game =
        Game::builder("clash").module(Herd::Sound).system(Phase::Move, |calls: Inputs<Call>| {
            assert!(calls.iter().filter(|(_, call)| **call == Call::Note(13)).count() < 2);
        });
    let game = game.build().unwrap();
    for mode in MODES {
        let mut session = Netsim::new(&game, setup(4), plan(mode, 2, 40)).unwrap();
        session.run_until(10).unwrap();
        (0..2).for_each(|seat| session.submit(seat, &Call::Note(13)).unwrap());
        let report = session.run().unwrap();
        assert!(report.is_in_agreement());
        assert_eq!((report.void_commands.len(), diary(&mut session, 0).notes.len()), (1, 1));
    }
}

#[test]
fn a_seat_that_panics_the_game_in_every_tick_costs_bounded_work_and_loses_no_other_command() {
    let game = counted();
    for mode in MODES {
        let mut session =
            Netsim::new(&game, setup(4), plan(mode, 2, 600)).unwrap().with_bots(|view, player| {
                match (player.seat(), Call::Note(view.tick().get())) {
                    (Some(0), note) => Vec::from_iter((view.tick().get() < 550).then_some(note)),
                    (_, note) => vec![Call::Panic, note.clone(), Call::Panic, note],
                }
            });
        TICKS_BEGUN.set(0);
        let report = session.run().unwrap();
        assert!(report.is_in_agreement() && report.desyncs.is_empty(), "{:?}", report.peers);
        // The two players, the server's own run, going back once, and a trial for each tick.
        let begun = TICKS_BEGUN.get();
        assert!(begun < 5 * 600 + 50 && report.stalled_ticks == 0, "{mode:?}: {begun}");
        let (honest, hostile) = (voids(&report, 0), voids(&report, 1));
        assert!(honest.len() > 400 && !honest.contains(&true), "{mode:?}: {}", honest.len());
        assert!(hostile.len() > 20 && hostile.chunks_exact(2).all(|pair| pair == [true, false]));
    }
}

#[test]
fn only_the_first_command_that_panics_takes_a_server_far_back() {
    let mut session = Netsim::new(&counted(), setup(4), plan(Mode::Authority, 1, 600)).unwrap();
    let costs = [195, 395, 595].map(|tick| {
        session.run_until(tick).unwrap();
        session.submit(0, &Call::Panic).unwrap();
        TICKS_BEGUN.set(0);
        session.run_until(tick + 3).unwrap();
        TICKS_BEGUN.get()
    });
    assert!(costs[0] > 190 && costs[1] < 30 && costs[2] < 30, "{costs:?}");
}

#[test]
fn a_burst_of_commands_that_panic_is_spread_out_or_in_a_relay_cut_short() {
    for mode in MODES {
        let mut session = quiet(plan(mode, 2, 400), 4);
        session.run_until(10).unwrap();
        for note in 0..10 {
            let calls = [Call::Panic, Call::Panic, Call::Note(note)];
            calls.iter().for_each(|call| session.submit(1, call).unwrap());
        }
        session.submit(0, &Call::Note(99)).unwrap();
        assert_eq!(agreed(&mut session).commands.run, 31);
        let ran = if mode == Mode::Relay { 0..3 } else { 0..10 };
        assert_eq!([notes(&mut session, 0), notes(&mut session, 1)], [vec![99], ran.collect()]);
    }
}

#[test]
fn a_restart_around_a_command_that_panics_does_not_play_it_again() {
    for (mode, wait) in MODES.into_iter().flat_map(|mode| (0..8).map(move |wait| (mode, wait))) {
        let mut session =
            chatty(plan(mode, 3, 140).at(0, 2, Action::Slow { tick: ms(20), restore: ms(90) }), 4);
        session.run_until(30).unwrap();
        session.submit(1, &Call::Panic).unwrap();
        session.run_until(31 + wait).unwrap();
        if wait % 2 == 0 { session.restart_server() } else { session.cut_power() }.unwrap();
        let report = agreed(&mut session);
        assert_eq!(voids(&report, 1).iter().filter(|&&is_void| is_void).count(), 1);
        assert_eq!((report.commands.run, desyncs(&report)), (report.commands.given, vec![]));
    }
}

#[test]
fn a_tick_that_panics_without_a_players_command_ends_the_match_and_a_mended_build_resumes_it() {
    for (mode, is_the_hosts) in MODES.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        let game = if is_the_hosts { Herd::Sound } else { Herd::Tripping }.game();
        let mut session = Netsim::new(&game, setup(4), plan(mode, 3, 100))
            .unwrap()
            .with_bots(|_, _| vec![Call::Note(1)]);
        session.run_until(49).unwrap();
        if is_the_hosts {
            session.server().issue(&Call::Panic).unwrap();
        }
        let report = session.run().unwrap();
        assert_eq!((report.tick.get(), session.server().status()), (49, ServerStatus::Over));
        (0..3).for_each(|peer| assert_told(&report, peer, Reason::Fault, "tick 50 in system"));
        assert_eq!(marks(&report), [(50, "fault".to_owned())]);
        assert_eq!(Verifier::new(&game).verify(&report.replay[..]).verdict(), Verdict::Fault);

        let mut config = ServerConfig::new(&Keys::new([0; 32]), 3);
        (config.mode, config.uses_threads) = (mode, false);
        let mut replay = Replay::open(Cursor::new(&report.replay)).unwrap();
        let (mut server, _) = Server::resume(&Herd::Sound.game(), &mut replay, config).unwrap();
        server.start();
        (0..10).for_each(|tick| _ = server.advance(ms(50 * tick)));
        server.end();
        (0..100).for_each(|_| _ = server.advance(ms(500)));
        assert_eq!(server.fault().is_some(), is_the_hosts);
        assert_eq!(server.agreed().0.get() > 55, !is_the_hosts);
    }
}
