//! However many differences, summed up in a screen.

use std::collections::BTreeMap;

use instep_core::{Difference, Error, Snapshot};

/// Differing fields past this many are counted together.
const MAX_FIELDS: usize = 1000;

/// The engine's own counters. Where they differ, it is because something else does.
const CLOCK: &str = "instep.clock.";

/// The differences between two states.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary<'a> {
    /// How many values differ.
    pub total: u64,
    /// In how many entities.
    pub entities: u64,
    /// Each differing field, with `[]` for any place in a list, and in how many values it differs.
    /// The commonest comes first.
    pub fields: Vec<(String, u64)>,
    /// The first differences: singletons, then entities by `Id`, and last the engine's counters.
    pub first: Vec<Difference<'a>>,
}

impl<'a> Summary<'a> {
    /// Compares two states, and keeps the first `limit` differences.
    ///
    /// # Errors
    /// If they are of two games.
    pub fn of(left: &'a Snapshot, right: &'a Snapshot, limit: usize) -> Result<Summary<'a>, Error> {
        let mut summary = Summary { total: 0, entities: 0, fields: Vec::new(), first: Vec::new() };
        let (mut fields, mut last) = (BTreeMap::<String, u64>::new(), None);
        let mut clock = Vec::new();
        left.each_difference(right, |difference| {
            summary.total += 1;
            summary.entities +=
                u64::from(std::mem::replace(&mut last, difference.id) != difference.id);
            let field = without_places(&difference.path);
            let has_room = fields.len() < MAX_FIELDS || fields.contains_key(&field);
            *fields.entry(if has_room { field } else { "(others)".to_owned() }).or_default() += 1;
            let is_clock = difference.id.is_none() && difference.path.starts_with(CLOCK);
            let kept = if is_clock { &mut clock } else { &mut summary.first };
            if kept.len() < limit {
                kept.push(difference);
            }
        })?;
        summary.first.extend(clock.into_iter().take(limit - summary.first.len()));
        summary.fields = fields.into_iter().collect();
        summary.fields.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        Ok(summary)
    }
}

fn without_places(path: &str) -> String {
    let mut depth = 0u32;
    let is_kept = |&c: &char| {
        let before = depth;
        depth = (depth + u32::from(c == '[')).saturating_sub(u32::from(c == ']'));
        before == 0 || depth == 0
    };
    path.chars().filter(is_kept).collect()
}
