//! Times the tree system against a hand-written state machine, on one thread.

extern crate instep_core as instep;

#[path = "../tests/trees/workload.rs"]
mod workload;

use std::time::Instant;

use instep::Phase;
use workload::{Machines, Soldier, with_trees, work};

const ROUNDS: usize = 7;

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn compare<const AGENTS: u32>(ticks: u32, expected_work: u64) {
    let (mut tree_times, mut machine_times) = (Vec::new(), Vec::new());
    let per_agent = |start: Instant| start.elapsed().as_secs_f64() * 1e9 / f64::from(AGENTS);
    for _ in 0..ROUNDS {
        let (mut sim, mut machines) = (with_trees::<AGENTS>(), Machines::new(AGENTS));
        // The two take turns, so that noise falls on both.
        for tick in 0..ticks {
            let mut stepper = sim.begin(&[]).unwrap();
            let mut start = Instant::now();
            while let Some(system) = stepper.run_next().unwrap() {
                tree_times.extend((system.phase == Phase::Think).then(|| per_agent(start)));
                start = Instant::now();
            }
            stepper.finish().unwrap();

            let start = Instant::now();
            machines.step(tick);
            machine_times.push(per_agent(start));
        }
        assert_eq!(work(sim.iter::<&Soldier>()), expected_work);
        assert_eq!(machines.work(), expected_work);
    }
    assert_eq!(tree_times.len(), machine_times.len(), "one system runs the trees");
    let (tree, machine) = (median(tree_times), median(machine_times));
    println!(
        "{AGENTS} agents, ns per agent-tick: trees {tree:.1}, state machine {machine:.1}, ratio {:.2}",
        tree / machine
    );
}

fn main() {
    compare::<100_000>(50, 21_988_544);
    compare::<10_000>(200, 8_786_829);
}
