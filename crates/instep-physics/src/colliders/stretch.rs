//! The rows of a grid that a piece of a path comes near, and its extent in each.

use std::ops::RangeInclusive;

use crate::geometry::{METRE_BITS, Point, Rect};

/// A margin is widened by this, for the rounding of a stretch's ends and of its slope.
const SLACK: i64 = 4;
/// A stretch that is no wider than this is taken as its bounding box, which saves a division.
const NARROW: i64 = 2 << METRE_BITS;

/// A piece of a path, of some tens of metres at most.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    from: Point,
    pub(super) bounds: Rect,
    goes_up: bool,
    /// x for each y, with 32 fractional bits.
    slope: Option<i64>,
}

/// A row of a grid, and the least and greatest x in it that may be within the margin.
pub(super) struct Band {
    pub(super) row: i64,
    pub(super) left: i64,
    pub(super) right: i64,
    /// The y at which the path first comes within the margin of the row.
    pub(super) entry: i64,
}

impl Stretch {
    #[inline(always)]
    pub(super) fn new(from: Point, to: Point) -> Stretch {
        let Point { x, y } = to - from;
        let slope = (x.abs() > NARROW && y != 0).then(|| (x << 32) / y);
        Stretch { from, bounds: Rect::around(from, to), goes_up: y < 0, slope }
    }

    /// The rows, 2^`shift` steps high, that come within a margin of it.
    #[inline(always)]
    pub(super) fn rows(&self, shift: u32, margin: i64) -> RangeInclusive<i64> {
        (self.bounds.min.y - margin - SLACK) >> shift
            ..=(self.bounds.max.y + margin + SLACK) >> shift
    }

    /// Some of those rows, in the order that the path comes to them.
    #[inline(always)]
    pub(super) fn bands(
        self,
        rows: RangeInclusive<i64>,
        shift: u32,
        margin: i64,
    ) -> impl Iterator<Item = Band> {
        let ((first, last), margin) = (rows.into_inner(), margin + SLACK);
        let Rect { min, max } = self.bounds;
        (0..last - first + 1).map(
            #[inline(always)]
            move |index| {
                let row = if self.goes_up { last - index } else { first + index };
                let (top, bottom) = ((row << shift) - margin, ((row + 1) << shift) + margin);
                let (left, right) = self.slope.map_or((min.x, max.x), |slope| {
                    let x = |y: i64| {
                        self.from.x + (((y.max(min.y).min(max.y) - self.from.y) * slope) >> 32)
                    };
                    (x(top).min(x(bottom)), x(top).max(x(bottom)))
                });
                let entry = if self.goes_up { bottom } else { top };
                Band { row, left: left - margin, right: right + margin, entry }
            },
        )
    }

    /// Whether a path that stops at this y never comes to a band.
    #[inline(always)]
    pub(super) fn stops_before(&self, band: &Band, stop: i64) -> bool {
        if self.goes_up { band.entry < stop } else { band.entry > stop }
    }
}
