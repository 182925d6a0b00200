//! The rows of a grid that a piece of a path comes near, and its extent in each.

use crate::geometry::{METRE_BITS, Point, Rect};

/// A slope has this many fractional bits.
const SLOPE_BITS: u32 = 16;
/// A margin is widened by this, for the rounding of a stretch's ends and of its slope.
pub(super) const SLACK: i64 = 64;
/// A path is searched in stretches of at most this length on each axis, so that a long one stops at
/// its first hit.
pub(super) const MAX_STRETCH: i64 = 32 << METRE_BITS;
const _: () = assert!(MAX_STRETCH >> SLOPE_BITS <= SLACK / 2);
/// A stretch that is no wider than this is taken as its bounding box, which saves a division.
const NARROW: i64 = 2 << METRE_BITS;

#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub(super) from: Point,
    pub(super) to: Point,
    pub(super) bounds: Rect,
    /// x for each step that it goes up or down.
    slope: Option<i64>,
}

/// A row of a grid, and the least and greatest x in it that may be within the margin.
#[derive(Clone, Copy)]
pub(super) struct Band {
    pub(super) row: i64,
    pub(super) left: i64,
    pub(super) right: i64,
}

/// The bands of a grid whose rows are 2^`SHIFT` steps high, in the order that a path comes to them.
pub(super) struct Bands<const SHIFT: u32> {
    row: i64,
    end_row: i64,
    /// 1 if the path goes down, and -1 if up.
    way: i64,
    margin: i64,
    /// The next band's left, its change from row to row, and its width, were the path endless.
    left: i64,
    shear: i64,
    width: i64,
    /// The least and the greatest x of all bands.
    limits: [i64; 2],
}

impl Stretch {
    #[inline(always)]
    pub(super) fn new(from: Point, to: Point) -> Stretch {
        let Point { x, y } = to - from;
        let slope = (x.abs() > NARROW && y != 0).then(|| (x << SLOPE_BITS) / y.abs());
        Stretch { from, to, bounds: Rect::around(from, to), slope }
    }

    #[inline(always)]
    pub(super) fn bands<const SHIFT: u32>(&self, margin: i64) -> Bands<SHIFT> {
        let (Stretch { from, to, .. }, margin) = (*self, margin + SLACK);
        let way = if to.y < from.y { -1 } else { 1 };
        let [row, last] = [from.y - way * margin, to.y + way * margin].map(|y| y >> SHIFT);
        let limits = [self.bounds.min.x - margin, self.bounds.max.x + margin];
        let (left, shear, width) = match self.slope {
            None => (limits[0], 0, limits[1] - limits[0]),
            Some(slope) => {
                let entry = way * (((row + i64::from(way < 0)) << SHIFT) - from.y) - margin;
                let across = (slope * ((1 << SHIFT) + 2 * margin)) >> SLOPE_BITS;
                let left = from.x + ((slope * entry) >> SLOPE_BITS) + across.min(0) - margin;
                (left, slope << (SHIFT - SLOPE_BITS), across.abs() + 2 * margin)
            }
        };
        Bands { row, end_row: last + way, way, margin, left, shear, width, limits }
    }
}

impl<const SHIFT: u32> Bands<SHIFT> {
    /// No band is wider.
    #[inline(always)]
    pub(super) fn widest(&self) -> i64 {
        self.width.min(self.limits[1] - self.limits[0])
    }

    /// How many are left.
    #[inline(always)]
    pub(super) fn rows(&self) -> u64 {
        self.row.abs_diff(self.end_row)
    }

    /// Whether a path that stops at this y never comes to a band.
    #[inline(always)]
    pub(super) fn is_beyond(&self, band: Band, stop: i64) -> bool {
        self.way * (band.row - ((stop + self.way * self.margin) >> SHIFT)) > 0
    }
}

impl<const SHIFT: u32> Iterator for Bands<SHIFT> {
    type Item = Band;

    #[inline(always)]
    fn next(&mut self) -> Option<Band> {
        if self.row == self.end_row {
            return None;
        }
        let Bands { row, left, width, limits: [least, most], .. } = *self;
        (self.row, self.left) = (row + self.way, left + self.shear);
        Some(Band { row, left: left.max(least), right: (left + width).min(most) })
    }
}
