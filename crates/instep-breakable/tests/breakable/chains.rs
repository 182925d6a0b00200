//! Handlers that call back in, and long chains.

use instep_breakable::{Breaker, Changed, Level, Notice, Unit};
use instep_core::{Phase, Player, RunOptions, Sent};

use crate::walls::*;

const LONG: u32 = 100_000;

fn topple_next(change: &Sent<Changed>, mut breaker: Breaker<Wall>) {
    let next = Unit(change.unit.0 + 1);
    let _ = breaker.raise(change.breakable, next, change.level, blow(1), None);
}

fn rebuild_when_last_rises(change: &Sent<Changed>, mut breaker: Breaker<Wall>) {
    let (breakable, _) = breaker.get(change.breakable).unwrap();
    if change.unit.0 + 1 == breakable.count() && change.level != Level::INTACT {
        let next = breakable.generation().next();
        assert_eq!(breaker.apply_generation(change.breakable, next), Ok(true));
    }
}

/// Runs on a stack far too small for a frame a unit.
fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(256 * 1024).spawn(test).unwrap().join().unwrap();
}

#[test]
fn handlers_raise_and_rebuild_in_order_and_every_change_is_heard() {
    let rules = rules()
        .handler(Phase::Resolve, topple_next)
        .handler(Phase::Resolve, rebuild_when_last_rises);
    let mut site = Site::of(rules, build("stone", 3, 1));
    site.step([raise(0, 2)]);
    assert_eq!(site.changes(), [(0, 0, 2), (1, 0, 2), (2, 0, 2), (0, 2, 0), (1, 2, 0), (2, 2, 0)]);
    assert_eq!((site.levels(), site.breakable().generation().0), (vec![0; 3], 1));
}

#[test]
fn a_hundred_thousand_units_fall_by_a_handler_without_recursion() {
    on_a_small_stack(|| {
        let mut site =
            Site::of(rules().handler(Phase::Resolve, topple_next), build("stone", LONG, 1));
        site.step([raise(0, 1)]);
        assert!(site.changes().into_iter().eq((0..LONG).map(|unit| (unit, 0, 1))));
        assert_eq!(site.told().0, site.changes());
    });
}

#[test]
fn a_hundred_thousand_units_fall_by_gathering_without_recursion() {
    on_a_small_stack(|| {
        let mut site = Site::of(rules(), build("stone", 1, LONG));
        site.predict(0, 3);
        assert_eq!(site.step([raise(0, 3)]), [Answer::Rose((0..LONG).collect())]);
        assert_eq!(site.told(), (site.changes(), 1));
    });
}

#[test]
fn a_trackers_handlers_predict_cancel_rebuild_and_issue_commands_and_lose_nothing() {
    let mut site = Site::new();
    site.step([raise(0, 1)]);
    let (mut heard, mut orders) = (Vec::new(), Vec::new());
    while let Some((id, notice)) = site.trackers().next_notice() {
        let Notice::LevelChanged { unit, level, previous } = notice else { continue };
        let tracker = site.trackers().get_mut(id).unwrap();
        heard.push((unit.0, previous.0, level.0));
        match (unit.0, level.0) {
            (0, 1) => drop(tracker.predict(Unit(1), GONE, blow(1), None, LATER).unwrap()),
            (1, 3) => tracker.cancel(unit).unwrap(),
            (4, 0) => {
                let next = tracker.generation().unwrap().next();
                assert!(tracker.apply_generation(next, LATER));
                orders.push(Order::Apply(id, next));
            }
            _ => {}
        }
    }
    assert_eq!(heard, [(0, 0, 1), (1, 0, 3), (4, 0, 3), (1, 3, 0), (4, 3, 0), (0, 1, 0)]);
    assert_eq!(site.step(orders), [Answer::Applied(true)]);
    assert_eq!(site.told(), (vec![], 0));
}

#[test]
fn chains_rules_and_rebuilds_count_toward_the_limit_on_work() {
    let limit = RunOptions::default().with_max_tick_work(10_000);
    for (definition, units, order) in [
        ("hoop", 20_000, raise(0, 1)),
        // Neither of these changes a unit.
        ("glass", 20_000, Order::Hit(wall(), Unit(0), blow(0))),
        ("stone", 200_000, apply(1)),
    ] {
        let run = |units| {
            let mut sim = rules().build()?.with_options(limit.clone()).start(setup(STONE))?;
            sim.step(&[(Player::HOST, build(definition, units, 1))])?;
            sim.step(&[(Player::HOST, order.clone())])
        };
        run(20).unwrap();
        crate::assert_says(run(units), "10000 units of work");
    }
}
