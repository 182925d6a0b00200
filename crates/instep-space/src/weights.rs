//! What each cell costs one class of mover to cross.

use std::array;

use instep_core::{Fx, MeterBatch};

use crate::cell::{DIAGONAL, Rectangle, SQUARE, STRAIGHT, place_in_squares};
use crate::terrain::LETTERS;
use crate::{Cell, Class, Terrain};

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
    /// The squares in a row of them.
    columns: usize,
    squares: Vec<[u8; SQUARE * SQUARE]>,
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
        let [columns, rows] = [width, height].map(|side| (side as usize).div_ceil(SQUARE));
        let mut weights = Weights {
            width,
            height,
            columns,
            squares: vec![[heaviest as u8; SQUARE * SQUARE]; columns * rows],
            least_in_squares: vec![0; columns * rows],
            by_letter: weights.map(|weight| weight.unwrap_or(heaviest) as u8),
            heaviest: heaviest as u8,
        };
        weights.follow(terrain, (Cell::default(), Cell::new(width - 1, height - 1)));
        Some(weights)
    }

    /// Weighs a rectangle of the map again, and says whether that changed anything.
    pub(crate) fn follow(&mut self, terrain: &Terrain, (low, high): Rectangle) -> bool {
        let mut has_changed = false;
        for cell in low.through(high).filter(|&cell| terrain.index(cell).is_some()) {
            let (place, weight) =
                (self.place(cell), self.by_letter[usize::from(terrain.letter(cell))]);
            has_changed |=
                std::mem::replace(&mut self.squares.as_flattened_mut()[place], weight) != weight;
        }
        for square in self.square_of(low).through(self.square_of(high)) {
            let index = self.square_index(square);
            self.least_in_squares[index] = self.squares[index].into_iter().fold(u8::MAX, u8::min);
        }
        has_changed
    }

    /// Each weight that a cell can have, once.
    pub(crate) fn kinds(&self) -> Vec<u8> {
        (0..=self.heaviest).filter(|weight| self.by_letter.contains(weight)).collect()
    }

    #[inline(always)]
    fn place(&self, cell: Cell) -> usize {
        place_in_squares(cell.x.into(), cell.y.into(), self.columns * SQUARE * SQUARE)
    }

    #[inline(always)]
    pub(crate) fn at(&self, cell: Cell) -> i32 {
        let is_on_map = (0..self.width).contains(&i32::from(cell.x))
            && (0..self.height).contains(&i32::from(cell.y));
        if is_on_map { self.on_map(cell) } else { self.heaviest.into() }
    }

    #[inline(always)]
    fn on_map(&self, cell: Cell) -> i32 {
        self.squares.as_flattened()[self.place(cell)].into()
    }

    /// The square that holds a cell on the map, row by row.
    #[inline(always)]
    pub(crate) fn square(&self, cell: Cell) -> &[u8; SQUARE * SQUARE] {
        &self.squares[self.place(cell) / (SQUARE * SQUARE)]
    }

    /// The column and the row of the square that holds a cell, or of the nearest.
    fn square_of(&self, cell: Cell) -> Cell {
        let along = |at: i16, side: i32| i32::from(at).clamp(0, side - 1) / SQUARE as i32;
        Cell::new(along(cell.x, self.width), along(cell.y, self.height))
    }

    fn square_index(&self, square: Cell) -> usize {
        square.y as usize * self.columns + square.x as usize
    }

    /// No cell within so many columns and rows of this one weighs less.
    fn least_around(&self, cell: Cell, reach: i32) -> i32 {
        let [low, high] = [-reach, reach].map(|by| self.square_of(cell.offset(by, by)));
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
        let (mut cell, mut sum, mut passed) = (from, 0, 0);
        while passed < whole {
            let edge = next_column.min(next_row).min(whole);
            sum += (edge - passed) * self.on_map(cell);
            passed = edge;
            // Without branches, since which edge comes next is as good as random.
            let (is_column, is_row) = (i32::from(next_column == edge), i32::from(next_row == edge));
            cell.x += (is_column * dx.signum()) as i16;
            cell.y += (is_row * dy.signum()) as i16;
            (next_column, next_row) = (next_column + is_column * column, next_row + is_row * row);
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
