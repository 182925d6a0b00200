//! ChaseAttack: pursues a target, and strikes it when in range.

use std::hint::select_unpredictable;

use instep::engine::ShortFx;
use instep::{Fx, Id, Query, Tick, Vec2, Vec3, Without, fx};
use instep_breakable::{Bounds, Layout, Unit};
use instep_space::{Body, Footprint, Mover};
use instep_task::{Progress, Reason, TaskKind};

use crate::Errand;
use crate::errand::{MAX_SLEEP, until_turn};

/// A pursuer that is walking looks for its target more often when it may come this close to being
/// in range: at least twice as often, and before it has walked farther than the overshoot.
const CLOSE: Fx = fx!(2);
const MAX_OVERSHOOT: Fx = fx!(0.75);
/// A blow that was begun in range still lands this much beyond it.
const FOLLOW_THROUGH: Fx = fx!(0.5);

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
        ChaseAttack { target, unit: None, leash: u16::MAX }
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

/// A target's centre and radius, or its nearest point.
#[inline]
pub(crate) fn locate(
    target: Target<'_>,
    from: Vec2,
    unit: Option<[Vec2; 2]>,
) -> Option<(Vec2, Fx)> {
    match (target, unit) {
        (_, Some([min, max])) => {
            let nearest = |at: Fx, min: Fx, max: Fx| at.min(max - Fx::DELTA).max(min);
            Some((
                Vec2::new(nearest(from.x, min.x, max.x), nearest(from.y, min.y, max.y)),
                Fx::ZERO,
            ))
        }
        ((Some(body), _), None) => Some((body.at(), body.radius())),
        ((None, footprint), None) => Some((footprint?.nearest_point(from)?, Fx::ZERO)),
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
        &self,
        body: &Body,
        mover: &mut Mover,
        weapon: Option<&mut Weapon>,
        (at, radius): (Vec2, Fx),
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
        } else if mover.is_cut_off() {
            return Pursued::Lost(Reason::Unreachable);
        } else if !body.at().is_within(self.began_at.centre(), Fx::from_int(self.leash.into())) {
            return Pursued::Lost(Reason::TargetLost);
        }
        // A far target's small moves do not matter, and each new goal could cost a route.
        let slack = ((at.x - body.at().x).abs() + (at.y - body.at().y).abs()) / 8;
        if mover.goal().is_none_or(|goal| !goal.is_within(at, slack)) {
            mover.go_to(at);
        }
        Pursued::GoesOn
    }
}

/// Ends the tasks whose targets are gone, or no longer valid.
pub(crate) fn watch_targets(
    chases: Query<'_, (Id, &ChaseAttack)>,
    targets: Targets<'_>,
    all: Query<'_, Id>,
    mut progress: Progress<'_>,
) {
    for (task, chase) in chases.iter() {
        match targets.get(chase.target) {
            Some((Some(_), _)) => {}
            Some(_) if chase.unit.is_some() => {}
            Some((_, Some(footprint))) if footprint.blocked().next().is_some() => {}
            Some((_, Some(_))) => end_chase(&mut progress, task, ChaseEvent::TargetGone),
            _ if all.contains(chase.target) => {
                end_chase(&mut progress, task, ChaseEvent::TargetLost)
            }
            _ => end_chase(&mut progress, task, ChaseEvent::TargetGone),
        }
    }
}

pub(crate) fn end_chase(progress: &mut Progress<'_>, task: Id, event: ChaseEvent) {
    progress.report::<ChaseAttack>(task, None, &event);
    progress
        .end(task, if event == ChaseEvent::TargetGone { Reason::Done } else { Reason::TargetLost });
}
