//! A response table, read from TOML and checked.

use instep_core::{Error, Fx, Problem, Spanned, Text};
use serde::Deserialize;

use crate::{DEFAULT_RING, Hit, HitKind, Level, MAX_RESPONSES, MAX_RING, Refusal, Response, Unit};

/// How many rows are searched in one unit of work.
const ROWS_A_UNIT: usize = 4;

#[derive(Debug)]
pub(crate) struct ResponseTable {
    pub(crate) highest: Level,
    pub(crate) passable_from: Option<Level>,
    pub(crate) ring: u8,
    rows: Vec<Row>,
}

#[derive(Debug)]
struct Row {
    name: String,
    condition: Condition,
    outcome: NewLevel,
}

#[derive(Debug, PartialEq)]
struct Condition {
    kind: Option<HitKind>,
    strength: Fx,
    from: Option<Level>,
}

#[derive(Debug)]
enum NewLevel {
    To(Level),
    Add(u8),
}

/// A raise that is asked for, and not yet checked.
#[derive(Clone, Copy)]
pub(crate) struct RaiseRequest {
    pub(crate) unit: Unit,
    pub(crate) level: Level,
    pub(crate) response: Option<Response>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TableToml {
    highest: Spanned<u8>,
    passable_from: Option<Spanned<u8>>,
    #[serde(default)]
    always_blocks: bool,
    ring: Option<Spanned<u8>>,
    #[serde(default)]
    response: Vec<RowToml>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RowToml {
    name: Spanned<String>,
    kind: Option<Spanned<String>>,
    #[serde(default)]
    strength: Fx,
    from: Option<Spanned<u8>>,
    level: Option<Spanned<u8>>,
    add: Option<Spanned<u8>>,
}

impl ResponseTable {
    pub(crate) fn read(text: &Text, kinds: &[(HitKind, String)]) -> Result<ResponseTable, Error> {
        let written: TableToml = text.toml()?;
        let highest = *written.highest.get_ref();
        if highest == 0 {
            let problem = text.problem(written.highest.span(), "the highest level cannot be 0");
            return Err(problem.with_help("level 0 is intact: write 1 or more").into());
        }
        let mut checker = TableChecker { text, kinds, highest, problems: Vec::new() };
        let table = ResponseTable {
            highest: Level(highest),
            passable_from: checker.passable_from(&written),
            ring: written.ring.as_ref().map_or(DEFAULT_RING, |ring| checker.ring(ring)),
            rows: checker.rows(&written.response),
        };
        if checker.problems.is_empty() {
            Ok(table)
        } else {
            Err(Error::Asset(checker.problems.into_iter().collect()))
        }
    }

    /// Of the rows that match, the one that raises furthest; of several such, the first.
    pub(crate) fn respond(&self, level: Level, hit: &Hit) -> Option<(Level, Response)> {
        let (mut best, mut response) = (level, None);
        for (place, row) in self.rows.iter().enumerate() {
            let Condition { kind, strength, from } = row.condition;
            let reached = match row.outcome {
                NewLevel::To(level) => level,
                NewLevel::Add(steps) => Level(level.0.saturating_add(steps)).min(self.highest),
            };
            if reached > best
                && hit.strength >= strength
                && kind.is_none_or(|kind| kind == hit.kind)
                && from.is_none_or(|from| from == level)
            {
                (best, response) = (reached, Some(Response(place as u8)));
            }
        }
        Some((best, response?))
    }

    /// What one call of `respond` costs on the meter.
    pub(crate) fn search_work(&self) -> u64 {
        self.rows.len().div_ceil(ROWS_A_UNIT) as u64
    }

    pub(crate) fn response(&self, name: &str) -> Option<Response> {
        self.rows.iter().position(|row| row.name == name).map(|place| Response(place as u8))
    }

    pub(crate) fn response_name(&self, response: Response) -> Option<&str> {
        self.rows.get(response.index()).map(|row| row.name.as_str())
    }

    /// Checks that a raise names a unit, a level and a response that exist.
    pub(crate) fn check(&self, count: usize, request: RaiseRequest) -> Result<(), Refusal> {
        if request.unit.index() >= count {
            return Err(Refusal::BadUnit(request.unit));
        }
        if request.level == Level::INTACT || request.level > self.highest {
            return Err(Refusal::BadLevel(request.level));
        }
        let unknown = request.response.filter(|response| response.index() >= self.rows.len());
        unknown.map_or(Ok(()), |response| Err(Refusal::BadResponse(response)))
    }

    /// Checks that a raise would change something.
    pub(crate) fn check_change(&self, levels: &[u8], request: RaiseRequest) -> Result<(), Refusal> {
        self.check(levels.len(), request)?;
        let present = Level(levels[request.unit.index()]);
        if present < request.level { Ok(()) } else { Err(Refusal::AlreadyAt(present)) }
    }

    pub(crate) fn check_levels(&self, levels: &[u8]) -> Result<(), String> {
        let highest = self.highest.0;
        match levels.iter().copied().max() {
            Some(level) if level > highest => {
                Err(format!("level {level} is past the highest, which is {highest}"))
            }
            _ => Ok(()),
        }
    }
}

/// Gathers all of a table's mistakes.
struct TableChecker<'a> {
    text: &'a Text,
    kinds: &'a [(HitKind, String)],
    highest: u8,
    problems: Vec<Problem>,
}

impl TableChecker<'_> {
    fn refuse<T>(
        &mut self,
        place: &Spanned<T>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.problems.push(self.text.problem(place.span(), message).with_help(help));
    }

