//! Where one body can stand and walk, for the rules that choose a place for it.

use instep_core::{Fx, Vec2};

use crate::point::Point;
use crate::{Body, Cell, Ground};

/// The metres of a walk that are tested one by one.
const MAX_WALK: i32 = 32;

#[doc(hidden)]
impl Ground {
    /// Whether the body's centre can be in a cell.
    #[inline]
    pub fn has_room_for(&self, body: &Body, cell: Cell) -> bool {
        self.clearance.admits(cell, body.size())
    }

    /// The place of a cell that is nearest to a point, of those at which the body can rest.
    pub fn standing_place(&self, body: &Body, cell: Cell, toward: Vec2) -> Vec2 {
        Point::of(self.clearance.slide(cell.nearest_point(toward), Vec2::ZERO, body)).to_vec2()
    }

    /// Whether the body can walk straight to a cell. If the cell is blocked: whether it can walk straight
    /// up to it, and is not there yet.
    #[inline]
    pub fn can_walk_straight(&self, body: &Body, goal: Cell) -> bool {
        let (from, size) = (body.at.cell(), body.size());
        let (dx, dy) = from.to(goal);
        let (cells, back) = (dx.abs().max(dy.abs()), size as i32);
        if cells <= i32::from(self.clearance(from)) - back {
            return true;
        }
        self.meter.charge(cells as u64 / 4);
        if self.is_open(goal) {
            return self.clearance.is_straight(from, goal, size);
        }
        let facing = goal.offset(-dx.signum() * back, -dy.signum() * back);
        cells > back && self.clearance.is_straight(from, facing, size)
    }

    /// Whether the body would touch a firm body on a short, straight walk, or on the spot if both ends
    /// are the same. One that stands at `except` does not count, nor one that it walks away from.
    #[inline]
    pub fn meets_firm_body(&self, body: &Body, [from, to]: [Vec2; 2], except: Vec2) -> bool {
        let Some(firm) = &self.firm else { return false };
        let (line, pieces) = (to - from, from.distance(to).ceil().clamp(1, MAX_WALK));
        (0..=pieces).any(|piece| {
            let near = firm.near(Cell::of(from + line * piece / pieces));
            self.meter.charge(near.len() as u64);
            near.iter().filter(|disc| disc.at() != except).any(|disc| {
                disc.beside(from, line, body.radius()).is_some_and(|along| along >= Fx::ZERO)
            })
        })
    }

    /// The waypoints from the body's cell to one that has room for it, or `None` if there is no route.
    pub fn route_for(&self, body: &Body, goal: Cell) -> Option<Vec<Cell>> {
        self.route_of(body.at.cell(), goal, body.size())
    }
}
