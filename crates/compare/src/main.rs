//! Times the same work on instep, on its rivals and on hand-written code, on one thread.
//!
//! Every contestant's result is checked before it is timed. They then take turns, so that noise
//! falls on all, and each row is a ratio of medians. Arguments pick from `trees`, `state`,
//! `rollback` and `crowd`; without any, all run.

mod crowd;
mod race;
mod rollback;
mod state;
mod trees;

use std::process::ExitCode;

use race::Row;

type Part = fn() -> Vec<Row>;

const PARTS: [(&str, Part); 4] = [
    ("trees", trees::compare),
    ("state", state::compare),
    ("rollback", rollback::compare),
    ("crowd", crowd::compare),
];

fn main() -> ExitCode {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    if let Some(unknown) = asked.iter().find(|name| PARTS.iter().all(|(known, _)| known != name)) {
        eprintln!("there is no part `{unknown}`: choose from {:?}", PARTS.map(|(name, _)| name));
        return ExitCode::from(2);
    }
    println!("{} agents. Times are medians, in nanoseconds an agent.\n", race::AGENTS);
    println!("{}", Row::HEADING);
    for (name, compare) in PARTS {
        if asked.is_empty() || asked.iter().any(|asked| asked == name) {
            compare().iter().for_each(|row| println!("{row}"));
        }
    }
    ExitCode::SUCCESS
}
