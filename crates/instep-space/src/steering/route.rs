//! A mover's look at its route: where it makes for next, and whether it is getting anywhere.

use instep_core::{Fx, Tick, Vec2, fx};

use super::block::route_stagger;
use crate::clearance::Clearance;
use crate::guide::{Guide, Way};
use crate::mover::{HELD_UP, PathState, Plight};
use crate::pathfinding::NextLeg;
use crate::{Body, Cell, Mover};

/// While its waypoint is in plain sight and not near, it asks for a route only this often.
pub(crate) const ROUTE_PERIOD: u32 = 32;
const NEAR_WAYPOINT: i32 = 5;
/// On leaving a waypoint by a wall, this much of the way on is tried, at this many points.
const FIRST_STRETCH: Fx = fx!(1.5);
const PROBES: i32 = 6;
const CENTRED: Fx = fx!(0.25);
/// A mover forces its way once it has got no nearer for the first of these ticks, and is stuck after
/// the second. Each has the time added that it takes to walk so many metres.
const FORCING: (i32, i32) = (160, 3);
const STUCK: (i32, i32) = (240, 16);
/// Where firm bodies leave no route, it is barred after this long.
const BARRED: (i32, i32) = (32, 2);
/// For one who cannot walk at all.
const MAX_STANDSTILL: i32 = 400;
/// With this much restraint it is waiting in a queue, where time counts for an eighth.
const QUEUEING: u8 = 64;
/// In a crowd, a mover passes a corner this many cells wide, if there is room.
const MAX_LANE: u8 = 3;
/// A route that has grown by more cells than this is a new one. Among firm bodies it takes more, since
/// the goal may be a target that walks about behind them.
const MAX_SETBACK: u16 = 8;
const MAX_BARRED_SETBACK: u16 = 16;

/// Whether its waypoint will do for now.
#[inline]
pub(crate) fn keeps_waypoint(body: &Body, mover: &Mover, grid: &Clearance, now: Tick) -> bool {
    let here = body.at.cell();
    let (dx, dy) = here.to(mover.waypoint);
    mover.going == PathState::ByWaypoint
        && !route_stagger(mover.goal).is_due(now, ROUTE_PERIOD)
        && dx.abs().max(dy.abs()) >= NEAR_WAYPOINT
        && grid.is_straight(here, mover.waypoint, body.size())
}

/// Sets a mover on its next leg. `is_centred` says whether it is far enough into its cell to set off,
/// should the way graze a wall even from the centre.
#[inline]
pub(crate) fn take_leg(
    body: &Body,
    mover: &mut Mover,
    leg: NextLeg,
    walls: &Clearance,
    is_centred: impl Fn() -> bool,
) {
    let (here, size) = (body.at.cell(), body.size());
    let has_reached = mover.going == PathState::ByWaypoint && mover.waypoint == here;
    (mover.going, mover.waypoint) = match leg {
        NextLeg::Straight => (PathState::Straight, Cell::default()),
        NextLeg::Beside => (PathState::Beside, Cell::default()),
        NextLeg::Via(waypoint) => (PathState::ByWaypoint, waypoint),
        NextLeg::Unreachable => (PathState::CutOff, Cell::default()),
    };
    // A way is straight from the cell's centre. From its edge the agent could slip behind a wall,
    // be sent back to this cell, and slip again for ever; so it first goes farther in.
    if has_reached && !mover.is_jostled && walls.at(here.x.into(), here.y.into()) == size as u8 {
        let aim = match mover.going {
            PathState::ByWaypoint => mover.waypoint.centre(),
            PathState::Straight => mover.goal.to_vec2(),
            _ => return,
        };
        let starts_clear = |from: Vec2| {
            let step = (aim - from).with_length(from.distance(aim).min(FIRST_STRETCH)) / PROBES;
            (1..=PROBES).all(|probe| walls.admits(Cell::of(from + step * probe), size))
        };
        if !starts_clear(body.at()) && (starts_clear(here.centre()) || !is_centred()) {
            (mover.going, mover.waypoint) = (PathState::ByWaypoint, here);
        }
    }
}

