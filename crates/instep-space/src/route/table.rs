//! Tables of costs between portals, and the three loops that all routing comes down to.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x8};

/// The cost where there is no way. It is above any map's longest path, and twice it still fits.
pub(super) const FAR: i32 = i32::MAX / 2;
const LANES: usize = 8;

/// The length of a list of costs, filled up to whole vectors.
pub(super) fn padded(count: usize) -> usize {
    count.next_multiple_of(LANES)
}

/// A row of costs for each of some portals.
#[derive(PartialEq, Eq)]
pub(super) struct Table {
    height: usize,
    width: usize,
    costs: Vec<i32>,
}

impl Table {
    pub(super) fn new(height: usize, columns: usize) -> Table {
        Table { height, width: padded(columns), costs: vec![FAR; height * padded(columns)] }
    }

    pub(super) fn height(&self) -> usize {
        self.height
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> &[i32] {
        &self.costs[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, row: usize) -> &mut [i32] {
        &mut self.costs[row * self.width..][..self.width]
    }

    /// Lets every way in this table and in `outer` pass through the portals of this table's rows,
    /// whose columns come after those of `outer`. It is Floyd and Warshall's method.
    pub(super) fn close(&mut self, outer: &mut Table, level: Level) {
        let mut pivot = vec![FAR; self.width];
        dispatch!(level, simd => {
            for via in 0..self.height {
                pivot.copy_from_slice(self.row(via));
                for row in 0..self.height {
                    let cost = self.row(row)[outer.width + via];
                    relax(simd, self.row_mut(row), &pivot, cost);
                }
            }
            for row in 0..outer.height {
                for via in 0..self.height {
                    relax(simd, outer.row_mut(row), self.row(via), self.row(via)[row]);
                }
            }
        });
    }

    /// Lowers `costs` by what is offered for a run of portals, whose first has this row and column.
    pub(super) fn spread(
        &self,
        offers: &[i32],
        (row, column): (usize, usize),
        costs: &mut [i32],
        level: Level,
    ) {
        dispatch!(level, simd => {
            for (index, &offer) in offers.iter().enumerate() {
                // Otherwise it was reached as cheaply through another, and so was all beyond it.
                if offer < costs[column + index] {
                    relax(simd, costs, self.row(row + index), offer);
                }
            }
        });
    }

    /// Lowers the cost of each row's portal by the ways to those of the first columns.
    pub(super) fn gather(&self, known: &[i32], costs: &mut [i32], level: Level) {
        dispatch!(level, simd => {
            for (row, cost) in costs[..self.height].iter_mut().enumerate() {
                let mut least = i32x8::splat(simd, *cost);
                for (known, link) in vectors(known).iter().zip(vectors(self.row(row))) {
                    let link = i32x8::load_array_ref(simd, link);
                    least = least.min(link + i32x8::load_array_ref(simd, known));
                }
                *cost = least.reduce_min();
            }
        });
    }
}

#[inline(always)]
fn vectors(costs: &[i32]) -> &[[i32; LANES]] {
    costs.as_chunks().0
}

/// Lowers each of `costs` to `cost` and its link together.
#[inline(always)]
fn relax<S: Simd>(simd: S, costs: &mut [i32], links: &[i32], cost: i32) {
    if cost < FAR {
        for (costs, links) in costs.as_chunks_mut().0.iter_mut().zip(vectors(links)) {
            let offers = i32x8::load_array_ref(simd, links) + cost;
            offers.min(i32x8::load_array_ref(simd, costs)).store_array(costs);
        }
    }
}
