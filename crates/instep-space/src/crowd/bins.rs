//! Bodies sorted into half-metre columns, and the cap on the bodies that count in one cell.

use std::ops::Range;

use instep_core::prefetch;

use super::members::{METRE, Members, Slot};

pub(crate) const COLUMN: u32 = METRE / 2;
/// The widest vector has this many lanes. Arrays end with as many spare items, so that a load
/// can start at any real one.
const SPARE: usize = 32;
/// In a cell of one column by one row, at most this many bodies push or can be seen. Without this
/// cap, n bodies in one place would cost n².
pub(super) const MAX_SOURCES: usize = 8;
/// A strip and its halo have fewer rows than this, also with two layers.
const ROWS: usize = 32;

/// Bodies sorted by column, with an array for each field.
#[derive(Default)]
pub(crate) struct Bins {
    /// It wraps, as y does.
    pub(crate) xs: Vec<u16>,
    pub(crate) ys: Vec<u16>,
    /// Twice the radius, and one more for a body that insists on passing.
    pub(crate) girths: Vec<u16>,
    pub(crate) marks: Vec<u16>,
    pub(crate) slots: Vec<Slot>,
    pub(crate) first_column: u32,
    /// It is never empty.
    pub(crate) starts: Vec<u32>,
}

instep_core::clone_fields!(Bins { xs, ys, girths, marks, slots, first_column, starts });

impl Bins {
    /// The bodies in the columns from `first` up to `end`.
    #[inline(always)]
    pub(crate) fn columns(&self, first: u32, end: u32) -> Range<usize> {
        let start_of = |column: u32| {
            let place = column.saturating_sub(self.first_column) as usize;
            self.starts[place.min(self.starts.len() - 1)] as usize
        };
        start_of(first)..start_of(end)
    }

    /// Each run of so many columns that has bodies: its number, and those. `columns` has each body's.
    #[inline(always)]
    pub(crate) fn runs(
        &self,
        columns: &[u16],
        width: u32,
    ) -> impl Iterator<Item = (u32, Range<usize>)> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let run = u32::from(*columns.get(start)?) / width;
            let end = self.columns(0, (run + 1) * width).end;
            Some((run, std::mem::replace(&mut start, end)..end))
        })
    }

    /// The bodies whose x may be in a range.
    #[inline(always)]
    pub(crate) fn between(&self, low: u32, high: u32) -> Range<usize> {
        self.columns(low / COLUMN, high / COLUMN + 1)
    }

    #[inline(always)]
    pub(crate) fn prefetch_starts(&self, low: u32, high: u32) {
        for x in [low, high] {
            prefetch(&self.starts, (x / COLUMN).wrapping_sub(self.first_column) as usize);
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch_between(&self, low: u32, high: u32) {
        let Range { start, end } = self.between(low, high);
        for place in [start, start.midpoint(end), end] {
            for field in [&self.xs, &self.ys, &self.marks] {
                prefetch(field, place);
            }
        }
    }

    pub(super) fn resize(&mut self, count: usize) {
        for field in [&mut self.xs, &mut self.ys, &mut self.girths, &mut self.marks] {
            resize(field, count + SPARE);
        }
        resize(&mut self.slots, count + SPARE);
    }
}

/// Gives memory back when most of it is idle: an army passes through every strip in time.
pub(super) fn resize<T: Clone + Default>(items: &mut Vec<T>, count: usize) {
    items.resize(count, T::default());
    if items.capacity() > 4 * count {
        items.shrink_to(2 * count);
    }
}

impl Bins {
    #[inline(always)]
    fn row(&self, place: usize) -> usize {
        usize::from(self.ys[place]) / METRE as usize % ROWS
    }

    /// A bit for each row in which this column is over the cap.
    fn overfull_rows(&self, column: Range<usize>) -> u32 {
        if column.len() <= MAX_SOURCES {
            return 0;
        }
        let (mut counts, mut rows) = ([0; ROWS], 0);
        for row in column.map(|place| self.row(place)) {
            counts[row] += 1;
            rows |= u32::from(counts[row] > MAX_SOURCES) << row;
        }
        rows
    }

    /// In a cell that is over the cap, keeps the lowest `Id` of each of eight sorts: by the team's
    /// last bit, and the `Id`'s last two. None if there is no such cell.
    pub(super) fn capped(&self, members: &Members) -> Option<Bins> {
        let columns = || self.starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize);
        columns().find(|column| self.overfull_rows(column.clone()) != 0)?;
        let (mut kept, mut starts) = (Vec::new(), vec![0]);
        for column in columns() {
            let overfull = self.overfull_rows(column.clone());
            if overfull == 0 {
                kept.extend(column);
            } else {
                let mut lowest = [[(u64::MAX, None); MAX_SOURCES]; ROWS];
                for place in column {
                    if overfull >> self.row(place) & 1 == 0 {
                        kept.push(place);
                        continue;
                    }
                    let (id, team) = (members.id(self.slots[place]).get(), self.marks[place] >> 8);
                    let best =
                        &mut lowest[self.row(place)][usize::from(team & 1) * 4 + (id & 3) as usize];
                    if id <= best.0 {
                        *best = (id, Some(place));
                    }
                }
                kept.extend(lowest.as_flattened().iter().filter_map(|(_, place)| *place));
            }
            starts.push(kept.len() as u32);
        }
        let pick = |field: &[u16]| kept.iter().map(|&place| field[place]).collect();
        let mut bins = Bins {
            xs: pick(&self.xs),
            ys: pick(&self.ys),
            girths: pick(&self.girths),
            marks: pick(&self.marks),
            slots: kept.iter().map(|&place| self.slots[place]).collect(),
            first_column: self.first_column,
            starts,
        };
        bins.resize(kept.len());
        Some(bins)
    }
}
