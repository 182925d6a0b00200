//! What stops sight and shots: walls and footprints, but not water.

use std::sync::Arc;

use instep_core::{Fx, Meter, Vec2};

use crate::clearance::Clearance;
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
        let (start, end) = (Cell::of(from), Cell::of(to));
        let [mut x, mut y, end_x, end_y] = [start.x, start.y, end.x, end.y].map(i32::from);
        if self.at(x, y) == 0 {
            return Some(start);
        } else if self.at(end_x, end_y) == 0 {
            return Some(end);
        }
        // Both ends are on the map, so nothing below overflows.
        let axis = |from: Fx, to: Fx| {
            let (length, within) =
                (to.to_bits() - from.to_bits(), i64::from(from.to_bits() as u32));
            let to_edge = if length > 0 { Fx::ONE.to_bits() - within } else { within };
            (length.signum() as i32, i128::from(length.abs()), i128::from(to_edge))
        };
        let ((step_x, across, edge_x), (step_y, down, edge_y)) =
            (axis(from.x, to.x), axis(from.y, to.y));
        // Which edge of the cell the line reaches first, without dividing.
        let mut lead = edge_x * down - edge_y * across;
        let [column, row] = [down, across].map(|along| along * i128::from(Fx::ONE.to_bits()));
        let mut steps = 0;
        let obstacle = loop {
            let goes_x = x != end_x && (y == end_y || lead <= 0);
            let goes_y = y != end_y && (x == end_x || lead >= 0);
            steps += 1;
            match (goes_x, goes_y) {
                (true, true) if self.at(x + step_x, y) == 0 => break Some((x + step_x, y)),
                (true, true) if self.at(x, y + step_y) == 0 => break Some((x, y + step_y)),
                (true, true) => (x, y, lead) = (x + step_x, y + step_y, lead + column - row),
                (true, false) => (x, lead) = (x + step_x, lead + column),
                (false, true) => (y, lead) = (y + step_y, lead - row),
                (false, false) => break None,
            }
            match i32::from(self.at(x, y)) {
                0 => break Some((x, y)),
                room if (end_x - x).abs().max((end_y - y).abs()) < room => break None,
                _ => {}
            }
        };
        meter.charge(steps);
        obstacle.map(|(x, y)| Cell { x: x as i16, y: y as i16 })
    }
}
