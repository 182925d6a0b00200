//! Repairs that send only what differs, and peers that lie in them.

use instep_core::{Draws, Id, Player, Random, Snapshot};
use instep_net::difference::{Difference, MAX_PARTS, sums};
use instep_net::netsim::{Action, Netsim, Plan, Report};
use instep_net::protocol::{Piece, ToServer};
use instep_net::{Keys, Lane, Mode, Reason, Role, ServerConfig};
use instep_replay::wire::pack_snapshot;

use crate::faults::{TICKS_BEGUN, counted};
use crate::herd::*;

/// Their state is 72 kB, which is just not small.
const WALKERS: u32 = 3000;
const WRONG: usize = 1;

/// Seat 1 goes wrong at tick 21. Even a small state is repaired by difference.
fn one_desync(mode: Mode, players: u8, last_tick: u32) -> Plan {
    let mut plan = plan(mode, players, last_tick).at(21, WRONG, Action::Corrupt);
    plan.server.small_state_bytes = 0;
    plan
}

#[track_caller]
fn assert_has_both_sides(report: &Report) {
    let evidence = evidence(report, 0);
    assert!(evidence.is_first_tick && evidence.notes.is_empty(), "{:?}", evidence.notes);
    assert_eq!((evidence.tick.get(), differing(&evidence)), (21, vec!["walker.pace".to_owned()]));
}

fn kinds(report: &Report) -> Vec<bool> {
    report.desyncs.iter().map(|desync| desync.is_by_difference).collect()
}

/// Has a peer change each difference that it sends.
fn forge_differences(session: &mut Netsim<Call>, peer: usize, change: fn(&mut Difference)) {
    forge(session, peer, move |message| match message {
        ToServer::Piece(Piece { parcel, bytes, .. }) if Difference::is_in(&bytes) => {
            let mut difference = Difference::unpack(&bytes).unwrap();
            change(&mut difference);
            let bytes = difference.pack();
            vec![ToServer::Piece(Piece { parcel, total_bytes: bytes.len() as u32, bytes })]
        }
        other => vec![other],
    });
}

fn nudge_a_place(difference: &mut Difference) {
    difference.parts.nudge(Id::new(2), "walker.at").unwrap();
}

#[test]
fn a_difference_stays_small_when_spawns_and_new_components_shift_the_rows() {
    let game = Herd::OtherSchema.game();
    let state = |draws: &mut Draws| {
        let mut sim = game.start(setup(WALKERS)).unwrap();
        let posts = (0..draws.below(20)).map(|_| (Player::new(0), Call::Post(1 + draws.below(9))));
        let note = (Player::new(0), Call::Note(1));
        sim.step(&Vec::from_iter(posts.chain([note]))).unwrap();
        let mut state = sim.snapshot();
        for _ in 0..draws.below(3) {
            let id = Id::new(1 + u64::from(draws.below(WALKERS))).unwrap();
            match draws.below(4) {
                0 => state.add_component(id, "extra"),
                1 => state.remove_component(id, "walker"),
                2 => state.nudge(None, "diary.presence"),
                _ => state.nudge(Some(id), "walker.at"),
            }
            .unwrap();
        }
        state
    };
    for seed in 0..20 {
        let mut draws = Draws::seeded(seed);
        let (right, wrong) = (state(&mut draws), state(&mut draws));
        let packed = Difference::from_sums(&right, &sums(&wrong)).unwrap().pack();
        assert!(packed.len() < pack_snapshot(&right).len() / 3, "{seed}: {}", packed.len());
        let down = Difference::unpack(&packed).unwrap();
        let bytes = |state: Option<Snapshot>| state.map(|it| it.without_setup().to_bytes());
        assert!(bytes(down.mend(&wrong)) == bytes(Some(right.clone())), "{seed}");
        let up = down.reverse(&wrong).unwrap();
        assert!(up.unmend(&wrong).is_none() || right.hash() == wrong.hash(), "{seed}");
        assert!(bytes(up.unmend(&right)) == bytes(Some(wrong)), "{seed}");
    }
}

#[test]
fn one_wrong_field_costs_a_small_part_of_a_snapshot_and_the_evidence_is_whole() {
    // The round trips are one, those of a vote and of the supplier, and that of a tie.
    for (mode, players, most_ms) in
        [(Mode::Authority, 2, 150), (Mode::Relay, 3, 350), (Mode::Relay, 2, 300)]
    {
        let plan = plan(mode, players, 40).at(21, WRONG, Action::Corrupt);
        let report = agreed(&mut quiet(plan, WALKERS));
        assert_eq!((desyncs(&report), kinds(&report)), (vec![(WRONG, 21)], vec![true]));
        assert_has_both_sides(&report);
        let (bytes, whole) = (report.repair_bytes(), report.peers[0].bulk_bytes);
        assert!((3000..whole / 5).contains(&bytes), "{mode:?}: {bytes} of {whole}");
        assert!(report.repair_time() <= ms(most_ms), "{mode:?}: {:?}", report.repair_time());
        assert_eq!(report.peers[0].late_ticks, 0);
    }
}

