//! Predicting peers on a bad network, with repairs, drops and pauses at random.
//!
//! `INSTEP_SEEDS=1000` tries that many seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex};

use instep_core::{Draws, Random, Tick, View, Watcher};
use instep_net::ClientEvent;
use instep_net::netsim::{Action, Netsim, Plan, QUANTUM, Report};
use instep_predict::{EventStatus, GameEvent};
use instep_replay::{Playback, Replay};

use crate::handles::{fates, ticks};
use crate::herd::*;

const LAST_TICK: u32 = 800;
const LAST_COMMAND_TICK: u32 = 450;
const MAX_WINDOW: u32 = 16;

/// What one process of a peer saw.
#[derive(Default)]
struct Life {
    verified: BTreeSet<Tick>,
    events: Vec<GameEvent>,
}

/// Each peer's processes.
#[derive(Clone, Default)]
struct Lives(Arc<Mutex<BTreeMap<usize, Vec<Life>>>>);

impl Lives {
    fn present(&self, peer: usize, change: impl FnOnce(&mut Life)) {
        change(self.0.lock().unwrap().get_mut(&peer).unwrap().last_mut().unwrap());
    }
}

struct Witness(usize, Lives);

impl Watcher for Witness {
    fn after_tick(&mut self, view: &View) {
        self.1.present(self.0, |life| _ = life.verified.insert(view.tick()));
    }
}

fn bad_plan(seed: u64, draws: &mut Draws) -> Plan {
    let (mode, players) = (MODES[seed as usize % 2], 2 + draws.below(3) as u8);
    let mut plan = predicting(plan(mode, players, LAST_TICK), 1 + draws.below(MAX_WINDOW));
    plan.client.prediction.as_mut().unwrap().input_delay = draws.below(2) * draws.below(4);
    (plan.seed, plan.spectators, plan.conditions.loss) = (seed, 1, 0.05);
    (plan.conditions.round_trip, plan.conditions.jitter) = (ms(10)..=ms(300), ms(30));
    plan.conditions.has_datagrams = draws.below(5) > 0;
    plan.server.forwards_commands = draws.below(5) > 0;
    plan.server.counters_from = u32::MAX - draws.below(300);
    plan
}

fn upset(session: &mut Netsim<Call>, players: u8, draws: &mut Draws) {
    let (mut corruptions, mut panics) = (0, 0);
    // Seat 0 keeps its process, so that its handles can be checked.
    while session.server().tick().get() < LAST_COMMAND_TICK {
        session.run_for(QUANTUM * draws.below(300)).unwrap();
        let peer = draws.below(players.into()) as usize;
        let mut act = |actions: &[Action]| actions.iter().for_each(|&it| session.act(peer, it));
        match draws.below(8) {
            0 if peer > 0 => act(&[Action::Drop, Action::Rejoin]),
            1 => act(&[Action::Cut, Action::Rejoin]),
            2 => act(&[Action::Partition(ms(draws.below(1500).into()))]),
            // Two who go wrong alike could be a majority.
            3 if corruptions < 4 => {
                session.act(0, Action::Corrupt);
                corruptions += 1;
            }
            4 => {
                session.server().set_paused(true);
                session.run_for(QUANTUM * draws.below(200)).unwrap();
                session.server().set_paused(false);
            }
            5 => session.server().set_speed(*draws.pick(&[0.5, 1.0, 1.5]).unwrap()).unwrap(),
            6 if peer > 0 && panics < 2 && session.submit(peer, &Call::Panic).is_ok() => {
                panics += 1
            }
            _ => _ = session.submit_tracked(0, &Call::Note(0)),
        }
    }
    session.server().set_speed(0.5).unwrap();
}

/// Each tick's events in a plain run of the replay.
fn plain_run(report: &Report) -> BTreeMap<Tick, Vec<Noted>> {
    let replay = Replay::open(Cursor::new(&report.replay)).unwrap();
    let (mut playback, mut events) =
        (Playback::new(&Herd::Sound.game(), replay).unwrap(), BTreeMap::new());
    while playback.step().unwrap().is_some() {
        events.insert(playback.tick(), playback.events::<Noted>().cloned().collect());
    }
    events
}

