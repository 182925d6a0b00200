//! What a repair sends, and what normal play sends, on 20 Mbit/s with a round trip of 100 ms.

use std::time::Duration;

use instep::cli::App;
use instep::net::Mode;
use instep::net::netsim::{Action, Netsim, PeerReport, Plan, Report};
use instep::prelude::*;
use instep::replay::Evidence;
use instep::replay::wire::pack_snapshot;
use instep::space::Mover;
use skirmish::{Options, Skirmish};

use crate::{Outcome, live_repair};

/// The armies are fighting by then.
const WRONG_TICK: u32 = 100;
/// By then a relay has a player upload the evidence's right side, and does not simulate it.
const LATE_TICK: u32 = 450;
/// A whole snapshot has time to travel both ways.
const TICKS_AFTER: u32 = 120;
const WRONG_SEAT: usize = 1;

/// With `true`, a build that gives every agent a wrong speed.
struct Smear(bool);

impl Module for Smear {
    fn key(&self) -> &str {
        "smear"
    }

    fn build(
        &self,
        builder: &mut Builder,
        _: RulesVersion,
        _: &Setup,
    ) -> Result<(), instep::Error> {
        if self.0 {
            builder.system(Phase::Cleanup, |now: Now, mut movers: Query<&mut Mover>| {
                if now.get() == WRONG_TICK {
                    movers.for_each(|mover| mover.speed += fx!(0.01));
                }
            });
        }
        Ok(())
    }
}

fn plan(mode: Mode, last_tick: u32) -> Plan {
    let mut plan = Plan::new(if mode == Mode::Relay { 3 } else { 2 }, last_tick);
    plan.server.mode = mode;
    plan.conditions.round_trip = live_repair::ROUND_TRIP..=live_repair::ROUND_TRIP;
    plan.conditions.bits_per_second = live_repair::BITS_PER_SECOND;
    plan.conditions.jitter = Duration::ZERO;
    plan
}

/// Gives the report, and the bytes of a whole snapshot of the wrong tick.
fn play(
    setup: &Setup,
    plan: Plan,
    is_smeared: bool,
) -> Result<(Report, u64), Box<dyn std::error::Error>> {
    let game = |is_wrong| skirmish::game()?.with_module(Smear(is_wrong));
    let report = Netsim::new(&game(false)?, setup.clone(), plan)?
        .with_game(WRONG_SEAT, &game(is_smeared)?)
        .with_bots(Skirmish::bot)
        .with_drill(Skirmish::drill)
        .run()?;
    let ([desync], true) = (&report.desyncs[..], report.is_in_agreement()) else {
        return Err("there was not exactly one repair".into());
    };
    let evidence = Evidence::from_bytes(desync.evidence.as_ref().ok_or("no evidence")?)?;
    let [Some(right), Some(_)] = evidence.sides.map(|side| side.snapshot) else {
        return Err("the evidence lacks a state".into());
    };
    Ok((report, pack_snapshot(&right).len() as u64))
}

fn one_field(setup: &Setup) -> Outcome {
    println!("One wrong field. The target is 100 kB in all, with the evidence.");
    println!(
        "server     at tick  by difference  kB in all  snapshot kB  level, if work took no time"
    );
    for (mode, tick, by_difference) in [
        (Mode::Authority, WRONG_TICK, true),
        (Mode::Authority, WRONG_TICK, false),
        (Mode::Relay, WRONG_TICK, true),
        (Mode::Relay, LATE_TICK, true),
    ] {
        let mut plan = plan(mode, tick + TICKS_AFTER).at(tick, WRONG_SEAT, Action::Corrupt);
        plan.server.repairs_by_difference = by_difference;
        let (report, whole) = play(setup, plan, false)?;
        println!(
            "{:9}  {tick:7}  {:13}  {:9.1}  {:11}  {:4} ms",
            format!("{mode:?}"),
            report.desyncs[0].is_by_difference,
            report.repair_bytes() as f64 / 1e3,
            whole / 1000,
            report.repair_time().as_millis(),
        );
    }
    Ok(())
}

fn every_agent(setup: &Setup) -> Outcome {
    println!("Every agent wrong, in whole snapshots. The target is 1.1 each way.");
    for mode in [Mode::Authority, Mode::Relay] {
        let (report, whole) = play(setup, plan(mode, WRONG_TICK + TICKS_AFTER), true)?;
        // The last of a relay's players supplies nothing, and so sends what any player does.
        let healthy = &report.peers[if mode == Mode::Relay { 2 } else { 0 }];
        let wrong = &report.peers[WRONG_SEAT];
        let share =
            |of: fn(&PeerReport) -> u64| (of(wrong) as f64 - of(healthy) as f64) / whole as f64;
        println!(
            "{mode:?}: {:.3} down, {:.3} up, {:.3} on all links together",
            share(|peer| peer.bulk_bytes + peer.live_bytes),
            share(|peer| peer.sent_bytes),
            report.repair_bytes() as f64 / whole as f64,
        );
    }
    Ok(())
}

fn traffic(setup: &Setup) -> Outcome {
    let session =
        |ticks| Netsim::new(&skirmish::game()?, setup.clone(), plan(Mode::Authority, ticks));
    let idle = session(40)?.run()?.peers[0].live_bytes / 40;
    let busy = session(300)?.with_bots(Skirmish::bot).run()?.peers[0].live_bytes / 300;
    println!("A tick sends a peer {idle} bytes with no commands, and {busy} with bots.");
    Ok(())
}

pub(crate) fn measure_at(agents: u32) -> Outcome {
    println!("{agents} agents");
    let setup = skirmish::setup(None, None, &Options { agents: Some(agents), map: None })?;
    live_repair::measure(&setup)?;
    [one_field, every_agent, traffic].iter().try_for_each(|measure| measure(&setup))
}

pub(crate) fn measure() -> Outcome {
    [10_000, 100_000].into_iter().try_for_each(measure_at)
}
