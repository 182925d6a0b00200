//! `tree test`: cases of a tree, scripted leaves and the trace to expect, one JSON object a line.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use instep_behavior::{PortValue, Rehearsal, RehearsedTick, Status, Variable};
use instep_core::{Error, Fx, Text};
use serde::Deserialize;

use crate::files::read_text;
use crate::{Console, Exit, Failure, Json, json};

/// The most ticks in one case.
const MAX_TICKS: u32 = 10_000;

#[derive(Args)]
pub(crate) struct Test {
    #[arg(value_name = "CASES.jsonl", required = true)]
    files: Vec<PathBuf>,
    /// Rebuild the match from bytes between every two ticks
    #[arg(long)]
    restore: bool,
    /// Run this many agents at different steps, which must all agree
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..=1024))]
    crowd: u32,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    group: Option<String>,
    xml: String,
    #[serde(default)]
    leaves: BTreeMap<String, Leaf>,
    ticks: u32,
    expect: Option<Vec<Json>>,
}

#[derive(Deserialize)]
struct Leaf {
    script: String,
}

fn read_case(text: &Text, span: std::ops::Range<usize>, line: &str) -> Result<Case, Error> {
    let case: Case = serde_json::from_str(line).map_err(|error| {
        let (at, cause) = (span.start + error.column().saturating_sub(1), error.to_string());
        text.problem(
            at..at + 1,
            format!(
                "this line is not a valid case: {}",
                cause.split(" at line ").next().unwrap_or_default()
            ),
        )
    })?;
    let is_script =
        |script: &str| !script.is_empty() && script.chars().all(|letter| "SFR".contains(letter));
    let cause = match case.leaves.iter().find(|(_, leaf)| !is_script(&leaf.script)) {
        Some((name, _)) => {
            format!("the script of `{name}` must be one or more of the letters S, F and R")
        }
        None if case.ticks > MAX_TICKS => format!("a case has at most {MAX_TICKS} ticks"),
        None => return Ok(case),
    };
    Err(text.problem(span.start..span.start + 1, cause).into())
}

/// Text that spells a number stands as that number, as `true` does as 1.
fn plain(value: &Variable) -> Json {
    match (i64::from_variable(value), Fx::from_variable(value)) {
        (Some(whole), _) => whole.into(),
        (_, Some(real)) => real.to_string().parse::<f64>().ok().into(),
        _ => value.to_string().into(),
    }
}

impl Case {
    fn trace(&self, test: &Test) -> Result<Vec<Json>, Error> {
        let status =
            |letter| if letter == 'R' { Status::Running } else { Status::from(letter == 'S') };
        let rehearsal = Rehearsal::new(Text::new(&self.name, &self.xml)?).with_crowd(test.crowd);
        let rehearsal = self.leaves.iter().fold(rehearsal, |rehearsal, (name, leaf)| {
            rehearsal.leaf(name, leaf.script.chars().map(status))
        });
        let ticks =
            if test.restore { rehearsal.with_restores() } else { rehearsal }.run(self.ticks)?;
        let has_blackboard = match (&self.expect, self.group.as_deref()) {
            (Some(expect), _) => expect.iter().any(|tick| tick.get("blackboard").is_some()),
            (None, Some(group @ ("core" | "skip" | "script"))) => group == "script",
            (None, _) => ticks.iter().any(|tick| !tick.blackboard.is_empty()),
        };
        let describe = |tick: &RehearsedTick| {
            let mut described = json!({ "status": tick.status.name(), "events": tick.events });
            if has_blackboard {
                described["blackboard"] =
                    tick.blackboard.iter().map(|(name, value)| (name, plain(value))).collect();
            }
            described
        };
        Ok(ticks.iter().map(describe).collect())
    }

    /// Runs the case, and returns false if it failed.
    fn report(&self, test: &Test, console: &mut Console<'_>) -> bool {
        let (name, trace) = (&self.name, self.trace(test));
        let mut report = json!({ "name": name, "trace": trace.as_deref().unwrap_or_default() });
        let passed = trace
            .as_ref()
            .is_ok_and(|trace| self.expect.as_ref().is_none_or(|expect| expect == trace));
        if self.expect.is_some() {
            report["passed"] = passed.into();
        }
        match (&trace, &self.expect) {
            (Err(error), _) => {
                report["error"] = error.to_string().into();
                console.say(format!("FAILED {name}\n{error}"));
            }
            (Ok(trace), None) => (1..)
                .zip(trace)
                .for_each(|(tick, step)| console.say(format!("{name}  tick {tick}  {step}"))),
            (Ok(trace), Some(expect)) => {
                if let Some(tick) = (0..trace.len().max(expect.len()))
                    .find(|&tick| trace.get(tick) != expect.get(tick))
                {
                    let [wanted, found] =
                        [expect, trace].map(|side| side.get(tick).unwrap_or(&Json::Null));
                    console.say(format!(
                        "FAILED {name}, at tick {}\n  expected  {wanted}\n  found     {found}",
                        tick + 1
                    ));
                }
            }
        }
        console.json(&report);
        passed
    }
}

impl Test {
    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let (mut passed, mut failed, mut unchecked) = (0, 0, 0);
        for file in &self.files {
            let text = read_text(file)?;
            let cases: Vec<Case> = text
                .lines()
                .map(|(span, line)| read_case(&text, span, line))
                .collect::<Result<_, _>>()?;
            if cases.is_empty() {
                return Err(Failure::usage(format!("{} has no cases", file.display())));
            }
            for case in &cases {
                match (case.report(&self, console), &case.expect) {
                    (false, _) => failed += 1,
                    (true, Some(_)) => passed += 1,
                    (true, None) => unchecked += 1,
                }
            }
        }
        console.say(format!("{passed} passed, {failed} failed"));
        if unchecked > 0 {
            console.say(format!("{unchecked} had no `expect`, so nothing was compared"));
        }
        Ok(if failed == 0 { Exit::Ok } else { Exit::Finding })
    }
}
