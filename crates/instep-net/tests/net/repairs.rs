//! Finding a desync, keeping its evidence, and mending it.

use std::cell::Cell;
use std::num::NonZeroU16;
use std::ops::Range;
use std::rc::Rc;

use instep_core::{StateHash, Tick, VectorLevel};
use instep_net::netsim::{Action, Netsim, QUANTUM, Report};
use instep_net::protocol::ToServer;
use instep_net::{ClientEvent, ClientStatus, Mode, Reason};
use instep_replay::Evidence;

use crate::herd::*;

fn run_to_divergence(session: &mut Netsim<Call>) {
    while !session
        .client_events()
        .iter()
        .any(|(_, event)| matches!(event, ClientEvent::Desync { .. }))
    {
        session.run_for(QUANTUM).unwrap();
    }
}

#[test]
fn every_ticks_hash_is_checked_from_the_first_to_the_last() {
    for (mode, tick) in
        MODES.into_iter().flat_map(|mode| [1, 2, 37, 79, 80].map(|tick| (mode, tick)))
    {
        let report = agreed(&mut chatty(plan(mode, 3, 80).at(tick, 2, Action::Corrupt), 4));
        assert_eq!((desyncs(&report), report.resyncs), (vec![(2, tick)], 1));
        assert_eq!(marks(&report), [(tick, "desync".to_owned())]);
        assert_eq!(differing(&evidence(&report, 0)), ["walker.pace"]);
    }
}

#[test]
fn a_client_catches_its_mismatch_while_it_still_holds_that_state() {
    let mut session = chatty(plan(Mode::Authority, 1, 100).at(30, 0, Action::Corrupt), 4);
    run_to_divergence(&mut session);
    assert_eq!((tick_of(&mut session, 0), session.server().desyncs()), (30, 0));
    assert_eq!(session.client(0).unwrap().status(), ClientStatus::Loading);
}

#[test]
fn reports_from_before_a_restore_raise_no_alarm() {
    // The relay's peer runs on for a round trip, so several wrong hashes are on their way.
    let mut plan = plan(Mode::Relay, 3, 150).at(30, 1, Action::Corrupt);
    plan.conditions.round_trip = ms(400)..=ms(400);
    let (mut session, stale) = (chatty(plan, 4), Rc::new(Cell::new(0)));
    let seen = Rc::clone(&stale);
    forge(&mut session, 1, move |message| {
        seen.set(
            seen.get()
                + u32::from(
                    matches!(message, ToServer::Report { epoch: 0, tick, .. } if tick.get() > 30),
                ),
        );
        vec![message]
    });
    assert_eq!(desyncs(&agreed(&mut session)), [(1, 30)]);
    assert!(stale.get() >= 5);
}

#[test]
fn evidence_has_both_sides_at_the_first_tick_their_builds_and_a_way_there() {
    for mode in MODES {
        let game = Herd::Sound.game();
        let scalar = game.with_options(game.options().clone().with_vector(VectorLevel::Scalar));
        let mut plan = plan(mode, 3, 520).at(450, 1, Action::Corrupt);
        plan.client.version = "2.0".to_owned();
        let evidence = evidence(&agreed(&mut chatty(plan, 4).with_game(1, &scalar)), 0);
        let [reference, peer] = &evidence.sides;
        assert!(
            evidence.tick == Tick::new(450) && evidence.is_first_tick && evidence.notes.is_empty()
        );
        assert_eq!(differing(&evidence), ["walker.pace"]);
        assert_eq!(
            [&peer.name, &peer.build.version, &peer.build.vector],
            ["seat 1", "2.0", "scalar"]
        );
        assert_eq!(reference.name == "server", mode == Mode::Authority);
        assert!(reference.build.platform.contains(std::env::consts::ARCH));
        assert_leads_up(&evidence);
    }
}

