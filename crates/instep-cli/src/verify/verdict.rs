//! One file's verdict: for people, as JSON, and for JUnit.

use std::path::Path;
use std::time::{Duration, Instant};

use instep_core::Error;
use instep_replay::{Summary, Verdict, Verification};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::console::printable;
use crate::differences::{SCREENFUL, add_summary, summary_rows};
use crate::shard_report::ItemResult;
use crate::{Console, Exit, Failure, Json, json};

/// It holds no match state, so many can wait to be printed in order.
pub(crate) struct FileVerdict {
    pub(super) verdict: Verdict,
    file: String,
    headline: String,
    details: Vec<String>,
    table: Vec<[String; 4]>,
    pub(crate) json: Json,
    time: Duration,
}

impl FileVerdict {
    pub(crate) fn of(path: &Path, found: &Verification, began: Instant) -> FileVerdict {
        let file = path.display().to_string();
        let (verdict, (tick, hash)) = (found.verdict(), found.last_good.unzip());
        let good = found.last_good.map(|(tick, hash)| format!("tick {tick}, hash {hash}"));
        let cause = found.error.as_ref().map(|error| match error {
            Error::Truncated { found, .. } => format!("it is cut short, at {found} bytes"),
            other => other.to_string(),
        });
        let mut json = json!({
            "file": file,
            "verdict": verdict.name(),
            "tick": tick.unwrap_or_default(),
            "hash": hash,
            "outcome": found.outcome,
            "outcome_tick": found.outcome_tick,
            "cause": cause,
        });
        let mut details = Vec::from_iter(
            good.as_ref().filter(|_| cause.is_some()).map(|good| format!("true up to {good}")),
        );
        let when = found.outcome_tick.map(|tick| format!(", at tick {tick}")).unwrap_or_default();
        details.extend(found.outcome.as_ref().map(|outcome| format!("outcome: {outcome}{when}")));
        if let Some(header) = &found.header {
            json["from_save"] = header.is_from_save().into();
            json["build"] = header.build().to_string().into();
            let prints = header.fingerprints();
            let named =
                [("setup", prints.setup), ("rules", prints.rules), ("assets", prints.assets)];
            for (name, fingerprint) in named {
                json[name] = json!(fingerprint);
                details.push(format!("{name:6} {fingerprint}"));
            }
            details.extend(header.is_from_save().then(|| {
                format!(
                    "it starts from a save at tick {}, which is taken on trust",
                    header.first_tick()
                )
            }));
        }
        let headline = cause.or(good).unwrap_or_default();
        let mut file = FileVerdict {
            verdict,
            file,
            headline,
            details,
            table: Vec::new(),
            json,
            time: began.elapsed(),
        };
        if let Some(Error::Diverged { tick, .. }) = found.error {
            file.json["first_bad_tick"] = json!(tick);
            file.explain(found);
        }
        file
    }

    fn explain(&mut self, found: &Verification) {
        self.details
            .extend(found.header.as_ref().map(|header| format!("recorded by {}", header.build())));
        let states = found.divergence.as_ref();
        let Some((states, summary)) = states.and_then(|states| {
            Some((states, Summary::of(&states.recorded, &states.played, SCREENFUL).ok()?))
        }) else {
            return self.details.push(
                "no keyframe could be reached from there, so no fields can be named".to_owned(),
            );
        };
        let tick = states.recorded.tick();
        self.json["keyframe"] = json!(tick);
        add_summary(&summary, &mut self.json);
        let (table, counts) = summary_rows(&summary, ["recorded", "played"].map(str::to_owned));
        self.table = table;
        self.details.extend(
            format!("at the next keyframe, tick {tick}, {counts}").lines().map(str::to_owned),
        );
    }

    pub(super) fn exit(&self) -> Exit {
        match self.verdict {
            Verdict::Verified => Exit::Ok,
            Verdict::Diverged => Exit::Finding,
            Verdict::Truncated => Exit::Truncated,
            Verdict::Corrupt => Exit::Corrupt,
            Verdict::Incompatible => Exit::Incompatible,
            Verdict::Fault => Exit::Fault,
            _ => Exit::Usage,
        }
    }

    pub(super) fn show(&self, console: &mut Console<'_>) {
        console.json(&self.json);
        // Text from the file is indented, so that it cannot pass for a verdict.
        let indented = |text: &str| text.replace('\n', "\n  ");
        console.say(indented(&format!(
            "{:12}  {}: {}",
            self.verdict.name(),
            self.file,
            self.headline
        )));
        self.details.iter().for_each(|detail| console.say(indented(&format!("  {detail}"))));
        let rows = self.table.iter().map(|[id, path, left, right]| {
            [&format!("  {id}"), path, left, right].map(String::clone)
        });
        console.table(&rows.collect::<Vec<_>>());
        console.flush();
    }

    pub(super) fn outcome(&self) -> ItemResult {
        let summary = format!("{}: {}", self.verdict.name(), self.headline);
        ItemResult {
            item: self.file.clone(),
            exit: self.exit() as u8,
            summary,
            details: self.json.clone(),
        }
    }

    pub(super) fn test_case(&self) -> TestCase {
        let mut status = match self.verdict {
            Verdict::Verified => TestCaseStatus::success(),
            Verdict::Unreadable | Verdict::Fault => {
                TestCaseStatus::non_success(NonSuccessKind::Error)
            }
            _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
        };
        let lines = self.details.iter().cloned().chain(self.table.iter().map(|row| row.join("  ")));
        let details = xml_text(&lines.collect::<Vec<_>>().join("\n"));
        status
            .set_type(self.verdict.name())
            .set_message(xml_text(&self.headline))
            .set_description(details.as_str());
        let mut case = TestCase::new(xml_text(&self.file), status);
        case.set_classname("verify").set_time(self.time).set_system_out(details);
        case
    }
}

/// XML cannot hold these characters, even escaped.
fn xml_text(text: &str) -> String {
    printable(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}

pub(super) fn junit(program: &str, cases: Vec<TestCase>) -> Result<String, Failure> {
    let (mut report, mut suite) = (Report::new(program), TestSuite::new("replays"));
    suite.add_test_cases(cases);
    report.add_test_suite(suite).to_string().map_err(Failure::usage)
}
