//! Straight lines across the ground.

use instep::{Fx, Vec2};

use crate::ground::{Clearance, Size};
use crate::{Cell, Ground};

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
    pub(crate) fn is_straight(&self, from: Cell, to: Cell, size: Size) -> bool {
        let (dx, dy) = from.to(to);
        let is_wide = dx.abs() >= dy.abs();
        let (along, across) = if is_wide { (dx, dy) } else { (dy, dx) };
        let (length, rise) = (i64::from(along.abs()), i64::from(across.abs()));
        let at = |step: i64, side: i64| {
            let (step, side) = (step as i32 * along.signum(), side as i32 * across.signum());
            let (dx, dy) = if is_wide { (step, side) } else { (side, step) };
            i64::from(self.at(i32::from(from.x) + dx, i32::from(from.y) + dy)) - size as i64
        };
        let mut step = 0;
        while step <= length {
            // The first and last cell that the line touches in this column.
            let first = ((2 * step - 1).max(0) * rise + length - 1).max(0) / (2 * length).max(1);
            let spare = at(step, first);
            if spare < 2 {
                let last = ((2 * step + 1).min(2 * length) * rise + length) / (2 * length).max(1);
                if (first..=last).any(|side| at(step, side) < 0) {
                    return false;
                }
            }
            step += (spare - 1).max(1);
        }
        true
    }
}
