//! `diff`: what differs between two snapshots of any game.

use std::path::PathBuf;

use clap::Args;
use instep::{Difference, Tick, Value};
use serde::Serialize;

use crate::files::read_snapshot;
use crate::inspect::{require_tick, shortened};
use crate::matches::setup_differences;
use crate::{Console, Exit, Failure};

const MAX_SHOWN_CHARS: usize = 48;

#[derive(Args)]
pub(crate) struct Diff {
    #[arg(value_name = "A")]
    left: PathBuf,
    #[arg(value_name = "B")]
    right: PathBuf,
    /// The tick to compare. A snapshot has only one
    #[arg(long, value_name = "N")]
    tick: Option<u32>,
    /// List at most this many differences. All are counted
    #[arg(long, value_name = "N", default_value = "50")]
    limit: usize,
}

#[derive(Serialize)]
struct Report<'a> {
    tick: Tick,
    total: usize,
    differences: Vec<Difference<'a>>,
    setup: Vec<String>,
}

impl Diff {
    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let (left, right) = match (read_snapshot(&self.left), read_snapshot(&self.right)) {
            (Ok(left), Ok(right)) => (left, right),
            (left, right) => {
                return Ok([left.err(), right.err()]
                    .iter()
                    .flatten()
                    .map(|failure| console.complain(failure))
                    .fold(Exit::Ok, Exit::max));
            }
        };
        require_tick(&left, &self.left, self.tick)?;
        require_tick(&right, &self.right, self.tick)?;
        let setup = match (
            left.setup(),
            right.setup(),
            [left.setup_fingerprint(), right.setup_fingerprint()],
        ) {
            (Some(left), Some(right), _) => setup_differences(left, right),
            (.., [left, right]) => Vec::from_iter(
                (left != right).then(|| format!("the Setup is {left} against {right}")),
            ),
        };
        let mut report = Report { tick: left.tick(), total: 0, differences: Vec::new(), setup };
        let keep = |difference| {
            report.total += 1;
            report.differences.extend((report.total <= self.limit).then_some(difference));
        };
        left.each_difference(&right, keep).map_err(|error| Failure::in_file(&self.right, error))?;

        console.json(&report);
        report
            .setup
            .iter()
            .for_each(|difference| console.say(format!("in the Setup, {difference}")));
        let show = |value: Option<Value<'_>>| {
            value.map_or("absent".to_owned(), |value| shortened(value, MAX_SHOWN_CHARS))
        };
        let row = |found: &Difference<'_>| {
            [
                found.id.map(|id| id.to_string()).unwrap_or_default(),
                found.path.clone(),
                show(found.left),
                show(found.right),
            ]
        };
        if !report.differences.is_empty() {
            let heading = [
                "id".to_owned(),
                "field".to_owned(),
                self.left.display().to_string(),
                self.right.display().to_string(),
            ];
            console.table(
                &std::iter::once(heading)
                    .chain(report.differences.iter().map(row))
                    .collect::<Vec<_>>(),
            );
        }
        console.say(match (report.total, report.differences.len()) {
            (0, _) => format!("the state is the same: tick {}, hash {}", left.tick(), left.hash()),
            (1, 1) => "1 field differs".to_owned(),
            (total, shown) if total == shown => format!("{total} fields differ"),
            (total, shown) => {
                format!("{shown} of {total} differences are shown: raise `--limit` for more")
            }
        });
        Ok(if report.total == 0 && report.setup.is_empty() { Exit::Ok } else { Exit::Finding })
    }
}
