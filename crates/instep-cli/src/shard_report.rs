//! A shard's report: what `--report` writes, and `merge` reads.

use std::path::Path;

use instep_core::{Error, Text};
use instep_replay::FileKind;
use serde::{Deserialize, Serialize};

use crate::files::read;
use crate::output::Output;
use crate::{Failure, Json};

/// The most shards of one job.
pub(crate) const MAX_SHARDS: u64 = 1 << 20;
const REPORT_FORMAT: u32 = 1;
const MAX_REPORT_BYTES: u64 = 128 << 20;

/// All that every format has.
#[derive(Deserialize)]
struct Format {
    instep_report: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    instep_report: u32,
    /// What all shards have in common, so that those of two jobs are never merged.
    pub(crate) job: String,
    /// All that this shard found to divide, in short.
    pub(crate) saw: String,
    pub(crate) shard: u64,
    pub(crate) shards: u64,
    pub(crate) results: Vec<ItemResult>,
}

/// What became of one file, or of one seed.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ItemResult {
    pub(crate) item: String,
    pub(crate) exit: u8,
    pub(crate) summary: String,
    pub(crate) details: Json,
}

impl Report {
    pub(crate) fn read(path: &Path) -> Result<Report, Failure> {
        let refusal = |cause: &str| {
            Failure::usage(format!("{} is no shard's report: {cause}", path.display()))
        };
        let bytes = read(path, MAX_REPORT_BYTES)?;
        if let Some(kind) = FileKind::of(&bytes) {
            return Err(refusal(&format!("it is an instep {} file", kind.name())));
        }
        let text = Text::new(&path.display().to_string(), bytes)?;
        match serde_json::from_str(text.as_str().trim_end()) {
            Ok(Format { instep_report: REPORT_FORMAT }) => {}
            Ok(Format { instep_report: format }) => {
                let cause = format!(
                    "the report has format version {format}, and this build reads {REPORT_FORMAT}"
                );
                return Err(Failure::in_file(path, Error::Incompatible(cause)));
            }
            Err(cause) if cause.is_eof() => {
                return Err(refusal("it is cut short. Run that shard again"));
            }
            Err(_) => return Err(refusal("it was not written by `--report`")),
        }
        let report: Report =
            serde_json::from_str(text.as_str()).map_err(|cause| refusal(&cause.to_string()))?;
        let Report { shard, shards, .. } = report;
        if (1..=shards).contains(&shard) && shards <= MAX_SHARDS {
            Ok(report)
        } else {
            Err(refusal(&format!("there is no shard {shard}/{shards}")))
        }
    }
}

/// A report that is being gathered. A shard that is killed leaves none, not even an older one.
pub(crate) struct Reporter {
    output: Output,
    shard: (u64, u64),
    results: Vec<ItemResult>,
}

impl Reporter {
    pub(crate) fn create(output: Output, shard: (u64, u64)) -> Result<Reporter, Failure> {
        output.remove_stale()?;
        Ok(Reporter { output, shard, results: Vec::new() })
    }

    pub(crate) fn add(&mut self, outcome: ItemResult) {
        self.results.push(outcome);
    }

    pub(crate) fn finish(self, job: String, saw: String) -> Result<(), Failure> {
        let Reporter { output, shard: (shard, shards), results } = self;
        let report = Report { instep_report: REPORT_FORMAT, job, saw, shard, shards, results };
        output.write(&serde_json::to_vec(&report).map_err(Failure::usage)?)
    }
}
