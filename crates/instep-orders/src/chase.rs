//! ChaseAttack: the order, the weapon and the strike.

use instep_breakable::{Bounds, Layout, Unit};
use instep_core::engine::ShortFx;
use instep_core::{Fx, Id, Query, Tick, Vec2, Vec3};
use instep_task::{Progress, Reason, Task, TaskKind};

use crate::pursuit::Targets;

/// The kind of task that pursues a target and strikes it, until it is gone.
///
/// What a strike does is the game's: see [`Strike`]. The task is done when the target has been
/// despawned, or has no body and blocks no cell any more.
/// An agent without a [`Weapon`] only follows.
#[instep_core::component("chase_attack")]
#[derive(Clone, Copy, Debug)]
pub struct ChaseAttack {
    pub(crate) target: Id,
    /// The unit, and the least and greatest corners of the ground under it.
    pub(crate) unit: Option<(Unit, [Vec2; 2])>,
    pub(crate) is_unit_gone: bool,
    pub(crate) leash: u16,
}

/// What a [`ChaseAttack`] reports.
#[instep_core::state]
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
    /// An order to attack an entity that has a [`Body`](instep_space::Body) or a
    /// [`Footprint`](instep_space::Footprint).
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
#[instep_core::component("untargetable")]
#[derive(Clone, Copy, Debug, Default)]
pub struct Untargetable;

/// How an agent strikes.
#[instep_core::component("weapon")]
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
#[instep_core::effect("strike")]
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
