//! Straight lines across the ground.

use instep_core::{Fx, Vec2};

use crate::clearance::{Clearance, Size};
use crate::{Cell, Ground, MAX_MAP_SIDE};

impl Ground {
    /// Whether every cell that the line between two points passes through is open. It is exact,
    /// and the same in both directions. A line through a corner needs all four cells there.
    pub fn has_line_of_sight(&self, from: Vec2, to: Vec2) -> bool {
        let (mut cell, end) = (Cell::of(from), Cell::of(to));
        if !self.is_open(cell) || !self.is_open(end) {
            return false;
        }
        let delta = to - from;
        let (step_x, step_y) =
            (delta.x.to_bits().signum() as i32, delta.y.to_bits().signum() as i32);
        while cell != end {
            // Which edge of the cell the line reaches first, without dividing.
            let edge = cell.offset(step_x.max(0), step_y.max(0)).corner() - from;
            let wait = |near: Fx, along: Fx| {
                i128::from(near.abs().to_bits()) * i128::from(along.abs().to_bits())
            };
            let (wait_x, wait_y) = (wait(edge.x, delta.y), wait(edge.y, delta.x));
            let goes_x = cell.x != end.x && (cell.y == end.y || wait_x <= wait_y);
            let goes_y = cell.y != end.y && (cell.x == end.x || wait_y <= wait_x);
            let (dx, dy) = (step_x * i32::from(goes_x), step_y * i32::from(goes_y));
            if ![(dx, 0), (0, dy), (dx, dy)]
                .iter()
                .all(|&(dx, dy)| self.is_open(cell.offset(dx, dy)))
            {
                return false;
            }
            cell = cell.offset(dx, dy);
        }
        true
    }
}

impl Clearance {
    /// Whether a body can walk straight from one cell's centre to another's. In the open it
    /// strides by the clearance.
    #[inline(always)]
    pub(crate) fn is_straight(&self, from: Cell, to: Cell, size: Size) -> bool {
        let (dx, dy) = from.to(to);
        let room = i32::from(self.at(from.x.into(), from.y.into())) - size as i32;
        dx.abs().max(dy.abs()) <= room || self.strides(from, to, size)
    }

    #[inline(never)]
    fn strides(&self, from: Cell, to: Cell, size: Size) -> bool {
        let (dx, dy) = from.to(to);
        let (length, rise) =
            (dx.unsigned_abs().max(dy.unsigned_abs()), dx.unsigned_abs().min(dy.unsigned_abs()));
        let (along, across) = if dx.abs() >= dy.abs() {
            ((dx.signum(), 0), (0, dy.signum()))
        } else {
            ((0, dy.signum()), (dx.signum(), 0))
        };
        let spare = |step: u32, side: u32| {
            let (step, side) = (step as i32, side as i32);
            let (x, y) = (
                i32::from(from.x) + step * along.0 + side * across.0,
                i32::from(from.y) + step * along.1 + side * across.1,
            );
            i32::from(self.at(x, y)) - size as i32
        };
        // No map is so large, and with this the products below fit.
        if length > u32::from(MAX_MAP_SIDE) {
            return false;
        }
        let (slope, mut step) = ((rise << 16) / length.max(1), 0);
        while step <= length {
            // Within a cell of the line, which is all that a stride needs.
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
