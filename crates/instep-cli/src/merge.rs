//! `merge`: makes one report of a job's shards.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use clap::Args;

use crate::shard_report::{ItemResult, Report};
use crate::{Console, Exit, Failure, json};

/// How many failures, and how many shards in one list, are shown to people.
const MAX_SHOWN: usize = 50;

#[derive(Args)]
pub(crate) struct Merge {
    /// What the shards wrote with `--report`
    #[arg(value_name = "REPORT", required = true)]
    files: Vec<PathBuf>,
}

/// In the form that Slurm's `--array` takes.
fn list(shards: &[u64]) -> String {
    let shown: Vec<String> = shards.iter().take(MAX_SHOWN).map(u64::to_string).collect();
    format!("{}{}", shown.join(","), if shards.len() > MAX_SHOWN { ",…" } else { "" })
}

/// Seeds go by number, and files by name.
fn place(item: &str) -> (Option<u64>, &str) {
    (item.strip_prefix("seed ").and_then(|seed| seed.parse().ok()), item)
}

impl Merge {
    /// The reports by shard. There is at least one, and all are of one job.
    fn reports(&self) -> Result<BTreeMap<u64, (&Path, Report)>, Failure> {
        let mut reports = BTreeMap::<u64, (&Path, Report)>::new();
        let describe = |report: &Report| format!("`{}` in {} shards", report.job, report.shards);
        for path in BTreeSet::from_iter(&self.files) {
            let report = Report::read(path)?;
            if let Some((other, first)) =
                reports.values().next().filter(|(_, first)| describe(first) != describe(&report))
            {
                let (path, other) = (path.display(), other.display());
                return Err(Failure::usage(format!(
                    "{other} is of {}, and {path} of {}",
                    describe(first),
                    describe(&report)
                )));
            }
            if let Some((other, Report { shard, .. })) =
                reports.insert(report.shard, (path, report))
            {
                return Err(Failure::usage(format!(
                    "{} and {} are both shard {shard}",
                    other.display(),
                    path.display()
                )));
            }
        }
        Ok(reports)
    }

    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let reports = self.reports()?;
        let (_, Report { job, shards, .. }) = reports.values().next().expect("one is required");
        let missing: Vec<u64> =
            (1..=*shards).filter(|shard| !reports.contains_key(shard)).collect();
        let (mut saw, mut results) = (BTreeMap::<&str, Vec<u64>>::new(), Vec::<&ItemResult>::new());
        for (_, report) in reports.values() {
            saw.entry(&report.saw).or_default().push(report.shard);
            results.extend(&report.results);
        }
        results.sort_by_key(|outcome| place(&outcome.item));
        let failures: Vec<&ItemResult> =
            results.iter().copied().filter(|outcome| outcome.exit != 0).collect();
        let is_complete = missing.is_empty() && saw.len() == 1;
        console.json(&json!({
            "job": job,
            "shards": shards,
            "complete": is_complete,
            "missing": missing,
            "saw": saw,
            "failures": failures.len(),
            "results": results,
        }));

        let rows = failures.iter().take(MAX_SHOWN);
        let rows = rows.map(|outcome| [outcome.item.clone(), outcome.summary.clone()]);
        console.table(&rows.collect::<Vec<_>>());
        console.say(format!(
            "{job}: {} results from {} of {shards} shards, and {} failed",
            results.len(),
            reports.len(),
            failures.len()
        ));
        if !missing.is_empty() {
            console.say(format!("missing shards: {}", list(&missing)));
        }
        if saw.len() > 1 {
            console.say("the shards did not all see the same files, so some may be left out:");
            for (files, shards) in saw.iter().take(MAX_SHOWN) {
                console.say(format!("  shards {} saw {files}", list(shards)));
            }
        }
        let exits = failures.iter().map(|outcome| Exit::from_code(outcome.exit));
        Ok(exits.fold(if is_complete { Exit::Ok } else { Exit::Truncated }, Exit::max))
    }
}
