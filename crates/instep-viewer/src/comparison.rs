//! The two sides of evidence, and what differs between them. The page and the report both show it.

use instep_core::{AnySim, Command, Difference, Error, Game, Id, Snapshot, Value};
use instep_replay::{Evidence, Playback};
use serde::Serialize;

use crate::fields::{MAX_VALUE_CHARS, id_text};
use crate::state::{StoredState, erased};

/// The most differences in a table, and in one entity.
const MAX_ROWS: usize = 500;

/// One field that differs.
#[derive(Clone, Serialize)]
pub(crate) struct Row {
    #[serde(serialize_with = "as_text")]
    pub(crate) id: Option<Id>,
    pub(crate) path: String,
    /// None where a side lacks it.
    pub(crate) values: [Option<String>; 2],
}

fn as_text<S: serde::Serializer>(id: &Option<Id>, serializer: S) -> Result<S::Ok, S::Error> {
    id.map(id_text).serialize(serializer)
}

impl Row {
    fn of(Difference { id, path, left, right, .. }: Difference<'_>) -> Row {
        let text = |value: Option<Value<'_>>| value.map(|value| value.shortened(MAX_VALUE_CHARS));
        Row { id, path, values: [left, right].map(text) }
    }
}

pub(crate) struct Comparison {
    pub(crate) sides: [Option<StoredState>; 2],
    pub(crate) headline: String,
    /// The rest of the finding, by label.
    pub(crate) lines: Vec<(String, String)>,
    /// Whether both states are there, and are of one game.
    pub(crate) is_compared: bool,
    /// The first differences, and the number of all.
    pub(crate) rows: Vec<Row>,
    pub(crate) total: u64,
    /// Every entity that differs, rising.
    pub(crate) ids: Vec<Id>,
    /// What is missing, and why.
    pub(crate) notices: Vec<String>,
}

type Restore<'a> = &'a dyn Fn(&Snapshot) -> Result<AnySim, Error>;

impl Comparison {
    pub(crate) fn new<C: Command>(
        evidence: &Evidence,
        game: Option<&Game<C>>,
        finding: &[(&str, String)],
    ) -> Comparison {
        let replayed = || {
            let playback = Playback::at(game?, evidence.replay().ok()?, evidence.tick).ok()?;
            Some(playback.snapshot())
        };
        let restore = |state: &Snapshot| erased(game, |game| game.restore(state));
        Comparison::with(evidence, &replayed, &restore, finding)
    }

    fn with(
        evidence: &Evidence,
        replayed: &dyn Fn() -> Option<Snapshot>,
        restore: Restore<'_>,
        finding: &[(&str, String)],
    ) -> Comparison {
        let setup = evidence.replay().and_then(|replay| replay.header().setup());
        let (mut notices, mut unmapped) = (Vec::new(), Vec::new());
        let sides = [0, 1].map(|place| {
            let side = &evidence.sides[place];
            let name = &side.name;
            if evidence.hash_of(place).is_none() {
                notices.push(format!(
                    "There is no state or hash of {name}, which could not finish the tick."
                ));
                return None;
            }
            // A state that was not caught can still be the one that the replay leads to.
            let again = || replayed().filter(|state| state.hash() == side.hash);
            let Some(snapshot) = side.snapshot.clone().or_else(again) else {
                notices.push(format!(
                    "The state of {name} was not caught or is damaged, so there is only its hash."
                ));
                return None;
            };
            let sim = setup.clone().and_then(|setup| restore(&snapshot.clone().with_setup(setup)?));
            let sim = sim.map_err(|error| unmapped.push((name, error.to_string())));
            Some(StoredState { sim: sim.ok(), snapshot })
        });
        let notice = |(name, cause): &(_, _)| format!("There is no map of {name}: {cause}.");
        match &unmapped[..] {
            [(_, one), (_, other)] if one == other => {
                notices.push(format!("There is no map: {one}."))
            }
            each => notices.extend(each.iter().map(notice)),
        }
        let (verdicts, lines): (Vec<_>, Vec<_>) = finding
            .iter()
            .map(|(label, text)| (label.to_string(), text.clone()))
            .partition(|(label, _)| label == "verdict");
        let [left, right] = &evidence.sides;
        let plain = || format!("{} and {} differ at tick {}", left.name, right.name, evidence.tick);
        let headline = verdicts.into_iter().next().map_or_else(plain, |(_, text)| text);

        let (mut rows, mut total, mut ids) = (Vec::new(), 0, Vec::new());
        let compared = each_difference(&sides, |difference| {
            total += 1;
            ids.extend(difference.id.filter(|id| ids.last() != Some(id)));
            if rows.len() < MAX_ROWS {
                rows.push(Row::of(difference));
            }
        });
        let is_compared = compared.is_ok() && sides.iter().all(Option::is_some);
        notices
            .extend(compared.err().map(|error| format!("The sides cannot be compared: {error}.")));
        Comparison { sides, headline, lines, is_compared, rows, total, ids, notices }
    }

    /// What differs in the singletons, and in one entity.
    pub(crate) fn rows_of(&self, id: Option<Id>) -> Vec<Row> {
        let mut rows = self.rows.clone();
        rows.retain(|row| row.id.is_none() || row.id == id);
        let is_cut = self.total > self.rows.len() as u64;
        let is_past_the_table = is_cut && self.rows.last().is_some_and(|last| last.id <= id);
        if is_past_the_table && id.is_some_and(|id| self.ids.binary_search(&id).is_ok()) {
            rows.retain(|row| row.id.is_none());
            let most = rows.len() + MAX_ROWS;
            let _ = each_difference(&self.sides, |difference| {
                if difference.id == id && rows.len() < most {
                    rows.push(Row::of(difference));
                }
            });
        }
        rows
    }
}

fn each_difference<'a>(
    sides: &'a [Option<StoredState>; 2],
    report: impl FnMut(Difference<'a>),
) -> Result<(), Error> {
    match sides {
        [Some(left), Some(right)] => left.snapshot.each_difference(&right.snapshot, report),
        _ => Ok(()),
    }
}
