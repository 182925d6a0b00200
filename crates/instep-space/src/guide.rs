//! Routes round walls and firm bodies.
//!
//! The firm bodies' grid is coarse. Where it has no route, a body follows the route that walls alone
//! allow, and either finds a gap or gets stuck.

use crate::clearance::Size;
use crate::firm::FirmBodies;
use crate::pathfinding::{NextLeg, Pathfinder};
use crate::point::Point;
use crate::{Cell, Ground};

/// How far from a cell that firm bodies cover a free one is looked for.
const MAX_COVER_DEPTH: i32 = 4;

/// What is known of the way to a goal.
pub(crate) struct Way {
    pub(crate) leg: NextLeg,
    /// The whole route's length.
    pub(crate) cells: u32,
    /// Whether firm bodies may bar it.
    pub(crate) is_doubtful: bool,
}

pub(crate) struct Guide<'a> {
    ground: &'a Ground,
    pub(crate) walls: Pathfinder<'a>,
    firm: Option<(&'a FirmBodies, Pathfinder<'a>)>,
}

impl<'a> Guide<'a> {
    pub(crate) fn new(ground: &'a Ground) -> Guide<'a> {
        let firm = ground.firm.as_ref();
        let firm =
            firm.map(|firm| (firm, Pathfinder::new(&firm.clearance, &firm.routes, &ground.meter)));
        Guide { ground, walls: ground.pathfinder(), firm }
    }

    /// Makes it take any straight way that is open, whatever the ground there weighs.
    pub(crate) fn prefer_straight(&mut self) {
        self.walls.prefers_straight = true;
        self.firm.iter_mut().for_each(|(_, firm)| firm.prefers_straight = true);
    }

    /// One who is held up among firm bodies is first led clear of them.
    #[inline]
    pub(crate) fn way(&mut self, ends: (Point, Point), size: Size, is_held_up: bool) -> Way {
        let round =
            self.firm.as_mut().map(|firm| leg_round(firm, self.ground, ends, size, is_held_up));
        let by_walls = || self.walls.measured_leg(ends.0.cell(), ends.1.cell(), size);
        let (leg, cells) = round.flatten().unwrap_or_else(by_walls);
        Way { leg, cells, is_doubtful: round == Some(None) }
    }
}

#[inline(never)]
fn leg_round(
    (bodies, firm): &mut (&FirmBodies, Pathfinder<'_>),
    Ground { clearance: walls, meter, .. }: &Ground,
    (at, target): (Point, Point),
    size: Size,
    is_held_up: bool,
) -> Option<(NextLeg, u32)> {
    let (grid, from, goal) = (firm.clearance, at.cell(), target.cell());
    let gap = |a: Cell, b: Cell| a.to(b).0.abs().max(a.to(b).1.abs());
    let is_free = |covered: Point, cell: Cell| {
        grid.admits(cell, size)
            && walls.is_straight(covered.cell(), cell, size)
            && !bodies.is_between(covered.to_vec2(), cell.centre(), meter)
    };
    // Of the nearest free cells, the one toward the other end.
    let free_cell = |covered: Point, toward: Cell| {
        (0..=MAX_COVER_DEPTH).find_map(|radius| {
            let free = covered.cell().ring(radius).filter(|&cell| is_free(covered, cell));
            free.min_by_key(|&cell| (covered.cell().octile(cell), toward.octile(cell)))
        })
    };
    let start = if grid.admits(from, size) { from } else { free_cell(at, goal)? };
    // A goal on a firm body, or right by one, is walked up to from the free cell that faces the asker.
    let is_covered = walls.admits(goal, size) && !grid.admits(goal, size);
    let end = if is_covered {
        let (dx, dy) = goal.to(from);
        let length = gap(goal, from).max(1);
        let along =
            |side: i32, step: i32| (2 * side * step + side.signum() * length) / (2 * length);
        let mut ray =
            (1..=MAX_COVER_DEPTH).map(|step| goal.offset(along(dx, step), along(dy, step)));
        ray.find(|&cell| is_free(target, cell)).or_else(|| free_cell(target, from))?
    } else {
        goal
    };
    let last_stretch = gap(end, goal) as u32;
    if is_covered && gap(from, goal) <= gap(end, goal) && walls.is_straight(from, goal, size) {
        return Some((NextLeg::Straight, gap(from, goal) as u32));
    }
    let (leg, cells) = firm.measured_leg(start, end, size);
    let (leg, aim) = match leg {
        NextLeg::Unreachable => return None,
        // Only walls say that a body can get no nearer.
        NextLeg::Beside if gap(start, goal) > size as i32 || start != from => return None,
        NextLeg::Beside => (leg, start),
        NextLeg::Straight if is_covered && !walls.is_straight(from, goal, size) => {
            (NextLeg::Via(end), end)
        }
        NextLeg::Straight => (leg, end),
        NextLeg::Via(waypoint) => (leg, waypoint),
    };
    let goes_clear = start != from && (is_held_up || !walls.is_straight(from, aim, size));
    let leg = if goes_clear { NextLeg::Via(start) } else { leg };
    Some((leg, cells + last_stretch + gap(from, start) as u32))
}
