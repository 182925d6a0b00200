//! Timing contestants in turns, and the table of results.

use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

use instep::{Command, Sim};

pub const AGENTS: u32 = 100_000;

/// How long `work` takes. What it gives is dropped afterwards.
pub fn timed<R>(work: impl FnOnce() -> R) -> Duration {
    let start = Instant::now();
    let _result = black_box(work());
    start.elapsed()
}

/// Runs a tick, and gives the time of all its systems and the time of its hash.
pub fn tick<C: Command>(sim: &mut Sim<C>) -> (Duration, Duration) {
    let mut stepper = sim.begin(&[]).unwrap();
    let systems = timed(|| while stepper.run_next().unwrap().is_some() {});
    (systems, timed(|| stepper.finish().unwrap()))
}

/// Each contestant's median, in nanoseconds an agent.
///
/// A turn is two runs, of which the second counts, so that none pays for the caches that another
/// has emptied.
pub fn race<const N: usize>(
    rounds: usize,
    mut contestants: [&mut dyn FnMut() -> Duration; N],
) -> [f64; N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (run, times) in contestants.iter_mut().zip(&mut times) {
            run();
            times.push(run());
        }
    }
    times.map(|mut times| {
        times.sort();
        times[rounds / 2].as_secs_f64() * 1e9 / f64::from(AGENTS)
    })
}

pub enum Target {
    /// instep is at least this many times as fast.
    Faster(f64),
    /// instep takes at most this many times as long.
    Within(f64),
    None,
}

pub struct Row {
    pub what: &'static str,
    pub against: &'static str,
    pub ours: f64,
    pub theirs: f64,
    pub target: Target,
}

impl Row {
    pub const HEADING: &str =
        "| What | instep | Against | Its time | Ratio | Target |\n|---|---|---|---|---|---|";
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Row { what, against, ours, theirs, target } = self;
        let (faster, slower) = (theirs / ours, ours / theirs);
        let verdict = |is_met| if is_met { "met" } else { "missed" };
        write!(f, "| {what} | {ours:.1} | {against} | {theirs:.1} | ")?;
        match *target {
            Target::Faster(least) => {
                write!(
                    f,
                    "{faster:.1} times as fast | at least {least}: {} |",
                    verdict(faster >= least)
                )
            }
            Target::Within(most) => {
                write!(
                    f,
                    "{slower:.2} times as long | at most {most}: {} |",
                    verdict(slower <= most)
                )
            }
            Target::None => write!(f, "{faster:.1} times as fast | |"),
        }
    }
}
