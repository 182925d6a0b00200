//! Buckets for a counting sort by place.

use std::ops::Range;

use instep_core::prefetch;

use crate::geometry::{METRE_BITS, Point};

/// A grid wraps after at most two to this power of steps, which is the side of the largest map.
const WRAP_BITS: u32 = METRE_BITS + 12;

/// A grid whose buckets have sides of 2^`SHIFT` steps. It wraps round on both axes, so that its size
/// follows the number of items and not the map. A bucket can therefore hold items from far away.
///
/// It gives the places of items, which its owner keeps. Each bucket also has `FLAGS` bits for the owner.
pub(super) struct Grid<const SHIFT: u32, const FLAGS: u32> {
    pub(super) buckets: Buckets<SHIFT>,
    /// A zero, and then row by row where each bucket ends, over its flags.
    ends: Vec<u32>,
}

impl<const SHIFT: u32, const FLAGS: u32> Default for Grid<SHIFT, FLAGS> {
    fn default() -> Self {
        Grid { buckets: Buckets::default(), ends: vec![0; 2] }
    }
}

/// Finds buckets, with all that it needs in registers.
#[derive(Clone, Copy, Default)]
pub(super) struct Buckets<const SHIFT: u32> {
    column_bits: u32,
    column_mask: usize,
    row_mask: usize,
}

impl<const SHIFT: u32> Buckets<SHIFT> {
    #[inline(always)]
    pub(super) fn of(self, at: Point) -> usize {
        self.at(at.x >> SHIFT, at.y >> SHIFT)
    }

    #[inline(always)]
    pub(super) fn at(self, column: i64, row: i64) -> usize {
        (row as usize & self.row_mask) << self.column_bits | column as usize & self.column_mask
    }

    /// The rows from one y to another. None comes twice.
    #[inline(always)]
    pub(super) fn rows(self, top: i64, bottom: i64) -> Range<i64> {
        top >> SHIFT..(bottom >> SHIFT).min((top >> SHIFT) + self.row_mask as i64) + 1
    }
}

impl<const SHIFT: u32, const FLAGS: u32> Grid<SHIFT, FLAGS> {
    /// What one item adds to a bucket's count, or to its next place.
    pub(super) const ONE: u32 = 1 << FLAGS;

    pub(super) fn copy_from(&mut self, source: &Self) {
        self.buckets = source.buckets;
        self.ends.clone_from(&source.ends);
    }

    /// The first step of a counting sort, into about so many buckets. The caller counts each bucket's
    /// items in the slice, and sets its flags.
    pub(super) fn begin(&mut self, count: usize) -> (Buckets<SHIFT>, &mut [u32]) {
        let bits = count.next_power_of_two().ilog2().min(2 * (WRAP_BITS - SHIFT));
        let (column_bits, row_bits) = (bits.div_ceil(2), bits / 2);
        let [column_mask, row_mask] = [column_bits, row_bits].map(|bits| (1 << bits) - 1);
        self.buckets = Buckets { column_bits, column_mask, row_mask };
        self.ends.clear();
        self.ends.resize((1 << bits) + 1, 0);
        (self.buckets, &mut self.ends[1..])
    }

    /// The second step. The caller puts each item at its bucket's next place, and counts it again.
    pub(super) fn places(&mut self) -> &mut [u32] {
        let mut total = 0;
        for end in &mut self.ends {
            let flags = *end % Self::ONE;
            total += std::mem::replace(end, total | flags) - flags;
        }
        &mut self.ends[1..]
    }

    /// The lowest `FLAGS` bits are the bucket's flags.
    #[inline(always)]
    pub(super) fn flags(&self, column: i64, row: i64) -> u32 {
        self.ends[self.buckets.at(column, row) + 1]
    }

    /// The items of a row of buckets from one column to another, or to where the row wraps. It also
    /// gives the column after those.
    #[inline(always)]
    pub(super) fn run(&self, row: i64, first: i64, last: i64) -> (Range<usize>, i64) {
        let (bucket, end) =
            (self.buckets.at(first, row), last.min(first | self.buckets.column_mask as i64) + 1);
        let place = |bucket: usize| (self.ends[bucket] >> FLAGS) as usize;
        (place(bucket)..place(bucket + (end - first).max(0) as usize), end)
    }

    /// Gives the items of a row of buckets from one x to another: before the wrap, and after it.
    #[inline(always)]
    pub(super) fn each_run(
        &self,
        row: i64,
        [left, right]: [i64; 2],
        mut visit: impl FnMut(Range<usize>),
    ) {
        let mut column = left >> SHIFT;
        let last = (right >> SHIFT).min(column + self.buckets.column_mask as i64);
        while column <= last {
            let run;
            (run, column) = self.run(row, column, last);
            visit(run);
        }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, column: i64, row: i64) {
        prefetch(&self.ends, self.buckets.at(column, row));
    }
}
