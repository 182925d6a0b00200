//! An agent's components: its `Stance`, and its progress in a plan.

use instep_core::{Id, Vec2};
use instep_space::{Body, Cell, Drill, Ground, Mover, Pace};
use instep_task::Charge;

use super::plan::{Plan, Role};
use crate::Errand;
use crate::errand::Activity;
use crate::march::set_off;

/// What an agent does about enemies while it has no task. It needs [`Stances`](crate::Stances), and
/// the agent needs a [`Body`] and a [`Weapon`](crate::Weapon). One without a [`Mover`], such as a tower,
/// strikes from where it stands.
#[doc(alias("aggro", "AutoAttack", "AutoTarget", "defensive", "aggressive", "tower", "turret"))]
#[instep_core::component("instep.stance")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stance {
    /// It does nothing, like an agent that has no stance.
    #[default]
    Passive,
    /// It strikes enemies within its weapon's range, and chases none.
    Hold,
    /// It chases the enemies that it sees, and then walks back to where it stood.
    Defend {
        /// How many metres it goes from there.
        leash: u16,
    },
}

impl Stance {
    pub(super) fn leash(self) -> Option<u16> {
        match self {
            Stance::Passive => None,
            Stance::Hold => Some(0),
            Stance::Defend { leash } => Some(leash),
        }
    }
}

/// How an agent stands to its [`Conduct::spot`].
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Step {
    /// It has none.
    #[default]
    Loose,
    /// It is to walk there, whenever nothing else keeps it.
    Away,
    There,
    /// Its formation has arrived, and faces along `spot`.
    Dismissed,
}

/// The module adds it to each agent that has a stance, or is given one of the module's kinds.
#[instep_core::component("instep.conduct")]
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Conduct {
    /// The task that the rest is about, with its plan's role and leash.
    pub(super) task: Option<Id>,
    pub(super) role: Role,
    pub(super) leash: Option<u16>,
    pub(super) leg: u32,
    /// The ordered task and its leg, while a leaf's own task suspends it.
    parked: Option<(Id, u32)>,
    /// It takes charge of its own orders for a fight, as a leaf does.
    pub(super) charge: Option<Charge>,
    /// Its post, its place in a formation, or where it last saw the one that it follows.
    pub(super) spot: Vec2,
    pub(super) step: Step,
    /// Its number in a formation.
    pub(super) slot: Option<u32>,
    /// How often it has gone back to its slot, or has seen the one that it follows stand still.
    pub(super) count: u8,
    /// The post of the fighter that it has gone to help. They share it, or bait could lure a formation
    /// away, one member after another.
    pub(super) shared_post: Option<Cell>,
    /// Whether it is being kept from chasing.
    pub(super) is_holding: bool,
}

impl Conduct {
    /// Starts on another task, or on none. A fight goes on, if the task allows it.
    pub(super) fn take_up(&mut self, task: Option<Id>, plan: Option<&Plan>, ordered: Option<Id>) {
        let left = self.task.map(|task| (task, self.leg));
        let parked = left.into_iter().chain(self.parked).find(|&(task, _)| Some(task) == ordered);
        let without_plan = if task.is_some() { Role::Other } else { Role::Idle };
        *self = Conduct {
            task,
            role: plan.map_or(without_plan, |plan| plan.role),
            leash: plan.and_then(|plan| plan.leash),
            leg: parked.filter(|_| task == ordered).map_or(0, |(_, leg)| leg),
            parked: parked.filter(|_| task != ordered),
            spot: Vec2::ZERO,
            step: Step::Loose,
            slot: None,
            count: 0,
            shared_post: None,
            ..*self
        };
    }

    /// Sets off for a spot of its own.
    pub(super) fn send_to(
        &mut self,
        spot: Vec2,
        (body, mover, errand): (&Body, &mut Mover, &mut Errand),
        ground: &Ground,
    ) {
        (self.spot, self.step, errand.doing) = (spot, Step::Away, Activity::Settle);
        set_off(body, mover, spot, ground);
    }
}

/// Lets an agent walk at its own speed again, and by its own way.
#[inline]
pub(super) fn fall_out(pace: Option<&mut Pace>) {
    pace.into_iter().for_each(|pace| pace.set_drill(Drill::default()));
}
