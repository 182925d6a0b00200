//! A peer that takes longer to join than a playing peer may lag.

use std::num::NonZeroU16;
use std::time::Duration;

use instep_net::netsim::{Action, Netsim, Plan};
use instep_net::protocol::ToServer;
use instep_net::{ClientStatus, Mode, Reason};

use crate::herd::*;

const JOINER: usize = 1;

/// Every link has 24 kbit/s, and seat 1 joins late. A tick takes a second, which keeps this quick.
fn slow_join(walkers: u32, change: impl FnOnce(&mut Plan)) -> Netsim<Call> {
    let mut plan = plan(Mode::Authority, 2, 1000).at(2, JOINER, Action::Join);
    plan.conditions.bits_per_second = 24_000;
    change(&mut plan);
    let setup = setup(walkers).with_tick_rate(NonZeroU16::MIN);
    let mut session = Netsim::new(&Herd::Sound.game(), setup, plan).unwrap();
    session.run_until(3).unwrap();
    session
}

/// Runs until the joiner plays or is out. Gives the seconds that took, and the shares that the
/// server's host saw it load.
fn wait_for_joiner(session: &mut Netsim<Call>) -> (u64, Vec<f32>) {
    let (start, link, mut shares) = (session.now(), session.link(JOINER), Vec::new());
    while !matches!(status(session), ClientStatus::Playing | ClientStatus::Ended) {
        session.run_for(ms(500)).unwrap();
        let seen = session.server().peers().find(|peer| Some(peer.link) == link);
        shares.extend(seen.map(|peer| peer.loaded));
    }
    shares.dedup();
    ((session.now() - start).as_secs(), shares)
}

fn status(session: &mut Netsim<Call>) -> ClientStatus {
    session.client(JOINER).unwrap().status()
}

#[track_caller]
fn assert_turned_out(session: &mut Netsim<Call>) {
    let farewell = session.client(JOINER).unwrap().farewell().unwrap();
    assert!(farewell.reason == Reason::Limit && farewell.text.contains("behind"), "{farewell:?}");
}

#[test]
fn one_that_fetches_for_over_a_minute_gets_in_and_the_host_sees_its_progress() {
    let mut session = slow_join(14_000, |_| {});
    let (seconds, shares) = wait_for_joiner(&mut session);
    assert!(seconds > 75 && status(&mut session) == ClientStatus::Playing, "{seconds}");
    assert!(shares.is_sorted() && shares.len() > 10 && shares.last() == Some(&1.0), "{shares:?}");
    session.server().end();
    let report = agreed(&mut session);
    assert!(report.finishers().count() == 2 && report.peers[JOINER].bulk_bytes > 224_000);
}

#[test]
fn so_does_one_that_predicts_at_the_usual_pace_and_its_link_is_left_to_the_snapshot() {
    for mode in MODES {
        let mut plan = predicting(plan(mode, 2, 4000), 8).at(2, JOINER, Action::Join);
        (plan.conditions.bits_per_second, plan.server.limits.lag) = (24_000, ms(30_000));
        let mut session = quiet(plan, 3200);
        session.run_until(3).unwrap();
        let (link, start) = (session.link(JOINER), session.now());
        while session.client(JOINER).unwrap().peer().is_none() {
            assert_ne!(status(&mut session), ClientStatus::Ended, "{mode:?}");
            session.run_for(ms(100)).unwrap();
        }
        let seconds = (session.now() - start).as_secs();
        let seen = session.server().peers().find(|peer| Some(peer.link) == link).unwrap();
        // The ticks alone are 520 bytes a second.
        assert!(seconds > 30 && seen.live_bytes_sent < 800 * seconds, "{seconds}: {seen:?}");
        wait_for_joiner(&mut session);
        assert_eq!(status(&mut session), ClientStatus::Playing, "{mode:?}");
    }
}

/// A joiner may lag by 10 s, fetches for 20 s, and then takes this long for a tick.
fn with_slow_ticks(tick: Duration, catch_up: Duration) -> Netsim<Call> {
    let mut session = slow_join(3600, |plan| {
        plan.client.ticks_per_frame = 1;
        (plan.server.limits.lag, plan.server.limits.catch_up) = (ms(10_000), catch_up);
    });
    session.act(JOINER, Action::Slow { tick, restore: Duration::ZERO });
    session
}

#[test]
fn one_that_is_behind_is_waited_for_while_it_gains_and_only_so_long() {
    let mut gains = with_slow_ticks(ms(700), ms(600_000));
    assert!(wait_for_joiner(&mut gains).0 > 50 && status(&mut gains) == ClientStatus::Playing);

    for (tick, catch_up, seconds) in [(1100, 600_000, 28..40), (700, 30_000, 28..36)] {
        let mut session = with_slow_ticks(ms(tick), ms(catch_up));
        let (waited, _) = wait_for_joiner(&mut session);
        assert!(seconds.contains(&waited), "{tick} ms: {waited} s");
        assert_turned_out(&mut session);
    }
}

#[test]
fn one_that_shows_no_progress_or_lacks_too_many_bytes_of_ticks_is_turned_out() {
    let mut silent = with_slow_ticks(Duration::ZERO, ms(600_000));
    forge(&mut silent, JOINER, |it| {
        Vec::from_iter((!matches!(it, ToServer::Fetched)).then_some(it))
    });
    let costly = slow_join(3600, |plan| {
        (plan.server.limits.lag, plan.server.limits.catch_up_bytes) = (ms(10_000), 500);
    });
    for mut session in [silent, costly] {
        assert!(wait_for_joiner(&mut session).0 < 18);
        assert_turned_out(&mut session);
    }
}
