//! `events`: what happened in a replay, a line for each event.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::Args;
use instep_core::engine::suggestion;
use instep_core::{AnyEvent, Id, Tick, Value};
use instep_replay::Playback;
use serde::Serialize;

use crate::read_options::{ReadOptions, parse_id, stops_early};
use crate::{App, Console, Exit, Failure};

/// The start of the engine's own keys, which `--type` can leave out.
const ENGINE: &str = "instep.";

#[derive(Args)]
pub(crate) struct Events {
    #[arg(value_name = "REPLAY")]
    file: PathBuf,
    /// List only the events that name this entity
    #[arg(long, value_name = "N", value_parser = parse_id)]
    id: Option<Id>,
    /// List only these ticks, with both ends: `100..200`, `100..`, `..200` or `150`
    #[arg(long, value_name = "A..B", default_value = "..", value_parser = parse_ticks)]
    ticks: RangeInclusive<u32>,
    /// List only this type. It can be repeated
    #[arg(long = "type", value_name = "KEY", value_delimiter = ',')]
    types: Vec<String>,
    #[command(flatten)]
    reading: ReadOptions,
}

fn parse_ticks(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let end = |text: &str, open| match text.trim() {
        "" => Ok(open),
        number => number.parse().map_err(|_| "ticks are such as 100..200, 100.., ..200 or 150"),
    };
    let ticks = end(first, 0)?..=end(last.strip_prefix('=').unwrap_or(last), u32::MAX)?;
    if ticks.is_empty() { Err("the first tick comes after the last") } else { Ok(ticks) }
}

#[derive(Serialize)]
struct Line<'a> {
    tick: Tick,
    #[serde(rename = "type")]
    key: &'a str,
    text: String,
    ids: Vec<Id>,
    value: Value<'a>,
}

/// The key that a `--type` means. The game's own type comes before the engine's of the same name.
fn resolve(typed: &str, known: &[&str]) -> String {
    let engines = format!("{ENGINE}{typed}");
    if !known.contains(&typed) && known.contains(&&*engines) { engines } else { typed.to_owned() }
}

impl Events {
    pub(crate) fn execute<A: App>(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let in_file = |error| Failure::in_file(&self.file, error);
        let replay = self.reading.open_replay(&self.file)?;
        let (first, last) = (replay.first_tick().get(), replay.last_tick().get());
        let (from, until) = (*self.ticks.start(), last.min(*self.ticks.end()));
        replay.require(Tick::new(from.max(first.min(until)))).map_err(in_file)?;
        let flaw = replay.flaw().filter(|_| *self.ticks.end() > last);
        let flaw = flaw.map(|flaw| stops_early(&self.file, replay.last_tick(), flaw));

        // A tick has events only when it is played, so the playback starts before it.
        let (game, start) = (self.reading.game::<A>()?, from.saturating_sub(1).max(first));
        let mut playback = Playback::at(&game, replay, Tick::new(start)).map_err(in_file)?;
        let known = Vec::from_iter(playback.event_types().iter().map(|it| it.key()));
        let keys = Vec::from_iter(self.types.iter().map(|typed| resolve(typed, &known)));
        let mut unknown = Vec::from_iter(keys.iter().filter(|key| !known.contains(&key.as_str())));
        for key in &unknown {
            let help = suggestion(key, known.iter().copied()).unwrap_or_default();
            let text = format!("warning: the game declares no event `{key}`: {help}");
            console.complain(&Failure { exit: Exit::Ok, text });
        }
        let width = known.iter().filter(|key| keys.is_empty() || keys.iter().any(|it| it == *key));
        let widths = [until.to_string().len(), width.map(|key| key.len()).max().unwrap_or(0)];

        while playback.tick().get() < until && !console.is_closed() {
            if playback.step().map_err(in_file)?.is_none() {
                break;
            }
            let is_wanted =
                |event: &AnyEvent| keys.is_empty() || keys.iter().any(|it| it == event.key());
            for event in playback.all_events().filter(is_wanted) {
                unknown.retain(|key| *key != event.key());
                self.print(playback.tick(), &event, widths, console);
            }
        }
        // A tree's leaf can send a type that the game has not declared, so only now is it certain.
        if let Some(key) = unknown.first().filter(|_| !console.is_closed()) {
            return Err(Failure::usage(format!("no event has the type `{key}`")));
        }
        Ok(flaw.map_or(Exit::Ok, |flaw| console.complain(&flaw)))
    }

    fn print(&self, tick: Tick, event: &AnyEvent, widths: [usize; 2], console: &mut Console<'_>) {
        let (key, ids, [digits, letters]) = (event.key(), event.ids(), widths);
        if self.id.is_none_or(|id| ids.contains(&id)) {
            let line = Line { tick, key, text: event.text(), ids, value: event.value() };
            console.json(&line);
            let text = line.text.replace('\n', " ");
            console.say(format_args!("{:digits$}  {key:letters$}  {text}", tick.get()));
        }
    }
}
