//! A server that is killed or loses its power, and goes on from its replay.

use std::io::{self, Cursor, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use instep_net::netsim::{Action, QUANTUM};
use instep_net::{ClientEvent, Keys, Mode, Reason, Role, Server, ServerConfig, ServerEvent};
use instep_replay::{Build, Recorder, Recording, Replay};

use crate::herd::*;

#[test]
fn a_killed_server_resumes_and_no_command_is_lost_or_run_twice() {
    for (mode, seed) in MODES.into_iter().flat_map(|mode| (0..6).map(move |seed| (mode, seed))) {
        let mut plan = plan(mode, 3, 420);
        (plan.seed, plan.spectators, plan.conditions.loss) = (seed.into(), 1, 0.05);
        plan.conditions.round_trip = ms(40)..=ms(300);
        let mut session = chatty(plan, 4);
        for tick in [30, 198 + seed, 300] {
            session.run_until(tick).unwrap();
            session.run_for(QUANTUM * seed).unwrap();
            session.restart_server().unwrap();
            // Nothing that a peer could have been sent is missing.
            assert_eq!(session.server().tick().get(), tick);
        }
        let report = agreed(&mut session);
        assert_eq!((report.commands.run, report.finishers().count()), (report.commands.given, 4));
        assert_eq!((desyncs(&report), diary(&mut session, 0).presence.len()), (vec![], 3));
    }
}

#[test]
fn a_resumed_server_waits_a_while_for_a_player_and_then_drops_it() {
    for mode in MODES {
        let mut session = chatty(plan(mode, 3, 200), 4);
        session.run_until(50).unwrap();
        session.act(2, Action::Drop);
        session.restart_server().unwrap();
        session.run_for(ms(9000)).unwrap();
        assert_eq!(session.server().tick().get(), 50);
        agreed(&mut session);
        assert_eq!(
            diary(&mut session, 0).presence[3..],
            [(instep_core::Player::new(2), instep_core::Presence::Dropped)]
        );
    }
}

#[test]
fn the_wait_for_the_other_players_starts_when_the_first_is_back() {
    for mode in MODES {
        let mut session = quiet(plan(mode, 3, 100), 4);
        session.run_until(50).unwrap();
        (0..3).for_each(|peer| session.act(peer, Action::Cut));
        session.restart_server().unwrap();
        session.run_for(ms(15_000)).unwrap();
        session.act(0, Action::Rejoin);
        session.run_for(ms(5000)).unwrap();
        assert_eq!(session.server().tick().get(), 50);
        (1..3).for_each(|peer| session.act(peer, Action::Rejoin));
        agreed(&mut session);
        assert_eq!(diary(&mut session, 0).presence.len(), 3);
    }
}

#[test]
fn a_match_that_had_lost_all_its_players_resumes_when_one_is_back() {
    for mode in MODES {
        let mut session =
            quiet(plan(mode, 2, 200).at(20, 0, Action::Leave).at(20, 1, Action::Leave), 4);
        session.run_until(50).unwrap();
        session.restart_server().unwrap();
        session.run_for(ms(15_000)).unwrap();
        assert_eq!(session.server().tick().get(), 50);
        session.act(0, Action::Rejoin);
        assert_eq!(agreed(&mut session).tick.get(), 200);
    }
}

#[test]
fn a_restart_in_the_middle_of_a_repair_or_a_vote_blames_no_healthy_peer() {
    for (mode, wait) in MODES.into_iter().flat_map(|mode| (0..8).map(move |wait| (mode, wait))) {
        let mut session = chatty(plan(mode, 3, 160).at(40, 0, Action::Corrupt), 4);
        session.run_until(40 + wait).unwrap();
        session.restart_server().unwrap();
        // The corrupted player is the first back.
        (1..3).for_each(|peer| session.act(peer, Action::Partition(ms(1500))));
        let report = agreed(&mut session);
        assert!(report.desyncs.iter().all(|desync| desync.peer == 0), "{mode:?} {wait}");
        assert_eq!(session.client(0).unwrap().stats().resyncs, 1);
    }
}

#[test]
fn a_full_disk_ends_the_replay_and_not_the_match() {
    struct Small(usize);
    impl Write for Small {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::StorageFull)?;
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let game = Herd::Sound.game();
    let sim = game.start(setup(4)).unwrap();
    let recorder =
        Recorder::start(Box::new(Small(2000)) as _, &sim, Recording::new(Build::default()))
            .unwrap();
    let mut config = ServerConfig::new(&Keys::new([1; 32]), 1);
    config.mode = Mode::Authority;
    let mut server = Server::new(&game, sim, config).unwrap();
    server.record(recorder).unwrap();
    server.start();
    assert_eq!((0..=100).filter(|&tick| server.advance(ms(50 * tick))).count(), 100);
    assert!(
        matches!(server.poll_event(), Some(ServerEvent::RecordingFailed(_)))
            && server.poll_event().is_none()
    );
}

#[test]
fn after_a_power_cut_every_command_runs_once_and_no_peer_is_called_desynced() {
    for (mode, players) in MODES.into_iter().flat_map(|mode| [(mode, 2), (mode, 3)]) {
        let mut lost_ticks = 0;
        for seed in 0..6 {
            let mut plan = plan(mode, players, 420);
            (plan.seed, plan.spectators, plan.conditions.loss) = (seed.into(), 1, 0.05);
            plan.conditions.round_trip = ms(10)..=ms(200);
            let mut session = chatty(plan, 4);
            for tick in [1 + seed, 40 + seed, 198 + seed, 300] {
                session.run_until(tick).unwrap();
                session.run_for(QUANTUM * seed).unwrap();
                session.cut_power().unwrap();
                lost_ticks += tick - session.server().tick().get();
            }
            let report = agreed(&mut session);
            assert_eq!((report.commands.run, desyncs(&report)), (report.commands.given, vec![]));
            assert_eq!(report.finishers().count(), usize::from(players) + 1);
            let is_alarm = |event: &ClientEvent| {
                matches!(event, ClientEvent::Desync { .. } | ClientEvent::Repaired { .. })
            };
            assert!(!session.client_events().iter().any(|(_, event)| is_alarm(event)));
        }
        assert!(lost_ticks > 24, "{lost_ticks}");
    }
}

#[test]
fn a_peer_that_ran_lost_ticks_and_returns_after_they_were_played_anew_gets_a_snapshot() {
    for mode in MODES {
        let mut session = quiet(plan(mode, 3, 200), 4);
        session.run_until(55).unwrap();
        session.act(2, Action::Cut);
        let ran = tick_of(&mut session, 2);
        session.cut_power().unwrap();
        assert!(session.server().tick().get() < ran - 5);
        // It runs in one of the lost ticks, and so sets the two histories apart.
        session.submit(0, &Call::Note(1)).unwrap();
        session.run_until(ran + 2).unwrap();
        session.act(2, Action::Rejoin);
        let report = agreed(&mut session);
        assert_eq!((desyncs(&report), report.finishers().count()), (vec![], 3));
    }
}

#[test]
fn a_slow_disk_holds_up_no_tick_and_a_client_keeps_each_command_until_it_is_synced() {
    let (game, keys) = (Herd::Sound.game(), Keys::new([1; 32]));
    let sim = game.start(setup(4)).unwrap();
    let recorder =
        Recorder::start(Box::new(io::sink()) as _, &sim, Recording::new(Build::default()));
    let mut config = ServerConfig::new(&keys, 1);
    config.limits.queued_commands = 8;
    let mut room = Room::of(Server::new(&game, sim, config).unwrap());
    let is_stuck = Arc::new(AtomicBool::new(false));
    let seen = Arc::clone(&is_stuck);
    let sync = move || {
        wait_until(|| !seen.load(Ordering::Relaxed));
        Ok(())
    };
    room.server.record_durably(recorder.unwrap(), sync).unwrap();
    room.enter(keys.pass(Role::Player(0)));

    is_stuck.store(true, Ordering::Relaxed);
    for note in 0..40 {
        room.clients[0].1.submit(&Call::Note(note)).unwrap();
        room.exchange();
        room.run_ticks(1);
    }
    room.server.end();
    room.run_ticks(20);
    let client = &room.clients[0].1;
    assert_eq!(client.peer().unwrap().single::<Diary>().notes.last().unwrap().2, 39);
    assert!(client.stats().unconfirmed_commands == 40 && client.farewell().is_none());

    is_stuck.store(false, Ordering::Relaxed);
    wait_until(|| {
        room.exchange();
        room.clients[0].1.farewell().is_some_and(|last| last.reason == Reason::Finished)
    });
    assert_eq!(room.clients[0].1.stats().unconfirmed_commands, 0);
}

#[test]
fn a_finished_match_is_resumed_only_on_request() {
    for mode in MODES {
        let plan = plan(mode, 2, 20);
        let (mut config, file) = (plan.server.clone(), agreed(&mut quiet(plan, 4)).replay);
        let resume = |config| {
            let mut replay = Replay::open(Cursor::new(&file)).unwrap();
            Server::resume(&Herd::Sound.game(), &mut replay, config).map(drop)
        };
        assert!(resume(config.clone()).unwrap_err().to_string().contains("finished at tick 20"));
        config.resumes_finished_replay = true;
        resume(config).unwrap();
    }
}

#[test]
fn a_restart_shows_a_delayed_spectator_no_tick_early() {
    for mode in MODES {
        let mut plan = plan(mode, 2, 500);
        (plan.spectators, plan.server.spectator_delay) = (2, ms(5000));
        let mut session = quiet(plan.at(999, 3, Action::Join), 4);
        session.run_until(230).unwrap();
        session.restart_server().unwrap();
        session.act(3, Action::Join);
        session.run_until(260).unwrap();
        for spectator in 2..4 {
            let seen = session.client(spectator).unwrap().peer().map(|peer| peer.tick().get());
            assert!(seen <= Some(160), "{mode:?}: {seen:?}");
        }
        assert_eq!(agreed(&mut session).finishers().count(), 4);
    }
}