#[test]
fn a_server_that_cannot_repeat_its_own_hash_says_so_and_offers_no_false_state() {
    use std::sync::atomic::{AtomicU32, Ordering};
    static VISITS: AtomicU32 = AtomicU32::new(0);
    fn remember(now: instep_core::Now, mut diary: instep_core::SingleMut<Diary>) {
        // The server and the player run tick 10, and then the server's rebuild does.
        if now.get() == 10 && VISITS.fetch_add(1, Ordering::Relaxed) == 2 {
            diary.presence.clear();
        }
    }
    let game = instep_core::Game::builder("leaky")
        .module(Herd::Sound)
        .system(instep_core::Phase::Cleanup, remember);
    let plan = plan(Mode::Authority, 1, 60).at(20, 0, Action::Corrupt);
    let report = Netsim::<Call>::new(&game.build().unwrap(), setup(4), plan)
        .unwrap()
        .with_drill(drill)
        .run()
        .unwrap();
    let evidence = evidence(&report, 0);
    assert!(evidence.notes["rebuild"].contains("its own hash at tick 10"));
    assert_eq!(evidence.sides.each_ref().map(|side| side.snapshot.is_some()), [false, true]);
}

#[test]
fn a_peer_that_crashes_just_after_it_diverges_has_kept_its_side() {
    for mode in MODES {
        let mut session = chatty(plan(mode, 3, 150).at(30, 1, Action::Corrupt), 4);
        run_to_divergence(&mut session);
        let own = session.client(1).unwrap().evidence().unwrap().unwrap().to_bytes().unwrap();
        // Its report gets through, and its state does not.
        session.run_for(ms(if mode == Mode::Relay { 0 } else { 60 })).unwrap();
        session.act(1, Action::Drop);
        let (mut servers, own) =
            (evidence(&agreed(&mut session), 0), Evidence::from_bytes(&own).unwrap());
        assert!(servers.sides[1].snapshot.is_none() && servers.notes.contains_key("missing"));
        assert_eq!(
            own.sides.each_ref().map(|side| side.hash),
            servers.sides.each_ref().map(|side| side.hash)
        );
        assert_leads_up(&own);
        servers.sides[1] = own.sides[1].clone();
        assert_eq!(differing(&servers), ["walker.pace"]);
    }
}

#[test]
fn a_client_that_is_cut_off_keeps_its_side_and_is_repaired_when_it_returns() {
    let mut session = chatty(
        plan(Mode::Authority, 2, 200).at(30, 1, Action::Corrupt).at(90, 1, Action::Rejoin),
        4,
    );
    run_to_divergence(&mut session);
    session.act(1, Action::Cut);
    assert_eq!(agreed(&mut session).finishers().count(), 2);
    let client = session.client(1).unwrap();
    let own = client.evidence().unwrap().unwrap();
    assert_eq!(
        (own.tick.get(), own.sides[1].snapshot.is_some(), client.stats().resyncs),
        (30, true, 1)
    );
}

#[test]
fn a_repair_waits_for_no_evidence_and_its_own_commands_run_once() {
    let mut session = quiet(plan(Mode::Authority, 2, 150).at(30, 1, Action::Corrupt), 4);
    forge(&mut session, 1, |message| {
        Vec::from_iter(Some(message).filter(|sent| !matches!(sent, ToServer::Piece(_))))
    });
    run_to_divergence(&mut session);
    for note in 0..10 {
        session.submit(1, &Call::Note(note)).unwrap();
        session.run_for(ms(20)).unwrap();
    }
    let report = agreed(&mut session);
    assert!(report.desyncs[0].repaired_in.unwrap() < ms(150));
    assert!(diary(&mut session, 1).notes.iter().map(|(.., note)| *note).eq(0..10));
}

