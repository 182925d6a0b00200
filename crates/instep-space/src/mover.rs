//! `Mover`: where a body is asked to go, and how far it has got.
//!
//! A game calls these methods under every rules version, so they only record a request: the goal,
//! and that it is in a new cell. What a request leads to is decided by the steering system that
//! `Space::build` picks for the match's version. A game can nest a `Mover` in its own state, so a new
//! field is `#[since(instep = 2)]`, and is set by that system or by a new method. The methods here may
//! only put such a field back to its default.

use instep_core::{Fx, Vec2, fx};

use crate::point::{Point, SHIFT};
use crate::{Body, Cell};

/// The farthest that an agent moves in one tick, in metres.
pub const MAX_SPEED: Fx = fx!(4);

/// How an agent is getting to its goal.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PathState {
    /// There is no goal.
    Nowhere,
    /// The goal is in a new cell, and steering has not looked at it yet.
    Unsure,
    /// There is no route.
    CutOff,
    Straight,
    /// Next to a goal that it cannot stand on.
    Beside,
    ByWaypoint,
}

/// What has come of a mover's getting no nearer to its goal.
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Plight {
    #[default]
    None,
    /// Firm bodies leave it no route, and it has found no gap.
    Barred,
    /// No push holds it back.
    Forcing,
    /// Not even that has helped.
    Stuck,
}

/// From this strain on, a walker insists on passing.
pub(crate) const INSISTENT: u8 = 128;
/// The strain of an insistent walker that has just been held up. It wears off by one a tick.
pub(crate) const HELD_UP: u8 = INSISTENT + 32;
/// This near to a goal in plain sight, along both axes, a mover does not push through others.
pub(crate) const AT_HAND: Fx = fx!(2);
/// A goal that is moved by at most this many cells may be the same target, which has walked on.
const MAX_DRIFT: i32 = 8;

/// Lets a [`Body`] walk, and be pushed. A body without a mover cannot be pushed.
// Its fields are flat, with no payloads, so that loops over many movers need no branches. They
// keep their order in memory, so that neighbours are read as one word.
#[doc(alias("NavMeshAgent", "agent", "steering", "locomotor"))]
#[instep_core::component("mover")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Mover {
    /// The speed in metres per tick. More than [`MAX_SPEED`] is clamped.
    pub speed: Fx,
    pub(crate) goal: Point,
    pub(crate) waypoint: Cell,
    pub(crate) going: PathState,
    pub(crate) is_jostled: bool,
    /// Whether it is inside a wall, with no room anywhere near.
    pub(crate) is_trapped: bool,
    /// How much it holds back for the crowd ahead, from 0 to 255.
    pub(crate) restraint: u8,
    /// For a walker, how long it has been held up. At rest, how hard it is to move.
    #[since(instep = 2)]
    pub(crate) strain: u8,
    /// For a walker, how far it veers, as an `i8`. At rest, the ways that it was last moved: a bit
    /// each for right, left, down and up.
    #[since(instep = 2)]
    pub(crate) drift: u8,
    #[since(instep = 2)]
    pub(crate) plight: Plight,
    /// One more than the shortest that its route has been, in cells; 0 before it has had one.
    #[since(instep = 2)]
    pub(crate) nearest: u16,
    /// The ticks for which it has got no nearer. At rest, the kicks that it has had in one place.
    #[since(instep = 2)]
    pub(crate) stall: u16,
}

impl Mover {
    /// A mover at rest.
    #[inline]
    pub fn new(speed: Fx) -> Mover {
        Mover {
            speed,
            going: PathState::Nowhere,
            goal: Point::default(),
            waypoint: Cell::default(),
            is_jostled: false,
            is_trapped: false,
            restraint: 0,
            strain: 0,
            drift: 0,
            plight: Plight::None,
            nearest: 0,
            stall: 0,
        }
    }

    /// From the lowest byte up: `going`, `is_jostled`, `is_trapped` and `restraint`.
    #[inline(always)]
    pub(crate) fn gait(&self) -> i32 {
        let Mover { going, is_jostled, is_trapped, restraint, .. } = *self;
        i32::from_le_bytes([going as u8, is_jostled.into(), is_trapped.into(), restraint])
    }