    fn level(&mut self, written: &Spanned<u8>) -> Level {
        let (level, highest) = (*written.get_ref(), self.highest);
        if level > highest {
            let message = format!("level {level} is past the highest, which is {highest}");
            self.refuse(written, message, "lower it, or raise `highest`");
        }
        Level(level)
    }

    fn passable_from(&mut self, table: &TableToml) -> Option<Level> {
        let Some(written) = &table.passable_from else {
            return (!table.always_blocks).then_some(Level(self.highest));
        };
        if table.always_blocks {
            self.refuse(written, "this contradicts `always_blocks`", "keep one of the two");
        }
        Some(self.level(written))
    }

    fn ring(&mut self, written: &Spanned<u8>) -> u8 {
        let ring = *written.get_ref();
        if !(1..=MAX_RING).contains(&ring) {
            let message = format!("a ring cannot hold {ring} raises");
            self.refuse(written, message, format!("write 1 to {MAX_RING}"));
        }
        ring
    }

    fn rows(&mut self, written: &[RowToml]) -> Vec<Row> {
        if let Some(extra) = written.get(MAX_RESPONSES) {
            let message = format!("a table has at most {MAX_RESPONSES} responses");
            self.refuse(&extra.name, message, "`add` can stand for a row at each level");
            return Vec::new();
        }
        let mut rows: Vec<(Row, usize)> = Vec::new();
        for source in written {
            let Some(row) = self.row(source) else { continue };
            if let Some((_, start)) = rows.iter().find(|(old, _)| old.condition == row.condition) {
                let message =
                    format!("this row repeats the one on line {}", self.text.line_of(*start));
                self.refuse(&source.name, message, "give it another `kind`, `strength` or `from`");
            } else if let Some((_, start)) = rows.iter().find(|(old, _)| old.name == row.name) {
                let message = format!("this name is taken on line {}", self.text.line_of(*start));
                self.refuse(&source.name, message, "give each response a name of its own");
            }
            rows.push((row, source.name.span().start));
        }
        rows.into_iter().map(|(row, _)| row).collect()
    }

    fn row(&mut self, written: &RowToml) -> Option<Row> {
        let kind = written.kind.as_ref().map(|kind| self.kind(kind));
        let from = written.from.as_ref().map(|from| self.level(from));
        let outcome = self.outcome(written, from.unwrap_or_default())?;
        let kind = match kind {
            Some(known) => Some(known?),
            None => None,
        };
        let condition = Condition { kind, strength: written.strength, from };
        Some(Row { name: written.name.get_ref().clone(), condition, outcome })
    }

    fn kind(&mut self, written: &Spanned<String>) -> Option<HitKind> {
        let name = written.get_ref();
        let found = self.kinds.iter().find(|(_, known)| known == name);
        if found.is_none() {
            let problem = self.text.problem(written.span(), format!("unknown kind `{name}`"));
            let known = self.kinds.iter().map(|(_, known)| known.as_str());
            self.problems.push(problem.suggesting(name, known));
        }
        found.map(|(kind, _)| *kind)
    }

    fn outcome(&mut self, row: &RowToml, from: Level) -> Option<NewLevel> {
        let (written, outcome, raises) = match (&row.level, &row.add) {
            (Some(written), None) => {
                let level = self.level(written);
                (written, NewLevel::To(level), level > from)
            }
            (None, Some(written)) => {
                let steps = *written.get_ref();
                (written, NewLevel::Add(steps), steps > 0 && from.0 != self.highest)
            }
            _ => {
                let help = "`level` raises a unit to that level, and `add` by that many";
                self.refuse(&row.name, "a response needs one of `level` and `add`", help);
                return None;
            }
        };
        if !raises {
            let message = format!("this cannot raise a unit from level {}", from.0);
            self.refuse(written, message, "a hit that does nothing needs no row");
        }
        Some(outcome)
    }
}
