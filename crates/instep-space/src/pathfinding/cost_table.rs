//! Tables of costs between portals, and the three loops that all routing comes down to.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x8};

/// The cost where there is no way: 30 bits, all set. It is above any map's longest path, and twice it still fits.
pub(super) const FAR: i32 = i32::MAX / 2;
const LANES: usize = 8;

/// The length of a list of costs, filled up to whole vectors.
pub(super) fn padded(count: usize) -> usize {
    count.next_multiple_of(LANES)
}

/// A row of costs for each of some portals, while it is worked out.
pub(super) struct TableBuilder {
    height: usize,
    width: usize,
    costs: Vec<i32>,
}

impl TableBuilder {
    pub(super) fn new(height: usize, columns: usize) -> TableBuilder {
        TableBuilder { height, width: padded(columns), costs: vec![FAR; height * padded(columns)] }
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &[i32] {
        &self.costs[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, row: usize) -> &mut [i32] {
        &mut self.costs[row * self.width..][..self.width]
    }

    /// Lets every way in this table and in `outer` pass through the portals of this table's rows,
    /// whose columns come after those of `outer`. It is Floyd and Warshall's method.
    pub(super) fn close(&mut self, outer: &mut TableBuilder, level: Level) {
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
                let vectors = outer.row_mut(row).as_chunks_mut::<LANES>().0;
                let (fours, rest) = vectors.as_chunks_mut::<4>();
                let done = 4 * fours.len();
                for (place, four) in fours.iter_mut().enumerate() {
                    self.pass_through(simd, row, 4 * place, four);
                }
                for (place, one) in rest.iter_mut().enumerate() {
                    self.pass_through(simd, row, done + place, std::array::from_mut(one));
                }
            }
        });
    }

    /// Lowers some vectors of costs from one portal, by the ways through those of this table's rows.
    /// They stay in registers meanwhile.
    #[inline(always)]
    fn pass_through<S: Simd, const N: usize>(
        &self,
        simd: S,
        from: usize,
        first: usize,
        costs: &mut [[i32; LANES]; N],
    ) {
        let mut least = [i32x8::splat(simd, 0); N];
        for place in 0..N {
            least[place] = load(simd, &costs[place]);
        }
        for via in self.costs.chunks_exact(self.width) {
            let (cost, links) = (via[from], &vectors(via)[first..][..N]);
            for place in 0..N {
                least[place] = least[place].min(load(simd, &links[place]) + cost);
            }
        }
        for place in 0..N {
            least[place].store_array(&mut costs[place]);
        }
    }

    pub(super) fn finish(self) -> Arc<CostTable> {
        let TableBuilder { height, width, costs } = self;
        let fits = costs
            .iter()
            .fold(true, |all, &cost| all & ((cost >= FAR) | (cost <= i32::from(i16::MAX))));
        let short = |&cost: &i32| if cost >= FAR { -1 } else { cost as i16 };
        let costs = if fits {
            Stored::Short(costs.iter().map(short).collect())
        } else {
            Stored::Long(costs.into())
        };
        Arc::new(CostTable { height, width, costs })
    }
}

/// A finished [`TableBuilder`].
#[derive(PartialEq, Eq)]
pub(super) struct CostTable {
    height: usize,
    width: usize,
    costs: Stored,
}

/// A route's time goes on fetching tables, so they are kept short if all their costs fit.
#[derive(PartialEq, Eq)]
enum Stored {
    Short(Box<[i16]>),
    Long(Box<[i32]>),
}

trait Cost: Copy {
    fn get(self) -> i32;
}

impl Cost for i32 {
    #[inline(always)]
    fn get(self) -> i32 {
        self
    }
}

/// −1 stands for [`FAR`].
impl Cost for i16 {
    #[inline(always)]
    fn get(self) -> i32 {
        i32::from(self) & FAR
    }
}

macro_rules! with_costs {
    ($table:expr, $costs:ident => $work:expr) => {
        match &$table.costs {
            Stored::Short($costs) => $work,
            Stored::Long($costs) => $work,
        }
    };
}

impl CostTable {
    pub(super) fn height(&self) -> usize {
        self.height
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    /// Lowers `costs` to some columns of a row.
    #[inline]
    pub(super) fn lower(&self, row: usize, columns: Range<usize>, costs: &mut [i32]) {
        with_costs!(self, links => {
            let links = &links[row * self.width..][columns];
            costs.iter_mut().zip(links).for_each(|(cost, link)| *cost = link.get().min(*cost))
        })
    }

    /// Lowers `costs` by what is offered for a run of portals, whose first has this row and column.
    pub(super) fn spread(
        &self,
        offers: &[i32],
        (row, column): (usize, usize),
        costs: &mut [i32],
        level: Level,
    ) {
        dispatch!(level, simd => with_costs!(self, links => {
            for (index, &offer) in offers.iter().enumerate() {
                // Otherwise it was reached as cheaply through another, and so was all beyond it.
                if offer < costs[column + index] {
                    relax(simd, costs, &links[(row + index) * self.width..][..self.width], offer);
                }
            }
        }));
    }

    /// Lowers the cost of each row's portal by the ways to those of the first columns.
    pub(super) fn gather(&self, known: &[i32], costs: &mut [i32], level: Level) {
        dispatch!(level, simd => with_costs!(self, links => {
            for (row, cost) in costs[..self.height].iter_mut().enumerate() {
                let mut least = i32x8::splat(simd, *cost);
                let links = vectors(&links[row * self.width..][..self.width]);
                for (known, link) in vectors(known).iter().zip(links) {
                    least = least.min(load(simd, link) + load(simd, known));
                }
                *cost = least.reduce_min();
            }
        }));
    }
}

#[inline(always)]
fn vectors<C>(costs: &[C]) -> &[[C; LANES]] {
    costs.as_chunks().0
}

#[inline(always)]
fn load<S: Simd>(simd: S, costs: &[impl Cost; LANES]) -> i32x8<S> {
    i32x8::from_fn(
        simd,
        #[inline(always)]
        |lane| costs[lane].get(),
    )
}

/// Lowers each of `costs` to `cost` and its link together.
#[inline(always)]
fn relax<S: Simd>(simd: S, costs: &mut [i32], links: &[impl Cost], cost: i32) {
    if cost < FAR {
        for (costs, links) in costs.as_chunks_mut().0.iter_mut().zip(vectors(links)) {
            (load(simd, links) + cost).min(i32x8::load_array_ref(simd, costs)).store_array(costs);
        }
    }
}
