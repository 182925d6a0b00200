//! Where an order ends: on which side of blocked ground, and on what ground a group settles.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;
use instep_core::{Fx, Vec2, fx};

use crate::cell::{STEPS, STRAIGHT};
use crate::clearance::{Clearance, MAX_CLEARANCE, Size};
use crate::guide::{Guide, Way};
use crate::pathfinding::NextLeg;
use crate::point::Point;
use crate::{Body, Cell, Ground};

/// How deep in blocked ground a goal can lie.
const MAX_DEPTH: u8 = 32;
/// How many shores on the way to a far goal are tried.
const MAX_SHORES: usize = 8;
/// What a cell by a wall holds, against an open one: bodies keep their distance from walls.
const TIGHT_CELL: Fx = fx!(0.7);
/// The work of reaching one cell in a flood.
const FLOOD_WORK: u64 = 16;

/// The cells that can be walked to from one, nearest first, with what the way to each costs.
fn flood(grid: &Clearance, from: Cell) -> impl Iterator<Item = (Cell, i32)> {
    let mut costs = HashMap::from_iter([(from, 0)]);
    let mut frontier = BinaryHeap::from([Reverse((0, from))]);
    std::iter::from_fn(move || {
        let Reverse((cost, cell)) = std::iter::from_fn(|| frontier.pop())
            .find(|Reverse((cost, cell))| costs[cell] == *cost)?;
        for (next, step) in grid.steps(cell, Size::Small) {
            if costs.get(&next).is_none_or(|&old| cost + step < old) {
                costs.insert(next, cost + step);
                frontier.push(Reverse((cost + step, next)));
            }
        }
        Some((cell, cost))
    })
}

/// The ground nearest to a goal, by walking, that is wide enough for a group.
#[doc(hidden)]
pub struct Site {
    /// Each cell, and the square metres that it holds.
    pub cells: Vec<(Cell, Fx)>,
    /// The longest walk from the goal to one of them, in metres.
    pub depth: i32,
}

#[doc(hidden)]
impl Ground {
    /// Whether a point is in a blocked cell, or inside a firm body.
    #[inline]
    pub fn is_taken(&self, point: Vec2) -> bool {
        let cell = Cell::of(point);
        !self.is_open(cell)
            || self.firm.as_ref().is_some_and(|firm| {
                self.meter.charge(firm.near(cell).len() as u64);
                firm.near(cell).iter().any(|disc| disc.at().is_within(point, disc.radius))
            })
    }

    /// Whether a body can stand in a cell, and has a route to it.
    pub fn can_reach(&self, body: &Body, cell: Cell) -> bool {
        self.walkable().admits(cell, body.size())
            && self.pathfinder().next_leg(body.at.cell(), cell, body.size()) != NextLeg::Unreachable
    }

    /// Where a body ends up that is sent onto blocked ground: on the shore that it gets to soonest,
    /// as near to the goal as that shore goes.
    pub fn own_side(&self, body: &Body, goal: Vec2) -> Option<Cell> {
        let (grid, size, middle) = (self.walkable(), body.size(), Cell::of(goal));
        let (mut guide, here) = (Guide::new(self), body.at);
        let gap = |cell: Cell| (cell.centre() - goal).length_key();
        self.meter.charge(STEPS.len() as u64 * u64::from(MAX_DEPTH));
        let shores = STEPS.iter().filter_map(|&(dx, dy)| {
            let mut ray = (1..=MAX_DEPTH.into()).map(|step| middle.offset(dx * step, dy * step));
            ray.find(|&cell| grid.admits(cell, size))
        });
        let nearest = self.nearest_admitting(goal, MAX_CLEARANCE, size);
        // What is left counts for more than what is walked, or it would stop at the first bank.
        let cost = |shore: Cell, cells: i32| cells * STRAIGHT + shore.octile(middle) * 5 / 4;
        // No route is shorter than the direct way, but one among firm bodies may be counted so.
        let least_cells =
            |shore| if self.firm.is_some() { 0 } else { here.cell().octile(shore) / STRAIGHT };
        let shores = shores.chain(nearest.filter(|&cell| grid.admits(cell, size)));
        let mut shores = Vec::from_iter(shores.map(|it| (cost(it, least_cells(it)), gap(it), it)));
        shores.sort_unstable();
        let mut best = None;
        for least @ (_, gap, shore) in shores {
            if best.is_some_and(|best| best <= least) {
                break;
            }
            let Way { leg, cells, .. } = guide.way((here, Point::of(shore.centre())), size, false);
            let rank =
                (leg != NextLeg::Unreachable).then(|| (cost(shore, cells as i32), gap, shore));
            best = best.into_iter().chain(rank).min();
        }
        let shore = best.map(|(_, _, shore)| shore).or_else(|| self.far_shore(body, middle))?;
        let nearer = |&cell: &Cell| {
            let steps = grid.steps(cell, size).map(|(next, _)| (gap(next), next));
            steps.min().filter(|&(next, _)| next < gap(cell)).map(|(_, next)| next)
        };
        std::iter::successors(Some(shore), nearer).last()
    }

