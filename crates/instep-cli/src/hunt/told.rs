//! A finding's files, and what is said of it.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use instep_hunt::{Finding, Variation};

use crate::differences::{SCREENFUL, add_summary, summary_rows};
use crate::files::{cannot_write, write_file};
use crate::{Console, Failure, Json, json};

/// It holds no state, so any number can wait for their turn.
pub(super) struct Told {
    pub(super) json: Json,
    pub(super) headline: String,
    /// Findings that agree in this are told in full only once.
    pub(super) place: (Option<String>, Option<String>),
    table: Vec<[String; 4]>,
    counts: Option<String>,
    rows: Vec<[String; 2]>,
}

/// What every reproducing command starts with, and where findings go.
pub(super) struct Desk<'a> {
    pub(super) start: Vec<OsString>,
    pub(super) is_live: bool,
    pub(super) against: Option<&'a str>,
    pub(super) compared: Option<&'a Path>,
    pub(super) folder: &'a Path,
}

impl Desk<'_> {
    fn reproduce(&self, finding: &Finding, case: &Path) -> String {
        let (mut words, word) =
            (self.start.clone(), |text: &dyn ToString| OsString::from(text.to_string()));
        let mut add = |flag: &str, value: OsString| words.extend([flag.into(), value]);
        match (self.compared, finding.variation) {
            (Some(file), _) => add("--compare", file.into()),
            (None, variation) => {
                self.is_live.then(|| add("--seed", word(&finding.seed)));
                add("--replay", case.into());
                match self.against.filter(|_| variation == Variation::Build) {
                    Some(command) => add("--against", command.into()),
                    None => add("--vary", word(&variation)),
                }
                if matches!(variation, Variation::Cache | Variation::Restore | Variation::Order) {
                    add("--rebuild-every", word(&finding.rebuild_ticks));
                }
            }
        }
        add("--out", self.folder.join("again").into());
        words.push("--no-shrink".into());
        let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
        shlex::Quoter::new()
            .allow_nul(true)
            .join(words.iter().map(AsRef::as_ref))
            .unwrap_or_default()
    }

    pub(super) fn file(&self, mut finding: Finding) -> Result<Told, Failure> {
        let name = format!("seed{}-{}-tick{}", finding.seed, finding.variation, finding.tick);
        let [evidence, case] =
            ["evidence", "replay"].map(|kind| self.folder.join(format!("{name}.{kind}")));
        let reproduce = self.reproduce(&finding, &case);
        finding.evidence.notes.insert("reproduce".to_owned(), reproduce.clone());
        fs::create_dir_all(self.folder).map_err(|cause| cannot_write(self.folder, &cause))?;
        write_file(&evidence, &finding.evidence.to_bytes()?)?;
        write_file(&case, &finding.case.replay)?;

        let mut json = describe(&finding);
        json["reproduce"] = reproduce.as_str().into();
        json["evidence"] = evidence.to_string_lossy().into();
        json["case"] = json!({ "file": case.to_string_lossy(), "ticks": finding.case.ticks, "commands": finding.case.commands });
        let summary = finding.summary(SCREENFUL);
        let (table, counts) = summary
            .as_ref()
            .map(|summary| summary_rows(summary, ["reference", "twin"].map(str::to_owned)))
            .unzip();
        let count =
            |count: u32, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let mut rows = vec![
            ["usually", finding.meaning()].map(str::to_owned),
            ["evidence".to_owned(), evidence.display().to_string()],
            [
                "case".to_owned(),
                format!(
                    "{}, {}",
                    count(finding.case.ticks, "tick"),
                    count(finding.case.commands, "command")
                ),
            ],
            ["reproduce".to_owned(), reproduce],
        ];
        if self.compared.is_some() && summary.is_none() {
            rows.push([
                "for fields".to_owned(),
                format!("have the other build export {}, and compare again", case.display()),
            ]);
        }
        let field =
            summary.and_then(|summary| summary.fields.into_iter().next()).map(|(field, _)| field);
        Ok(Told {
            json,
            headline: finding.headline(),
            place: (finding.system, field.or(finding.failure)),
            table: table.unwrap_or_default(),
            counts,
            rows,
        })
    }
}

fn describe(finding: &Finding) -> Json {
    let mut json = json!({
        "variation": finding.variation.name(),
        "seed": finding.seed,
        "tick": finding.tick,
        "is_tick_known": finding.is_tick_known,
        "system": finding.system,
    });
    let mut all = json!({});
    finding.summary(SCREENFUL).iter().for_each(|summary| add_summary(summary, &mut all));
    ["id", "path", "left", "right"]
        .into_iter()
        .for_each(|key| json[key] = all["differences"][0][key].clone());
    all.as_object().into_iter().flatten().for_each(|(key, value)| json[key] = value.clone());
    json["message"] = finding
        .message
        .as_ref()
        .map(|sent| json!({ "key": sent.key, "left": sent.left, "right": sent.right }))
        .into();
    json["written_by"] = finding.written_by.as_ref().or(finding.system.as_ref()).cloned().into();
    json["failure"] = finding.failure.clone().into();
    json["repeats"] = finding.repeats.into();
    json["by_chance"] = finding.is_by_chance.into();
    json["meaning"] = finding.meaning().into();
    json
}

impl Told {
    pub(super) fn show(&self, is_new: bool, console: &mut Console<'_>) {
        if !is_new {
            return console
                .say(format!("also: {}\n", self.headline.lines().next().unwrap_or_default()));
        }
        console.say(&self.headline);
        console.table(&self.table);
        self.counts.iter().for_each(|counts| console.say(counts));
        console.table(&self.rows);
        console.say("");
    }
}
