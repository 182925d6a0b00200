//! How long a repair takes on 20 Mbit/s with a round trip of 100 ms, and what normal play sends.

use std::time::{Duration, Instant};

use instep::cli::App;
use instep::net::netsim::{Action, Netsim, Plan};
use instep::replay::wire::{pack_snapshot, unpack_snapshot};
use instep::{Player, Tick};
use skirmish::{Options, Skirmish};

use crate::Outcome;

/// The armies are fighting by then.
const CORRUPTED_TICK: u32 = 100;
const LAST_TICK: u32 = 300;

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

pub(crate) fn measure() -> Outcome {
    println!(
        "agents  snapshot  link alone  with processors: restored  level   tick  pack  load  bytes a tick: idle  with bots"
    );
    for agents in [1_000, 10_000, 100_000] {
        let game = skirmish::game()?;
        let setup = skirmish::setup(None, None, &Options { agents: Some(agents), map: None })?;
        let mut sim = game.start(setup.clone())?;
        let step = |sim: &mut instep::Sim<_>| {
            let players = (0..Skirmish::players(sim)).map(Player::new);
            let orders = players.flat_map(|player| {
                Skirmish::bot(sim, player).into_iter().map(move |order| (player, order))
            });
            let orders: Vec<_> = orders.collect();
            let (stepped, time) = timed(|| sim.step(&orders));
            stepped.map(|_| time)
        };
        while sim.tick() < Tick::new(CORRUPTED_TICK) {
            step(&mut sim)?;
        }
        let (packed, pack) = timed(|| pack_snapshot(&sim.snapshot()));
        let (restored, load) = timed(|| sim.restore(&unpack_snapshot(&packed)?));
        let mut restored = restored?;
        // Just after a restore, since those ticks rebuild the routes.
        let tick = (0..60).map(|_| step(&mut restored)).sum::<Result<Duration, _>>()? / 60;

        let plan = |last_tick| {
            let mut plan = Plan::new(2, last_tick);
            plan.conditions.round_trip = Duration::from_millis(100)..=Duration::from_millis(100);
            (plan.conditions.bits_per_second, plan.conditions.jitter) =
                (20_000_000, Duration::ZERO);
            plan.server.gathers_evidence = false;
            plan
        };
        // Seat 0's processor takes no time. Seat 1's takes what was just measured.
        let script = plan(LAST_TICK)
            .at(0, 1, Action::Slow { tick, restore: load })
            .at(CORRUPTED_TICK, 0, Action::Corrupt)
            .at(CORRUPTED_TICK, 1, Action::Corrupt);
        let report = Netsim::new(&game, setup.clone(), script)?
            .with_bots(Skirmish::bot)
            .with_drill(Skirmish::drill)
            .run()?;
        let idle = Netsim::new(&game, setup, plan(40))?.run()?;
        let of = |peer| report.desyncs.iter().find(|desync| desync.peer == peer);
        // One who is level only once the match has ended has not caught up.
        let left = Duration::from_millis(50) * (LAST_TICK - CORRUPTED_TICK);
        let (free, real) =
            of(0).zip(of(1)).filter(|_| report.is_in_agreement()).ok_or("no repair")?;
        // The simulated server takes no time to pack, so that is added.
        let ms = |time: Option<Duration>, more: Duration| {
            time.map_or(f64::INFINITY, |time: Duration| (time + more).as_secs_f64() * 1e3)
        };
        let [tick, pack_ms, load] = [tick, pack, load].map(|time| time.as_secs_f64() * 1e3);
        println!(
            "{agents:6}  {:5} kB  {:7.0} ms  {:22.0} ms  {:5.0}  {tick:5.1}  {pack_ms:4.0}  {load:4.0}  {:18}  {:9}",
            packed.len() / 1000,
            ms(free.repaired_in, Duration::ZERO),
            ms(real.restored_in, pack),
            ms(real.repaired_in.filter(|&time| time < left), pack),
            idle.peers[0].live_bytes / 40,
            report.peers[0].live_bytes / u64::from(LAST_TICK),
        );
    }
    Ok(())
}