    /// Sets the goal. The body walks there around any obstacles, and keeps heading for the goal
    /// until [`Mover::stop`]. If the goal is blocked, the body goes as near as it can.
    #[doc(alias("SetDestination", "move_to"))]
    #[inline]
    pub fn go_to(&mut self, goal: Vec2) {
        let goal = Point::of(goal);
        if !self.has_goal() || self.goal.cell() != goal.cell() {
            let (dx, dy) = self.goal.cell().to(goal.cell());
            if !self.has_goal() || dx.abs().max(dy.abs()) > MAX_DRIFT {
                (self.strain, self.drift) = (self.strain * u8::from(self.has_goal()), 0);
                (self.nearest, self.stall, self.plight) = (0, 0, Plight::None);
            }
            self.going = PathState::Unsure;
        }
        self.goal = goal;
    }

    /// Stops walking.
    #[inline]
    pub fn stop(&mut self) {
        *self = Mover::new(self.speed);
    }

    /// The goal, if there is one.
    #[inline]
    pub fn goal(&self) -> Option<Vec2> {
        self.has_goal().then_some(self.goal.to_vec2())
    }

    /// Whether there is a goal.
    #[inline(always)]
    pub fn has_goal(&self) -> bool {
        self.going != PathState::Nowhere
    }

    /// Whether it has a goal that is at most `distance` from a body's centre, along both axes.
    #[inline(always)]
    #[doc(hidden)]
    pub fn is_goal_near(&self, body: &Body, distance: Fx) -> bool {
        let gap = self.goal.x.0.abs_diff(body.at.x.0).max(self.goal.y.0.abs_diff(body.at.y.0));
        self.has_goal() & (i64::from(gap) <= distance.to_bits() >> SHIFT)
    }

    /// Whether the straight line to the goal was clear when the route was last checked.
    #[inline(always)]
    pub fn sees_goal(&self) -> bool {
        self.going == PathState::Straight
    }

    /// Whether the body is as near as it can get to a goal that is blocked, or too tight for it.
    #[inline(always)]
    pub fn is_beside_goal(&self) -> bool {
        self.going == PathState::Beside
    }

    /// Whether it was touching other bodies when it last walked.
    #[inline(always)]
    #[doc(hidden)]
    pub fn is_jostled(&self) -> bool {
        self.is_jostled
    }

    /// Whether it has a route, but has got no nearer to its goal for about 400 ticks, although no
    /// crowd keeps it waiting. Its way may be barred by bodies that cannot be pushed, or its speed
    /// may be zero. The mover keeps trying.
    #[inline(always)]
    pub fn is_stuck(&self) -> bool {
        (self.plight == Plight::Stuck) & (self.going != PathState::Unsure)
    }

    /// Whether firm bodies leave it no route, and a short try has found no gap between them.
    #[inline(always)]
    #[doc(hidden)]
    pub fn is_barred(&self) -> bool {
        (self.plight == Plight::Barred) & (self.going != PathState::Unsure)
    }

    /// Whether it is held up so near to its goal that it does not push through.
    #[inline]
    #[doc(hidden)]
    pub fn is_crowded_out(&self, body: &Body) -> bool {
        self.strain >= HELD_UP - 2 && self.is_goal_at_hand(body)
    }

    #[inline]
    pub(crate) fn is_goal_at_hand(&self, body: &Body) -> bool {
        self.sees_goal() && self.is_goal_near(body, AT_HAND)
    }

    /// Whether its route to the goal has been at most this many cells long.
    #[inline]
    #[doc(hidden)]
    pub fn has_come_within(&self, cells: u8) -> bool {
        (self.nearest.wrapping_sub(1) <= u16::from(cells)) & (self.going != PathState::Unsure)
    }

    /// Whether the last check found no route to the goal. The mover waits, and checks again.
    #[inline(always)]
    pub fn is_cut_off(&self) -> bool {
        self.going == PathState::CutOff
    }
}
