//! ChaseAttack: pursues a target, and strikes it when in range.

use std::hint::select_unpredictable;

use instep::engine::ShortFx;
use instep::{Fx, Id, Query, Tick, Vec2, Vec3, Without, fx};
use instep_breakable::{Bounds, Layout, Unit};
use instep_space::{Body, Cell, Footprint, Ground, Mover};
use instep_task::{Progress, Reason, Task, TaskKind};

use crate::Errand;
use crate::errand::{MAX_SLEEP, until_turn};

/// A pursuer that is walking looks for its target more often when it may come this close to being
/// in range: at least twice as often, and before it has walked farther than the overshoot.
const CLOSE: Fx = fx!(2);
const MAX_OVERSHOOT: Fx = fx!(0.75);
/// A blow that was begun in range still lands this much beyond it.
const FOLLOW_THROUGH: Fx = fx!(0.5);
/// One who is as near as the ground allows, and out of reach, gives up after the time that it takes
/// to walk this far, and this many ticks more. By then its way has been checked several times.
const LAST_STRETCH: Fx = fx!(2);
const PATIENCE_TICKS: u32 = 40;

/// The kind of task that pursues a target and strikes it, until it is gone.
///
/// What a strike does is the game's: see [`Strike`]. The task is done when the target has been
/// despawned, or blocks no cell any more. An agent without a [`Weapon`] only follows.
#[instep::component("chase_attack")]
#[derive(Clone, Copy, Debug)]
pub struct ChaseAttack {
    pub(crate) target: Id,
    /// The unit, and the least and greatest corners of the ground under it.
    pub(crate) unit: Option<(Unit, [Vec2; 2])>,
    pub(crate) is_unit_gone: bool,
    pub(crate) leash: u16,
}

/// What a [`ChaseAttack`] reports.
#[instep::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChaseEvent {
    /// The agent has struck.
    Struck,
    /// The agent is at the end of its leash or has no route; or, with no agent, the target has
    /// become [`Untargetable`].
    TargetLost,
    /// The target is gone. It comes with no agent.
    TargetGone,
}

impl TaskKind for ChaseAttack {
    type Event = ChaseEvent;
}

impl ChaseAttack {
    /// An order to attack an entity that has a [`Body`] or a [`Footprint`].
    pub fn new(target: Id) -> ChaseAttack {
        ChaseAttack { target, unit: None, is_unit_gone: false, leash: u16::MAX }
    }

    /// An order to attack one unit of a breakable, until it is at its highest level. None for a
    /// bad index. It needs the [`Walls`](crate::Walls) module.
    pub fn unit(breakable: Id, layout: &impl Layout, unit: Unit) -> Option<ChaseAttack> {
        let Bounds { min, max } = (unit.0 < layout.count()).then(|| layout.bounds(unit))?;
        Some(ChaseAttack {
            unit: Some((unit, [min, max].map(Vec3::truncate))),
            ..ChaseAttack::new(breakable)
        })
    }

    /// Each agent gives up when it is this many metres from where it began.
    #[must_use]
    pub fn leash(self, metres: u16) -> ChaseAttack {
        ChaseAttack { leash: metres, ..self }
    }

    /// The entity that it attacks.
    pub fn target(&self) -> Id {
        self.target
    }
}

/// A tag that the game puts on an entity that is no valid target now. Its pursuers lose it.
#[instep::component("untargetable")]
#[derive(Clone, Copy, Debug, Default)]
pub struct Untargetable;

/// How an agent strikes.
#[instep::component("weapon")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Weapon {
    range: ShortFx,
    /// When the blow lands, or when the next can begin.
    pub(crate) until: Tick,
    /// The ticks from beginning a blow to landing it.
    pub windup_ticks: u16,
    /// The ticks from landing a blow to beginning the next.
    pub cooldown_ticks: u16,

    pub(crate) is_winding_up: bool,
}

