//! The session's figures, on the siege: `cargo bench --bench network -- [WHAT]`.
//!
//! `repair [AGENTS]` times repairs, and counts traffic. `matches` hosts 100 matches on loopback.
//! `response`, `rollbacks` and `loss` measure prediction. `host [MATCHES [TICKS]]` loads an
//! `instep host`, and `host-memory [MATCHES]` gives it many short matches: both need Linux.
//! Without a word it does all of those.
//! `soak FIRST END` runs those seeds of the soak.

#![allow(clippy::disallowed_types, clippy::disallowed_methods, reason = "it is no game's code")]

mod host;
mod live_repair;
mod matches;
#[path = "../../../../tests/end_to_end/network/host/matchmaker.rs"]
mod matchmaker;
mod prediction;
mod repair;
#[path = "../../../../tests/end_to_end/network/soak.rs"]
mod soak;

use std::error::Error;
use std::ops::Range;
use std::sync::Mutex;
use std::thread;

type Outcome = Result<(), Box<dyn Error>>;

type Part = (&'static str, fn() -> Outcome);

const PARTS: [Part; 7] = [
    ("repair", repair::measure),
    ("response", prediction::response),
    ("rollbacks", prediction::cost),
    ("loss", prediction::loss),
    ("matches", matches::measure),
    ("host", || host::load(host::MATCHES, host::TICKS)),
    ("host-memory", || host::memory(host::SHORT_MATCHES)),
];

fn main() -> Outcome {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => PARTS.iter().try_for_each(|(_, measure)| measure()),
        ["players"] => matches::play(),
        ["host", matches] => host::load(matches.parse()?, host::TICKS),
        ["host", matches, ticks] => host::load(matches.parse()?, ticks.parse()?),
        ["host-memory", matches] => host::memory(matches.parse()?),
        ["repair", agents] => repair::measure_at(agents.parse()?),
        ["soak", first, end] => soak_all(first.parse()?..end.parse()?),
        ref words => match PARTS.iter().find(|(name, _)| words == [*name]) {
            Some((_, measure)) => measure(),
            None => {
                Err(format!("give one of {:?}, or `soak FIRST END`", PARTS.map(|it| it.0)).into())
            }
        },
    }
}

fn soak_all(seeds: Range<u64>) -> Outcome {
    let (seeds, totals) = (Mutex::new(seeds), Mutex::new([0u64; 6]));
    let next = || seeds.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next() {
            let counts = match soak::soak(seed) {
                Ok(report) => {
                    let (run, desyncs) = (report.commands.run, &report.desyncs);
                    let small = desyncs.iter().filter(|it| it.is_by_difference).count();
                    [1, 0, run, desyncs.len() as u64, report.resyncs.into(), small as u64]
                }
                Err(flaw) => {
                    println!("seed {seed}: {flaw}");
                    [1, 1, 0, 0, 0, 0]
                }
            };
            let mut totals = totals.lock().unwrap();
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
            if totals[0] % 50 == 0 {
                eprintln!("{} seeds, {} failed", totals[0], totals[1]);
            }
        }
    };
    let cores = thread::available_parallelism()?.get();
    thread::scope(|scope| (0..cores).for_each(|_| drop(scope.spawn(work))));
    let [seeds, failed, commands, desyncs, resyncs, by_difference] = totals.into_inner()?;
    println!(
        "{seeds} seeds, {failed} failed: {commands} commands, {desyncs} desyncs, {resyncs} repairs, {by_difference} of them by difference"
    );
    if failed == 0 { Ok(()) } else { Err("the soak failed".into()) }
}
