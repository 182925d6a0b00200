//! What prediction gains and costs, on the simulated network.

use std::num::NonZeroU16;
use std::time::Duration;

use instep::cli::App;
use instep::net::PredictionConfig;
use instep::net::netsim::{Action, Netsim, Plan, Report};
use instep::{Id, Player, RunOptions, View};
use skirmish::{Command, Options, Skirmish};

use crate::Outcome;

/// The armies are fighting by the first. Costs are taken from there to the last.
const TIMED_TICKS: [u32; 2] = [100, 400];

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

fn plan(round_trip: u64, last_tick: u32, window: Option<u32>) -> Plan {
    let mut plan = Plan::new(2, last_tick);
    plan.conditions.round_trip = ms(round_trip)..=ms(round_trip);
    plan.client.prediction = window.map(PredictionConfig::new);
    plan
}

/// The siege's bots, and in every tick a command that the other player cannot foresee.
fn restless(view: &View, player: Player) -> Vec<Command> {
    let refused = Id::new(1 << 40).map(|wall| Command::Rebuild { wall });
    Skirmish::bot(view, player).into_iter().chain(refused).collect()
}

fn siege(
    agents: u32,
    tick_rate: u16,
    threads: usize,
    plan: Plan,
) -> Result<Netsim<Command>, instep::Error> {
    let setup = skirmish::setup(None, None, &Options { agents: Some(agents), map: None })?;
    let setup =
        NonZeroU16::new(tick_rate).into_iter().fold(setup, |it, rate| it.with_tick_rate(rate));
    let game = skirmish::game()?.with_options(RunOptions::default().with_threads(threads)?);
    Ok(Netsim::new(&game, setup, plan)?.with_bots(restless))
}

fn agreed(mut session: Netsim<Command>) -> Result<Report, Box<dyn std::error::Error>> {
    Some(session.run()?).filter(Report::is_in_agreement).ok_or("the peers do not agree".into())
}

pub(crate) fn response() -> Outcome {
    println!("Response at 20 ticks a second, p50 and p99. The target is the next tick: 50 ms.");
    println!("round trip  without prediction  with a window of 8");
    for round_trip in [20, 80, 150, 250, 350] {
        print!("{round_trip:7} ms");
        for window in [None, Some(8)] {
            let times = agreed(siege(20, 20, 1, plan(round_trip, 2000, window))?)?.response_times;
            let [median, worst] = [50, 99].map(|it| times.percentile(it).unwrap_or_default());
            print!("  {:8} {:6} ms", median.as_millis(), worst.as_millis());
        }
        println!();
    }
    Ok(())
}

pub(crate) fn cost() -> Outcome {
    println!("A round trip of 150 ms, a window of 8, and a wrong guess in every tick.");
    println!("The targets: a quarter of a core at 10,000 agents, and keeping up at 100,000.");
    println!("On two threads, there should be no input delay either.");
    println!(
        "agents  threads  budget       busy  rollbacks a tick  each  ticks ahead  input delay  most lag"
    );
    let [first, last] = TIMED_TICKS;
    for (agents, threads, budget) in
        [(10_000, 1, 10), (100_000, 1, 10), (100_000, 1, 35), (100_000, 2, 10), (100_000, 2, 35)]
    {
        let mut plan = plan(150, last, Some(8)).at(first, 0, Action::Timed);
        plan.client.prediction.iter_mut().for_each(|it| it.rollback_budget = ms(budget));
        // Seat 1 only gives commands. As a slow machine it predicts nothing, which saves time here.
        plan = plan.at(0, 1, Action::Slow { tick: ms(36), restore: Duration::ZERO });
        plan.server.forwards_commands = false;
        let mut session = siege(agents, 20, threads, plan)?;
        session.run_until(first)?;
        let stats = |session: &mut Netsim<_>| session.client(0).map(|it| it.stats()).ok_or("lost");
        let (before, mut ahead, mut delay, mut lag) = (stats(&mut session)?, 0, Duration::ZERO, 0);
        // The first third is for the delay to find its level.
        let steady = first + (last - first) / 3..last;
        for tick in steady.clone() {
            session.run_until(tick)?;
            let now = stats(&mut session)?;
            (ahead, delay) = (ahead + now.ticks_ahead, delay + now.input_delay);
            let own = session.link(0);
            let own = session.server().peers().find(|peer| Some(peer.link) == own);
            lag = lag.max(own.ok_or("seat 0 was dropped")?.lag_ticks);
        }
        let own = agreed(session)?.peers.swap_remove(0);
        let (ticks, samples) = (last - first, steady.len() as u32);
        let rollbacks = (own.stats.rollbacks - before.rollbacks) as u32;
        println!(
            "{agents:6}  {threads:7}  {budget:3} ms  {:8.1}%  {:16.2}  {:4.1} ms  {:8.1}  {:8} ms  {lag:2} ticks",
            100.0 * own.busy.div_duration_f64(ms(50) * ticks),
            f64::from(rollbacks) / f64::from(ticks),
            1e3 * own.stats.rollback_time.as_secs_f64() / f64::from(rollbacks.max(1)),
            f64::from(ahead) / f64::from(samples),
            (delay / samples).as_millis(),
        );
    }
    Ok(())
}

pub(crate) fn loss() -> Outcome {
    const TICKS: u32 = 18_000;
    println!("5% loss at 60 ticks a second, for two players and five minutes, at 100 ms.");
    println!("The target: a tenth as many late ticks and late commands with datagrams.");
    println!("window  datagrams  late ticks  late commands  response p50  kB/s down  up");
    for (window, has_datagrams) in [0, 10, 30].into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let mut plan = plan(100, TICKS, Some(window));
        (plan.conditions.loss, plan.conditions.has_datagrams) = (0.05, has_datagrams);
        let report = agreed(siege(4, 60, 1, plan)?)?;
        let (peers, seconds) = (&report.peers, u64::from(TICKS / 60));
        println!(
            "{window:6}  {has_datagrams:9}  {:10}  {:13}  {:9} ms  {:9}  {:2}",
            peers.iter().map(|peer| peer.late_ticks).sum::<u32>(),
            peers.iter().map(|peer| peer.stats.late_commands).sum::<u64>(),
            report.response_times.percentile(50).unwrap_or_default().as_millis(),
            peers[0].live_bytes / seconds / 1000,
            peers[0].sent_bytes / seconds / 1000,
        );
    }
    Ok(())
}
