//! How far each cell is from a blocked one, and whether a straight line is clear.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use instep_core::prefetch;

use crate::cell::{Rectangle, SQUARE, STEPS, place_in_squares, step_length};
use crate::point::{Point, SHIFT};
use crate::weights::Weights;
use crate::{Cell, MAX_MAP_SIDE, Terrain};

/// Clearance is not measured beyond this, so a change reaches no farther.
pub(crate) const MAX_CLEARANCE: u8 = 8;

/// The clearance that a body needs at its centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Size {
    Small = 1,
    Large = 2,
}

/// Gathers eight bytes, each 0 or 1, into the bits of one.
#[inline(always)]
pub(crate) fn lowest_bits(bytes: u64) -> u8 {
    (bytes.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

/// Where some cells are stored.
pub(crate) struct Places<const N: usize>([u32; N]);

/// For each cell, the columns or rows to the nearest blocked one. Off the map is blocked.
#[derive(Clone, Default)]
pub(crate) struct Clearance {
    pub(crate) width: u16,
    pub(crate) height: u16,
    /// The cells in a row of squares.
    stride: usize,
    cells: Vec<u8>,
    /// What each cell costs, unless all cost the same.
    pub(crate) weights: Option<Arc<Weights>>,
}

impl Clearance {
    pub(crate) fn of(terrain: &Terrain) -> Clearance {
        let (width, height) = (terrain.width(), terrain.height());
        let stride = usize::from(width).next_multiple_of(SQUARE) * SQUARE;
        let cells = vec![0; stride * usize::from(height).div_ceil(SQUARE)];
        let mut clearance = Clearance { width, height, stride, cells, weights: None };
        for cell in terrain.cells() {
            let place = clearance.place(cell.x.into(), cell.y.into());
            clearance.cells[place] = terrain.is_open(cell).into();
        }
        clearance.measure(Cell::default(), Cell::new(width.into(), height.into()));
        clearance
    }

    /// Where a cell would be. Off the map it means nothing.
    #[inline(always)]
    fn place(&self, x: i32, y: i32) -> usize {
        place_in_squares(x, y, self.stride)
    }

    #[inline(always)]
    fn index(&self, x: i32, y: i32) -> Option<usize> {
        ((x as u32) < u32::from(self.width) && (y as u32) < u32::from(self.height))
            .then(|| self.place(x, y))
    }

    #[inline(always)]
    pub(crate) fn at(&self, x: i32, y: i32) -> u8 {
        self.index(x, y).map_or(0, |index| self.cells[index])
    }

    /// Finds the cells of at most `N` points, and asks for them from memory.
    #[inline(always)]
    pub(crate) fn find_each<const N: usize>(
        &self,
        points: impl Iterator<Item = Point>,
    ) -> Places<N> {
        const SIDE: u32 = SQUARE as u32;
        let (width, height) = (u32::from(self.width), u32::from(self.height));
        let mut all = [u32::MAX; N];
        for (place, Point { x, y }) in all.iter_mut().zip(points) {
            let (x, y) = (x.0 as u32 >> SHIFT, y.0 as u32 >> SHIFT);
            let within = (x / SIDE * SIDE * SIDE) | (y % SIDE * SIDE) | (x % SIDE);
            let index = (y / SIDE).wrapping_mul(self.stride as u32).wrapping_add(within);
            *place = select_unpredictable((x < width) & (y < height), index, u32::MAX);
        }
        all.iter().for_each(|&place| prefetch(&self.cells, place as usize));
        Places(all)
    }

    /// The clearance of each of those cells.
    #[inline(always)]
    pub(crate) fn at_each<const N: usize>(&self, Places(places): &Places<N>) -> [u8; N] {
        let (cells, mut all) = (self.cells.as_slice(), [0; N]);
        for (clearance, &place) in all.iter_mut().zip(places) {
            *clearance = cells.get(place as usize).copied().unwrap_or(0);
        }
        all
    }

    /// The square whose first cell this is, row by row, unless it is off the map.
    #[inline(always)]
    pub(crate) fn square(&self, first: Cell) -> Option<&[u8; SQUARE * SQUARE]> {
        self.cells[self.index(first.x.into(), first.y.into())?..].first_chunk()
    }

    /// A bit for each of a row's cells in one square that admits a body. `x` is the square's first column.
    #[inline(always)]
    pub(crate) fn admitted_in_square(&self, x: i32, y: i32, size: Size) -> u32 {
        const ONES: u64 = u64::MAX / 0xFF;
        let row = self.index(x, y).and_then(|index| self.cells[index..].first_chunk::<SQUARE>());
        let sums = u64::from_le_bytes(*row.unwrap_or(&[0; SQUARE])) + ONES * (0x80 - size as u64);
        lowest_bits(sums >> 7 & ONES).into()
    }

    /// Hints that a cell will soon be read.
    #[inline(always)]
    pub(crate) fn prefetch(&self, cell: Cell) {
        prefetch(&self.cells, self.place(cell.x.into(), cell.y.into()));
    }

    #[inline(always)]
    pub(crate) fn contains(&self, cell: Cell) -> bool {
        self.index(cell.x.into(), cell.y.into()).is_some()
    }

    #[inline(always)]
    pub(crate) fn admits(&self, cell: Cell, size: Size) -> bool {
        self.at(cell.x.into(), cell.y.into()) >= size as u8
    }

    /// The cells that a body can step to without cutting a corner, and what each step costs.
    pub(crate) fn steps(&self, from: Cell, size: Size) -> impl Iterator<Item = (Cell, i32)> {
        let open = STEPS.map(|(dx, dy)| self.admits(from.offset(dx, dy), size));
        let is_clear = move |&step: &usize| {
            let (dx, dy) = STEPS[step];
            open[step] && (step < 4 || open[usize::from(dx < 0)] && open[2 + usize::from(dy < 0)])
        };
        (0..STEPS.len())
            .filter(is_clear)
            .map(move |step| (from.offset(STEPS[step].0, STEPS[step].1), step_length(step)))
    }

    /// Opens or blocks each cell of a rectangle, given whether it was open. Gives what changed.
    pub(crate) fn mark(
        &mut self,
        (low, high): Rectangle,
        is_open: impl Fn(Cell, bool) -> bool,
    ) -> Option<Rectangle> {
        let mut changed: Option<Rectangle> = None;
        for cell in low.through(high) {
            let Some(index) = self.index(cell.x.into(), cell.y.into()) else { continue };
            let was_open = self.cells[index] > 0;
            if is_open(cell, was_open) != was_open {
                self.cells[index] = (!was_open).into();
                let (first, last) = changed.unwrap_or((cell, cell));
                changed = Some((
                    Cell { x: first.x.min(cell.x), ..first },
                    Cell { x: last.x.max(cell.x), ..cell },
                ));
            }
        }
        changed.inspect(|&(low, high)| self.measure(low, high))
    }

    /// Measures again around a rectangle in which cells were opened or blocked: one sweep down,
    /// and one back up. Cells outside the window are right already.
    fn measure(&mut self, low: Cell, high: Cell) {
        let reach = i32::from(MAX_CLEARANCE);
        let span = |low: i16, high: i16, side: u16| {
            (i32::from(low) - reach).max(0)..(i32::from(high) + reach + 1).min(side.into())
        };
        let (columns, rows) = (span(low.x, high.x, self.width), span(low.y, high.y, self.height));
        // In whole squares, whose rows are copied as words. Beyond the map those hold zeros.
        let side = SQUARE as i32;
        let columns = columns.start / side * side..(columns.end + side - 1) / side * side;
        self.sweep(&columns, rows.clone(), true);
        self.sweep(&columns, rows.rev(), false);
    }

    /// Lowers each cell by its neighbours that the sweep has passed. Going down, it starts afresh.
    fn sweep(&mut self, columns: &Range<i32>, rows: impl Iterator<Item = i32>, is_down: bool) {
        let mut rows = rows.peekable();
        let Some(first) = rows.peek().map(|y| if is_down { y - 1 } else { y + 1 }) else { return };
        // Each has one more cell at both ends.
        let mut passed =
            Vec::from_iter((columns.start - 1..=columns.end).map(|x| self.at(x, first)));
        let (mut row, end) = (passed.clone(), passed.len() - 1);
        for y in rows {
            (row[0], row[end]) = (self.at(columns.start - 1, y), self.at(columns.end, y));
            let (first, before) =
                (self.place(columns.start, y), row[if is_down { 0 } else { end }]);
            let (stored, cells) = (&mut self.cells[first..], &mut row[1..end]);
            for (cells, square) in
                cells.as_chunks_mut::<SQUARE>().0.iter_mut().zip(stored.chunks(SQUARE * SQUARE))
            {
                cells.copy_from_slice(&square[..SQUARE]);
            }
            for (cell, three) in cells.iter_mut().zip(passed.windows(3)) {
                let most = if is_down && *cell > 0 { MAX_CLEARANCE } else { *cell };
                *cell = most.min(three[0].min(three[1]).min(three[2]) + 1);
            }
            let lower = |before: u8, cell: &mut u8| {
                *cell = (*cell).min(before + 1);
                *cell
            };
            if is_down {
                cells.iter_mut().fold(before, lower);
            } else {
                cells.iter_mut().rfold(before, lower);
            }
            for (cells, square) in
                cells.as_chunks::<SQUARE>().0.iter().zip(stored.chunks_mut(SQUARE * SQUARE))
            {
                square[..SQUARE].copy_from_slice(cells);
            }
            std::mem::swap(&mut passed, &mut row);
        }
    }

    /// Whether a body can walk straight from one cell's centre to another's. In open ground
    /// the test skips ahead by the clearance.
    #[inline(always)]
    pub(crate) fn is_straight(&self, from: Cell, to: Cell, size: Size) -> bool {
        let (dx, dy) = from.to(to);
        let room = i32::from(self.at(from.x.into(), from.y.into())) - size as i32;
        dx.abs().max(dy.abs()) <= room || self.trace_line(from, to, size)
    }

    #[inline(never)]
    fn trace_line(&self, from: Cell, to: Cell, size: Size) -> bool {
        let (dx, dy) = from.to(to);
        let (length, rise) =
            (dx.unsigned_abs().max(dy.unsigned_abs()), dx.unsigned_abs().min(dy.unsigned_abs()));
        let (along, across) = if dx.abs() >= dy.abs() {
            ((dx.signum(), 0), (0, dy.signum()))
        } else {
            ((0, dy.signum()), (dx.signum(), 0))
        };
        let cell = |step: u32, side: u32| {
            let (step, side) = (step as i32, side as i32);
            (
                i32::from(from.x) + step * along.0 + side * across.0,
                i32::from(from.y) + step * along.1 + side * across.1,
            )
        };
        let spare = |step: u32, side: u32| {
            let (x, y) = cell(step, side);
            i32::from(self.at(x, y)) - size as i32
        };
        // No map is so large, and with this the products below fit.
        if length > u32::from(MAX_MAP_SIDE) {
            return false;
        }
        let (slope, mut step) = ((rise << 16) / length.max(1), 0);
        // Each probe hangs on the one before, so their squares are asked for at once.
        for step in (SQUARE as u32..length).step_by(SQUARE) {
            let (x, y) = cell(step, (step * slope) >> 16);
            prefetch(&self.cells, self.place(x, y));
        }
        while step <= length {
            // Within a cell of the line, which is close enough to skip ahead by.
            let room = spare(step, (step * slope + (1 << 15)) >> 16);
            if room < 1 {
                // The first and last cell that the line touches in this column.
                let first = ((2 * step).saturating_sub(1) * rise + length).saturating_sub(1)
                    / (2 * length).max(1);
                let last = ((2 * step + 1).min(2 * length) * rise + length) / (2 * length).max(1);
                if (first..=last).any(|side| spare(step, side) < 0) {
                    return false;
                }
            }
            step += room.max(1) as u32;
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use instep_core::{Draws, Random};

    use super::{Clearance, MAX_CLEARANCE};
    use crate::{Cell, Terrain};

    #[test]
    fn each_cell_has_its_distance_to_a_blocked_one_after_any_change() {
        for (seed, width, height) in [(1, 61, 45), (2, 48, 40), (3, 1, 1), (4, 7, 33)] {
            let mut draws = Draws::seeded(seed);
            let terrain = Terrain::from_fn(width, height, |_| draws.below(300) > 0);
            let mut grid = Clearance::of(&terrain);
            for _ in 0..12 {
                for cell in terrain.cells() {
                    let meets = |&radius: &u8| {
                        cell.ring(radius.into()).any(|it| grid.at(it.x.into(), it.y.into()) == 0)
                    };
                    let expected = (0..MAX_CLEARANCE).find(meets).unwrap_or(MAX_CLEARANCE);
                    assert_eq!(grid.at(cell.x.into(), cell.y.into()), expected, "{cell} of {seed}");
                }
                let [x, y, side] = [width, height, 20].map(|most| draws.below(most.into()) as i32);
                let (low, opens) = (Cell::new(x - 3, y - 3), draws.below(3) > 0);
                let side = if opens { side + 10 } else { side / 5 };
                grid.mark((low, low.offset(side, side)), |_, _| opens);
            }
        }
    }
}
