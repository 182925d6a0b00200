//! What the matches of one hunt add up to.

use std::collections::BTreeSet;

use super::finding::SavedFinding;
use crate::shard_report::ItemResult;
use crate::{Console, Exit, Failure, Json, json};

#[derive(Default)]
pub(super) struct Totals {
    runs: u32,
    findings: Vec<Json>,
    places: BTreeSet<(Option<String>, Option<String>)>,
    /// The worst of the matches that could not be hunted in.
    failure: Option<Exit>,
}

impl Totals {
    /// Tells of one match: how many twins ran and what they found, or why none could.
    pub(super) fn add(
        &mut self,
        item: String,
        result: Result<(u32, Vec<SavedFinding>), Failure>,
        console: &mut Console<'_>,
    ) -> ItemResult {
        let (runs, all) = match result {
            Ok(found) => found,
            Err(failure) => {
                self.failure = self.failure.max(Some(console.complain(&failure)));
                return ItemResult {
                    item,
                    exit: failure.exit as u8,
                    summary: failure.text,
                    details: Json::Null,
                };
            }
        };
        all.iter()
            .for_each(|finding| finding.show(self.places.insert(finding.place.clone()), console));
        console.flush();
        let summary = all.first().map_or_else(
            || "no desync".to_owned(),
            |finding| {
                format!(
                    "{}; again with: {}",
                    finding.headline,
                    finding.json["reproduce"].as_str().unwrap_or_default()
                )
            },
        );
        let findings: Vec<Json> = all.into_iter().map(|finding| finding.json).collect();
        let (exit, details) =
            (exit(&findings) as u8, json!({ "runs": runs, "findings": findings }));
        self.runs += runs;
        self.findings.extend(findings);
        ItemResult { item, exit, summary, details }
    }

    pub(super) fn finish(self, matches: usize, console: &mut Console<'_>) -> Exit {
        let Totals { runs, findings, failure, .. } = self;
        if runs > 0 || failure.is_none() {
            console.say(match findings.len() {
                0 if matches == 0 => "this shard has no seeds".to_owned(),
                0 => format!("no desync: {runs} of {runs} twins agree"),
                differing => format!("{differing} of {runs} twins differ"),
            });
            console.json(&json!({ "runs": runs, "matches": matches, "findings": findings }));
        }
        failure.unwrap_or(exit(&findings))
    }
}

fn exit(findings: &[Json]) -> Exit {
    if findings.is_empty() { Exit::Ok } else { Exit::Finding }
}