    /// With classes of mover, a goal can lie any distance from the ground that a body can go on, as
    /// inland does for a boat. This is the last shore on the line toward it that the body has a route to.
    fn far_shore(&self, body: &Body, goal: Cell) -> Option<Cell> {
        self.class.as_ref()?;
        let (here, has_room) = (body.at.cell(), |cell| self.walkable().admits(cell, body.size()));
        let (dx, dy) = here.to(goal);
        let cells = dx.abs().max(dy.abs()).max(1);
        self.meter.charge(cells as u64);
        let along =
            |side: i32, step: i32| (i64::from(side) * i64::from(step) / i64::from(cells)) as i32;
        let on_line = |step: i32| here.offset(along(dx, step), along(dy, step));
        let ends =
            (0..cells).filter(|&step| has_room(on_line(step)) && !has_room(on_line(step + 1)));
        let shores: Vec<Cell> =
            [here].into_iter().chain(ends.map(on_line)).take(MAX_SHORES).collect();
        shores.into_iter().rfind(|&shore| self.can_reach(body, shore))
    }

    /// Whether nothing is in the way of any body within a square around a point.
    pub fn is_clear_around(&self, centre: Vec2, radius: Fx) -> bool {
        let (grid, Cell { x, y }) = (self.walkable(), Cell::of(centre));
        let reach = radius.ceil().clamp(0, i16::MAX.into()) + 1;
        // Each probe vouches for the cells that are less than its clearance away.
        let span = (reach + 1).min(MAX_CLEARANCE.into());
        let last = reach + 1 - span;
        let offsets = || (-last..last).step_by(2 * span as usize - 1).chain([last]);
        offsets().all(|dy| {
            offsets().all(|dx| i32::from(grid.at(i32::from(x) + dx, i32::from(y) + dy)) >= span)
        })
    }

    /// The site around a goal for bodies like this one that need `area` square metres.
    pub fn site(&self, goal: Cell, body: &Body, area: Fx) -> Site {
        let (grid, size) = (self.walkable(), body.size());
        let (mut site, mut found) = (Site { cells: Vec::new(), depth: 0 }, Fx::ZERO);
        // Large bodies may find no room however far they look.
        let most = area.ceil().unsigned_abs() as usize * 4 + 64;
        for (cell, cost) in flood(grid, goal).take(most) {
            self.meter.charge(FLOOD_WORK);
            if grid.admits(cell, size) {
                let room = match size {
                    _ if grid.at(cell.x.into(), cell.y.into()) > size as u8 => Fx::ONE,
                    Size::Small => TIGHT_CELL,
                    // It also covers the cell between this and the wall.
                    Size::Large => fx!(2),
                };
                site.cells.push((cell, room));
                (site.depth, found) = (cost / STRAIGHT, found + room);
            }
            if found >= area {
                break;
            }
        }
        site
    }

    /// Sorts a site's cells by how far they are to walk from one that is near it, nearest first.
    pub fn sort_from(&self, site: &mut Site, entry: Cell) {
        let mut costs = HashMap::from_iter(site.cells.iter().map(|&(cell, _)| (cell, i32::MAX)));
        let (mut left, most) = (costs.len(), 4 * costs.len() + 1024);
        for (cell, cost) in flood(&self.clearance, entry).take(most) {
            self.meter.charge(FLOOD_WORK);
            if let Some(known) = costs.get_mut(&cell) {
                (*known, left) = (cost, left - 1);
            }
            if left == 0 {
                break;
            }
        }
        site.cells.sort_by_key(|&(cell, _)| (costs[&cell], entry.octile(cell)));
    }
}
