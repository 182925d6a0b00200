//! Power cuts, commands that panic, desyncs, false sums and lost peers, all at random in one match.

use instep_core::{Draws, Random};
use instep_net::ClientEvent;
use instep_net::netsim::{Action, QUANTUM};
use instep_net::protocol::ToServer;

use crate::herd::*;

const LAST_TICK: u32 = 700;

fn play(seed: u64) {
    let mut draws = Draws::seeded(seed);
    let (mode, players) = (MODES[seed as usize % 2], 1 + draws.below(4) as u8);
    let mut plan = plan(mode, players, LAST_TICK);
    (plan.seed, plan.spectators, plan.conditions.loss) = (seed, 1, 0.03);
    (plan.conditions.round_trip, plan.conditions.jitter) = (ms(10)..=ms(250), ms(20));
    plan.server.counters_from = u32::MAX - draws.below(300);
    if seed % 8 < 6 {
        plan.server.small_state_bytes = 0;
    }
    let mut given = 0;
    let mut session = quiet(plan, 4).with_bots(move |view, _| {
        given += 1;
        Vec::from_iter((view.tick().get() < 400 && given % 3 == 0).then_some(Call::Note(given)))
    });
    let mut lies = draws.keyed(0);
    forge(&mut session, 0, move |mut message| {
        if let ToServer::Sums { sums, .. } = &mut message {
            match lies.below(6) {
                0 => sums.resize(lies.below(9) as usize, 7),
                1 => sums.reverse(),
                _ => {}
            }
        }
        vec![message]
    });
    let (mut panics, mut corruptions) = (0, 0);
    session.run_until(5).unwrap();
    for _ in 0..12 {
        session.run_for(QUANTUM * draws.below(200)).unwrap();
        let peer = draws.below(players.into()) as usize;
        match draws.below(7) {
            0 => session.cut_power().unwrap(),
            1 => session.restart_server().unwrap(),
            2 if panics < 3 && session.submit(peer, &Call::Panic).is_ok() => panics += 1,
            // Two who go wrong alike could be a majority.
            3 if corruptions < 4 => {
                session.act(usize::from(players) * draws.below(2) as usize, Action::Corrupt);
                corruptions += 1;
            }
            4 => [Action::Cut, Action::Rejoin].into_iter().for_each(|it| session.act(peer, it)),
            5 => session.act(peer, Action::Partition(ms(draws.below(3000).into()))),
            _ => {}
        }
    }
    let report = session.run().unwrap();
    let context = format!("seed {seed}, {mode:?}: {:?} {:?}", report.peers, report.commands);
    assert!(report.is_in_agreement() && report.tick.get() == LAST_TICK, "{context}");
    assert_eq!(report.finishers().count(), usize::from(players) + 1, "{context}");
    assert_eq!(report.commands.run, report.commands.given, "{context}");
    let void = (0..players).flat_map(|seat| voids(&report, seat)).filter(|&is_void| is_void);
    assert_eq!(void.count(), panics, "{context}");
    assert_eq!(report.stalled_ticks, 0, "{context}");
    assert_verifies(&report);
    for desync in &report.desyncs {
        let is_cause = |event: &ClientEvent| matches!(event, ClientEvent::Drilled { tick, .. } if *tick == desync.tick);
        assert!(has_heard(&session, desync.peer, is_cause), "{context}: {:?}", desyncs(&report));
    }
}

#[test]
fn every_command_runs_once_and_only_a_damaged_peer_is_called_desynced() {
    (0..40).for_each(play);
}

#[test]
#[ignore = "it takes minutes: `just soak` runs it"]
fn so_it_is_for_many_more_seeds() {
    (40..1500).for_each(play);
}
