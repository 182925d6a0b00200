//! MoveTo: brings a group to a place.
//!
//! A kind of task is registered under the game's rules version, and a game can nest it in a command.
//! So a new field of `MoveTo` or variant of `MoveEvent` is `#[since(instep = 2)]`, which follows the
//! engine's version wherever the type is. `MoveTo::new` leaves such a field at its default, and a
//! builder method sets it, as `ChaseAttack::leash` does.

use std::collections::BTreeSet;

use instep_core::{Asset, Derived, Fx, Id, Now, Query, Vec2, fx};
use instep_space::{Body, Cell, Ground, Mover, Terrain};
use instep_task::{Progress, Reason, Task, TaskKind};

/// How many new goals get their routes in one tick. Further orders wait their turn.
pub(crate) const MAX_NEW_GOALS: usize = 28;

/// The most ticks that an order waits for its turn.
pub(crate) const MAX_ROUTE_WAIT: u32 = 38;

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

/// The kind of task that brings a group to a place.
///
/// A lone agent stops on the goal. A group fills a disc around it, far side first, so that nobody
/// has to push through those who have stopped. Each agent is released when it arrives, or as
/// `Unreachable` when it has no route. A goal in a blocked cell is moved to the nearest open cell
/// within 8 m. If there is none, or the goal is off the map, the task ends as `Unreachable`.
#[doc(alias("MoveOrder", "march", "GroupMove"))]
#[instep_core::component("move_to")]
#[derive(Clone, Copy, Debug)]
pub struct MoveTo {
    pub(crate) goal: Vec2,
    /// Whether its turn for a route has come.
    pub(crate) is_under_way: bool,
    /// The disc that the group fills, and the way that its first agent came.
    pub(crate) radius: Fx,
    pub(crate) heading: Vec2,
    pub(crate) places_given: u32,
}

/// What a [`MoveTo`] reports.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MoveEvent {
    /// The agent has arrived.
    Arrived,
    /// No route leads the agent there, so it is released.
    CutOff,
    /// The last agent has arrived, or is gone after another arrived. It comes with no agent.
    AllArrived,
}

impl TaskKind for MoveTo {
    type Event = MoveEvent;
}

impl MoveTo {
    /// An order to go to a point.
    pub fn new(goal: Vec2) -> MoveTo {
        MoveTo { goal, is_under_way: false, radius: Fx::ZERO, heading: Vec2::ZERO, places_given: 0 }
    }

    /// The goal. One in a blocked cell is moved when the task gets under way.
    pub fn goal(&self) -> Vec2 {
        self.goal
    }

    /// How near the goal, in whole metres, an agent is given its place.
    pub(crate) fn approach(&self) -> u8 {
        self.radius.ceil().saturating_add(APPROACH).clamp(0, MAX_APPROACH) as u8
    }

    /// The next of the places for a group of `count`, as near to where it belongs as can be
    /// walked to straight.
    pub(crate) fn next_place(&mut self, count: usize, body: &Body, ground: &Ground) -> Vec2 {
        if self.heading == Vec2::ZERO {
            self.heading = (self.goal - body.at()).with_length(Fx::ONE);
        }
        // One who resumes an interrupted march takes a second place.
        let (count, number) =
            (count.max(1) as i64, i64::from(self.places_given) % count.max(1) as i64);
        self.places_given = self.places_given.wrapping_add(1);
        // The chord that cuts this share of a disc's area off, nearly; and a point along it.
        let share = Fx::ratio(count - 1 - 2 * number, count);
        let ahead = share * (fx!(0.785) + fx!(0.215) * share * share * share * share);
        let aside = ((GOLDEN_RATIO * number as i32 + Fx::HALF) % Fx::ONE * 2 - Fx::ONE)
            * (Fx::ONE - ahead * ahead).max(Fx::ZERO).sqrt();
        let offset = (self.heading * ahead + Vec2::new(-self.heading.y, self.heading.x) * aside)
            * self.radius;
        let has_room = |place: Vec2| ground.clearance(Cell::of(place)) > body.radius().ceil() as u8;
        let is_fit = |&place: &Vec2| {
            has_room(place)
                && [self.goal, body.at()].iter().all(|&from| ground.has_line_of_sight(from, place))
        };
        [4, 3, 2, 1]
            .into_iter()
            .map(|quarters| self.goal + offset * quarters / 4)
            .find(is_fit)
            .unwrap_or(self.goal)
    }
}

/// Whether an agent that has been given its place is there.
#[inline]
pub(crate) fn has_settled(body: &Body, mover: &Mover) -> bool {
    let reach = if mover.is_jostled() { body.radius() * 2 } else { NEAR_ENOUGH };
    mover.is_beside_goal() || mover.goal().is_some_and(|place| body.at().is_within(place, reach))
}

/// Gives waiting orders their turn, oldest first. It goes by state alone: whether a route happens
/// to be cached must not show.
pub(crate) fn start_moves(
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
