//! A server that does not simulate.

use instep_core::StateHash;
use instep_net::netsim::{Action, Netsim};
use instep_net::protocol::{Parcel, Piece, ToServer};
use instep_net::{ClientEvent, Mode};

use crate::herd::*;

#[test]
fn a_majority_decides_even_against_the_lowest_seat() {
    let mut session = chatty(plan(Mode::Relay, 3, 100).at(20, 0, Action::Corrupt), 4);
    assert!(session.server().view().is_none());
    assert_eq!(desyncs(&agreed(&mut session)), [(0, 20)]);
}

#[test]
fn spectators_have_no_vote() {
    let mut plan =
        (1..4).fold(plan(Mode::Relay, 1, 100), |plan, peer| plan.at(20, peer, Action::Corrupt));
    plan.spectators = 3;
    let report = agreed(&mut chatty(plan, 4));
    assert_eq!((desyncs(&report), report.resyncs), (vec![(1, 20), (2, 20), (3, 20)], 3));
}

#[test]
fn a_vote_closes_on_a_majority_or_else_on_a_time_out() {
    let open_ticks = |players| {
        let mut session =
            quiet(plan(Mode::Relay, players, 300).at(10, 1, Action::Partition(ms(9000))), 4);
        let open_at = |tick| {
            session.run_until(tick).unwrap();
            tick - session.server().agreed().0.get()
        };
        let open = (10..170).map(open_at).max().unwrap();
        assert_eq!(desyncs(&agreed(&mut session)), []);
        open
    };
    // Five seconds, a round trip, and the time that the referee takes to catch up.
    let (of_three, of_two) = (open_ticks(3), open_ticks(2));
    assert!(of_three <= 3 && (100..=106).contains(&of_two), "{of_three} {of_two}");
}

#[test]
fn a_quick_liar_does_not_outvote_slower_honest_players() {
    let plan = plan(Mode::Relay, 3, 200).at(20, 1, Action::Partition(ms(3000))).at(
        20,
        2,
        Action::Partition(ms(4000)),
    );
    assert_eq!(desyncs(&agreed(&mut chatty(plan.at(25, 0, Action::Corrupt), 4))), [(0, 25)]);
}

#[test]
fn a_player_who_is_catching_up_has_no_vote() {
    // With a vote, it would make a tie.
    let slow = Action::Slow { tick: ms(45), restore: ms(3000) };
    let plan = plan(Mode::Relay, 2, 200).at(10, 0, slow).at(20, 0, Action::Join).at(
        50,
        0,
        Action::Corrupt,
    );
    let report = agreed(&mut quiet(plan, 4));
    assert_eq!(marks(&report), [(50, "desync".to_owned())]);
}

#[test]
fn a_snapshot_needs_the_digests_of_a_majority() {
    let is_refereed = |liars: usize| {
        let mut plan = plan(Mode::Relay, 4, 150).at(50, 4, Action::Join);
        plan.spectators = 1;
        let mut session = quiet(plan, 200);
        for liar in 1..=liars {
            forge(&mut session, liar, move |message| match message {
                ToServer::Digest { ask, .. } => vec![ToServer::Digest { ask, digest: [0; 32] }],
                other => vec![other],
            });
        }
        assert_eq!(agreed(&mut session).finishers().count(), 5);
        session.server().refereed_ticks() > 0
    };
    assert_eq!([0, 1, 2].map(is_refereed), [false, false, true]);
}

#[test]
fn when_every_player_has_gone_one_who_returns_plays_on() {
    let plan = plan(Mode::Relay, 2, 500).at(50, 0, Action::Drop).at(50, 1, Action::Drop).at(
        400,
        1,
        Action::Rejoin,
    );
    let report = agreed(&mut chatty(plan, 4));
    assert_eq!((report.tick.get(), report.finishers().count()), (500, 1));
}

