//! `info`: what a file of any game is.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use instep_core::{Error, Outcome, Snapshot};
use instep_replay::{EVIDENCE_FORMAT, Evidence, Header, Mark, Survey};

use crate::fields::{Fields, fields};
use crate::files::{Opened, ReplayFile};
use crate::read_options::{ReadOptions, complain_of, flaw};
use crate::{App, Console, Exit, Failure, outcome};

/// How many of a replay's marks are listed.
const MAX_SHOWN_MARKS: usize = 100;

#[derive(Args)]
pub(crate) struct Info {
    file: PathBuf,
    #[command(flatten)]
    reading: ReadOptions,
}

impl Info {
    pub(crate) fn execute<A: App>(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let mut opened = self.reading.open(&self.file)?;
        let report = match &mut opened {
            Opened::Snapshot(snapshot) => Ok((of_snapshot(snapshot), None)),
            Opened::Replay(replay) => of_replay(replay),
            Opened::Evidence(evidence) => of_evidence(evidence).map(|report| (report, None)),
        };
        let (mut report, stated) = report.map_err(|error| Failure::in_file(&self.file, error))?;
        let found = match stated {
            Some(outcome) => Ok(Some(outcome)),
            None => outcome::find::<A>(&mut opened, None, &self.reading),
        };
        report.append(outcome::describe(&found));
        console.show(&report);
        Ok(complain_of([flaw(&opened, &self.file)], console))
    }
}

fn of_snapshot(snapshot: &Snapshot) -> Fields {
    let mut report = fields! {
        "kind": "snapshot",
        "game": snapshot.game(),
        "format": snapshot.format(),
        "tick": snapshot.tick(),
        "hash": snapshot.hash(),
        "entities": snapshot.entities().len(),
        "state_bytes": snapshot.state_bytes(),
        "setup": snapshot.setup_fingerprint(),
    };
    if let Some(setup) = snapshot.setup() {
        report.set("seed", setup.seed());
        report.set("tick_rate", setup.tick_rate().get());
        report.set("settings", BTreeMap::from_iter(setup.settings()));
        let versions = setup.versions().map(|(module, version)| (module, version.get()));
        report.set("versions", BTreeMap::from_iter(versions));
        let assets = setup.assets().map(|(name, _)| (name, setup.asset_fingerprint(name)));
        report.set("asset_files", BTreeMap::from_iter(assets));
    }
    report
}

/// Also gives the outcome, if the file states it.
fn of_replay(replay: &mut ReplayFile) -> Result<(Fields, Option<Outcome>), Error> {
    let Survey { last_tick, last_hash, commands, marks, outcome, flaw, .. } = replay.survey()?;
    let header = replay.header();
    let mut report = fields! {
        "kind": "replay",
        "game": header.schema().game(),
        "format": header.format(),
        "tick": last_tick,
        "hash": last_hash,
        "whole": flaw.is_none(),
        "first_tick": header.first_tick(),
        "from_save": header.is_from_save(),
        "commands": commands,
        "keyframes": replay.keyframes().count(),
        "build": header.build().to_string(),
        "notes": header.notes(),
    };
    add_setup(header, &mut report);
    let marks = marks.iter().take(MAX_SHOWN_MARKS);
    let describe =
        |mark: &Mark| fields! { "tick": mark.tick, "kind": &mark.kind, "text": &mark.text };
    report.set_list("marks", marks.map(describe));
    Ok((report, outcome))
}

fn of_evidence(evidence: &Evidence) -> Result<Fields, Error> {
    let replay = evidence.replay()?;
    let mut report = fields! {
        "kind": "evidence",
        "game": replay.header().schema().game(),
        "format": EVIDENCE_FORMAT,
        "tick": evidence.tick,
        "is_first_tick": evidence.is_first_tick,
    };
    report.set_list("sides", sides(evidence));
    report.set("notes", &evidence.notes);
    add_setup(replay.header(), &mut report);
    Ok(report)
}

pub(crate) fn sides(evidence: &Evidence) -> [Fields; 2] {
    evidence.sides.each_ref().map(|side| {
        fields! { "name": &side.name, "hash": side.hash, "build": side.build.to_string(), "has_state": side.snapshot.is_some() }
    })
}

fn add_setup(header: &Header, report: &mut Fields) {
    let fingerprints = header.fingerprints();
    report.set("setup", fingerprints.setup);
    report.set("rules", fingerprints.rules);
    report.set("assets", fingerprints.assets);
    report.set("seed", header.seed());
    report.set("tick_rate", header.tick_rate().get());
    report.set("settings", header.settings());
    report.set("versions", header.versions());
    report.set("asset_files", header.assets());
}
