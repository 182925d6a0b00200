//! `inspect`: the state at one tick.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use instep_core::{Error, Id, StateHash, Tick, Value};
use serde::Serialize;

use crate::fields::Fields;
use crate::files::Opened;
use crate::output::{OutputKind, Outputs};
use crate::read_options::{ReadOptions, complain_of, flaw, parse_id};
use crate::{App, Console, Exit, Failure, outcome};

/// A value is cut to this length for people.
const MAX_SHOWN_CHARS: usize = 400;

#[derive(Args)]
pub(crate) struct Inspect {
    file: PathBuf,
    /// The tick to show [default: the file's last]
    #[arg(long, value_name = "N")]
    tick: Option<u32>,
    /// Show this entity, instead of the singletons
    #[arg(long, value_name = "N", value_parser = parse_id)]
    id: Option<Id>,
    /// For evidence: the side to show, 0 for the reference or 1 for the other
    #[arg(long, value_name = "N", default_value = "0", value_parser = clap::value_parser!(u8).range(0..=1))]
    side: u8,
    /// Write the state as a snapshot
    #[arg(long, value_name = "SNAPSHOT")]
    save: Option<PathBuf>,
    /// Draw the state. This needs the game's own code
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadOptions,
    #[command(flatten)]
    outputs: Outputs,
}

#[derive(Serialize)]
struct Given {
    /// None for the host.
    seat: Option<u8>,
    command: String,
}

/// The commands that led to a replay's tick.
fn commands(opened: &mut Opened, tick: Option<Tick>) -> Result<Vec<Given>, Error> {
    let Opened::Replay(replay) = opened else { return Ok(Vec::new()) };
    let frame = replay.frame(tick.unwrap_or(replay.last_tick()))?;
    let given = |input| Given {
        command: replay.header().schema().describe(input),
        seat: input.sender().seat(),
    };
    Ok(frame.inputs.iter().map(given).collect())
}

#[derive(Serialize)]
struct Shown<'a> {
    tick: Tick,
    hash: StateHash,
    #[serde(flatten)]
    outcome: Fields,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    commands: Vec<Given>,
    #[serde(flatten)]
    part: Part<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Part<'a> {
    Entity { id: Id, components: BTreeMap<&'a str, Value<'a>> },
    Whole { singletons: BTreeMap<&'a str, Value<'a>>, counts: BTreeMap<&'a str, u64> },
}

/// A value that is too long for a line gets one for each named field, so that a long list does not
/// hide the fields after it.
fn add_rows(path: String, value: Value<'_>, rows: &mut Vec<[String; 2]>) {
    let text = value.shortened(MAX_SHOWN_CHARS);
    let has_names = value.fields().next().is_some_and(|(step, _)| step.starts_with('.'));
    if text.chars().count() <= MAX_SHOWN_CHARS || !has_names {
        return rows.push([path, text]);
    }
    value.fields().for_each(|(step, part)| add_rows(format!("{path}{step}"), part, rows));
}

impl Inspect {
    pub(crate) fn execute<A: App>(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let save = self.outputs.claim_if(self.save.as_deref(), OutputKind::Snapshot)?;
        let svg = self.outputs.claim_if(self.svg.as_deref(), OutputKind::Svg)?;
        let (mut opened, tick) = (self.reading.open(&self.file)?, self.tick.map(Tick::new));
        let (flaw, in_file) =
            (flaw(&opened, &self.file), |error| Failure::in_file(&self.file, error));
        let commands = commands(&mut opened, tick).map_err(in_file)?;
        let mut found = outcome::find::<A>(&mut opened, tick, &self.reading);
        let mut snapshot =
            self.reading.state::<A>(opened, tick, self.side.into()).map_err(in_file)?;
        match &found {
            // Each side of evidence has its own.
            _ if snapshot.knows_outcome() => found = Ok(snapshot.outcome().cloned()),
            Ok(Some(outcome)) if outcome.tick.is_some() => {
                snapshot = snapshot.with_outcome(outcome.clone());
            }
            _ => {}
        }
        let outcome = outcome::describe(&found);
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
        if let Some(svg) = svg {
            let sim = self.reading.game::<A>()?.restore(&snapshot).map_err(in_file)?;
            svg.write(instep_viewer::svg(&sim.scene()).as_bytes())?;
        }
        save.map(|save| save.write(&snapshot.to_bytes())).transpose()?;

        let mut rows = vec![
            ["tick".to_owned(), snapshot.tick().to_string()],
            ["hash".to_owned(), snapshot.hash().to_string()],
        ];
        rows.extend(outcome.rows(0));
        let (heading, values) = match &part {
            Part::Entity { id, components } => (format!("entity {id}"), components),
            Part::Whole { singletons, .. } => ("singletons".to_owned(), singletons),
        };
        rows.push([heading, String::new()]);
        values.iter().for_each(|(key, &value)| add_rows(format!("  {key}"), value, &mut rows));
        if let Part::Whole { counts, .. } = &part {
            rows.push(["entities with".to_owned(), String::new()]);
            rows.extend(counts.iter().map(|(key, count)| [format!("  {key}"), count.to_string()]));
        }
        rows.extend((!commands.is_empty()).then(|| ["commands".to_owned(), String::new()]));
        rows.extend(commands.iter().map(|Given { seat, command }| {
            [seat.map_or("  host".to_owned(), |seat| format!("  seat {seat}")), command.clone()]
        }));
        console.table(&rows);
        console.json(&Shown {
            tick: snapshot.tick(),
            hash: snapshot.hash(),
            outcome,
            commands,
            part,
        });
        Ok(complain_of([flaw], console))
    }
}
