//! Points and rectangles in steps of 1/65,536 m.

use std::ops::{Add, Neg, Sub};

use instep_core::{Fx, Vec2, fx};
use instep_space::Cell;

/// The longest ray or sweep, and the largest length in a shape, in metres. It is more than the
/// diagonal of the largest map.
pub const MAX_REACH: Fx = fx!(8192);

/// The largest radius of a swept disc, in metres.
pub const MAX_SWEEP_RADIUS: Fx = fx!(64);

/// A metre has two to this power of steps.
pub(crate) const METRE_BITS: u32 = 16;

/// Rounds down, as a body's place does, so that the cell is the same.
#[inline(always)]
pub(crate) fn fine(number: Fx) -> i64 {
    (number.to_bits() >> METRE_BITS).clamp(i32::MIN.into(), i32::MAX.into())
}

#[inline(always)]
pub(crate) fn metres(steps: i64) -> Fx {
    Fx::from_bits(steps << METRE_BITS)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Point {
    pub(crate) x: i64,
    pub(crate) y: i64,
}

impl Point {
    pub(crate) const ZERO: Point = Point::splat(0);

    #[inline(always)]
    pub(crate) const fn splat(both: i64) -> Point {
        Point { x: both, y: both }
    }

    #[inline(always)]
    pub(crate) fn of(at: Vec2) -> Point {
        Point { x: fine(at.x), y: fine(at.y) }
    }

    /// Rounds toward zero, so that a mirrored shape stays mirrored.
    pub(crate) fn of_offset(offset: Vec2) -> Point {
        let steps = |side: Fx| side.to_bits() / (1 << METRE_BITS);
        Point { x: steps(offset.x), y: steps(offset.y) }
    }

    #[inline(always)]
    pub(crate) fn to_vec2(self) -> Vec2 {
        Vec2::new(metres(self.x), metres(self.y))
    }

    #[inline(always)]
    pub(crate) fn dot(self, other: Point) -> i128 {
        i128::from(self.x) * i128::from(other.x) + i128::from(self.y) * i128::from(other.y)
    }

    #[inline(always)]
    pub(crate) fn cross(self, other: Point) -> i128 {
        i128::from(self.x) * i128::from(other.y) - i128::from(self.y) * i128::from(other.x)
    }

    /// Whether its length is less than `length`.
    #[inline(always)]
    pub(crate) fn is_under(self, length: i64) -> bool {
        self.dot(self) < i128::from(length) * i128::from(length)
    }

    /// At least its length, and at most an eighth more.
    #[inline(always)]
    pub(crate) fn length_bound(self) -> i64 {
        let (x, y) = (self.x.abs(), self.y.abs());
        x.max(y) + (x.min(y) + 1) / 2
    }

    #[inline(always)]
    pub(crate) fn abs(self) -> Point {
        Point { x: self.x.abs(), y: self.y.abs() }
    }
}

impl Add for Point {
    type Output = Point;

    #[inline(always)]
    fn add(self, other: Point) -> Point {
        Point { x: self.x + other.x, y: self.y + other.y }
    }
}

impl Sub for Point {
    type Output = Point;

    #[inline(always)]
    fn sub(self, other: Point) -> Point {
        Point { x: self.x - other.x, y: self.y - other.y }
    }
}

impl Neg for Point {
    type Output = Point;

    #[inline(always)]
    fn neg(self) -> Point {
        Point { x: -self.x, y: -self.y }
    }
}

/// An upright rectangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rect {
    pub(crate) min: Point,
    pub(crate) max: Point,
}

impl Rect {
    #[inline(always)]
    pub(crate) fn around(one: Point, other: Point) -> Rect {
        Rect {
            min: Point { x: one.x.min(other.x), y: one.y.min(other.y) },
            max: Point { x: one.x.max(other.x), y: one.y.max(other.y) },
        }
    }

    /// Some columns and rows of cells, from the top left one.
    #[inline(always)]
    pub(crate) fn of_cells(first: Cell, columns: i64, rows: i64) -> Rect {
        let min = Point::of(first.corner());
        Rect { min, max: min + Point { x: columns << METRE_BITS, y: rows << METRE_BITS } }
    }

    #[inline(always)]
    pub(crate) fn grown(self, margin: i64) -> Rect {
        Rect { min: self.min - Point::splat(margin), max: self.max + Point::splat(margin) }
    }

    #[inline(always)]
    pub(crate) fn nearest(self, point: Point) -> Point {
        Point {
            x: point.x.max(self.min.x).min(self.max.x),
            y: point.y.max(self.min.y).min(self.max.y),
        }
    }

    /// Whether more than their sides meet.
    #[inline(always)]
    pub(crate) fn overlaps(self, other: Rect) -> bool {
        (self.min.x < other.max.x)
            & (other.min.x < self.max.x)
            & (self.min.y < other.max.y)
            & (other.min.y < self.max.y)
    }

    #[inline(always)]
    pub(crate) fn corners(self) -> [Point; 4] {
        let Rect { min, max } = self;
        [min, Point { x: max.x, y: min.y }, max, Point { x: min.x, y: max.y }]
    }
}