#[test]
fn every_entity_wrong_costs_hardly_more_than_a_whole_snapshot_each_way() {
    for mode in MODES {
        let [(by_difference, ours), (by_snapshot, whole)] = [true, false].map(|by_difference| {
            let mut plan = plan(mode, 3, 35);
            plan.server.repairs_by_difference = by_difference;
            let report = agreed(&mut quiet(plan, WALKERS).with_game(2, &Herd::Limping.game()));
            assert_eq!(differing(&evidence(&report, 0)).len(), WALKERS as usize);
            let (healthy, wrong) = (&report.peers[0], &report.peers[2]);
            (kinds(&report), [wrong.bulk_bytes - healthy.bulk_bytes, wrong.sent_bytes])
        });
        assert_eq!((by_difference, by_snapshot), (vec![true], vec![false]));
        assert!((0..2).all(|way| ours[way] * 100 < whole[way] * 103), "{ours:?} {whole:?}");
    }
}

#[test]
fn the_server_plays_two_ticks_again_at_most_for_any_number_of_peers() {
    for tick in 193..199 {
        let mut plan = plan(Mode::Authority, 2, 215);
        plan.server.small_state_bytes = 0;
        let plan = plan.at(tick, 0, Action::Corrupt).at(tick, 1, Action::Corrupt);
        let mut session = Netsim::new(&counted(), setup(4), plan).unwrap().with_drill(drill);
        TICKS_BEGUN.set(0);
        let report = session.run().unwrap();
        assert!(report.is_in_agreement() && kinds(&report) == [true, true]);
        assert_eq!(TICKS_BEGUN.get() - 3 * 215, tick % 3);
        assert_eq!(differing(&evidence(&report, 1)), ["walker.pace"]);
    }
}

#[test]
fn a_history_that_has_no_room_for_the_tick_means_a_whole_snapshot() {
    let is_by_difference = |(copies, round_trip): (u64, u64)| {
        let mut plan = one_desync(Mode::Authority, 2, 120);
        // A copy of these counts as a little over 9,600 bytes.
        plan.server.limits.history_bytes = copies * 11_000;
        plan.conditions.round_trip = ms(round_trip)..=ms(round_trip);
        let report = agreed(&mut quiet(plan, 100));
        assert_has_both_sides(&report);
        report.desyncs[0].is_by_difference
    };
    let cases = [(0, 100), (2, 100), (2, 1000), (5, 1000), (1000, 3600)];
    assert_eq!(cases.map(is_by_difference), [false, true, false, true, false]);
}

#[test]
fn the_history_follows_a_state_that_grows_between_keyframes() {
    // The state passes 16 kB by tick 10, and then two copies take more than 100 kB.
    for (small_state_bytes, history_bytes, has_history) in
        [(10_000, 1 << 20, true), (0, 100_000, false)]
    {
        let mut plan = one_desync(Mode::Authority, 2, 40);
        (plan.server.small_state_bytes, plan.server.limits.history_bytes) =
            (small_state_bytes, history_bytes);
        let mut session = quiet(plan, 4);
        session.run_until(2).unwrap();
        (0..1000).for_each(|_| session.server().issue(&Call::Post(1)).unwrap());
        assert_eq!(kinds(&agreed(&mut session)), [has_history]);
    }
}

#[test]
fn a_copy_waits_until_its_tick_has_been_sent() {
    let keys = Keys::new([1; 32]);
    let mut config = ServerConfig::new(&keys, 1);
    (config.small_state_bytes, config.uses_threads) = (0, false);
    let mut room = Room::new(config);
    room.enter(keys.pass(Role::Player(0)));
    room.run_ticks(5);
    let (now, link, server) =
        (room.now + room.server.period(), room.clients[0].0, &mut room.server);
    while server.advance(now) {}
    assert!(server.tick().get() == 6 && server.time_to_wait(now) > ms(0));
    while server.poll_transmit(link, Lane::Live).is_some() {}
    assert_eq!(server.time_to_wait(now), ms(0));
    assert!(!server.advance(now) && server.time_to_wait(now) > ms(0));
}

