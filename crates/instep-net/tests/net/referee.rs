//! What a relay does where its players have no majority.

use std::cell::Cell;
use std::rc::Rc;

use instep_core::{Game, Id, Phase, Snapshot, StateHash};
use instep_net::netsim::{Action, Netsim};
use instep_net::protocol::{Piece, ToServer, digest};
use instep_net::{Client, ClientConfig, Keys, Mode, Reason, Role, Server, ServerConfig};
use instep_replay::wire::{pack_snapshot, unpack_snapshot};

use crate::herd::*;

#[test]
fn a_tie_goes_to_whoever_is_right() {
    for wrong in 0..2 {
        let report =
            agreed(&mut chatty(plan(Mode::Relay, 2, 100).at(20, wrong, Action::Corrupt), 4));
        assert_eq!(desyncs(&report), [(wrong, 20)]);
        assert_eq!(marks(&report), [(20, "tie".to_owned()), (20, "desync".to_owned())]);
        assert_eq!(differing(&evidence(&report, 0)), ["walker.pace"]);
    }
}

#[test]
fn half_of_the_players_are_no_majority() {
    let plan = plan(Mode::Relay, 4, 100).at(20, 0, Action::Corrupt).at(20, 1, Action::Corrupt);
    assert_eq!(desyncs(&agreed(&mut chatty(plan, 4))), [(0, 20), (1, 20)]);
}

#[test]
fn a_player_who_is_alone_or_whose_opponent_is_silent_is_not_believed() {
    let alone = plan(Mode::Relay, 1, 400);
    let left_alone = plan(Mode::Relay, 2, 400).at(10, 1, Action::Leave);
    let unanswered = plan(Mode::Relay, 2, 400).at(245, 1, Action::Partition(ms(7000)));
    for plan in [alone, left_alone, unanswered] {
        let report = agreed(&mut quiet(plan.at(250, 0, Action::Corrupt), 4));
        assert_eq!(desyncs(&report), [(0, 250)]);
        assert_eq!(differing(&evidence(&report, 0)), ["walker.pace"]);
    }
}

#[test]
fn a_supplier_who_turns_out_wrong_and_alone_is_repaired_and_the_joiner_gets_in() {
    // The referee takes some ticks to reach the dispute. Meanwhile a snapshot is supplied for the
    // spectator, and the player who is right leaves.
    for (wrong, left_at) in (0..2).flat_map(|wrong| (204..212).map(move |tick| (wrong, tick))) {
        let mut plan = plan(Mode::Relay, 2, 300).at(200, wrong, Action::Corrupt);
        plan.spectators = 1;
        let mut session =
            quiet(plan.at(201, 2, Action::Join).at(left_at, 1 - wrong, Action::Leave), 4);
        session.run_until(280).unwrap();
        assert_eq!(session.server().resyncs(), 1, "{wrong} {left_at}");
        assert!(tick_of(&mut session, wrong) > 260 && tick_of(&mut session, 2) > 260);
        assert_eq!(desyncs(&agreed(&mut session)), [(wrong, 200)]);
    }
}

#[test]
fn while_the_players_agree_a_relay_simulates_nothing() {
    for players in [2, 3] {
        let mut plan = plan(Mode::Relay, players, 1400).at(300, players.into(), Action::Join);
        plan.spectators = 1;
        let mut session = chatty(plan, 4);
        agreed(&mut session);
        assert_eq!(session.server().refereed_ticks(), 0);
    }
}

/// Hides an amount in the cloak, where the hash does not see it.
fn falsify(state: &mut Snapshot) {
    let hash = state.hash();
    for (place, word) in cloak(77).into_iter().enumerate() {
        state.set(Id::new(5), &format!("cloak[{place}]"), &word.to_string()).unwrap();
    }
    assert_eq!(state.hash(), hash);
}

/// Has a player supply false snapshots. Gives the last one's digest.
fn supply_forgeries(session: &mut Netsim<Call>, peer: usize) -> Rc<Cell<Option<[u8; 32]>>> {
    let forged = Rc::new(Cell::new(None));
    let last = Rc::clone(&forged);
    forge(session, peer, move |message| match message {
        ToServer::Piece(Piece { parcel, bytes, .. }) => {
            let mut state = unpack_snapshot(&bytes).unwrap();
            falsify(&mut state);
            last.set(Some(digest(&state)));
            let bytes = pack_snapshot(&state);
            vec![ToServer::Piece(Piece { parcel, total_bytes: bytes.len() as u32, bytes })]
        }
        other => vec![other],
    });
    forged
}