#[test]
fn history_is_bounded_in_bytes_and_evidence_says_if_the_first_tick_was_lost() {
    let is_lost = |&corrupted: &u32| {
        let mut plan = plan(Mode::Relay, 3, 120).at(corrupted, 1, Action::Corrupt);
        (plan.conditions.round_trip, plan.client.history_bytes) = (ms(600)..=ms(600), 8000);
        let mut session = quiet(plan, 100);
        for tick in 20..100 {
            session.run_until(tick).unwrap();
            assert!((1..=8000).contains(&session.client(0).unwrap().stats().history_bytes));
        }
        let evidence = evidence(&agreed(&mut session), 0);
        assert_eq!(evidence.sides[1].snapshot.as_ref().unwrap().tick(), evidence.tick);
        assert_leads_up(&evidence);
        let is_lost = evidence.tick.get() > corrupted;
        let says_so = evidence
            .notes
            .get("lost")
            .is_some_and(|note| note.contains(&format!("was {corrupted}")));
        assert_eq!((!evidence.is_first_tick, says_so), (is_lost, is_lost));
        is_lost
    };
    // There is room for three states, and a verdict takes twelve ticks.
    assert!((6..12).contains(&(40..52).filter(is_lost).count()));
}

#[test]
fn one_player_who_claims_a_fault_does_not_end_the_match() {
    let mut session = chatty(plan(Mode::Relay, 2, 100), 4);
    forge(&mut session, 0, |message| match message {
        ToServer::Report { epoch, tick, .. } if tick.get() == 20 => {
            vec![ToServer::Report { epoch, tick, hash: StateHash::from_bits(0) }]
        }
        other => vec![other],
    });
    assert_eq!(desyncs(&agreed(&mut session)), [(0, 20)]);
}

#[test]
fn a_supplier_who_is_behind_is_waited_for_while_it_gains() {
    // By tick 200 both are 20 s behind.
    let slow = Action::Slow { tick: ms(150), restore: ms(0) };
    let mut plan = plan(Mode::Relay, 2, 220).at(0, 0, slow).at(0, 1, slow).at(200, 2, Action::Join);
    plan.spectators = 1;
    let mut session = quiet(plan, 4);
    agreed(&mut session);
    assert!(joined_at(&session, 2) >= Some(200), "{:?}", joined_at(&session, 2));
}

/// The tick of the snapshot that a peer joined with.
fn joined_at(session: &Netsim<Call>, peer: usize) -> Option<u32> {
    session.client_events().iter().find_map(|event| match event {
        (who, ClientEvent::Joined { tick, .. }) if *who == peer => Some(tick.get()),
        _ => None,
    })
}

#[test]
fn spectators_share_a_snapshot_for_two_hundred_ticks_and_a_player_gets_a_new_one() {
    let joins = [(50, 3), (120, 4), (240, 5), (260, 6), (300, 2)];
    let mut plan = plan(Mode::Relay, 3, 340);
    plan.spectators = 4;
    let plan = joins.iter().fold(plan, |plan, &(tick, peer)| plan.at(tick, peer, Action::Join));
    let mut session = quiet(plan, 4);
    agreed(&mut session);
    // A handshake takes a few ticks.
    let decades = joins.map(|(_, peer)| joined_at(&session, peer).unwrap() / 10 * 10);
    assert_eq!(decades, [50, 50, 50, 260, 300]);
}

#[test]
fn when_no_player_supplies_a_snapshot_the_relay_makes_its_own() {
    let mut plan = plan(Mode::Relay, 2, 900).at(200, 2, Action::Join).at(600, 3, Action::Join);
    // That is 256 idle ticks.
    (plan.spectators, plan.server.limits.catch_up_bytes) = (2, 16 << 10);
    let mut session = quiet(plan.at(620, 2, Action::Corrupt), 4);
    for player in 0..2 {
        forge(&mut session, player, move |message| match message {
            ToServer::Piece(Piece { parcel: Parcel::Answer { ask }, .. }) => {
                vec![ToServer::Lack { ask }]
            }
            other => vec![other],
        });
    }
    let report = agreed(&mut session);
    assert_eq!((desyncs(&report), report.finishers().count()), (vec![(2, 620)], 4));
    assert!(joined_at(&session, 2) > Some(100) && joined_at(&session, 3) > Some(500));
    assert_leads_up(&evidence(&report, 0));
}
