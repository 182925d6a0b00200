//! State as the inspector and the list of entities show it, within bounds.

use instep_core::{Entity, Id, Snapshot, Value};
use serde::Serialize;

use crate::search::Search;

/// The most fields shown of one component or singleton, at all depths together.
const MAX_FIELDS: usize = 2048;
/// The longest value, and the longest summary of one that has fields.
pub(crate) const MAX_VALUE_CHARS: usize = 400;
const MAX_SUMMARY_CHARS: usize = 120;
/// The rows on one page of a list.
pub(crate) const PAGE: usize = 100;

#[derive(Serialize)]
pub(crate) struct Field {
    /// Its step of a path: a key, `.x`, or `[2]`.
    step: String,
    text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<Field>,
    /// Whether it has more fields than these.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_cut: bool,
}

impl Field {
    /// Fields share the room evenly, so that a long list does not hide what follows it.
    fn of(step: String, value: Value<'_>, room: usize) -> Field {
        let mut parts = value.fields();
        let shown = Vec::from_iter(parts.by_ref().take(room));
        let share = (room - shown.len()) / shown.len().max(1);
        Field {
            step,
            text: value.shortened(if shown.is_empty() {
                MAX_VALUE_CHARS
            } else {
                MAX_SUMMARY_CHARS
            }),
            fields: shown.into_iter().map(|(step, part)| Field::of(step, part, share)).collect(),
            is_cut: parts.next().is_some(),
        }
    }

    pub(crate) fn roots<'a>(roots: impl Iterator<Item = (&'a str, Value<'a>)>) -> Vec<Field> {
        roots.map(|(key, value)| Field::of(key.to_owned(), value, MAX_FIELDS)).collect()
    }
}

/// JavaScript's numbers do not hold every `Id`.
pub(crate) fn id_text(id: Id) -> String {
    id.get().to_string()
}

/// Which entities to list.
pub(crate) struct Filter<'a> {
    /// A component, which then comes first in each row. If it is empty, any will do.
    pub(crate) key: &'a str,
    pub(crate) search: &'a str,
    /// Only these, which are rising.
    pub(crate) among: Option<&'a [Id]>,
}

/// One page of entities.
#[derive(Serialize)]
pub(crate) struct List {
    counts: Vec<(String, u64)>,
    total: usize,
    from: usize,
    page: usize,
    rows: Vec<Row>,
    /// What is wrong with the search.
    problem: Option<String>,
}

#[derive(Serialize)]
struct Row {
    id: String,
    /// The fields that the search found.
    found: Vec<(String, String)>,
    components: Vec<(String, String)>,
}

impl List {
    pub(crate) fn of(snapshot: &Snapshot, filter: &Filter<'_>, from: usize) -> List {
        let Filter { key, among, .. } = *filter;
        let mut search = Search::parse(filter.search);
        let mut find = |entity| search.as_mut().ok()?.find(entity);
        let is_wanted = |entity: &Entity<'_>| {
            (key.is_empty() || entity.components().any(|(other, _)| other == key))
                && among.is_none_or(|ids| ids.binary_search(&entity.id()).is_ok())
        };
        let wanted = snapshot.entities().filter(is_wanted);
        let entities = Vec::from_iter(wanted.filter(|&entity| find(entity).is_some()));
        let summary =
            |name: &str, value: Value<'_>| (name.to_owned(), value.shortened(MAX_SUMMARY_CHARS));
        let row = |&entity| {
            let found = find(entity).unwrap_or_default();
            let found = found.iter().map(|(path, value)| summary(path, *value)).collect();
            let mut components =
                Vec::from_iter(Entity::components(entity).map(|(key, it)| summary(key, it)));
            components.sort_by_key(|(other, _)| other != key);
            Row { id: id_text(Entity::id(entity)), found, components }
        };
        let from = from.min(entities.len().saturating_sub(1) / PAGE * PAGE);
        let rows = entities[from..].iter().take(PAGE).map(row).collect();
        List {
            counts: snapshot
                .component_counts()
                .map(|(key, count)| (key.to_owned(), count))
                .collect(),
            total: entities.len(),
            from,
            page: PAGE,
            rows,
            problem: search.map_or_else(Some, |search| search.complaint()),
        }
    }
}
