//! One chunk of bodies, sorted by row.

use instep_core::{Id, prefetch};

use super::members::{Columns, Limits, METRE, Slot};
use crate::Body;
use crate::body::INSISTS;

/// A body in fine units.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    /// x, and in the highest nine bits the girth.
    x_and_girth: u32,
    /// It wraps, so only near differences mean anything.
    pub(super) y: u16,
    /// The heading in the low byte, and the team in the high.
    pub(super) marks: u16,
    pub(super) slot: Slot,
}

impl Entry {
    #[inline(always)]
    pub(super) fn x(&self) -> u32 {
        self.x_and_girth & 0x7F_FFFF
    }

    /// Twice the radius, and one more if the body insists on passing.
    #[inline(always)]
    pub(super) fn girth(&self) -> u16 {
        (self.x_and_girth >> 23) as u16
    }
}

#[derive(Default)]
pub(super) struct SortedChunk {
    entries: Vec<Entry>,
    /// For each row of the map, and one more.
    row_starts: Vec<u32>,
    /// The least and the greatest x.
    pub(super) span: (u32, u32),
    pub(super) widest: u8,
}

/// Turns counts into where each run starts. Placing a run's items then leaves where the next starts.
fn accumulate(counts: &mut [u32]) {
    let mut total = 0;
    for count in counts {
        total += std::mem::replace(count, total);
    }
}

impl SortedChunk {
    /// Sorts a chunk whose first slot is `first`, and copies it.
    pub(super) fn fill(
        &mut self,
        (ids, bodies): Columns<'_>,
        (id_copies, copies): (&mut [Id], &mut [Body]),
        first: Slot,
        limits: Limits,
    ) {
        /// Enough rows to cover a wait for memory.
        const AHEAD: usize = 128;
        self.row_starts.clear();
        self.row_starts.resize((limits.1 / METRE) as usize + 2, 0);
        self.entries.resize(bodies.len(), Entry::default());
        // As slices, whose lengths stay in registers.
        let (nexts, entries) = (&mut self.row_starts[1..], self.entries.as_mut_slice());
        let (mut low, mut high, mut widest) = (u32::MAX, 0, 0);
        for (row, (body, copy)) in bodies.iter().zip(&mut *copies).enumerate() {
            prefetch(bodies, row + AHEAD);
            prefetch(entries, row);
            let (x, y) = limits.place(body.at);
            (low, high, widest) = (low.min(x), high.max(x), widest.max(body.fine_radius()));
            nexts[(y / METRE) as usize] += 1;
            *copy = *body;
        }
        (self.span, self.widest) = ((low, high), widest);
        accumulate(nexts);
        for ((row, body), slot) in copies.iter().enumerate().zip(first.0..) {
            prefetch(ids, row);
            prefetch(id_copies, row);
            let (x, y) = limits.place(body.at);
            let next = &mut nexts[(y / METRE) as usize];
            entries[std::mem::replace(next, *next + 1) as usize] = Entry {
                x_and_girth: x
                    | u32::from(body.fine_radius()) << 24
                    | u32::from(body.stance & INSISTS) << 23,
                y: y as u16,
                marks: u16::from_le_bytes([body.heading, body.team]),
                slot: Slot(slot),
            };
        }
        id_copies.iter_mut().zip(ids).for_each(|(copy, id)| *copy = *id);
    }

    /// The entries in a range of rows.
    #[inline(always)]
    pub(super) fn rows(&self, first: u32, end: u32) -> &[Entry] {
        let start_of =
            |row: u32| self.row_starts[(row as usize).min(self.row_starts.len() - 1)] as usize;
        &self.entries[start_of(first)..start_of(end)]
    }
}