impl Weapon {
    /// A weapon that is ready. Its range is kept in 1/65,536 m.
    pub fn new(range: Fx, windup_ticks: u16, cooldown_ticks: u16) -> Weapon {
        let range = ShortFx::floor_of(range);
        Weapon { range, windup_ticks, cooldown_ticks, until: Tick::default(), is_winding_up: false }
    }

    /// How far it reaches, from its bearer's edge to the target's.
    #[inline(always)]
    pub fn range(&self) -> Fx {
        self.range.to_fx()
    }

    /// Changes its range, and leaves a blow or a cooldown as it is.
    pub fn set_range(&mut self, range: Fx) {
        self.range = ShortFx::floor_of(range);
    }

    /// Drops a blow that has been begun. A cooldown goes on, so changing targets gains nothing.
    pub(crate) fn lower(&mut self) {
        if self.is_winding_up {
            (self.until, self.is_winding_up) = (Tick::default(), false);
        }
    }
}

/// An agent has struck. It is sent in the Tasks phase, with the agent as its sender.
///
/// All of a tick's strikes are sent before any is read, so two agents can kill each other.
#[instep::effect("strike")]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Strike {
    /// The entity that was struck.
    pub target: Id,
    /// The unit, if the order named one.
    pub unit: Option<Unit>,
    /// Where the striker stood.
    pub from: Vec2,
    /// A body's centre, or the nearest point of a footprint or a unit.
    pub at: Vec2,
}

pub(crate) type Targets<'a> =
    Query<'a, (Option<&'static Body>, Option<&'static Footprint>), Without<Untargetable>>;

pub(crate) type Target<'a> = (Option<&'a Body>, Option<&'a Footprint>);

/// What a pursuer strikes at.
#[derive(Clone, Copy)]
pub(crate) struct Mark<'a> {
    /// A body's centre, or else the nearest point.
    at: Vec2,
    radius: Fx,
    building: Option<&'a Footprint>,
}

/// Of a target that has both, the footprint counts: its body lies within, out of reach.
#[inline]
pub(crate) fn locate(
    (body, footprint): Target<'_>,
    from: Vec2,
    unit: Option<[Vec2; 2]>,
) -> Option<Mark<'_>> {
    if let Some([min, max]) = unit {
        let nearest = |at: Fx, min: Fx, max: Fx| at.min(max - Fx::DELTA).max(min);
        let at = Vec2::new(nearest(from.x, min.x, max.x), nearest(from.y, min.y, max.y));
        return Some(Mark { at, radius: Fx::ZERO, building: None });
    }
    match footprint.and_then(|footprint| footprint.nearest_point(from)) {
        Some(at) => Some(Mark { at, radius: Fx::ZERO, building: footprint }),
        None => body.map(|body| Mark { at: body.at(), radius: body.radius(), building: None }),
    }
}

pub(crate) enum Pursued {
    GoesOn,
    Struck(Vec2),
    /// The target is not to be found. If a task is behind this, it will say why.
    Missing,
    Lost(Reason),
}

impl Errand {
    /// The ticks until a pursuer must look at its target again.
    #[inline]
    pub(crate) fn pursuers_sleep(
        &self,
        id: Id,
        body: &Body,
        mover: &Mover,
        weapon: Option<&Weapon>,
        now: Tick,
    ) -> u32 {
        // Two who chase each other look on the same ticks, so neither is first by its `Id`.
        let clock = now
            .get()
            .wrapping_add(self.target.map_or(0, Id::get) as u32)
            .wrapping_add(id.get() as u32);
        let close = weapon.map_or(Fx::ONE, Weapon::range) + CLOSE;
        let can_wait = |ticks: u32| {
            let walked = mover.speed * ticks as i32;
            !mover.is_goal_near(body, close + walked)
                | (ticks < MAX_SLEEP) & (walked <= MAX_OVERSHOOT)
        };
        let period =
            1 << [2, 4, MAX_SLEEP].map(|ticks| u32::from(can_wait(ticks))).iter().sum::<u32>();
        let turn = until_turn(clock, period);
        weapon.map_or(turn, |weapon| {
            select_unpredictable(mover.has_goal(), turn, weapon.until.since(now))
        })
    }

