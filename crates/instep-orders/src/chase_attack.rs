//! `ChaseAttack`: the kind of task, and its events.

use instep_breakable::{Bounds, Layout, Unit};
use instep_core::{Id, Vec2, Vec3};
use instep_task::TaskKind;

/// The kind of task that pursues a target and strikes it, until it is gone.
///
/// What a strike does is the game's: see [`Strike`](crate::Strike). The task is done when the target has been
/// despawned, or has no body and blocks no cell any more.
/// An agent without a [`Weapon`](crate::Weapon) only follows.
#[doc(alias("AttackOrder", "pursue"))]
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
    /// With an agent: the agent is at the end of its leash, or has no route, or fog hides the target from
    /// its team. With no agent: the target has become [`Untargetable`].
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

    /// An order to attack one unit of a breakable, until the unit is at its highest level. `None` if
    /// the layout has no such unit. It needs the [`Walls`](crate::Walls) module.
    pub fn unit(breakable: Id, layout: &impl Layout, unit: Unit) -> Option<ChaseAttack> {
        let Bounds { min, max } = (unit.0 < layout.count()).then(|| layout.bounds(unit))?;
        Some(ChaseAttack {
            unit: Some((unit, [min, max].map(Vec3::truncate))),
            ..ChaseAttack::new(breakable)
        })
    }

    /// Each agent gives up when it is this many metres from where it began. Resuming the task after an
    /// interruption does not move that place.
    #[must_use]
    pub fn leash(self, metres: u16) -> ChaseAttack {
        ChaseAttack { leash: metres, ..self }
    }

    /// The entity to attack.
    pub fn target(&self) -> Id {
        self.target
    }
}

/// A tag for an entity that may not be attacked. Tasks that target it end as `TargetLost`, and lookouts
/// overlook it.
#[instep_core::component("untargetable")]
#[derive(Clone, Copy, Debug, Default)]
pub struct Untargetable;
