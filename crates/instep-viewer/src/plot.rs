//! Numbers of the state or the score, over the match.

use instep_core::{Id, Tick, Value, View};
use serde::Serialize;

use crate::search::number;

/// A longer stretch than this is sampled at even steps.
const MAX_POINTS: u32 = 2000;
/// A value with fields has a line for each of its first numbers.
const MAX_LINES: usize = 8;
/// How many values are looked at for those.
const MAX_VISITS: usize = 256;

/// What is plotted.
#[derive(Clone, PartialEq)]
pub(crate) enum Source {
    /// The value at a path: of an entity, or of a singleton.
    Field(Option<Id>, String),
    /// A row of the score.
    Score(String),
}

impl Source {
    /// Each number that it has now, by name.
    pub(crate) fn read(&self, view: &View) -> Vec<(String, f64)> {
        match self {
            Source::Field(id, path) => {
                let (snapshot, mut found) = (view.snapshot(), Vec::new());
                if let Some(value) = snapshot.value(*id, path) {
                    numbers(path.clone(), value, &mut { MAX_VISITS }, &mut found);
                }
                found
            }
            Source::Score(label) => {
                let score = view.score().unwrap_or_default();
                let row = score.rows.into_iter().find(|(other, _)| other == label);
                let row = row.into_iter().flat_map(|(_, row)| row).map(|number| number as f64);
                score.sides.into_iter().zip(row).collect()
            }
        }
    }
}

fn numbers(path: String, value: Value<'_>, visits: &mut usize, found: &mut Vec<(String, f64)>) {
    found.extend(number(value).map(|number| (path.clone(), number)));
    for (step, part) in value.fields() {
        let Some(left) = visits.checked_sub(1) else { return };
        *visits = left;
        numbers(format!("{path}{step}"), part, visits, found);
    }
}

#[derive(Clone, Serialize)]
struct Line {
    name: String,
    /// None where the state lacks it.
    values: Vec<Option<f64>>,
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct Plot {
    ticks: Vec<Tick>,
    lines: Vec<Line>,
}

impl Plot {
    /// Whether a plot from `first` to `last` has a point at a tick.
    pub(crate) fn samples(first: Tick, last: Tick, tick: Tick) -> bool {
        let step = last.get().saturating_sub(first.get()).div_ceil(MAX_POINTS).max(1);
        tick == last || tick.get().saturating_sub(first.get()).is_multiple_of(step)
    }

    pub(crate) fn add(&mut self, tick: Tick, numbers: Vec<(String, f64)>) {
        self.ticks.push(tick);
        self.lines.iter_mut().for_each(|line| line.values.push(None));
        for (name, number) in numbers {
            if self.lines.iter().all(|line| line.name != name) && self.lines.len() < MAX_LINES {
                self.lines.push(Line { name: name.clone(), values: vec![None; self.ticks.len()] });
            }
            let line = self.lines.iter_mut().find(|line| line.name == name);
            if let Some(value) = line.and_then(|line| line.values.last_mut()) {
                *value = Some(number);
            }
        }
    }
}
