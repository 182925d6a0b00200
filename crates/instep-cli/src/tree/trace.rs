//! `tree trace`: why one agent did what it did, from a replay.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::Args;
use instep_behavior::{Traced, Visit};
use instep_core::{Id, Tick};
use instep_replay::Playback;

use crate::read_options::{ReadOptions, complain_of, parse_id, stops_early};
use crate::{App, Console, Exit, Failure, json};

#[derive(Args)]
pub(crate) struct Trace {
    replay: PathBuf,
    /// The agent's id
    #[arg(long, value_name = "N", value_parser = parse_id)]
    id: Id,
    /// The ticks, both ends included. Either can be left out [default: all]
    #[arg(long, value_name = "A..B", value_parser = parse_ticks)]
    ticks: Option<RangeInclusive<u32>>,
    #[command(flatten)]
    reading: ReadOptions,
}

fn parse_ticks(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let end = |text: &str, open: u32| if text.is_empty() { Some(open) } else { text.parse().ok() };
    let range = end(first.trim(), 0).zip(end(last.trim_start_matches('=').trim(), u32::MAX));
    range
        .map(|(first, last)| first..=last)
        .filter(|range| !range.is_empty())
        .ok_or("write the ticks as A..B, where A is at most B")
}

impl Trace {
    pub(crate) fn execute<A: App>(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let (replay, game) = (self.reading.open_replay(&self.replay)?, self.reading.game::<A>()?);
        let in_file = |error| Failure::in_file(&self.replay, error);
        let flaw = replay.flaw().map(|flaw| stops_early(&self.replay, replay.last_tick(), flaw));
        let (first, last) = self.ticks.clone().unwrap_or(0..=u32::MAX).into_inner();
        let (first, last) = (
            Tick::new(first).max(replay.first_tick() + 1),
            Tick::new(last).min(replay.last_tick()),
        );
        replay.require(first).map_err(in_file)?;
        let game = game.with_options(game.options().clone().with_traced(self.id));
        let mut playback =
            Playback::at(&game, replay, Tick::new(first.get() - 1)).map_err(in_file)?;

        // Ticks in a row on which it chose alike are shown once.
        let mut alike: Option<(Tick, Tick, Traced)> = None;
        while playback.tick() < last && playback.step().map_err(in_file)?.is_some() {
            let tick = playback.tick();
            for traced in playback.events::<Traced>() {
                let visits: Vec<_> = traced.visits.iter().map(|visit| {
                    json!({ "depth": visit.depth, "node": visit.node, "name": visit.name, "line": visit.line, "status": status(visit) })
                }).collect();
                console.json(
                    &json!({ "tick": tick, "id": self.id, "tree": traced.tree, "nodes": visits }),
                );
                match &mut alike {
                    Some((_, until, same)) if same == traced && *until + 1 == tick => *until = tick,
                    _ => alike
                        .replace((tick, tick, traced.clone()))
                        .into_iter()
                        .for_each(|run| show(run, console)),
                }
            }
            if alike.is_some() && !playback.contains(self.id) {
                alike.take().into_iter().for_each(|run| show(run, console));
                console.say(format!("tick {tick}: {} is gone", self.id));
                return Ok(complain_of([flaw], console));
            }
        }
        let (path, id) = (self.replay.display(), self.id);
        show(
            alike.ok_or_else(|| {
                Failure::usage(format!(
                    "in {path}, no entity {id} runs a tree from tick {first} to {last}"
                ))
            })?,
            console,
        );
        Ok(complain_of([flaw], console))
    }
}

fn status(visit: &Visit) -> String {
    visit.status.map_or("halted".to_owned(), |status| format!("{status:?}").to_lowercase())
}

fn show((first, last, traced): (Tick, Tick, Traced), console: &mut Console<'_>) {
    let ticks =
        if first == last { format!("tick {first}") } else { format!("ticks {first} to {last}") };
    console.say(format!("{ticks}, in the tree `{}`", traced.tree));
    let row = |visit: &Visit| {
        let name =
            if visit.name == visit.node { String::new() } else { format!(" \"{}\"", visit.name) };
        let indent = 2 + 2 * visit.depth as usize;
        [
            format!("{:indent$}{}{name}", "", visit.node),
            status(visit),
            format!("line {}", visit.line),
        ]
    };
    console.table(&traced.visits.iter().map(row).collect::<Vec<_>>());
}