/// Gives how many predicted events were confirmed, and how many cancelled.
fn check(
    life: &Life,
    has_ended: bool,
    plain: &BTreeMap<Tick, Vec<Noted>>,
    context: &str,
) -> [u64; 2] {
    let (mut confirmed, mut stories) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for event in &life.events {
        stories.entry(event.id()).or_default().push(event.status());
        if event.status() == EventStatus::Confirmed {
            confirmed.entry(event.tick()).or_default().extend(event.get::<Noted>());
        }
    }
    // A tick that faults holds back the events of the few before it, until the restore. A process
    // that is killed meanwhile never gets them.
    let (told, last) = (confirmed.keys().last().copied(), life.verified.last().copied());
    let is_held = |tick: Tick| !has_ended && Some(tick) > told && Some(tick + MAX_WINDOW) > last;
    for tick in life.verified.iter().filter(|tick| !is_held(**tick)) {
        assert_eq!(
            confirmed.remove(tick).unwrap_or_default(),
            plain[tick],
            "{context}, tick {tick}"
        );
    }
    assert!(confirmed.is_empty(), "{context}: confirmed, and never verified: {confirmed:?}");
    stories.values().fold([0; 2], |[right, wrong], story| match story[..] {
        [EventStatus::Predicted, EventStatus::Confirmed] => [right + 1, wrong],
        [EventStatus::Predicted, EventStatus::Cancelled] => [right, wrong + 1],
        [EventStatus::Confirmed] => [right, wrong],
        [EventStatus::Predicted] if !has_ended => [right, wrong],
        _ => panic!("{context}: an event was told as {story:?}"),
    })
}

/// Gives the commands, repairs, rollbacks, and predicted events that were confirmed and cancelled.
fn play(seed: u64) -> [u64; 5] {
    let (mut draws, lives, mut given) = (Draws::seeded(seed), Lives::default(), 0);
    let plan = bad_plan(seed, &mut draws);
    let (mode, players, joins, events) =
        (plan.server.mode, plan.server.seats, lives.clone(), lives.clone());
    let setup = setup(4).with_tick_rate(NonZeroU16::new(*draws.pick(&[20, 60]).unwrap()).unwrap());
    let mut session = Netsim::new(&Herd::Sound.game(), setup, plan)
        .unwrap()
        .with_drill(drill)
        .with_bots(move |view, _| {
            given += 1;
            let is_due = view.tick().get() < LAST_COMMAND_TICK && given % 5 < 2;
            Vec::from_iter(is_due.then_some(Call::Note(given)))
        })
        .with_watchers(move |number, peer| {
            joins.0.lock().unwrap().entry(number).or_default().push(Life::default());
            peer.watch(Witness(number, joins.clone()));
        })
        .with_game_events(move |peer, event| events.present(peer, |life| life.events.push(event)));
    session.run_until(5).unwrap();
    upset(&mut session, players, &mut draws);
    let report = session.run().unwrap();

    let context = format!("seed {seed}, {mode:?}: {:?} {:?}", report.peers, report.commands);
    assert!(report.is_in_agreement() && report.tick.get() == LAST_TICK, "{context}");
    assert_eq!(report.finishers().count(), usize::from(players) + 1, "{context}");
    assert_eq!((report.commands.unfinished, report.stalled_ticks), (0, 0), "{context}");
    assert_verifies(&report);
    let mut lives = lives.0.lock().unwrap();
    for desync in &report.desyncs {
        let is_cause = |event: &ClientEvent| matches!(event, ClientEvent::Drilled { tick, .. } if *tick == desync.tick);
        assert!(has_heard(&session, desync.peer, is_cause), "{context}: {:?}", desyncs(&report));
    }
    // A watcher also hears of the tick that a drill then damages, which is not verified.
    for corruption in &report.corruptions {
        lives.get_mut(&0).unwrap()[0].verified.remove(&corruption.tick);
    }
    let (plain, mut settled) = (plain_run(&report), [0; 2]);
    for (peer, lives) in lives.iter() {
        for (place, life) in lives.iter().enumerate() {
            let context = format!("seed {seed}, {mode:?}, peer {peer}, process {place}");
            let [right, wrong] = check(life, place + 1 == lives.len(), &plain, &context);
            settled = [settled[0] + right, settled[1] + wrong];
        }
    }
    let ran = ticks(&report, 0);
    for (_, fate) in fates(&session, 0) {
        assert!(fate.tick().is_some_and(|tick| ran.contains(&tick)), "{context}: {fate:?}");
    }
    let rollbacks = report.peers.iter().map(|peer| peer.stats.rollbacks).sum();
    [report.commands.run, report.resyncs.into(), rollbacks, settled[0], settled[1]]
}

#[test]
fn all_agree_each_command_runs_once_and_each_event_is_settled_once() {
    let seeds = std::env::var("INSTEP_SEEDS").map_or(6, |seeds| seeds.parse().unwrap());
    let (mut totals, mut failed) = ([0; 5], Vec::new());
    for seed in 0..seeds {
        match std::panic::catch_unwind(|| play(seed)) {
            Ok(counts) => totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count),
            Err(_) => failed.push(seed),
        }
    }
    println!("commands, repairs, rollbacks, events confirmed and cancelled: {totals:?}");
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    assert!(totals.iter().all(|&total| total > 0));
}
