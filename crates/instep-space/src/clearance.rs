//! How far each cell is from a blocked one.

use instep_core::engine::prefetch;

use crate::{Cell, Terrain};

/// Cells are stored in squares of this side, each one cache line: those who read them are crowds.
const SQUARE: usize = 8;
/// Clearance is not measured beyond this, so a change reaches no farther.
pub(crate) const MAX_CLEARANCE: u8 = 8;

/// The clearance that a body needs at its centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Size {
    Small = 1,
    Large = 2,
}

/// For each cell, the columns or rows to the nearest blocked one. Off the map is blocked.
#[derive(Clone, Default)]
pub(crate) struct Clearance {
    pub(crate) width: u16,
    pub(crate) height: u16,
    /// The cells in a row of squares.
    stride: usize,
    cells: Vec<u8>,
}

impl Clearance {
    pub(crate) fn of(terrain: &Terrain) -> Clearance {
        let (width, height) = (terrain.width(), terrain.height());
        let stride = usize::from(width).next_multiple_of(SQUARE) * SQUARE;
        let cells = vec![0; stride * usize::from(height).div_ceil(SQUARE)];
        let mut clearance = Clearance { width, height, stride, cells };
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
        let (x, y) = (usize::from(x as u16), usize::from(y as u16));
        y / SQUARE * self.stride + (x / SQUARE * SQUARE + y % SQUARE) * SQUARE + x % SQUARE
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

    /// Opens or blocks each cell of a rectangle, given whether it was open. Gives what changed.
    pub(crate) fn mark(
        &mut self,
        (low, high): (Cell, Cell),
        is_open: impl Fn(Cell, bool) -> bool,
    ) -> Option<(Cell, Cell)> {
        let mut changed: Option<(Cell, Cell)> = None;
        for cell in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| Cell { x, y })) {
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
        for y in rows.clone() {
            for x in columns.clone() {
                let place = self.place(x, y);
                self.cells[place] = self.cells[place].min(1) * MAX_CLEARANCE;
            }
        }
        rows.clone().for_each(|y| self.sweep(columns.clone(), y, -1));
        rows.rev().for_each(|y| self.sweep(columns.clone().rev(), y, 1));
    }

    /// Lowers some cells of a row by their neighbours that the sweep has passed.
    fn sweep(&mut self, columns: impl Iterator<Item = i32>, y: i32, back: i32) {
        let mut columns = columns.peekable();
        let Some(&first) = columns.peek() else { return };
        let mut before = self.at(first + back, y);
        let mut passed = [0, self.at(first + back, y + back), self.at(first, y + back)];
        for x in columns {
            passed = [passed[1], passed[2], self.at(x - back, y + back)];
            let place = self.place(x, y);
            let cell = &mut self.cells[place];
            before = (*cell).min(passed[0].min(passed[1]).min(passed[2]).min(before) + 1);
            *cell = before;
        }
    }
}
