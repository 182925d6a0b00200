//! State as the inspector and the list of entities show it, within bounds.

use instep_core::{Entity, Snapshot, Value};
use serde::Serialize;

/// The most fields shown of one component or singleton, at all depths together.
const MAX_FIELDS: usize = 2048;
/// The longest value, and the longest summary of one that has fields.
pub(crate) const MAX_VALUE_CHARS: usize = 400;
const MAX_SUMMARY_CHARS: usize = 120;
/// The entities on one page of the list.
const PAGE: usize = 100;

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

/// One page of entities.
#[derive(Serialize)]
pub(crate) struct List {
    counts: Vec<(String, u64)>,
    total: usize,
    from: usize,
    page: usize,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    /// As text, since JavaScript's numbers do not hold every `Id`.
    id: String,
    components: Vec<(String, String)>,
}

impl List {
    /// Those that have a component, which then comes first in each row; or with no key, all.
    pub(crate) fn of(snapshot: &Snapshot, key: &str, from: usize) -> List {
        let has_it = |entity: &Entity<'_>| entity.components().any(|(other, _)| other == key);
        let entities =
            Vec::from_iter(snapshot.entities().filter(|it| key.is_empty() || has_it(it)));
        let row = |entity: &Entity<'_>| {
            let summary = |(key, value): (&str, Value<'_>)| {
                (key.to_owned(), value.shortened(MAX_SUMMARY_CHARS))
            };
            let mut components = Vec::from_iter(entity.components().map(summary));
            components.sort_by_key(|(other, _)| other != key);
            Row { id: entity.id().get().to_string(), components }
        };
        let from = from.min(entities.len().saturating_sub(1) / PAGE * PAGE);
        List {
            counts: snapshot
                .component_counts()
                .map(|(key, count)| (key.to_owned(), count))
                .collect(),
            total: entities.len(),
            from,
            page: PAGE,
            rows: entities[from..].iter().take(PAGE).map(row).collect(),
        }
    }
}
