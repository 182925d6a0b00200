//! One square metre of the map.

use std::fmt;

use instep_core::{Fx, Vec2};

/// One square metre of the map.
#[doc(alias("tile", "grid"))]
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    /// The column, from the left.
    pub x: i16,
    /// The row, from the top.
    pub y: i16,
}

/// The eight steps to a neighbour. The first four are straight.
pub(crate) const STEPS: [(i32, i32); 8] =
    [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1)];

/// The costs of steps. 17/12 is √2 to two parts in a thousand, and a sector's longest path still
/// fits a word.
pub(crate) const STRAIGHT: i32 = 12;
pub(crate) const DIAGONAL: i32 = 17;

/// The cost of one of the [`STEPS`], by its place.
#[inline(always)]
pub(crate) fn step_length(step: usize) -> i32 {
    if step < 4 { STRAIGHT } else { DIAGONAL }
}

/// The cost of going so many columns and rows in open ground.
#[inline(always)]
pub(crate) fn octile((dx, dy): (i32, i32)) -> i32 {
    STRAIGHT * dx.abs().max(dy.abs()) + (DIAGONAL - STRAIGHT) * dx.abs().min(dy.abs())
}

/// Grids are stored in squares of this side, each one cache line, since neighbours read nearby cells.
pub(crate) const SQUARE: usize = 8;

/// Where a cell is in a grid of squares that has `stride` cells in a row of them.
#[inline(always)]
pub(crate) fn place_in_squares(x: i32, y: i32, stride: usize) -> usize {
    let (x, y) = (usize::from(x as u16), usize::from(y as u16));
    y / SQUARE * stride + (x / SQUARE * SQUARE + y % SQUARE) * SQUARE + x % SQUARE
}

/// A rectangle of cells: its top left cell and its bottom right cell.
pub(crate) type Rectangle = (Cell, Cell);

/// Whether two rectangles have a cell in common.
#[inline]
pub(crate) fn overlap((low, high): Rectangle, (other_low, other_high): Rectangle) -> bool {
    low.x <= other_high.x && other_low.x <= high.x && low.y <= other_high.y && other_low.y <= high.y
}

#[inline]
const fn narrow(coordinate: i32) -> i16 {
    const RANGE: (i32, i32) = (i16::MIN as i32, i16::MAX as i32);
    let raised = if coordinate < RANGE.0 { RANGE.0 } else { coordinate };
    (if raised > RANGE.1 { RANGE.1 } else { raised }) as i16
}

impl Cell {
    /// The cell in column `x` and row `y`. Each is clamped to the range of an `i16`.
    #[inline]
    pub const fn new(x: i32, y: i32) -> Cell {
        Cell { x: narrow(x), y: narrow(y) }
    }

    /// The cell that holds a point.
    #[inline]
    pub fn of(point: Vec2) -> Cell {
        Cell::new(point.x.floor(), point.y.floor())
    }

    /// The cell's top left corner.
    #[inline]
    pub fn corner(self) -> Vec2 {
        Vec2::from_ints(self.x.into(), self.y.into())
    }

    /// The cell's centre.
    #[inline]
    pub fn centre(self) -> Vec2 {
        self.corner() + Vec2::new(Fx::HALF, Fx::HALF)
    }

    /// The point of this cell that is nearest to `point`.
    pub fn nearest_point(self, point: Vec2) -> Vec2 {
        let (low, last) = (self.corner(), Fx::ONE - Fx::DELTA);
        Vec2::new(point.x.clamp(low.x, low.x + last), point.y.clamp(low.y, low.y + last))
    }

    /// The cell `dx` columns to the right and `dy` rows down.
    #[inline]
    pub fn offset(self, dx: i32, dy: i32) -> Cell {
        Cell::new(i32::from(self.x).saturating_add(dx), i32::from(self.y).saturating_add(dy))
    }

    /// Every cell of the rectangle from this top left cell to the bottom right cell `last`, row by
    /// row.
    #[inline]
    pub fn through(self, last: Cell) -> impl Iterator<Item = Cell> {
        (self.y..=last.y).flat_map(move |y| (self.x..=last.x).map(move |x| Cell { x, y }))
    }

    /// The columns and rows from here to `other`.
    #[inline]
    pub(crate) fn to(self, other: Cell) -> (i32, i32) {
        (i32::from(other.x) - i32::from(self.x), i32::from(other.y) - i32::from(self.y))
    }

    /// The length of the shortest path to `other` in open ground, in twelfths of a cell.
    #[inline]
    pub(crate) fn octile(self, other: Cell) -> i32 {
        octile(self.to(other))
    }

    /// The cells that are exactly `radius` columns or rows away.
    pub(crate) fn ring(self, radius: i32) -> impl Iterator<Item = Cell> {
        (-radius..=radius).flat_map(move |dy| {
            let step = if dy.abs() == radius { 1 } else { 2 * radius as usize };
            (-radius..=radius).step_by(step).map(move |dx| self.offset(dx, dy))
        })
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.x, self.y)
    }
}