    pub(crate) fn pursue(
        &mut self,
        body: &Body,
        mover: &mut Mover,
        weapon: Option<&mut Weapon>,
        Mark { at, radius, building }: Mark<'_>,
        ground: &Ground,
        now: Tick,
    ) -> Pursued {
        // A large body keeps a whole cell from a wall, and more at a corner.
        let own = if radius == Fx::ZERO && body.radius() > Fx::HALF {
            body.radius().max(Fx::ONE) * fx!(1.5)
        } else {
            body.radius()
        };
        let reach = own + radius + weapon.as_ref().map_or(Fx::ONE, |weapon| weapon.range());
        let is_in_reach = body.at().is_within(at, reach);
        if is_in_reach {
            mover.stop();
            self.deadline = Tick::default();
        }
        if let Some(weapon) = weapon.filter(|weapon| weapon.until <= now) {
            if is_in_reach && !weapon.is_winding_up {
                (weapon.until, weapon.is_winding_up) = (now + weapon.windup_ticks.into(), true);
            }
            if weapon.is_winding_up && weapon.until <= now {
                weapon.lower();
                if body.at().is_within(at, reach + FOLLOW_THROUGH) {
                    weapon.until = now + u32::from(weapon.cooldown_ticks).max(1);
                    return Pursued::Struck(at);
                }
            }
        }
        if is_in_reach {
            return Pursued::GoesOn;
        } else if mover.is_cut_off() || self.is_stalled(body, mover, at, reach, now) {
            return Pursued::Lost(Reason::Unreachable);
        } else if !body.at().is_within(self.began_at.centre(), Fx::from_int(self.leash.into())) {
            return Pursued::Lost(Reason::TargetLost);
        }
        let at = building
            .and_then(|building| building.nearest_bare_point(body.at(), ground))
            .unwrap_or(at);
        // A far target's small moves do not matter, and each new goal could cost a route.
        let slack = ((at.x - body.at().x).abs() + (at.y - body.at().y).abs()) / 8;
        if mover.goal().is_none_or(|goal| !goal.is_within(at, slack)) {
            mover.go_to(at);
        }
        Pursued::GoesOn
    }

    /// Whether it has long been as near as the ground allows. One whom only a crowd keeps out of
    /// reach waits on.
    fn is_stalled(&mut self, body: &Body, mover: &Mover, at: Vec2, reach: Fx, now: Tick) -> bool {
        let has_hope = || {
            let edge = Cell::of(body.at()).nearest_point(at);
            mover.is_jostled() && edge.is_within(at, reach - body.radius().min(Fx::HALF))
        };
        if !mover.is_beside_goal() || has_hope() {
            self.deadline = Tick::default();
            return false;
        }
        if self.deadline == Tick::default() {
            let ticks = (LAST_STRETCH / mover.speed.max(Fx::DELTA)).ceil().unsigned_abs();
            self.deadline = now + ticks + PATIENCE_TICKS;
        }
        self.deadline <= now
    }
}

/// Ends the tasks whose targets are gone, or no longer valid.
pub(crate) fn watch_targets(
    chases: Query<'_, (Id, &Task, &ChaseAttack)>,
    targets: Targets<'_>,
    all: Query<'_, Id>,
    mut progress: Progress<'_>,
) {
    for (id, _, chase) in chases.iter().filter(|(_, task, _)| task.ended().is_none()) {
        let is_gone = match targets.get(chase.target) {
            _ if chase.is_unit_gone => true,
            Some((Some(_), _)) => continue,
            Some(_) if chase.unit.is_some() => continue,
            Some((_, Some(footprint))) if footprint.blocked().next().is_some() => continue,
            Some((_, Some(_))) => true,
            _ => !all.contains(chase.target),
        };
        let (event, reason) = if is_gone {
            (ChaseEvent::TargetGone, Reason::Done)
        } else {
            (ChaseEvent::TargetLost, Reason::TargetLost)
        };
        progress.report::<ChaseAttack>(id, None, &event);
        progress.end(id, reason);
    }
}
