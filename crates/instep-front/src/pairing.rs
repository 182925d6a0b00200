//! Finding each thing's row in an earlier picture.
//!
//! Rows mostly keep their order, so whole stretches are paired by comparing `Id`s side by side. Only
//! the rest are looked up.

use std::ops::Range;

use foldhash::HashMap;
use instep_core::Id;
use instep_core::engine::{FIRST_SCENERY, Picture, Run};
use instep_predict::Renames;

/// After rows that differ, this many are searched for a place where the two agree again.
const LOOK_AHEAD: usize = 12;
const BLOCK: usize = 64;

/// An `Id` that names nothing.
pub(crate) fn nobody() -> Id {
    Id::new(FIRST_SCENERY - 1).expect("it is not 0")
}

/// Rows that hold the same things in both pictures.
#[derive(Clone, Copy)]
pub(crate) struct Stretch {
    old_start: usize,
    new_start: usize,
    rows: usize,
}

impl Stretch {
    pub(crate) fn old_rows(self) -> Range<usize> {
        self.old_start..self.old_start + self.rows
    }

    pub(crate) fn new_rows(self) -> Range<usize> {
        self.new_start..self.new_start + self.rows
    }
}

#[derive(Default)]
pub(crate) struct Pairing {
    pub(crate) stretches: Vec<Stretch>,
    /// The new rows that have no old one, rising.
    pub(crate) fresh: Vec<usize>,
    /// The old rows that have no new one.
    pub(crate) gone: Vec<usize>,
    is_taken: Vec<bool>,
    /// The old rows that are not paired yet.
    open: HashMap<Id, usize>,
    renamed_ids: Vec<Id>,
}

/// How many items the two start with in common.
pub(crate) fn common_start<T: PartialEq>(a: &[T], b: &[T]) -> usize {
    // Without a branch in it, a block is compared in vector instructions.
    let is_same = |(a, b): &(&[T; BLOCK], &[T; BLOCK])| {
        a.iter().zip(b.iter()).fold(true, |is_same, (a, b)| is_same & (a == b))
    };
    let blocks = a.as_chunks().0.iter().zip(b.as_chunks().0).take_while(is_same).count() * BLOCK;
    blocks + a[blocks..].iter().zip(&b[blocks..]).take_while(|(a, b)| a == b).count()
}

/// The places at which two lists differ, rising.
pub(crate) fn differences<T: PartialEq>(a: &[T], b: &[T]) -> impl Iterator<Item = usize> {
    let (mut next, end) = (0, a.len().min(b.len()));
    std::iter::from_fn(move || {
        let place = next + common_start(a.get(next..end)?, &b[next..end]);
        next = place + 1;
        (place < end).then_some(place)
    })
}

impl Pairing {
    /// Pairs the rows of two pictures. `renames` are those that came between them, in order.
    pub(crate) fn pair<'a>(
        &mut self,
        old: &Picture,
        new: &Picture,
        renames: impl Iterator<Item = &'a Renames>,
    ) {
        let mut renamed_ids = std::mem::take(&mut self.renamed_ids);
        renamed_ids.clear();
        for renames in renames.filter(|renames| !renames.is_empty()) {
            if renamed_ids.is_empty() {
                renamed_ids.extend_from_slice(&old.things.ids);
            }
            renamed_ids.iter_mut().for_each(|id| *id = renames.get(*id).unwrap_or_else(nobody));
        }
        let old_ids = if renamed_ids.is_empty() { &old.things.ids } else { &renamed_ids };
        self.pair_runs((old_ids, &old.runs), (&new.things.ids, &new.runs));
        self.look_up_the_rest(old_ids, &new.things.ids);
        self.renamed_ids = renamed_ids;
    }

    /// Pairs nothing: all of the old picture is gone, and all of the new one is fresh.
    pub(crate) fn pair_none(&mut self, old_rows: usize, new_rows: usize) {
        self.clear();
        self.gone.extend(0..old_rows);
        self.fresh.extend(0..new_rows);
    }

    fn clear(&mut self) {
        self.stretches.clear();
        self.fresh.clear();
        self.gone.clear();
    }

    fn pair_runs(&mut self, (old, old_runs): (&[Id], &[Run]), (new, new_runs): (&[Id], &[Run])) {
        self.clear();
        self.is_taken.clear();
        self.is_taken.resize(old_runs.len(), false);
        let mut next = 0usize;
        for run in new_runs {
            // Runs come in one order, but a table that is empty has none.
            let ids = &new[run.rows.clone()];
            let shares_a_thing = |&place: &usize| {
                let theirs = old[old_runs[place].rows.clone()].iter().take(LOOK_AHEAD);
                theirs.zip(ids).any(|(old, new)| old == new)
            };
            let near = next.saturating_sub(LOOK_AHEAD)..old_runs.len().min(next + LOOK_AHEAD);
            let mut free = near.filter(|&place| !self.is_taken[place]);
            let by_order = || free.clone().find(|&place| place >= next);
            match by_order().map(|by_order| free.find(shares_a_thing).unwrap_or(by_order)) {
                Some(place) => {
                    (self.is_taken[place], next) = (true, place + 1);
                    self.pair_rows((old, old_runs[place].rows.clone()), (new, run.rows.clone()));
                }
                None => self.fresh.extend(run.rows.clone()),
            }
        }
        let left = old_runs.iter().zip(&self.is_taken).filter(|(_, is_taken)| !**is_taken);
        self.gone.extend(left.flat_map(|(run, _)| run.rows.clone()));
    }

    fn pair_rows(
        &mut self,
        (old, mut old_rows): (&[Id], Range<usize>),
        (new, mut new_rows): (&[Id], Range<usize>),
    ) {
        while !old_rows.is_empty() && !new_rows.is_empty() {
            let (old, new) = (&old[old_rows.clone()], &new[new_rows.clone()]);
            let rows = common_start(old, new);
            if rows > 0 {
                let (old_start, new_start) = (old_rows.start, new_rows.start);
                self.stretches.push(Stretch { old_start, new_start, rows });
                (old_rows.start, new_rows.start) = (old_start + rows, new_start + rows);
                continue;
            }
            let find = |ids: &[Id], id| ids.iter().take(LOOK_AHEAD).position(|&it| it == id);
            let (gone, fresh) = match (find(old, new[0]), find(new, old[0])) {
                _ if old.get(1) == new.get(1) => (1, 1),
                (Some(skipped), _) => (skipped, 0),
                (None, Some(added)) => (0, added),
                (None, None) => (1, 1),
            };
            self.gone.extend(old_rows.by_ref().take(gone));
            self.fresh.extend(new_rows.by_ref().take(fresh));
        }
        self.gone.extend(old_rows);
        self.fresh.extend(new_rows);
    }

    fn look_up_the_rest(&mut self, old: &[Id], new: &[Id]) {
        let Pairing { stretches, fresh, gone, open, .. } = self;
        if fresh.is_empty() || gone.is_empty() {
            return;
        }
        open.extend(gone.iter().map(|&row| (old[row], row)));
        fresh.retain(|&new_start| {
            let Some(old_start) = open.remove(&new[new_start]) else { return true };
            let follows = |last: &&mut Stretch| {
                (last.old_rows().end, last.new_rows().end) == (old_start, new_start)
            };
            match stretches.last_mut().filter(follows) {
                Some(last) => last.rows += 1,
                None => stretches.push(Stretch { old_start, new_start, rows: 1 }),
            }
            false
        });
        gone.retain(|&row| open.contains_key(&old[row]));
        open.clear();
    }
}
