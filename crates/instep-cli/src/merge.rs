//! A shard's report, and `merge`, which makes one of many.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use clap::Args;
use serde::{Deserialize, Serialize};

use crate::files::{Output, read_text_within};
use crate::share::MAX_SHARDS;
use crate::{Console, Exit, Failure, Json, json};

const REPORT_FORMAT: u32 = 1;
const MAX_REPORT_BYTES: u64 = 128 << 20;
/// How many failures, and how many missing shards, are listed for people.
const MAX_SHOWN: usize = 50;

#[derive(Serialize, Deserialize)]
struct Part {
    instep_report: u32,
    job: String,
    shard: u64,
    shards: u64,
    results: Vec<Outcome>,
}

/// What became of one file, or of one seed.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(crate) item: String,
    pub(crate) exit: u8,
    pub(crate) summary: String,
    pub(crate) details: Json,
}

/// A report that is being gathered. A shard that is killed leaves none.
pub(crate) struct Reporter(Output, Part);

impl Reporter {
    pub(crate) fn create(
        path: &Path,
        job: String,
        (shard, shards): (u64, u64),
    ) -> Result<Reporter, Failure> {
        Ok(Reporter(
            Output::create_report(path)?,
            Part { instep_report: REPORT_FORMAT, job, shard, shards, results: Vec::new() },
        ))
    }

    pub(crate) fn add(&mut self, outcome: Outcome) {
        self.1.results.push(outcome);
    }

    pub(crate) fn finish(self) -> Result<(), Failure> {
        self.0.commit_with(&serde_json::to_vec(&self.1).map_err(Failure::usage)?)
    }
}

#[derive(Args)]
pub(crate) struct Merge {
    /// What the shards wrote with `--report`
    #[arg(value_name = "REPORT", required = true)]
    files: Vec<PathBuf>,
}

fn read(path: &Path) -> Result<Part, Failure> {
    let refusal = |cause: &dyn std::fmt::Display| {
        Failure::usage(format!("{} is no shard's report: {cause}", path.display()))
    };
    let part: Part = serde_json::from_str(read_text_within(path, MAX_REPORT_BYTES)?.as_str())
        .map_err(|cause| refusal(&cause))?;
    match part {
        Part { instep_report: REPORT_FORMAT, shard: 1.., shards: ..=MAX_SHARDS, .. }
            if part.shard <= part.shards =>
        {
            Ok(part)
        }
        Part { instep_report: REPORT_FORMAT, shard, shards, .. } => {
            Err(refusal(&format!("there is no shard {shard}/{shards}")))
        }
        Part { instep_report: format, .. } => {
            let cause = format!(
                "the report has format version {format}, and this build reads {REPORT_FORMAT}"
            );
            Err(Failure::in_file(path, instep::Error::Incompatible(cause)))
        }
    }
}

impl Merge {
    /// The reports by shard. There is at least one, and all are of one job.
    fn parts(&self) -> Result<BTreeMap<u64, (&Path, Part)>, Failure> {
        let mut parts = BTreeMap::<u64, (&Path, Part)>::new();
        for path in BTreeSet::from_iter(&self.files) {
            let part = read(path)?;
            let describe = |part: &Part| format!("`{}` in {} shards", part.job, part.shards);
            if let Some((other, first)) =
                parts.values().next().filter(|(_, first)| describe(first) != describe(&part))
            {
                let (path, other) = (path.display(), other.display());
                return Err(Failure::usage(format!(
                    "{other} is of {}, and {path} of {}",
                    describe(first),
                    describe(&part)
                )));
            }
            if let Some((other, Part { shard, .. })) = parts.insert(part.shard, (path, part)) {
                return Err(Failure::usage(format!(
                    "{} and {} are both shard {shard}",
                    other.display(),
                    path.display()
                )));
            }
        }
        Ok(parts)
    }

    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let parts = self.parts()?;
        let (_, Part { job, shards, .. }) = parts.values().next().expect("a report is required");
        let missing: Vec<u64> = (1..=*shards).filter(|shard| !parts.contains_key(shard)).collect();
        let mut results: Vec<&Outcome> =
            parts.values().flat_map(|(_, part)| &part.results).collect();
        results.sort_by_key(|outcome| &outcome.item);
        let failures: Vec<&Outcome> =
            results.iter().copied().filter(|outcome| outcome.exit != 0).collect();
        console.json(&json!({ "job": job, "shards": shards, "missing": missing, "failures": failures.len(), "results": results }));

        let rows = failures
            .iter()
            .take(MAX_SHOWN)
            .map(|outcome| [&outcome.item, &outcome.summary].map(|text| text.replace('\n', " ")));
        console.table(&rows.collect::<Vec<_>>());
        console.say(format!(
            "{job}: {} results from {} of {shards} shards, and {} failed",
            results.len(),
            parts.len(),
            failures.len()
        ));
        if !missing.is_empty() {
            let shown: Vec<String> = missing.iter().take(MAX_SHOWN).map(u64::to_string).collect();
            console.say(format!(
                "missing shards: {}{}",
                shown.join(","),
                if missing.len() > MAX_SHOWN { ",…" } else { "" }
            ));
        }
        let exits = failures.iter().map(|outcome| Exit::from_code(outcome.exit));
        Ok(exits.fold(if missing.is_empty() { Exit::Ok } else { Exit::Truncated }, Exit::max))
    }
}