#[test]
fn a_peer_that_lies_about_its_sums_still_gets_the_right_state_and_leaves_true_evidence() {
    for mode in MODES {
        let honest = agreed(&mut quiet(one_desync(mode, 3, 40), 300));
        let right = sums(evidence(&honest, 0).sides[0].snapshot.as_ref().unwrap());
        let lies = [
            (Some(right.clone()), false),
            (Some(vec![7; right.len()]), true),
            (Some(vec![7; MAX_PARTS]), true),
            (Some(vec![7]), false),
            (Some(Vec::new()), false),
            (None, false),
        ];
        for (number, (lie, is_by_difference)) in lies.into_iter().enumerate() {
            let mut session = quiet(one_desync(mode, 3, if lie.is_some() { 50 } else { 260 }), 300);
            forge(&mut session, WRONG, move |message| match message {
                ToServer::Sums { tick, .. } => {
                    Vec::from_iter(lie.clone().map(|sums| ToServer::Sums { tick, sums }))
                }
                other => vec![other],
            });
            let report = agreed(&mut session);
            assert_eq!(kinds(&report), [is_by_difference], "{mode:?}, lie {number}");
            assert_has_both_sides(&report);
        }
    }
}

#[test]
fn too_many_sums_and_sums_that_nobody_asked_for_end_the_link() {
    for (count, times, words) in [(MAX_PARTS + 1, 1, "sums"), (10, 100, "more replies")] {
        let mut session = quiet(one_desync(Mode::Authority, 2, 40), 4);
        forge(&mut session, WRONG, move |message| match message {
            ToServer::Sums { tick, .. } => {
                vec![ToServer::Sums { tick, sums: vec![0; count] }; times]
            }
            other => vec![other],
        });
        assert_told(&session.run().unwrap(), WRONG, Reason::Limit, words);
    }
}

#[test]
fn a_false_difference_from_a_relays_player_is_not_taken() {
    let lies: [fn(&mut Difference); 3] =
        [nudge_a_place, |it| it.digest[0] ^= 1, |it| it.chosen.fill(true)];
    for lie in lies {
        let mut session = quiet(one_desync(Mode::Relay, 3, 60), 300);
        forge_differences(&mut session, 0, lie);
        let report = agreed(&mut session);
        assert_eq!((desyncs(&report), kinds(&report)), (vec![(WRONG, 21)], vec![false]));
        assert_has_both_sides(&report);
    }
}

#[test]
fn a_difference_that_leads_to_its_own_digest_needs_a_majority_for_that_digest() {
    let mut session = quiet(one_desync(Mode::Relay, 3, 60), 4);
    // Four walkers share a bucket, so with the singletons this holds a whole state.
    forge_differences(&mut session, 0, |difference| {
        nudge_a_place(difference);
        difference.chosen.fill(true);
        difference.digest = instep_net::protocol::digest(&difference.parts);
    });
    let report = agreed(&mut session);
    assert_eq!((desyncs(&report), kinds(&report)), (vec![(WRONG, 21)], vec![false]));
}

#[test]
fn a_false_difference_makes_no_false_evidence() {
    for mode in MODES {
        let mut session = quiet(one_desync(mode, 3, 50), 300);
        forge_differences(&mut session, WRONG, nudge_a_place);
        let evidence = evidence(&agreed(&mut session), 0);
        let [right, wrong] = &evidence.sides;
        assert!(wrong.snapshot.is_none() && evidence.notes.contains_key("missing"));
        assert_eq!(right.snapshot.as_ref().map(Snapshot::hash), Some(right.hash));
        assert!(session.client(WRONG).unwrap().evidence().unwrap().is_some());
    }
}

#[test]
fn a_relay_whose_witness_gives_nothing_asks_the_peer_for_its_whole_side() {
    let mut session = quiet(plan(Mode::Relay, 3, 60).at(21, WRONG, Action::Corrupt), 4);
    forge(&mut session, 2, |message| match message {
        ToServer::Piece(Piece { parcel: instep_net::protocol::Parcel::Answer { ask }, .. }) => {
            vec![ToServer::Lack { ask }]
        }
        other => vec![other],
    });
    let report = agreed(&mut session);
    let sides = evidence(&report, 0).sides.map(|side| side.snapshot.is_some());
    assert_eq!((kinds(&report), sides), (vec![true], [false, true]));
}

#[test]
fn a_relays_supplier_keeps_the_state_until_the_sums_come() {
    let mut plan = one_desync(Mode::Relay, 3, 60);
    // That is room for 8 states, and the sums reach the supplier 10 ticks on.
    (plan.client.history_bytes, plan.conditions.round_trip) = (62_000, ms(250)..=ms(250));
    let report = agreed(&mut quiet(plan, 300));
    assert_eq!(kinds(&report), [true]);
    assert_has_both_sides(&report);
}

#[test]
fn a_relays_spectators_get_only_so_many_differences_from_the_players() {
    let mut plan = plan(Mode::Relay, 2, 80);
    plan.spectators = 3;
    let plan = (2..5).fold(plan, |it, peer| it.at(10 * peer as u32, peer, Action::Corrupt));
    assert_eq!(kinds(&agreed(&mut quiet(plan, 4))), [true, true, false]);
}
