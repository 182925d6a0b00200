//! What the page is told once about its file.

use instep_core::{Id, Outcome, Setup, Snapshot, StateHash, Tick};
use instep_replay::{Evidence, Header, Survey};
use serde::Serialize;

use crate::comparison::{Comparison, Row};

#[derive(Default, Serialize)]
pub(crate) struct FileInfo {
    name: String,
    kind: &'static str,
    game: String,
    first: Tick,
    last: Tick,
    /// Ticks in a second.
    rate: u16,
    /// The ticks that have commands.
    commands: Vec<Tick>,
    pub(crate) keyframes: Vec<Tick>,
    marks: Vec<TimelineMark>,
    facts: Vec<(String, String)>,
    pub(crate) notices: Vec<String>,
    pub(crate) has_index: bool,
    /// As the file states it.
    outcome: Option<Decided>,
    evidence: Option<Finding>,
}

#[derive(Serialize)]
struct Decided {
    text: String,
    tick: Option<Tick>,
}

#[derive(Serialize)]
struct TimelineMark {
    tick: Tick,
    kind: String,
    text: String,
}

#[derive(Serialize)]
struct Finding {
    tick: Tick,
    headline: String,
    lines: Vec<(String, String)>,
    sides: [Side; 2],
    differences: Vec<Row>,
    total: u64,
    /// Whether both states are there to compare.
    is_compared: bool,
    ids: Vec<Id>,
}

#[derive(Serialize)]
struct Side {
    name: String,
    /// None for a side that faulted.
    hash: Option<StateHash>,
}

/// What a replay's match started from, by label.
pub(crate) fn setup_facts(header: &Header) -> Vec<(String, String)> {
    let versions = header.versions().iter().map(|(module, version)| format!("{module} {version}"));
    let assets = header.assets().keys().map(String::as_str);
    let facts = [
        ("seed", header.seed().to_string()),
        ("setup", header.fingerprints().setup.to_string()),
        ("rules", Vec::from_iter(versions).join(", ")),
        ("assets", Vec::from_iter(assets).join(", ")),
    ];
    let facts = facts.into_iter().filter(|(_, text)| !text.is_empty());
    let others = header.settings().iter().chain(header.notes());
    let others = others.map(|(label, text)| (label.clone(), text.clone()));
    facts.map(|(label, text)| (label.to_owned(), text)).chain(others).collect()
}

impl FileInfo {
    fn fact(&mut self, label: &str, text: impl ToString) {
        self.facts.push((label.to_owned(), text.to_string()));
    }

    pub(crate) fn set_outcome(&mut self, outcome: Option<&Outcome>) {
        self.outcome = outcome.map(|it| Decided { text: it.text.clone(), tick: it.tick });
    }

    pub(crate) fn snapshot(name: &str, snapshot: &Snapshot) -> FileInfo {
        let mut about = FileInfo {
            name: name.to_owned(),
            kind: "snapshot",
            game: snapshot.game().to_owned(),
            first: snapshot.tick(),
            last: snapshot.tick(),
            ..FileInfo::default()
        };
        about.fact("entities", snapshot.entities().len());
        about.fact("setup", snapshot.setup_fingerprint());
        snapshot.setup().into_iter().for_each(|setup| about.fact("seed", setup.seed()));
        for (setting, value) in snapshot.setup().into_iter().flat_map(Setup::settings) {
            about.fact(setting, value);
        }
        about
    }

    pub(crate) fn replay(name: &str, header: &Header, survey: Survey) -> FileInfo {
        let timeline_mark = |mark: instep_replay::Mark| TimelineMark {
            tick: mark.tick,
            kind: mark.kind,
            text: mark.text,
        };
        let mut about = FileInfo {
            name: name.to_owned(),
            kind: "replay",
            game: header.schema().game().to_owned(),
            first: header.first_tick(),
            last: survey.last_tick,
            rate: header.tick_rate().get(),
            commands: survey.busy_ticks.iter().map(|&(tick, _)| tick).collect(),
            marks: survey.marks.into_iter().map(timeline_mark).collect(),
            ..FileInfo::default()
        };
        about.set_outcome(survey.outcome.as_ref());
        about.marks.sort_by_key(|mark| mark.tick);
        about.notices.extend(survey.flaw.map(|flaw| match flaw {
            instep_core::Error::Truncated { .. } => {
                format!(
                    "This replay is truncated. What it has is shown, up to tick {}.",
                    about.last
                )
            }
            damage => format!("This replay is shown only up to tick {}: {damage}.", about.last),
        }));
        about.fact("recorded by", header.build());
        about.fact(
            "length",
            format!("ticks {} to {}, {} a second", about.first, about.last, about.rate),
        );
        about.fact("commands", survey.commands);
        about.facts.extend(setup_facts(header));
        about
    }

    /// `lead` is about the replay that leads up to it, if that can be read.
    pub(crate) fn evidence(
        name: &str,
        evidence: &Evidence,
        comparison: &Comparison,
        lead: Option<FileInfo>,
    ) -> FileInfo {
        let tick = evidence.tick;
        let mut states = comparison.sides.iter().flatten();
        let game = states.next().map_or("an unknown game", |stored| stored.snapshot.game());
        let mut about = lead.unwrap_or_else(|| FileInfo {
            game: game.to_owned(),
            first: tick,
            ..FileInfo::default()
        });
        (about.name, about.kind) = (name.to_owned(), "evidence");
        (about.first, about.last) = (about.first.min(tick), tick);
        about.commands.retain(|&other| other <= tick);
        about.keyframes.retain(|&other| other <= tick);
        about.marks.retain(|mark| mark.tick < tick);
        about.marks.push(TimelineMark {
            tick,
            kind: "desync".to_owned(),
            text: comparison.headline.clone(),
        });
        about.notices.extend(comparison.notices.iter().cloned());
        evidence.sides.iter().for_each(|side| about.fact(&side.name, &side.build));
        about.evidence = Some(Finding {
            tick,
            headline: comparison.headline.clone(),
            lines: comparison.lines.clone(),
            sides: [0, 1].map(|place| Side {
                name: evidence.sides[place].name.clone(),
                hash: evidence.hash_of(place),
            }),
            is_compared: comparison.is_compared,
            differences: comparison.rows.clone(),
            total: comparison.total,
            ids: comparison.ids.clone(),
        });
        about
    }
}
