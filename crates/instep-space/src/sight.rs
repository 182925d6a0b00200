//! What stops sight and shots: walls and footprints, but not water.

use std::sync::Arc;

use instep_core::{Fx, Meter, Vec2};

use crate::clearance::{Clearance, Size};
use crate::terrain::{Letters, WALL};
use crate::{Cell, Terrain};

/// The clearance of a map whose water counts as open. `None` if that is the same as for walking.
pub(crate) struct BakedSight(pub(crate) Option<Arc<Clearance>>);

impl BakedSight {
    /// Where a match has surfaces, water can come at any time.
    pub(crate) fn new(terrain: &Terrain) -> BakedSight {
        let may_differ =
            !terrain.palette.is_empty() || terrain.cells().any(|cell| terrain.is_water(cell));
        let all_but_walls = terrain.opened_on(Letters::of(|letter| letter != WALL));
        BakedSight(may_differ.then(|| Arc::new(Clearance::of(&all_but_walls))))
    }
}

impl Clearance {
    /// A blocked cell that the line between two points passes through, if there is one. A line through
    /// a corner passes through all four cells there.
    #[inline]
    pub(crate) fn obstacle(&self, from: Vec2, to: Vec2, meter: &Meter) -> Option<Cell> {
        let (start, end) = (Cell::of(from), Cell::of(to));
        let (dx, dy) = start.to(end);
        if dx.abs().max(dy.abs()) < i32::from(self.at(start.x.into(), start.y.into())) {
            return None;
        }
        self.trace_obstacle(from, to, meter)
    }

    #[inline(never)]
    fn trace_obstacle(&self, from: Vec2, to: Vec2, meter: &Meter) -> Option<Cell> {
        let (mut cell, end) = (Cell::of(from), Cell::of(to));
        let blocked = |cell: Cell| (!self.admits(cell, Size::Small)).then_some(cell);
        if let Some(blocked) = blocked(cell).or(blocked(end)) {
            return Some(blocked);
        }
        let delta = to - from;
        let (step_x, step_y) =
            (delta.x.to_bits().signum() as i32, delta.y.to_bits().signum() as i32);
        // Which edge of the cell the line reaches first, without dividing.
        let edge = cell.offset(step_x.max(0), step_y.max(0)).corner() - from;
        let wait = |near: Fx, along: Fx| {
            i128::from(near.abs().to_bits()) * i128::from(along.abs().to_bits())
        };
        let mut lead = wait(edge.x, delta.y) - wait(edge.y, delta.x);
        let (column, row) = (wait(Fx::ONE, delta.y), wait(Fx::ONE, delta.x));
        let (mut obstacle, mut steps) = (None, 0);
        while obstacle.is_none() && cell != end {
            let goes_x = cell.x != end.x && (cell.y == end.y || lead <= 0);
            let goes_y = cell.y != end.y && (cell.x == end.x || lead >= 0);
            let (dx, dy) = (step_x * i32::from(goes_x), step_y * i32::from(goes_y));
            if goes_x && goes_y {
                obstacle = blocked(cell.offset(dx, 0)).or(blocked(cell.offset(0, dy)));
            }
            lead += if goes_x { column } else { 0 } - if goes_y { row } else { 0 };
            (cell, steps) = (cell.offset(dx, dy), steps + 1);
            obstacle = obstacle.or(blocked(cell));
        }
        meter.charge(steps);
        obstacle
    }
}
