//! A server that is killed, and goes on from its replay.

use std::io::{self, Write};

use instep_net::netsim::{Action, QUANTUM};
use instep_net::{Keys, Mode, Server, ServerConfig, ServerEvent};
use instep_replay::{Build, Recorder, Recording};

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
