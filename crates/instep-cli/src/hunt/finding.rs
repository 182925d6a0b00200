//! A finding's files, and what is said of it.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use instep_hunt::{Finding, Variation};

use super::pointers::Pointers;
use super::workers::Programs;
use crate::differences::{SCREENFUL, add_summary, summary_rows};
use crate::output::{OutputKind, Outputs, cannot_write, create_folder};
use crate::{Console, Failure, Json, json};

/// A finding's two files, by their extensions.
const FILES: [(&str, OutputKind); 2] =
    [("evidence", OutputKind::EvidenceBy("hunt")), ("replay", OutputKind::ReplayBy("hunt"))];

/// The seed and the kind of a file whose name a finding could have.
fn parse_name(name: &str) -> Option<(u64, OutputKind)> {
    let (stem, extension) = name.strip_prefix("seed")?.rsplit_once('.')?;
    let [seed, variation, tick] = Vec::from_iter(stem.split('-'))[..] else { return None };
    let is_variation =
        [Variation::Build, Variation::Fuzz].map(Variation::name).contains(&variation)
            || variation.parse::<Variation>().is_ok();
    tick.strip_prefix("tick")?.parse::<u32>().ok().filter(|_| is_variation)?;
    Some((seed.parse().ok()?, FILES.into_iter().find(|(known, _)| *known == extension)?.1))
}

fn quoted(words: &[OsString]) -> String {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    shlex::Quoter::new().allow_nul(true).join(words.iter().map(AsRef::as_ref)).unwrap_or_default()
}

/// What is printed of a finding. It holds no match state, so many can wait to be printed in order.
pub(super) struct SavedFinding {
    pub(super) json: Json,
    pub(super) headline: String,
    /// Findings that agree in this are shown in full only once.
    pub(super) place: (Option<String>, Option<String>),
    code: Option<String>,
    table: Vec<[String; 4]>,
    counts: Option<String>,
    rows: Vec<[String; 2]>,
}

/// What every reproducing command starts with, and where findings go.
pub(super) struct FindingWriter<'a> {
    pub(super) start: Vec<OsString>,
    pub(super) programs: &'a Programs,
    pub(super) is_live: bool,
    pub(super) against: Option<&'a str>,
    pub(super) compared: Option<&'a Path>,
    pub(super) folder: &'a Path,
    pub(super) outputs: &'a Outputs,
}

impl FindingWriter<'_> {
    /// Refuses, before the hunt, a folder in which a finding could replace someone else's file.
    pub(super) fn check_folder(&self, has_seed: impl Fn(u64) -> bool) -> Result<(), Failure> {
        let entries = match fs::read_dir(self.folder) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
            other => other.map_err(|cause| cannot_write(self.folder, &cause))?,
        };
        for entry in entries.flatten() {
            let parsed = entry.file_name().to_str().and_then(parse_name);
            if let Some((_, kind)) = parsed.filter(|&(seed, _)| has_seed(seed)) {
                self.outputs.check(&entry.path(), kind)?;
            }
        }
        Ok(())
    }

    fn reproduce(&self, finding: &Finding, case: &Path) -> String {
        let (mut words, word) =
            (self.start.clone(), |text: &dyn ToString| OsString::from(text.to_string()));
        let mut add = |flag: &str, value: OsString| words.extend([flag.into(), value]);
        match (self.compared, finding.variation) {
            (_, Variation::Fuzz) => {
                return quoted(&[self.start[0].clone(), "verify".into(), case.into()]);
            }
            (Some(file), _) => add("--compare", file.into()),
            (None, variation) => {
                self.is_live.then(|| add("--seed", word(&finding.seed)));
                add("--replay", case.into());
                match self.against.filter(|_| variation == Variation::Build) {
                    Some(command) => add("--against", command.into()),
                    None => add("--vary", word(&variation)),
                }
                if matches!(
                    variation,
                    Variation::Cache | Variation::Restore | Variation::Order | Variation::Rollback
                ) {
                    add("--rebuild-every", word(&finding.rebuild_ticks));
                }
            }
        }
        add("--out", self.folder.join("again").into());
        words.push("--no-shrink".into());
        quoted(&words)
    }

    pub(super) fn save(&self, mut finding: Finding) -> Result<SavedFinding, Failure> {
        let name = format!("seed{}-{}-tick{}", finding.seed, finding.variation, finding.tick);
        let [evidence, case] =
            FILES.map(|(extension, _)| self.folder.join(format!("{name}.{extension}")));
        let reproduce = self.reproduce(&finding, &case);
        let pointers = Pointers::of(&finding, self.programs.source());
        finding.evidence.notes.insert("reproduce".to_owned(), reproduce.clone());
        finding
            .evidence
            .notes
            .extend(pointers.notes().map(|(label, text)| (label.to_owned(), text)));
        create_folder(self.folder)?;
        let [(_, evidence_kind), (_, case_kind)] = FILES;
        self.outputs.claim(&evidence, evidence_kind)?.write(&finding.evidence.to_bytes()?)?;
        self.outputs.claim(&case, case_kind)?.write(&finding.case.replay)?;

        let mut json = describe(&finding);
        json["source"] = pointers.source.clone().into();
        json["leads"] = pointers.leads.clone().into();
        json["suspect_lines"] = pointers.suspects.clone().into();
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
        let unshown = pointers.source.clone().filter(|_| pointers.code.is_none());
        let mut rows = Vec::from_iter(unshown.map(|source| ["source".to_owned(), source]));
        rows.push(["usually", finding.meaning()].map(str::to_owned));
        rows.extend(pointers.hints().map(|(label, text)| [label.to_owned(), text]));
        rows.extend([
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
        ]);
        if self.compared.is_some() && summary.is_none() {
            rows.push([
                "for fields".to_owned(),
                format!("have the other build export {}, and compare again", case.display()),
            ]);
        }
        let field =
            summary.and_then(|summary| summary.fields.into_iter().next()).map(|(field, _)| field);
        Ok(SavedFinding {
            json,
            headline: finding.headline(),
            place: (finding.system, field.or(finding.failure)),
            code: pointers.code,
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
        "suspect": finding.suspect,
        "node": finding.node.as_ref().map(ToString::to_string),
        "command": finding.command,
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

impl SavedFinding {
    pub(super) fn show(&self, is_new: bool, console: &mut Console<'_>) {
        if !is_new {
            return console
                .say(format!("also: {}\n", self.headline.lines().next().unwrap_or_default()));
        }
        console.say(&self.headline);
        console.table(&self.table);
        self.counts.iter().for_each(|counts| console.say(counts));
        for part in self.code.iter().flat_map(|code| ["", code, ""]) {
            console.say(part);
        }
        console.table(&self.rows);
        console.say("");
    }
}