#[test]
fn a_snapshot_goes_behind_live_traffic_and_the_others_never_wait() {
    for mode in MODES {
        let mut plan = plan(mode, 4, 240).at(10, 1, Action::Corrupt);
        (plan.conditions.bits_per_second, plan.client.max_buffer) = (1_000_000, ms(150));
        plan.server.repairs_by_difference = false;
        let mut session = quiet(plan, 6000);
        run_to_divergence(&mut session);
        let (mut was_partly_loaded, start) = (false, session.server().tick().get());
        while session.client(1).unwrap().status() == ClientStatus::Loading {
            session.run_for(QUANTUM).unwrap();
            let (head, stats) = (session.server().tick().get(), session.client(1).unwrap().stats());
            was_partly_loaded |= (0.4..0.6).contains(&stats.loaded) && stats.ticks_in_hand > 5;
            assert!(
                [0, 2, 3].into_iter().all(|healthy| head - tick_of(&mut session, healthy) <= 2)
            );
        }
        assert!(was_partly_loaded && session.server().tick().get() > start + 15);
        session.server().end();
        let report = agreed(&mut session);
        assert_eq!([0, 2, 3].map(|healthy| report.peers[healthy].late_ticks), [0; 3]);
    }
}

#[test]
fn joining_costs_the_same_whatever_the_matchs_age() {
    for mode in MODES {
        let cost = |age| {
            let mut plan = plan(mode, 2, age + 40).at(age, 2, Action::Join);
            plan.spectators = 1;
            let mut session = quiet(plan, 50);
            session.run_until(age).unwrap();
            let start = session.now();
            while session.client(2).is_none_or(|client| client.status() != ClientStatus::Playing) {
                session.run_for(QUANTUM).unwrap();
            }
            (session.now() - start, agreed(&mut session).peers[2].live_bytes)
        };
        let (young, old) = (cost(1050), cost(3050));
        assert!(young == old && old.0 < ms(500), "{young:?} {old:?}");
    }
}

#[test]
fn a_short_cut_needs_no_snapshot_and_a_long_one_gets_one() {
    for mode in MODES {
        let cut_for = |ticks: u32| {
            let report = agreed(&mut chatty(
                plan(mode, 3, 400).at(20, 1, Action::Cut).at(20 + ticks, 1, Action::Rejoin),
                50,
            ));
            assert_eq!((report.commands.run, report.resyncs), (report.commands.given, 0));
            report.peers[1].bulk_bytes > report.peers[0].bulk_bytes
        };
        assert_eq!([cut_for(40), cut_for(260)], [false, true]);
    }
}

#[test]
fn a_peer_that_keeps_diverging_is_told_why_and_dropped() {
    for mode in MODES {
        let mut plan = plan(mode, 3, 200);
        (plan.server.limits.repairs, plan.server.limits.evidence_files) = (3, 2);
        let mut session =
            chatty(plan.at(120, 2, Action::Rejoin), 4).with_game(2, &Herd::Limping.game());
        let report = session.run().unwrap();
        // Coming back does not start the count again.
        assert_eq!(
            (desyncs(&report), report.resyncs),
            ([20, 40, 60, 100, 140].map(|tick| (2, tick)).into(), 3)
        );
        assert_told(&report, 2, Reason::Diverging, "at tick 140, after 3 repairs");
        assert_eq!(report.desyncs.iter().filter(|desync| desync.evidence.is_some()).count(), 2);
        assert_eq!((report.finishers().count(), report.stalled_ticks), (2, 0));
    }
}

/// Seat 1 reports a wrong hash for every tick in these spans.
fn with_faults(mode: Mode, spans: Vec<Range<u32>>) -> Report {
    let mut session = chatty(plan(mode, 3, spans.last().unwrap().end + 130), 4);
    forge(&mut session, 1, move |message| match message {
        ToServer::Report { epoch, tick, .. } if spans.iter().any(|it| it.contains(&tick.get())) => {
            vec![ToServer::Report { epoch, tick, hash: StateHash::from_bits(1) }]
        }
        other => vec![other],
    });
    let report = agreed(&mut session);
    assert_eq!((report.finishers().count(), report.commands.run), (3, report.commands.given));
    report
}

