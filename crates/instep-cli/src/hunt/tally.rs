//! What the matches of one hunt add up to.

use std::collections::BTreeSet;

use super::told::Told;
use crate::report::Outcome;
use crate::{Console, Exit, Failure, Json, json};

#[derive(Default)]
pub(super) struct Tally {
    runs: u32,
    findings: Vec<Json>,
    places: BTreeSet<(Option<String>, Option<String>)>,
    /// The worst of the matches that could not be hunted in.
    failure: Option<Exit>,
}

impl Tally {
    /// Tells of one match: how many twins ran and what they found, or why none could.
    pub(super) fn add(
        &mut self,
        item: String,
        result: Result<(u32, Vec<Told>), Failure>,
        console: &mut Console<'_>,
    ) -> Outcome {
        let (runs, all) = match result {
            Ok(found) => found,
            Err(failure) => {
                self.failure = self.failure.max(Some(console.complain(&failure)));
                return Outcome {
                    item,
                    exit: failure.exit as u8,
                    summary: failure.text,
                    details: Json::Null,
                };
            }
        };
        all.iter().for_each(|told| told.show(self.places.insert(told.place.clone()), console));
        console.flush();
        let summary = all.first().map_or_else(
            || "no desync".to_owned(),
            |told| {
                format!(
                    "{}; again with: {}",
                    told.headline,
                    told.json["reproduce"].as_str().unwrap_or_default()
                )
            },
        );
        let findings: Vec<Json> = all.into_iter().map(|told| told.json).collect();
        let (exit, details) =
            (exit(&findings) as u8, json!({ "runs": runs, "findings": findings }));
        self.runs += runs;
        self.findings.extend(findings);
        Outcome { item, exit, summary, details }
    }

    pub(super) fn finish(self, matches: usize, console: &mut Console<'_>) -> Exit {
        let Tally { runs, findings, failure, .. } = self;
        if runs > 0 || failure.is_none() {
            console.say(match findings.len() {
                0 if matches == 0 => "no seed falls to this shard".to_owned(),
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
