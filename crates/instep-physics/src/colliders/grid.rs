//! Items sorted into buckets.

use instep_core::prefetch;

use crate::geometry::{Point, Rect};

/// A bucket is two to this power times as high as it is wide. A query pays for each row that it
/// visits, and hardly for columns, which are adjacent in memory.
const ASPECT_BITS: u32 = 2;

/// A grid whose buckets are 2^`SHIFT` steps high. It wraps round on both axes, so that its size
/// follows the number of items and not the map. A bucket can therefore hold items from far away.
pub(super) struct Grid<T, const SHIFT: u32> {
    column_bits: u32,
    row_bits: u32,
    /// Where each bucket starts, row by row, and two more.
    starts: Vec<u32>,
    pub(super) items: Vec<T>,
}

impl<T, const SHIFT: u32> Default for Grid<T, SHIFT> {
    fn default() -> Self {
        Grid { column_bits: 0, row_bits: 0, starts: vec![0; 3], items: Vec::new() }
    }
}

impl<T: Copy, const SHIFT: u32> Clone for Grid<T, SHIFT> {
    fn clone(&self) -> Self {
        Grid { starts: self.starts.clone(), items: self.items.clone(), ..*self }
    }

    fn clone_from(&mut self, source: &Self) {
        (self.column_bits, self.row_bits) = (source.column_bits, source.row_bits);
        self.starts.clone_from(&source.starts);
        self.items.clone_from(&source.items);
    }
}

/// Finds buckets, with all that it needs in registers.
#[derive(Clone, Copy)]
pub(super) struct Buckets<const SHIFT: u32> {
    column_bits: u32,
    column_mask: usize,
    row_mask: usize,
}

impl<const SHIFT: u32> Buckets<SHIFT> {
    #[inline(always)]
    pub(super) fn column(x: i64) -> i64 {
        x >> (SHIFT - ASPECT_BITS)
    }

    #[inline(always)]
    pub(super) fn of(self, at: Point) -> usize {
        self.at(Self::column(at.x), at.y >> SHIFT)
    }

    #[inline(always)]
    pub(super) fn at(self, column: i64, row: i64) -> usize {
        (row as usize & self.row_mask) << self.column_bits | column as usize & self.column_mask
    }
}

impl<T: Copy + Default, const SHIFT: u32> Grid<T, SHIFT> {
    /// The first step of a counting sort. The caller adds up each bucket's items in the slice.
    pub(super) fn begin(&mut self, count: usize) -> (Buckets<SHIFT>, &mut [u32]) {
        let bits = (2 * count).next_power_of_two().ilog2();
        self.row_bits = bits.saturating_sub(ASPECT_BITS) / 2;
        self.column_bits = bits - self.row_bits;
        self.starts.clear();
        self.starts.resize((1 << bits) + 2, 0);
        self.items.resize(count, T::default());
        (self.buckets(), &mut self.starts[2..])
    }

    /// The second step. The caller puts each item at its bucket's next place, and adds one to that.
    pub(super) fn places(&mut self) -> (&mut [u32], &mut [T]) {
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        (&mut self.starts[1..], &mut self.items)
    }

    #[inline(always)]
    fn buckets(&self) -> Buckets<SHIFT> {
        let Grid { column_bits, row_bits, .. } = *self;
        Buckets { column_bits, column_mask: (1 << column_bits) - 1, row_mask: (1 << row_bits) - 1 }
    }

    /// The items of a row of buckets from one x to another: before the wrap, and after it.
    #[inline(always)]
    pub(super) fn row(&self, row: i64, left: i64, right: i64) -> [&[T]; 2] {
        let (buckets, [first, last]) =
            (self.buckets(), [left, right].map(Buckets::<SHIFT>::column));
        let count = (last - first).min(buckets.column_mask as i64) as usize + 1;
        let (start, row_start) = (buckets.at(first, row), buckets.at(0, row));
        let row_end = row_start + buckets.column_mask + 1;
        let run = |start: usize, end: usize| {
            &self.items[self.starts[start] as usize..self.starts[end] as usize]
        };
        match (start + count).checked_sub(row_end) {
            None => [run(start, start + count), &[]],
            Some(wrapped) => [run(start, row_end), run(row_start, row_start + wrapped)],
        }
    }

    #[inline(always)]
    pub(super) fn prefetch_start(&self, at: Point) {
        prefetch(&self.starts, self.buckets().of(at));
    }

    #[inline(always)]
    pub(super) fn prefetch_items(&self, at: Point) {
        let start = self.starts[self.buckets().of(at)] as usize;
        prefetch(&self.items, start);
        prefetch(&self.items, start + 64 / size_of::<T>());
    }

    /// The items of the buckets that a rectangle touches. No bucket comes twice.
    #[inline]
    pub(super) fn runs_in(&self, Rect { min, max }: Rect) -> impl Iterator<Item = &[T]> {
        let first = min.y >> SHIFT;
        let end = ((max.y >> SHIFT) + 1).min(first + (1 << self.row_bits));
        (first..end).flat_map(move |row| self.row(row, min.x, max.x))
    }
}
