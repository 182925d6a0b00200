//! A MoveTo's start, and its agents' places, under version 1.

use std::collections::BTreeSet;

use instep_core::{Asset, Derived, Fx, Id, Now, Query, Vec2, fx};
use instep_space::{Body, Cell, Ground, Mover, Terrain};
use instep_task::{Progress, Reason, Task};

use crate::{MoveEvent, MoveTo};

const MAX_NEW_GOALS: usize = 28;
const MAX_ROUTE_WAIT: u32 = 38;
/// A goal in a blocked cell is moved to an open one at most this far away.
const MAX_GOAL_SHIFT: u8 = 8;
const NEAR_ENOUGH: Fx = fx!(0.125);
/// How much wider than its members' own discs the ground is that a group settles on.
const LOOSENESS: Fx = fx!(1.2);
/// An agent is given its place this far outside that ground, but no farther from the goal than it
/// can see straight.
const APPROACH: i32 = 3;
const MAX_APPROACH: i32 = 60;
const GOLDEN_RATIO: Fx = fx!(0.6180339887);

/// How near the goal, in whole metres, an agent is given its place.
pub(super) fn approach(order: &MoveTo) -> u8 {
    order.radius.ceil().saturating_add(APPROACH).clamp(0, MAX_APPROACH) as u8
}

/// The next of the places for a group of `count`, as near to where it belongs as can be
/// walked to straight.
pub(super) fn next_place(order: &mut MoveTo, count: usize, body: &Body, ground: &Ground) -> Vec2 {
    if order.heading == Vec2::ZERO {
        order.heading = (order.goal - body.at()).with_length(Fx::ONE);
    }
    // One who resumes an interrupted march takes a second place.
    let (count, number) =
        (count.max(1) as i64, i64::from(order.places_given) % count.max(1) as i64);
    order.places_given = order.places_given.wrapping_add(1);
    // The chord that cuts this share of a disc's area off, nearly; and a point along it.
    let share = Fx::ratio(count - 1 - 2 * number, count);
    let ahead = share * (fx!(0.785) + fx!(0.215) * share * share * share * share);
    let aside = ((GOLDEN_RATIO * number as i32 + Fx::HALF) % Fx::ONE * 2 - Fx::ONE)
        * (Fx::ONE - ahead * ahead).max(Fx::ZERO).sqrt();
    let offset = (order.heading * ahead + Vec2::new(-order.heading.y, order.heading.x) * aside)
        * order.radius;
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

/// Gives waiting orders their turn, oldest first. It goes by state alone: whether a route happens
/// to be cached must not show.
pub(super) fn start_moves(
    mut orders: Query<'_, (Id, &Task, &mut MoveTo)>,
    (ground, terrain): (Derived<'_, Ground>, Asset<'_, Terrain>),
    bodies: Query<'_, &Body>,
    mut progress: Progress<'_>,
    now: Now,
) {
    let (under_way, mut waiting): (Vec<_>, Vec<_>) =
        orders.iter_mut().partition(|(_, _, order)| order.is_under_way);
    // These lost their last stragglers outside this phase, and their ends are told in this tick.
    for (id, task, _) in &under_way {
        if task.ended() == Some(Reason::Done) && task.finished() > 0 {
            progress.report::<MoveTo>(*id, None, &MoveEvent::AllArrived);
        }
    }

    // The ground may well change before an order that is queued comes up.
    waiting.retain(|(_, task, _)| task.taken_up().is_some());
    let is_rationed = waiting.len() > MAX_NEW_GOALS;
    let mut goals: BTreeSet<Cell> = under_way
        .iter()
        .filter(|_| is_rationed)
        .map(|(_, _, order)| Cell::of(order.goal))
        .collect();
    let limit = goals.len() + MAX_NEW_GOALS;
    for (id, task, order) in waiting {
        if goals.len() >= limit
            && !goals.contains(&Cell::of(order.goal))
            && task.taken_up().is_some_and(|tick| now.since(tick) < MAX_ROUTE_WAIT)
        {
            continue;
        }
        goals.insert(Cell::of(order.goal));
        let radii = task.given().iter().filter_map(|&agent| bodies.get(agent)).map(Body::radius);
        order.radius = radii.map(|radius| radius * radius).sum::<Fx>().sqrt() * LOOSENESS;
        match ground
            .nearest_open(order.goal, MAX_GOAL_SHIFT)
            .filter(|_| terrain.contains(Cell::of(order.goal)))
        {
            // Near a wall, a body can be sure of reaching only the centre of a cell.
            Some(cell) if cell == Cell::of(order.goal) && ground.clearance(cell) > 2 => {
                order.is_under_way = true
            }
            Some(cell) => (order.goal, order.is_under_way) = (cell.centre(), true),
            None => progress.end(id, Reason::Unreachable),
        }
    }
}