#[test]
fn a_passing_fault_does_not_turn_a_peer_out() {
    for (mode, seconds) in MODES.into_iter().flat_map(|mode| [(mode, 2), (mode, 6)]) {
        let report = with_faults(mode, std::iter::once(20..20 + 20 * seconds).collect());
        assert_eq!(report.resyncs, if seconds == 2 { 4 } else { 5 }, "{:?}", desyncs(&report));
    }
}

#[test]
fn nor_do_two_at_any_distance_or_many_with_time_between() {
    for mode in MODES {
        for second in (60..160).step_by(10) {
            with_faults(mode, vec![20..60, second..second + 40]);
        }
        let report = with_faults(mode, (0..4).map(|it| 20 + 200 * it..60 + 200 * it).collect());
        assert_eq!(report.resyncs, 16);
    }
}

#[test]
fn desyncs_that_are_far_apart_are_each_repaired_at_once_but_not_for_ever() {
    let plan =
        (1..=6).fold(plan(Mode::Authority, 2, 220), |it, n| it.at(30 * n, 0, Action::Corrupt));
    let report = quiet(plan, 4).run().unwrap();
    assert!(report.resyncs == 5 && report.repair_time() < ms(150));
    assert_told(&report, 0, Reason::Diverging, "at tick 180, after 5 repairs");
}

#[test]
fn five_minutes_without_a_desync_forgive_all_before() {
    let ticks = [10, 20, 30, 40, 50, 360, 370, 380, 390, 400];
    let plan = plan(Mode::Authority, 1, 410);
    let plan = ticks.into_iter().fold(plan, |it, tick| it.at(tick, 0, Action::Corrupt));
    let setup = setup(4).with_tick_rate(NonZeroU16::MIN);
    let mut session = Netsim::new(&Herd::Sound.game(), setup, plan).unwrap().with_drill(drill);
    assert_eq!(agreed(&mut session).resyncs, 10);
}

#[test]
fn evidence_stops_at_its_limit_in_bytes() {
    let mut plan = plan(Mode::Authority, 1, 170);
    plan.server.limits.evidence_bytes = 12_000;
    let report = quiet(plan, 100).with_game(0, &Herd::Limping.game()).run().unwrap();
    let sizes: Vec<_> =
        report.desyncs.iter().filter_map(|desync| desync.evidence.as_ref()).map(Vec::len).collect();
    assert!(
        report.desyncs.len() == 5 && !sizes.is_empty() && sizes.iter().sum::<usize>() <= 12_000,
        "{sizes:?}"
    );
}

#[test]
fn a_fault_on_one_peer_alone_is_repaired() {
    for mode in MODES {
        let report =
            agreed(&mut chatty(plan(mode, 3, 140), 4).with_game(0, &Herd::Tripping.game()));
        assert_eq!((desyncs(&report), report.resyncs), (vec![(0, 50)], 1));
        assert!(evidence(&report, 0).notes["fault"].contains("this build trips"));
    }
}

#[test]
fn the_replay_in_evidence_starts_with_the_match_while_that_is_within_its_limit() {
    let start = |mode, is_restarted, lead_up_bytes| {
        let mut plan = plan(mode, 3, 700).at(250, 0, Action::Rejoin).at(680, 1, Action::Corrupt);
        plan.server.limits.lead_up_bytes = lead_up_bytes;
        let mut session = quiet(plan, 4);
        session.run_until(430).unwrap();
        if is_restarted {
            session.restart_server().unwrap();
        }
        let evidence = evidence(&agreed(&mut session), 0);
        assert_leads_up(&evidence);
        assert_eq!(differing(&evidence), ["walker.pace"]);
        let replay = evidence.replay().unwrap();
        (replay.first_tick().get() > 200, replay.header().is_from_save())
    };
    for (mode, is_restarted) in MODES.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        assert_eq!(start(mode, is_restarted, 1 << 20), (false, false));
        assert_eq!(start(mode, is_restarted, 10_000), (true, true));
    }
}
