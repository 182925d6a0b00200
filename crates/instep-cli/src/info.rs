//! `info`: what a file of any game is.

use std::path::PathBuf;

use clap::Args;
use instep_core::{Error, SNAPSHOT_FORMAT, Snapshot};
use instep_replay::{EVIDENCE_FORMAT, Evidence, Header, REPLAY_FORMAT, Survey};

use crate::files::{Opened, ReplayFile, open_any};
use crate::source::{complain_of, flaw};
use crate::{Console, Exit, Failure, Json, json};

/// How many of a replay's marks are listed.
const MAX_SHOWN_MARKS: usize = 100;

#[derive(Args)]
pub(crate) struct Info {
    file: PathBuf,
}

impl Info {
    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let mut opened = open_any(&self.file)?;
        let report = match &mut opened {
            Opened::Snapshot(snapshot) => Ok(of_snapshot(snapshot)),
            Opened::Replay(replay) => of_replay(replay),
            Opened::Evidence(evidence) => of_evidence(evidence),
        };
        console.report(&report.map_err(|error| Failure::in_file(&self.file, error))?);
        Ok(complain_of([flaw(&opened, &self.file)], console))
    }
}

fn of_snapshot(snapshot: &Snapshot) -> Json {
    let mut report = json!({
        "kind": "snapshot",
        "game": snapshot.game(),
        "format": SNAPSHOT_FORMAT,
        "tick": snapshot.tick(),
        "hash": snapshot.hash(),
        "entities": snapshot.entities().len(),
        "state_bytes": snapshot.state_bytes(),
        "setup": snapshot.setup_fingerprint(),
    });
    if let Some(setup) = snapshot.setup() {
        report["seed"] = setup.seed().into();
        report["tick_rate"] = setup.tick_rate().get().into();
        report["settings"] = setup.settings().collect();
        report["versions"] =
            setup.versions().map(|(module, version)| (module, version.get())).collect();
        report["asset_files"] =
            setup.assets().map(|(name, _)| (name, json!(setup.asset_fingerprint(name)))).collect();
    }
    report
}

fn of_replay(replay: &mut ReplayFile) -> Result<Json, Error> {
    let Survey { last_tick, last_hash, commands, marks, flaw, .. } = replay.survey()?;
    let header = replay.header();
    let mut report = json!({
        "kind": "replay",
        "game": header.schema().game(),
        "format": REPLAY_FORMAT,
        "tick": last_tick,
        "hash": last_hash,
        "whole": flaw.is_none(),
        "first_tick": header.first_tick(),
        "from_save": header.is_from_save(),
        "commands": commands,
        "keyframes": replay.keyframes().count(),
        "build": header.build().to_string(),
        "notes": header.notes(),
    });
    add_setup(header, &mut report);
    let marks = marks.iter().take(MAX_SHOWN_MARKS);
    report["marks"] = marks
        .map(|mark| json!({ "tick": mark.tick, "kind": mark.kind, "text": mark.text }))
        .collect();
    Ok(report)
}

fn of_evidence(evidence: &Evidence) -> Result<Json, Error> {
    let replay = evidence.replay()?;
    let mut report = json!({
        "kind": "evidence",
        "game": replay.header().schema().game(),
        "format": EVIDENCE_FORMAT,
        "tick": evidence.tick,
        "is_first_tick": evidence.is_first_tick,
        "sides": sides(evidence),
        "notes": evidence.notes,
    });
    add_setup(replay.header(), &mut report);
    Ok(report)
}

pub(crate) fn sides(evidence: &Evidence) -> [Json; 2] {
    evidence.sides.each_ref().map(|side| {
        json!({ "name": side.name, "hash": side.hash, "build": side.build.to_string(), "has_state": side.snapshot.is_some() })
    })
}

pub(crate) fn add_fingerprints(header: &Header, report: &mut Json) {
    let fingerprints = header.fingerprints();
    report["setup"] = json!(fingerprints.setup);
    report["rules"] = json!(fingerprints.rules);
    report["assets"] = json!(fingerprints.assets);
}

fn add_setup(header: &Header, report: &mut Json) {
    add_fingerprints(header, report);
    report["seed"] = header.seed().into();
    report["tick_rate"] = header.tick_rate().get().into();
    report["settings"] = json!(header.settings());
    report["versions"] = json!(header.versions());
    report["asset_files"] = json!(header.assets());
}
