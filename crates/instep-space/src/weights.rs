//! What each cell costs one class of mover to cross.

use std::array;

use instep_core::{Fx, MeterBatch};

use crate::cell::{DIAGONAL, Rectangle, STRAIGHT};
use crate::terrain::LETTERS;
use crate::{Cell, Class, Terrain};

/// The least weight is kept for each square of this side.
pub(crate) const SQUARE: i32 = 8;
/// Lengths have this many fractional bits.
const LENGTH_BITS: u32 = 8;

/// The cost of a step between two cells of these weights. Half of it is walked in each.
#[inline(always)]
pub(crate) fn step_cost(from: i32, to: i32, is_diagonal: bool) -> i32 {
    let length = if is_diagonal { DIAGONAL } else { STRAIGHT };
    (((from + to) * length) as u32).div_ceil(2 * STRAIGHT as u32) as i32
}

/// A cell's weight is the cost of a straight step on it. The class's fastest surface weighs
/// [`STRAIGHT`], so no route costs less than it would on plain ground.
#[derive(Clone)]
pub(crate) struct Weights {
    width: i32,
    height: i32,
    /// Row by row.
    cells: Vec<u8>,
    least_in_squares: Vec<u8>,
    /// Where the class cannot go, it is the heaviest.
    by_letter: [u8; LETTERS],
    heaviest: u8,
}

impl Weights {
    /// `None` if the class has the same speed wherever it can go.
    pub(crate) fn of(class: &Class, terrain: &Terrain) -> Option<Weights> {
        let speeds: [Fx; LETTERS] = array::from_fn(|letter| class.speed_on_letter(letter as u8));
        let fastest = speeds.into_iter().max()?;
        let weights = speeds.map(|speed| (fastest * STRAIGHT).checked_div(speed).map(Fx::round));
        let heaviest = weights.into_iter().flatten().max().filter(|&most| most > STRAIGHT)?;
        let (width, height) = (i32::from(terrain.width()), i32::from(terrain.height()));
        let squares = ((width - 1) / SQUARE + 1) * ((height - 1) / SQUARE + 1);
        let mut weights = Weights {
            width,
            height,
            cells: vec![0; (width * height) as usize],
            least_in_squares: vec![0; squares as usize],
            by_letter: weights.map(|weight| weight.unwrap_or(heaviest) as u8),
            heaviest: heaviest as u8,
        };
        weights.follow(terrain, (Cell::default(), Cell::new(width - 1, height - 1)));
        Some(weights)
    }

    /// Weighs a rectangle of the map again, and says whether that changed anything.
    pub(crate) fn follow(&mut self, terrain: &Terrain, (low, high): Rectangle) -> bool {
        let mut has_changed = false;
        for cell in low.through(high) {
            let Some(index) = terrain.index(cell) else { continue };
            let weight = self.by_letter[usize::from(terrain.letter(cell))];
            has_changed |= std::mem::replace(&mut self.cells[index], weight) != weight;
        }
        for square in self.square(low).through(self.square(high)) {
            let first = Cell::new(i32::from(square.x) * SQUARE, i32::from(square.y) * SQUARE);
            let cells = first.through(first.offset(SQUARE - 1, SQUARE - 1));
            let least = cells.map(|cell| self.at(cell)).fold(i32::MAX, i32::min);
            let index = self.square_index(square);
            self.least_in_squares[index] = least as u8;
        }
        has_changed
    }

    /// Each weight that a cell can have, once.
    pub(crate) fn kinds(&self) -> Vec<u8> {
        (0..=self.heaviest).filter(|weight| self.by_letter.contains(weight)).collect()
    }

    #[inline(always)]
    pub(crate) fn at(&self, cell: Cell) -> i32 {
        let (x, y) = (i32::from(cell.x), i32::from(cell.y));
        let is_on_map = (0..self.width).contains(&x) && (0..self.height).contains(&y);
        i32::from(if is_on_map { self.cells[(y * self.width + x) as usize] } else { self.heaviest })
    }

    /// The square that holds a cell, or the nearest.
    fn square(&self, cell: Cell) -> Cell {
        let along = |at: i16, side: i32| i32::from(at).clamp(0, side - 1) / SQUARE;
        Cell::new(along(cell.x, self.width), along(cell.y, self.height))
    }

    fn square_index(&self, square: Cell) -> usize {
        (i32::from(square.y) * ((self.width - 1) / SQUARE + 1) + i32::from(square.x)) as usize
    }

    /// No cell within so many columns and rows of this one weighs less.
    pub(crate) fn least_around(&self, cell: Cell, reach: i32) -> i32 {
        let [low, high] = [-reach, reach].map(|by| self.square(cell.offset(by, by)));
        let row = |y| {
            let [first, last] = [low, high].map(|end| self.square_index(Cell { y, ..end }));
            self.least_in_squares[first..=last].iter().copied().fold(u8::MAX, u8::min)
        };
        (low.y..=high.y).map(row).fold(u8::MAX, u8::min).into()
    }

    /// The cost of the straight line between the centres of two cells on the map. Each cell counts by
    /// the length of line in it.
    pub(crate) fn line_cost(&self, from: Cell, to: Cell) -> i32 {
        let (dx, dy) = from.to(to);
        // The line is `whole` long. It enters a new column after each `column`, and a row likewise.
        let (column, row) = (2 * dy.abs().max(1), 2 * dx.abs().max(1));
        let whole = column * row / 2;
        let first_edge = |cells: i32, period: i32| if cells == 0 { whole } else { period / 2 };
        let (mut next_column, mut next_row) = (first_edge(dx, column), first_edge(dy, row));
        let mut index = i32::from(from.y) * self.width + i32::from(from.x);
        let (mut sum, mut passed) = (0, 0);
        while passed < whole {
            let edge = next_column.min(next_row).min(whole);
            sum += (edge - passed) * i32::from(self.cells[index as usize]);
            passed = edge;
            if next_column == edge {
                (index, next_column) = (index + dx.signum(), next_column + column);
            }
            if next_row == edge {
                (index, next_row) = (index + dy.signum() * self.width, next_row + row);
            }
        }
        ((i64::from(sum) * i64::from(length(from, to)) / i64::from(whole)) >> LENGTH_BITS) as i32
    }

    /// Whether no way between two cells on the map can be over a thirtieth cheaper than the straight line.
    pub(crate) fn is_line_cheapest(&self, from: Cell, to: Cell, work: &mut MeterBatch) -> bool {
        let cells = from.octile(to) / STRAIGHT;
        work.charge(cells as u64);
        let weight = self.at(from).min(self.at(to));
        // A cheaper way must have a lighter cell, and get there from one end in half the line's cost.
        from.octile(to) <= STRAIGHT
            || [from, to].iter().all(|&end| self.least_around(end, cells / 2 + 1) >= weight)
                && 30 * self.line_cost(from, to) <= (31 * weight * length(from, to)) >> LENGTH_BITS
    }
}

/// The distance between two cells that are at most 127 apart.
#[inline]
fn length(from: Cell, to: Cell) -> i32 {
    let (dx, dy) = from.to(to);
    (((dx * dx + dy * dy) as u32) << (2 * LENGTH_BITS)).isqrt() as i32
}