#[test]
fn a_false_snapshot_with_the_right_hash_reaches_nobody() {
    // With five players, a second one vouches for it.
    for players in [1, 2, 3, 5] {
        let (mut plan, joiner) = (plan(Mode::Relay, players, 150), usize::from(players));
        plan.spectators = 1;
        let mut session = quiet(plan.at(50, joiner, Action::Join), 4);
        session.run_until(5).unwrap();
        session.submit(0, &Call::Hide).unwrap();
        let forged = supply_forgeries(&mut session, 0);
        if players == 5 {
            let forged = Rc::clone(&forged);
            forge(&mut session, 1, move |message| match message {
                ToServer::Digest { ask, .. } => {
                    vec![ToServer::Digest { ask, digest: forged.get().unwrap() }]
                }
                other => vec![other],
            });
        }
        let report = session.run().unwrap();
        // It would have sent the joiner's walkers astray at once, and the replay would hold it.
        assert_verifies(&report);
        assert_eq!(desyncs(&report), []);
        assert_eq!(report.peers[joiner].state, Some((report.tick, report.hash)));
        // A player who is alone is not even asked.
        assert_eq!(forged.get().is_some(), players > 1);
        if players == 2 {
            assert_told(&report, 0, Reason::Protocol, "a false snapshot");
        }
    }
}

#[test]
fn a_seat_cannot_make_a_relay_simulate_a_tick_twice() {
    let rejoins = (1..9).map(|round| round * 100);
    let plan =
        rejoins.fold(plan(Mode::Relay, 2, 900), |plan, tick| plan.at(tick, 0, Action::Rejoin));
    let mut session = quiet(plan, 4);
    forge(&mut session, 0, |message| match message {
        ToServer::Report { epoch, tick, .. } => {
            vec![ToServer::Report { epoch, tick, hash: StateHash::from_bits(1) }]
        }
        other => vec![other],
    });
    let report = session.run().unwrap();
    assert_verifies(&report);
    assert!(report.desyncs.len() > 10 && report.desyncs.iter().all(|desync| desync.peer == 0));
    assert_eq!((report.stalled_ticks, report.peers[1].late_ticks), (0, 0));
    assert!(session.server().refereed_ticks() <= 900);
}

#[test]
fn a_dispute_late_in_a_match_does_not_cost_the_whole_match() {
    let split =
        plan(Mode::Relay, 4, 3100).at(3000, 0, Action::Corrupt).at(3000, 1, Action::Corrupt);
    let rejoined = plan(Mode::Relay, 2, 3100).at(3000, 0, Action::Rejoin);
    for (plan, most) in [(split, 200), (rejoined, 700)] {
        let mut session = quiet(plan, 4);
        agreed(&mut session);
        assert!((1..most).contains(&session.server().refereed_ticks()));
    }
}

#[test]
fn a_majority_that_the_referee_finds_wrong_is_overruled_from_then_on() {
    // Seats 0 and 1 go wrong alike. Then seat 1 leaves, so the referee is needed.
    let plan = plan(Mode::Relay, 2, 200).at(20, 0, Action::Corrupt).at(20, 1, Action::Corrupt);
    let report = quiet(plan.at(60, 1, Action::Leave), 4).run().unwrap();
    assert!(report.is_in_agreement() && marks(&report).contains(&(20, "overruled".to_owned())));
    assert_eq!(report.resyncs, 1);
}

#[test]
fn the_referee_runs_on_another_thread() {
    thread_local!(static TICKS_HERE: Cell<u32> = const { Cell::new(0) });
    let count = || TICKS_HERE.set(TICKS_HERE.get() + 1);
    let game = Game::<Call>::builder("counted").module(Herd::Sound).system(Phase::Move, count);
    let (game, keys) = (game.build().unwrap(), Keys::new([1; 32]));
    let mut config = ServerConfig::new(&keys, 1);
    config.mode = Mode::Relay;
    let mut room = Room::of(Server::new(&game, game.start(setup(4)).unwrap(), config).unwrap());
    let pass = keys.pass(Role::Player(0));
    room.admit(Client::new(&game, ClientConfig::new(pass)));
    room.run_ticks(30);
    wait_until(|| {
        room.exchange();
        room.server.agreed().0.get() == 30
    });
    // Those are the client's.
    assert_eq!((TICKS_HERE.get(), room.server.refereed_ticks()), (30, 30));
}
