//! `route`: the shortest path between two cells, and how a real agent does against it.

mod walk;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use instep::Error;
use instep::cli::{Console, Exit, Failure, Json, clap, json, read_text};
use instep::prelude::*;
use instep::space::{Cell, Terrain};
use walk::Walker;

/// Problems are solved this many at a time, and then printed.
const BATCH: usize = 256;

#[derive(clap::Args)]
pub struct Route {
    /// A Moving AI map
    map: PathBuf,
    /// The cell to start from
    #[arg(long, value_name = "X,Y", value_parser = parse_cell, required_unless_present = "scen", requires = "to")]
    from: Option<Cell>,
    /// The cell to reach
    #[arg(long, value_name = "X,Y", value_parser = parse_cell, requires = "from")]
    to: Option<Cell>,
    /// A Moving AI file of problems
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "to"])]
    scen: Option<PathBuf>,
    /// Send a real agent too, by MoveTo
    #[arg(long)]
    walk: bool,
}

fn parse_cell(text: &str) -> Result<Cell, &'static str> {
    let cell = text
        .split_once(',')
        .and_then(|(x, y)| Some(Cell { x: x.trim().parse().ok()?, y: y.trim().parse().ok()? }));
    cell.ok_or("a cell is a column and a row, such as 12,40")
}

fn off_map(terrain: &Terrain, ends: [Cell; 2]) -> Option<String> {
    let cell = ends.into_iter().find(|&cell| !terrain.contains(cell))?;
    Some(format!(
        "the cell {cell} is off the map, which is {} by {}",
        terrain.width(),
        terrain.height()
    ))
}

/// Each line ends with the map's size, both cells, and a length. The map's name may have spaces.
pub fn read_problems(text: &Text, terrain: &Terrain) -> Result<Vec<[Cell; 2]>, Error> {
    let read = |(span, line): (std::ops::Range<usize>, &str)| {
        let numbers: Option<Vec<i16>> =
            line.split_whitespace().rev().skip(1).take(6).map(|word| word.parse().ok()).collect();
        let Some(&[goal_y, goal_x, y, x, height, width]) = numbers.as_deref() else {
            let form =
                "a line has: bucket, map, width, height, start x, start y, goal x, goal y, length";
            return Err(text
                .problem(span, "this line is not a route problem")
                .with_help(form)
                .into());
        };
        let (ends, size) = (
            [Cell { x, y }, Cell { x: goal_x, y: goal_y }],
            (terrain.width() as i16, terrain.height() as i16),
        );
        let other_map = ((width, height) != size).then(|| {
            format!("this is for a map of {width} by {height}, not {} by {}", size.0, size.1)
        });
        other_map
            .or(off_map(terrain, ends))
            .map_or(Ok(ends), |cause| Err(text.problem(span, cause).into()))
    };
    let lines = text.lines().filter(|(_, line)| !line.to_lowercase().starts_with("version"));
    let problems: Vec<[Cell; 2]> = lines.map(read).collect::<Result<_, Error>>()?;
    if problems.is_empty() {
        return Err(text.problem(0..0, "this file has no route problems").into());
    }
    Ok(problems)
}

fn solve(terrain: &Terrain, walker: Option<&Walker>, [from, to]: [Cell; 2]) -> Result<Json, Error> {
    let length = terrain.shortest_path(from, to);
    let mut answer =
        json!({ "from": [from.x, from.y], "to": [to.x, to.y], "length": length.map(Fx::to_f64) });
    if let Some(walker) = walker {
        // An agent in a blocked cell would be lifted out, and walk another problem.
        let (arrived, walked) = if terrain.is_open(from) && terrain.is_open(to) {
            walker.walk(from, to, length)?
        } else {
            (false, Fx::ZERO)
        };
        (answer["arrived"], answer["walked"]) = (arrived.into(), walked.to_f64().into());
    }
    Ok(answer)
}

impl Route {
    #[expect(clippy::disallowed_methods, reason = "each thread walks in a match of its own")]
    pub(crate) fn execute(self, console: &mut Console) -> Result<Exit, Failure> {
        let map = read_text(&self.map)?;
        let terrain = Terrain::parse(&map)?;
        let problems = match (&self.scen, self.from.zip(self.to)) {
            (Some(path), _) => read_problems(&read_text(path)?, &terrain)?,
            (None, ends) => Vec::from_iter(ends.map(<[Cell; 2]>::from)),
        };
        if let Some(cause) = problems.iter().find_map(|&ends| off_map(&terrain, ends)) {
            return Err(Failure::usage(cause));
        }
        let walker = self.walk.then(|| Walker::new(&map)).transpose()?;
        let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        for batch in problems.chunks(BATCH) {
            let solve_all = |part: &[[Cell; 2]]| {
                part.iter().map(|&ends| solve(&terrain, walker.as_ref(), ends)).collect::<Vec<_>>()
            };
            let answers: Vec<_> = std::thread::scope(|scope| {
                let parts: Vec<_> = batch
                    .chunks(batch.len().div_ceil(threads))
                    .map(|part| scope.spawn(|| solve_all(part)))
                    .collect();
                parts
                    .into_iter()
                    .flat_map(|part| {
                        part.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                    })
                    .collect()
            });
            for ([from, to], answer) in batch.iter().zip(answers) {
                let answer = answer?;
                let length = answer["length"]
                    .as_f64()
                    .map_or("no route".to_owned(), |length| format!("length {length:.3}"));
                let verb = if answer["arrived"] == true { "arrived" } else { "did not arrive" };
                let walk = answer["walked"]
                    .as_f64()
                    .map(|walked| format!("; the agent walked {walked:.3} and {verb}"));
                console.say(format!("{from} to {to}: {length}{}", walk.unwrap_or_default()));
                console.json(&answer);
            }
        }
        Ok(Exit::Ok)
    }
}
