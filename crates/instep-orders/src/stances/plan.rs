//! `Plan`: any of the kinds, in the one form that agents carry out.

use instep_core::{Fx, Id, Vec2, fx};
use instep_space::Body;

use super::{AttackMove, Follow, Formation, Guard, Hold, March, Patrol, Stop};
use crate::MoveTo;
use crate::move_to::disc_radius;
use crate::places::Places;

/// A patrol whose points are all this near to the first stands guard there.
const TOO_SHORT: Fx = fx!(3);

/// What sort of thing an agent has been told to do.
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Idle,
    /// A task that has no plan, such as a MoveTo.
    Other,
    Travel,
    Escort,
    Hold,
    Stop,
}

/// What agents do at the last point.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Arrive,
    Repeat,
    Stay,
}

/// A component of the task's entity, from the tick in which an agent first takes the task up.
#[instep_core::component("instep.plan")]
pub(super) struct Plan {
    pub(super) role: Role,
    /// `None` for agents that do not fight.
    pub(super) leash: Option<u16>,
    pub(super) points: Vec<Vec2>,
    pub(super) ending: Ending,
    pub(super) formation: Option<Formation>,
    pub(super) follow: Option<Follow>,
    /// How far the group would spread in the open.
    pub(super) radius: Fx,
    /// The leg to the last point, which a group that has no formation walks as a MoveTo.
    pub(super) last_leg: MoveTo,
    pub(super) places: Places,
}

#[instep_core::row]
pub(super) struct Kinds<'a> {
    march: Option<&'a March>,
    attack_move: Option<&'a AttackMove>,
    patrol: Option<&'a Patrol>,
    follow: Option<&'a Follow>,
    guard: Option<&'a Guard>,
    hold: Option<&'a Hold>,
    stop: Option<&'a Stop>,
}

impl Plan {
    fn new(role: Role, leash: Option<u16>) -> Plan {
        Plan {
            role,
            leash,
            points: Vec::new(),
            ending: Ending::Arrive,
            formation: None,
            follow: None,
            radius: Fx::ZERO,
            last_leg: MoveTo::new(Vec2::ZERO),
            places: Places::default(),
        }
    }

    /// `None` for a task of any other kind. `members` gives the bodies of its agents.
    pub(super) fn of(kinds: &Kinds<'_>, members: impl Fn() -> Vec<Body>) -> Option<Plan> {
        let travel = |march: &March, leash| Plan {
            points: [&march.waypoints[..], &[march.goal]].concat(),
            formation: march.formation,
            ..Plan::new(Role::Travel, leash)
        };
        let escort =
            |follow, leash| Plan { follow: Some(follow), ..Plan::new(Role::Escort, leash) };
        let mut plan = (kinds.march.map(|march| travel(march, None)))
            .or_else(|| kinds.attack_move.map(|kind| travel(&kind.march, Some(kind.leash))))
            .or_else(|| kinds.patrol.map(|patrol| Plan::of_patrol(patrol, &members())))
            .or_else(|| kinds.follow.map(|&follow| escort(follow, None)))
            .or_else(|| kinds.guard.map(|guard| escort(guard.follow, Some(guard.leash))))
            .or_else(|| kinds.hold.map(|_| Plan::new(Role::Hold, Some(0))))
            .or_else(|| kinds.stop.map(|_| Plan::new(Role::Stop, None)))?;
        plan.radius = disc_radius(&members());
        plan.last_leg = MoveTo::new(plan.points.last().copied().unwrap_or_default());
        Some(plan)
    }

    fn of_patrol(patrol: &Patrol, members: &[Body]) -> Plan {
        let mut points = patrol.points.clone();
        if points.len() < 2 {
            points.extend(central(members, Body::at).map(Body::at));
        }
        let is_short = points.iter().all(|point| point.is_within(points[0], TOO_SHORT));
        points.truncate(if is_short { 1 } else { points.len() });
        Plan {
            points,
            ending: if is_short { Ending::Stay } else { Ending::Repeat },
            formation: patrol.formation,
            ..Plan::new(Role::Travel, Some(patrol.leash))
        }
    }

    /// Legs are counted on through all the rounds of a patrol.
    pub(super) fn is_last(&self, leg: u32) -> bool {
        self.ending != Ending::Repeat && leg as usize >= self.points.len().saturating_sub(1)
    }

    /// Where a leg ends.
    pub(super) fn point(&self, leg: u32) -> Vec2 {
        let index = (leg as usize).checked_rem(self.points.len()).filter(|_| !self.is_last(leg));
        index.map_or(self.last_leg.goal, |index| self.points[index])
    }

    /// How near to a leg's end, in whole metres, an agent turns to the next or is given its place.
    pub(super) fn approach(&self, leg: u32) -> u8 {
        if self.is_last(leg) {
            return self.last_leg.approach();
        }
        // However large the group, it must walk some way between two points.
        let onward = self.point(leg).distance(self.point(leg.saturating_add(1)));
        self.radius.min(onward / 4).ceil().clamp(1, u8::MAX.into()) as u8
    }

    /// The entity to stay near.
    pub(super) fn target(&self) -> Option<Id> {
        self.follow.map(|follow| follow.target)
    }
}

/// The member that is nearest to the middle of them all. The middle itself may be in a wall.
pub(super) fn central<T>(members: &[T], at: impl Fn(&T) -> Vec2) -> Option<&T> {
    let middle = members.iter().map(&at).sum::<Vec2>() / members.len().max(1) as i32;
    members.iter().min_by_key(|member| (at(member) - middle).length_key())
}