/// Notes whether its route is shorter than ever. A goal that has moved starts that afresh, or a long
/// chase would count as being stuck; but not one that firm bodies shut off.
fn note_progress(body: &Body, mover: &mut Mover, way: &Way, has_goal_moved: bool, now: Tick) {
    let left = u16::try_from(way.cells + 1).unwrap_or(u16::MAX);
    let can_walk = mover.speed > Fx::ZERO;
    let setback = if way.is_doubtful { MAX_BARRED_SETBACK } else { MAX_SETBACK };
    if matches!(mover.going, PathState::CutOff | PathState::Beside) {
        (mover.nearest, mover.stall, mover.plight) = (0, 0, Plight::None);
    } else if mover.nearest == 0
        || !(mover.nearest..=mover.nearest.saturating_add(setback)).contains(&left)
        || body.at == mover.goal
        || can_walk && !way.is_doubtful && (has_goal_moved || mover.is_goal_at_hand(body))
    {
        (mover.nearest, mover.stall, mover.plight) = (left, 0, Plight::None);
    } else if route_stagger(mover.goal).is_due(now, ROUTE_PERIOD) {
        let is_queueing = mover.restraint >= QUEUEING && !way.is_doubtful;
        let ticks = if is_queueing { ROUTE_PERIOD / 8 } else { ROUTE_PERIOD };
        mover.stall = mover.stall.saturating_add(ticks as u16);
        let has_waited = |(ticks, metres): (i32, i32)| {
            let walk = (Fx::from_int(metres) / mover.speed.max(Fx::ONE / 2048)).ceil();
            i32::from(mover.stall) >= if can_walk { ticks + walk } else { MAX_STANDSTILL }
        };
        mover.plight = match (has_waited(FORCING), has_waited(STUCK)) {
            (_, true) => Plight::Stuck,
            (true, _) => Plight::Forcing,
            _ if way.is_doubtful && has_waited(BARRED) => Plight::Barred,
            _ => Plight::None,
        };
    }
}

/// A waypoint, moved out from its wall. A whole squad that made for
/// the same cell would round a corner in single file.
fn in_lane(body: &Body, waypoint: Cell, grid: &Clearance) -> Cell {
    let (here, size, room) =
        (body.at.cell(), body.size(), |cell: Cell| grid.at(cell.x.into(), cell.y.into()));
    let (dx, dy) = here.to(waypoint);
    let lane = size as u8 + MAX_LANE;
    let is_as_quick =
        |cell| grid.weights.as_ref().is_none_or(|all| all.at(cell) <= all.at(waypoint));
    let outward = |&cell: &Cell| {
        let ahead = |next: Cell| cell.to(next).0 * dx + cell.to(next).1 * dy;
        let steps = (room(cell) < lane).then(|| grid.steps(cell, size))?.map(|(next, _)| next);
        steps
            .filter(|&next| room(next) > room(cell) && ahead(next) >= 0 && is_as_quick(next))
            .min_by_key(|&next| (ahead(next), next))
    };
    let wide = std::iter::successors(Some(waypoint), outward).last();
    wide.filter(|&cell| cell != waypoint && grid.is_straight(here, cell, size)).unwrap_or(waypoint)
}

pub(super) fn check_route(
    body: &Body,
    mover: &mut Mover,
    guide: &mut Guide<'_>,
    grid: &Clearance,
    now: Tick,
) {
    if !keeps_waypoint(body, mover, grid, now) {
        let way = guide.way((body.at, mover.goal), body.size(), mover.strain >= HELD_UP - 2);
        let leg = match way.leg {
            NextLeg::Via(waypoint) if mover.is_jostled => {
                NextLeg::Via(in_lane(body, waypoint, grid))
            }
            leg => leg,
        };
        let has_goal_moved = mover.going == PathState::Unsure;
        let is_centred = || body.at().is_within(body.at.cell().centre(), CENTRED);
        take_leg(body, mover, leg, guide.walls.clearance, is_centred);
        note_progress(body, mover, &way, has_goal_moved, now);
    }
}
