//! A MoveTo's start, and its agents' places, under version 1.

use instep_core::{Asset, Derived, Fx, Id, Now, Query, Vec2, fx};
use instep_space::{Body, Cell, Ground, Mover, Terrain};
use instep_task::{Progress, Reason, Task};

use crate::MoveTo;
use crate::move_to::take_turns;
use crate::places::next_in_disc;

/// A goal in a blocked cell is moved to an open one at most this far away.
const MAX_GOAL_SHIFT: u8 = 8;
const NEAR_ENOUGH: Fx = fx!(0.125);
/// How much wider than its members' own discs the ground is that a group settles on.
const LOOSENESS: Fx = fx!(1.2);
/// An agent is given its place this far outside that ground, but no farther from the goal than it
/// can see straight.
const APPROACH: i32 = 3;
const MAX_APPROACH: i32 = 60;

/// How near the goal, in whole metres, an agent is given its place.
pub(super) fn approach(order: &MoveTo) -> u8 {
    order.radius.ceil().saturating_add(APPROACH).clamp(0, MAX_APPROACH) as u8
}

/// The next of the places for a group of `count`, as near to where it belongs as can be
/// walked to straight.
pub(super) fn next_place(order: &mut MoveTo, count: usize, body: &Body, ground: &Ground) -> Vec2 {
    let offset = next_in_disc(order, count, body);
    let has_room = |place: Vec2| ground.clearance(Cell::of(place)) > body.radius().ceil() as u8;
    let is_fit = |&place: &Vec2| {
        has_room(place)
            && [order.goal, body.at()].iter().all(|&from| ground.has_line_of_sight(from, place))
    };
    [4, 3, 2, 1]
        .into_iter()
        .map(|quarters| order.goal + offset * quarters / 4)
        .find(is_fit)
        .unwrap_or(order.goal)
}

/// Whether an agent that has been given its place is there.
#[inline]
pub(super) fn has_settled(body: &Body, mover: &Mover) -> bool {
    let reach = if mover.is_jostled() { body.radius() * 2 } else { NEAR_ENOUGH };
    mover.is_beside_goal() || mover.goal().is_some_and(|place| body.at().is_within(place, reach))
}

pub(super) fn start_moves(
    mut orders: Query<'_, (Id, &Task, &mut MoveTo)>,
    (ground, terrain): (Derived<'_, Ground>, Asset<'_, Terrain>),
    bodies: Query<'_, &Body>,
    mut progress: Progress<'_>,
    now: Now,
) {
    take_turns(orders.iter_mut(), &mut progress, now, |task, order| {
        let radii = task.given().iter().filter_map(|&agent| bodies.get(agent)).map(Body::radius);
        order.radius = radii.map(|radius| radius * radius).sum::<Fx>().sqrt() * LOOSENESS;
        let open = ground.nearest_open(order.goal, MAX_GOAL_SHIFT);
        let cell =
            open.filter(|_| terrain.contains(Cell::of(order.goal))).ok_or(Reason::Unreachable)?;
        // Near a wall, a body can be sure of reaching only the centre of a cell.
        if cell != Cell::of(order.goal) || ground.clearance(cell) <= 2 {
            order.goal = cell.centre();
        }
        Ok(())
    });
}
