//! What a player sees: an even pace, whatever the network does.

use std::time::Duration;

use instep_net::netsim::{Action, Netsim, QUANTUM};
use instep_net::{ClientStatus, Mode};

use crate::herd::*;

/// The times between a peer's ticks, until the server has `last`.
fn gaps(session: &mut Netsim<Call>, last: u32) -> Vec<Duration> {
    let (mut times, mut seen) = (Vec::new(), tick_of(session, 0));
    while session.server().tick().get() < last {
        session.run_for(QUANTUM).unwrap();
        let now = tick_of(session, 0);
        times.extend((seen..now).map(|_| session.now()));
        seen = now;
    }
    times.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

#[test]
fn a_client_buffers_enough_to_hide_jitter() {
    let uneven_ticks = |max_buffer| {
        let mut plan = plan(Mode::Authority, 1, 700);
        (plan.conditions.jitter, plan.client.max_buffer) = (ms(120), max_buffer);
        let mut session = quiet(plan, 4);
        session.run_until(150).unwrap();
        gaps(&mut session, 650).iter().filter(|&gap| !(ms(40)..=ms(60)).contains(gap)).count()
    };
    assert_eq!(uneven_ticks(ms(500)), 0);
    assert!(uneven_ticks(ms(0)) > 250);
}

#[test]
fn the_buffer_grows_with_trouble_and_shrinks_unseen_after_it() {
    for round_trip in [20, 300] {
        let mut plan = plan(Mode::Authority, 1, 500).at(50, 0, Action::Partition(ms(400)));
        plan.conditions.round_trip = ms(round_trip)..=ms(round_trip);
        let mut session = quiet(plan, 4);
        let mut stats_at = |tick| {
            session.run_until(tick).unwrap();
            session.client(0).unwrap().stats()
        };
        let (calm, troubled) = (stats_at(50), stats_at(80));
        assert!(calm.buffer <= QUANTUM && troubled.buffer > ms(300), "{calm:?} {troubled:?}");
        assert!(calm.round_trip.abs_diff(ms(round_trip)) <= 3 * QUANTUM && troubled.late_ticks > 0);
        assert!(gaps(&mut session, 400).iter().all(|gap| (ms(45)..=ms(55)).contains(gap)));
        assert!(session.client(0).unwrap().stats().buffer <= QUANTUM);
    }
}

#[test]
fn catching_up_comes_in_bounded_slices() {
    let mut plan = plan(Mode::Authority, 1, 300).at(10, 0, Action::Cut).at(150, 0, Action::Rejoin);
    plan.client.ticks_per_frame = 3;
    let mut session = quiet(plan, 4);
    session.run_until(150).unwrap();
    while session.client(0).unwrap().status() != ClientStatus::CatchingUp {
        session.run_for(QUANTUM).unwrap();
    }
    session.run_for(2 * QUANTUM).unwrap();
    let (now, client) = (session.now(), session.client(0).unwrap());
    assert!(client.stats().ticks_in_hand > 100);
    assert_eq!([client.advance(now), client.advance(now)], [3, 3]);
    session.run_until(170).unwrap();
    assert_eq!(session.client(0).unwrap().status(), ClientStatus::Playing);
}

#[test]
fn the_fraction_between_ticks_makes_time_run_evenly() {
    let mut session = quiet(plan(Mode::Authority, 1, 100), 4);
    session.run_until(20).unwrap();
    let mut drawn = || {
        session.run_for(QUANTUM).unwrap();
        let now = session.now();
        tick_of(&mut session, 0) as f32 + session.client(0).unwrap().fraction(now)
    };
    let times: Vec<f32> = (0..100).map(|_| drawn()).collect();
    assert!(times.windows(2).all(|pair| (pair[1] - pair[0] - 0.1).abs() < 0.001), "{times:?}");
}

#[test]
fn a_leavers_last_hash_raises_no_alarm_while_the_buffers_shrink() {
    for (mode, tick) in MODES.into_iter().flat_map(|mode| (150..156).map(move |tick| (mode, tick)))
    {
        let swell =
            |plan: instep_net::netsim::Plan, peer| plan.at(20, peer, Action::Partition(ms(450)));
        let mut plan = (0..3).fold(plan(mode, 3, 230), swell).at(tick, 0, Action::Leave);
        (plan.conditions.round_trip, plan.seed) = (ms(20)..=ms(250), tick.into());
        let mut session = chatty(plan, 4);
        // What follows its goodbye is wrong as well as late.
        forge(&mut session, 0, move |message| {
            use instep_net::protocol::ToServer::{Goodbye, Report};
            let (tick, hash) = (instep_core::Tick::new(tick), instep_core::StateHash::from_bits(1));
            let after = matches!(message, Goodbye(_)).then_some(Report { epoch: 0, tick, hash });
            [message].into_iter().chain(after).collect()
        });
        let mut buffer_at = |tick| {
            session.run_until(tick).unwrap();
            session.client(1).unwrap().stats().buffer
        };
        assert!(buffer_at(tick - 10) > buffer_at(tick + 10));
        assert_eq!(desyncs(&agreed(&mut session)), []);
    }
}
