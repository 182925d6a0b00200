//! `info` and `inspect`. They read any game's snapshot.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use instep::{Id, SNAPSHOT_FORMAT, Snapshot, StateHash, Tick, Value};
use serde::Serialize;

use crate::files::{Output, read_snapshot};
use crate::{App, Console, Exit, Failure, Json, json, picture};

/// A value is cut to this length for people.
const MAX_SHOWN_CHARS: usize = 400;

#[derive(Args)]
pub(crate) struct Info {
    file: PathBuf,
}

impl Info {
    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let snapshot = read_snapshot(&self.file)?;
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
            report["rules"] =
                setup.versions().map(|(module, version)| (module, version.get())).collect();
            report["assets"] = setup
                .assets()
                .map(|(name, _)| (name, json!(setup.asset_fingerprint(name))))
                .collect::<Json>();
        }
        console.report(&report);
        Ok(Exit::Ok)
    }
}

#[derive(Args)]
pub(crate) struct Inspect {
    file: PathBuf,
    /// The tick to show. A snapshot has only one
    #[arg(long, value_name = "N")]
    tick: Option<u32>,
    /// Show this entity, in place of the singletons
    #[arg(long, value_name = "N", value_parser = parse_id)]
    id: Option<Id>,
    /// Write the state as a snapshot
    #[arg(long, value_name = "SNAPSHOT")]
    save: Option<PathBuf>,
    /// Draw the state. This needs the game's own code
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

fn parse_id(text: &str) -> Result<Id, &'static str> {
    text.trim_start_matches('#')
        .parse()
        .ok()
        .and_then(Id::new)
        .ok_or("an id is a whole number, from 1")
}

#[derive(Serialize)]
struct Shown<'a> {
    tick: Tick,
    hash: StateHash,
    #[serde(flatten)]
    part: Part<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Part<'a> {
    Entity { id: Id, components: BTreeMap<&'a str, Value<'a>> },
    Whole { singletons: BTreeMap<&'a str, Value<'a>>, counts: BTreeMap<&'a str, u64> },
}

/// A snapshot has one tick, so `--tick` can only confirm it.
pub(crate) fn require_tick(
    snapshot: &Snapshot,
    path: &Path,
    tick: Option<u32>,
) -> Result<(), Failure> {
    match tick.filter(|&tick| tick != snapshot.tick().get()) {
        Some(tick) => Err(Failure::usage(format!(
            "{} is a snapshot of tick {}, so it has no tick {tick}",
            path.display(),
            snapshot.tick()
        ))),
        None => Ok(()),
    }
}

/// A value's text up to a length. The rest, which can be long, is never made.
pub(crate) fn shortened(value: Value<'_>, most: usize) -> String {
    struct Limited(String, usize);

    impl fmt::Write for Limited {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            for c in text.chars() {
                self.1 = self.1.checked_sub(1).ok_or(fmt::Error)?;
                self.0.push(c);
            }
            Ok(())
        }
    }

    let mut text = Limited(String::new(), most);
    if write!(text, "{value}").is_err() { text.0 + "…" } else { text.0 }
}

impl Inspect {
    pub(crate) fn execute<A: App>(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let snapshot = read_snapshot(&self.file)?;
        require_tick(&snapshot, &self.file, self.tick)?;
        let part = match self.id {
            Some(id) => {
                let missing = || {
                    Failure::usage(format!(
                        "{} has no entity {id} at tick {}",
                        self.file.display(),
                        snapshot.tick()
                    ))
                };
                Part::Entity {
                    id,
                    components: snapshot.entity(id).ok_or_else(missing)?.components().collect(),
                }
            }
            None => Part::Whole {
                singletons: snapshot.singletons().collect(),
                counts: snapshot.component_counts().collect(),
            },
        };
        if let Some(path) = &self.svg {
            let sim = A::game()?
                .restore(&snapshot)
                .map_err(|error| Failure::in_file(&self.file, error))?;
            Output::create(path)?.commit_with(picture::svg(&sim.scene()).as_bytes())?;
        }
        if let Some(path) = &self.save {
            Output::create(path)?.commit_with(&snapshot.to_bytes())?;
        }

        let mut rows = vec![
            ["tick".to_owned(), snapshot.tick().to_string()],
            ["hash".to_owned(), snapshot.hash().to_string()],
        ];
        let (heading, values) = match &part {
            Part::Entity { id, components } => (format!("entity {id}"), components),
            Part::Whole { singletons, .. } => ("singletons".to_owned(), singletons),
        };
        rows.push([heading, String::new()]);
        rows.extend(
            values
                .iter()
                .map(|(key, &value)| [format!("  {key}"), shortened(value, MAX_SHOWN_CHARS)]),
        );
        if let Part::Whole { counts, .. } = &part {
            rows.push(["entities with".to_owned(), String::new()]);
            rows.extend(counts.iter().map(|(key, count)| [format!("  {key}"), count.to_string()]));
        }
        console.table(&rows);
        console.json(&Shown { tick: snapshot.tick(), hash: snapshot.hash(), part });
        Ok(Exit::Ok)
    }
}
