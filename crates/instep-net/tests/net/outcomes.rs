//! A match's outcome, which later ticks do not change.

use std::io::Cursor;

use instep_core::{Game, Outcome, RulesVersion, View};
use instep_net::netsim::{Action, Netsim, Plan};
use instep_net::protocol::ToServer;
use instep_net::{Keys, Mode, Server, ServerConfig, ServerStatus};
use instep_replay::{Build, Recorder, Recording, Replay};

use crate::herd::*;

/// The lead changes hands in every tick, also after the end.
fn game() -> Game<Call> {
    Herd::Sound.game().with_outcome(|view: &View| {
        (view.tick().get() >= 50).then(|| format!("team {} wins", view.tick().get() % 2))
    })
}

fn open_ended(mode: Mode, players: u8) -> Plan {
    let mut plan = plan(mode, players, 0);
    (plan.server.last_tick, plan.conditions.round_trip) = (None, ms(150)..=ms(300));
    plan
}

#[track_caller]
fn assert_first(outcome: Option<&Outcome>) {
    let Outcome { text, tick, .. } = outcome.unwrap();
    assert_eq!((text.as_str(), tick.unwrap().get()), ("team 0 wins", 50));
}

#[test]
fn a_match_ends_at_its_outcome_and_the_server_the_replay_and_every_peer_have_it() {
    for (mode, players) in MODES.into_iter().flat_map(|mode| (1..4).map(move |count| (mode, count)))
    {
        let mut session = Netsim::new(&game(), setup(4), open_ended(mode, players)).unwrap();
        let report = agreed(&mut session);
        assert!((50..if mode == Mode::Relay { 70 } else { 51 }).contains(&report.tick.get()));
        assert_first(report.outcome.as_ref());
        let survey = Replay::open(Cursor::new(&report.replay)).unwrap().survey().unwrap();
        assert_first(survey.outcome.as_ref());
        assert_first(session.client(0).unwrap().peer().unwrap().outcome());
    }
}

#[test]
fn a_join_and_a_repair_after_the_outcome_carry_it() {
    for mode in MODES {
        let plan = plan(mode, 3, 120).at(71, 2, Action::Join).at(90, 1, Action::Corrupt);
        let mut session = Netsim::new(&game(), setup(4), plan).unwrap().with_drill(drill);
        assert_first(agreed(&mut session).outcome.as_ref());
        (1..3)
            .for_each(|peer| assert_first(session.client(peer).unwrap().peer().unwrap().outcome()));
    }
}

#[test]
fn a_resumed_match_from_0_1_has_its_first_outcome_and_not_that_of_a_later_keyframe() {
    // As in 0.1, the game that records knows of no outcome.
    let setup = setup(4).with_version("instep", RulesVersion::FIRST);
    let mut sim = Herd::Sound.game().start(setup).unwrap();
    let mut recorder = Recorder::start(Vec::new(), &sim, Recording::new(Build::default())).unwrap();
    for _ in 0..61 {
        sim.step_inputs(&[]).unwrap();
        recorder.record(&[], &sim).unwrap();
    }
    recorder.keyframe(&sim.snapshot()).unwrap();
    recorder.flush().unwrap();
    for mode in MODES {
        let mut config = ServerConfig::new(&Keys::new([1; 32]), 2);
        config.mode = mode;
        let mut replay = Replay::open(Cursor::new(recorder.get_ref())).unwrap();
        assert_eq!(replay.header().format(), 1);
        assert_first(Server::resume(&game(), &mut replay, config).unwrap().0.outcome());
    }
}

#[test]
fn a_relay_has_an_outcome_that_comes_in_its_last_tick() {
    let mut session = Netsim::new(&game(), setup(4), plan(Mode::Relay, 3, 50)).unwrap();
    assert_first(agreed(&mut session).outcome.as_ref());
}

#[test]
fn one_of_two_players_can_neither_invent_an_outcome_nor_keep_it_from_a_relay() {
    let mut session = Netsim::new(&game(), setup(4), open_ended(Mode::Relay, 2)).unwrap();
    forge(&mut session, 0, |message| match message {
        ToServer::Report { epoch, tick, .. } if tick.get() == 10 => {
            vec![ToServer::Decided { epoch, tick }, message]
        }
        ToServer::Decided { .. } | ToServer::Piece(_) | ToServer::Digest { .. } => Vec::new(),
        other => vec![other],
    });
    session.run_until(49).unwrap();
    assert!(session.server().status() == ServerStatus::Playing);
    assert_first(agreed(&mut session).outcome.as_ref());
}

#[test]
fn a_player_cannot_end_a_relay_before_its_outcome_while_the_other_is_away() {
    let plan = open_ended(Mode::Relay, 2).at(10, 1, Action::Leave).at(30, 1, Action::Rejoin);
    let mut session = Netsim::new(&game(), setup(4), plan).unwrap();
    session.run_until(20).unwrap();
    session.client(0).unwrap().declare_over();
    assert_first(agreed(&mut session).outcome.as_ref());
}

#[test]
fn a_relay_whose_players_have_all_gone_ends_with_a_whole_replay() {
    for action in [Action::Leave, Action::Drop] {
        let mut plan = open_ended(Mode::Relay, 2).at(10, 0, action).at(20, 1, action);
        plan.spectators = 1;
        let report = quiet(plan, 4).run().unwrap();
        // Thirty seconds later, and for a crash ten more of silence.
        let gone_at = if action == Action::Leave { 20 } else { 220 };
        assert!((600..610).contains(&(report.tick.get() + 2 - gone_at)), "{}", report.tick);
        assert_eq!(report.peers[2].state, Some((report.tick, report.hash)));
        assert_verifies(&report);
    }
}

#[test]
fn a_paused_relay_waits_for_its_players() {
    let mut session = quiet(plan(Mode::Relay, 1, 60).at(10, 0, Action::Leave), 4);
    session.run_until(20).unwrap();
    session.server().set_paused(true);
    session.run_for(ms(40_000)).unwrap();
    session.server().set_paused(false);
    session.act(0, Action::Rejoin);
    assert_eq!(agreed(&mut session).tick.get(), 60);
}
