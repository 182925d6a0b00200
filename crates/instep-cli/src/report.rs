//! A shard's report: what `--report` writes, and `merge` reads.

use std::fs;
use std::path::{Path, PathBuf};

use instep_core::{Error, Text};
use instep_replay::FileKind;
use serde::{Deserialize, Serialize};

use crate::files::{Output, cannot_write, read, spare};
use crate::share::MAX_SHARDS;
use crate::{Failure, Json};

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
    pub(crate) results: Vec<Outcome>,
}

/// What became of one file, or of one seed.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outcome {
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
    path: PathBuf,
    shard: (u64, u64),
    results: Vec<Outcome>,
}

impl Reporter {
    pub(crate) fn create(path: &Path, shard: (u64, u64)) -> Result<Reporter, Failure> {
        spare(path, &[FileKind::Hashes])?;
        // Only tried, so that a bad path wastes no work. A pipe would take that for its end.
        if path.is_file() || path.is_dir() || !path.exists() {
            drop(Output::create_report(path)?);
        }
        if path.is_file() && Report::read(path).is_ok() {
            fs::remove_file(path).map_err(|cause| cannot_write(path, &cause))?;
        }
        Ok(Reporter { path: path.to_owned(), shard, results: Vec::new() })
    }

    pub(crate) fn add(&mut self, outcome: Outcome) {
        self.results.push(outcome);
    }

    pub(crate) fn finish(self, job: String, saw: String) -> Result<(), Failure> {
        let Reporter { path, shard: (shard, shards), results } = self;
        let report = Report { instep_report: REPORT_FORMAT, job, saw, shard, shards, results };
        Output::create_report(&path)?
            .commit_with(&serde_json::to_vec(&report).map_err(Failure::usage)?)
    }
}
