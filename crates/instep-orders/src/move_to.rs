//! MoveTo: brings a group to a place.
//!
//! A kind of task is registered under the game's rules version, and a game can nest it in a command.
//! So a new field of `MoveTo` or variant of `MoveEvent` is `#[since(instep = 2)]`, which follows the
//! engine's version wherever the type is. `MoveTo::new` leaves such a field at its default, and a
//! builder method sets it, as `ChaseAttack::leash` does.

use std::collections::BTreeSet;

use instep_core::{Asset, Fx, Id, Now, Query, Vec2, fx};
use instep_space::{Body, Cell, Ground, Grounds, Site, Terrain};
use instep_task::{Progress, Reason, Task, TaskKind};

/// How many new goals get their routes in one tick. Further orders wait their turn.
const MAX_NEW_GOALS: usize = 28;

/// The most ticks that an order waits for its turn.
const MAX_ROUTE_WAIT: u32 = 38;

/// How much wider than its members' own discs the ground is that a group settles on.
const LOOSENESS: Fx = fx!(1.2);
/// An agent is given its place this far outside that ground.
const APPROACH: i32 = 3;
/// How far from a blocked goal the ground is looked at, to guess how far a group will spread.
const MAX_GOAL_SHIFT: u8 = 8;

/// The kind of task that brings a group to a place.
///
/// A lone agent stops on the goal. A group fills the ground around it, far side first, so that nobody
/// has to push through those who have stopped. Each agent is released when it arrives, or as
/// `Unreachable` when it has no route or is stuck. An agent that is sent onto blocked ground stops on
/// its own side of it, within 32 m. If the goal is off the map, the task ends as `Unreachable`.
#[doc(alias("MoveOrder", "march", "GroupMove"))]
#[instep_core::component("move_to")]
#[derive(Clone, Copy, Debug)]
pub struct MoveTo {
    pub(crate) goal: Vec2,
    /// Whether its turn for a route has come.
    pub(crate) is_under_way: bool,
    /// How far from the goal the group spreads, and the way that its first agent came.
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
    /// No route leads the agent there, or it is stuck, so it is released.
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

    /// The goal. One that is by a wall is moved to its cell's centre when the task gets under way.
    pub fn goal(&self) -> Vec2 {
        self.goal
    }

    /// How near the goal, in whole metres of its route, an agent is given its place.
    pub(crate) fn approach(&self) -> u8 {
        self.radius.ceil().saturating_add(APPROACH).clamp(0, u8::MAX.into()) as u8
    }
}

/// The radius of the disc that some bodies fill in open ground.
pub(crate) fn disc_radius(bodies: &[Body]) -> Fx {
    bodies.iter().map(|body| body.radius() * body.radius()).sum::<Fx>().sqrt() * LOOSENESS
}

/// The ground that some bodies fill around a cell.
pub(crate) fn site_for(bodies: &[Body], goal: Cell, ground: &Ground) -> Option<Site> {
    let (smallest, radius) = (bodies.iter().min_by_key(|body| body.radius())?, disc_radius(bodies));
    Some(ground.site(goal, smallest, radius * radius * fx!(3.1416)))
}

/// Calls `start` for the waiting orders whose turn has come, oldest first, and ends those that it
/// refuses. It goes by state alone: whether a route happens to be cached must not show.
pub(crate) fn take_turns<'a>(
    orders: impl Iterator<Item = (Id, &'a Task, &'a mut MoveTo)>,
    progress: &mut Progress<'_>,
    now: Now,
    start: impl Fn(&Task, &mut MoveTo) -> Result<(), Reason>,
) {
    let (under_way, mut waiting): (Vec<_>, Vec<_>) =
        orders.partition(|(_, _, order)| order.is_under_way);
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
        match start(task, order) {
            Ok(()) => order.is_under_way = true,
            Err(reason) => progress.end(id, reason),
        }
    }
}

/// Checks an order's goal, and works out how far its group will spread.
pub(crate) fn survey(
    task: &Task,
    order: &mut MoveTo,
    bodies: &Query<'_, &Body>,
    (grounds, terrain): (&Grounds<'_>, &Terrain),
) -> Result<(), Reason> {
    let cell = Cell::of(order.goal);
    if !terrain.contains(cell) {
        return Err(Reason::Unreachable);
    }
    // Near a wall, a body can be sure of reaching only the centre of a cell.
    let grounds = grounds.of_each(task.given());
    if grounds.iter().any(|ground| (1..=2).contains(&ground.clearance(cell))) {
        order.goal = cell.centre();
    }
    let members: Vec<Body> =
        task.given().iter().filter_map(|&agent| bodies.get(agent)).copied().collect();
    order.radius = disc_radius(&members);
    for ground in grounds {
        if members.len() < 2 || ground.is_clear_around(order.goal, order.radius) {
            continue;
        }
        let open = ground.nearest_open(order.goal, MAX_GOAL_SHIFT);
        let depth =
            open.and_then(|open| site_for(&members, open, ground)).map_or(0, |site| site.depth);
        order.radius = order.radius.max(Fx::from_int(depth));
    }
    Ok(())
}

pub(crate) fn start_moves(
    mut orders: Query<'_, (Id, &Task, &mut MoveTo)>,
    (grounds, terrain): (Grounds<'_>, Asset<'_, Terrain>),
    bodies: Query<'_, &Body>,
    mut progress: Progress<'_>,
    now: Now,
) {
    take_turns(orders.iter_mut(), &mut progress, now, |task, order| {
        survey(task, order, &bodies, (&grounds, &terrain))
    });
}
