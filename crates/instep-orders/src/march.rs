//! MoveTo: brings a group to a place.

use std::collections::BTreeSet;

use instep::{Asset, Derived, Fx, Id, Now, Query, Vec2, fx};
use instep_space::{Body, Cell, Ground, Mover, Terrain};
use instep_task::{Progress, Reason, Task, TaskKind};

/// How many new goals get their routes in one tick. Further orders wait their turn.
pub const MAX_NEW_GOALS: usize = 28;

/// The most ticks that an order waits for its turn.
pub const MAX_ROUTE_WAIT: u32 = 38;

/// A goal in a blocked cell is moved to an open one at most this far away.
const MAX_GOAL_SHIFT: u8 = 8;
const NEAR_ENOUGH: Fx = fx!(0.125);

/// The kind of task that brings a group to a place.
///
/// The first to come stops on the goal, and the others around it. Each is released as it arrives,
/// or as unreachable when no route leads there from where it is. A goal in a blocked cell is
/// moved to the nearest open one within 8 m; failing that, or off the map, it is unreachable.
#[instep::component("move_to")]
#[derive(Clone, Copy, Debug)]
pub struct MoveTo {
    pub(crate) goal: Vec2,
    /// Whether its turn for a route has come.
    pub(crate) is_under_way: bool,
    /// The sum of the squared radii of those who have arrived.
    packed: Fx,
    /// How far from the goal an agent's edge can be, and have arrived.
    spread: Fx,
}

/// What a [`MoveTo`] reports.
#[instep::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MoveEvent {
    /// The agent has arrived.
    Arrived,
    /// No route leads the agent there, so it is released.
    CutOff,
    /// The agent that has just arrived was the last. It comes with no agent.
    AllArrived,
}

impl TaskKind for MoveTo {
    type Event = MoveEvent;
}

impl MoveTo {
    /// An order to go to a point.
    pub fn new(goal: Vec2) -> MoveTo {
        MoveTo { goal, is_under_way: false, packed: Fx::ZERO, spread: Fx::ZERO }
    }

    /// Where it leads.
    pub fn goal(&self) -> Vec2 {
        self.goal
    }

    /// How far from the goal, in whole metres, the last of this many agents could arrive.
    pub(crate) fn widest_spread(agents: usize, body: &Body) -> u16 {
        let spread = Fx::from_int(agents.min(1 << 24) as i32).sqrt()
            * body.radius().max(Fx::HALF)
            * fx!(1.5);
        (spread.ceil() + 2).min(u16::MAX.into()) as u16
    }

    pub(crate) fn is_reached_by(&self, body: &Body, mover: &Mover) -> bool {
        // Alone, it comes right up to the goal. Among others, it stops where there is room.
        let reach = if mover.is_jostled() { self.spread + body.radius() * 2 } else { NEAR_ENOUGH };
        mover.is_beside_goal() || (mover.sees_goal() && body.at.is_within(self.goal, reach))
    }

    pub(crate) fn make_room_for(&mut self, radius: Fx) {
        self.packed += radius * radius;
        self.spread = self.packed.sqrt();
    }
}

/// Gives waiting orders their turn, oldest first. It goes by state alone: whether a route happens
/// to be cached must not show.
pub(crate) fn release_routes(
    mut orders: Query<'_, (Id, &Task, &mut MoveTo)>,
    (ground, terrain): (Derived<'_, Ground>, Asset<'_, Terrain>),
    mut progress: Progress<'_>,
    now: Now,
) {
    let (under_way, waiting): (Vec<_>, Vec<_>) =
        orders.iter_mut().partition(|(_, _, order)| order.is_under_way);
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
            && now.since(task.started()) < MAX_ROUTE_WAIT
        {
            continue;
        }
        goals.insert(Cell::of(order.goal));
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
