//! Whether a weapon strikes what is on the ground, what flies, or both.

use instep_core::{Fx, Id, Query, fx};
use instep_space::Grounds;

use crate::Weapon;

/// Unless it is told otherwise, a weapon needs this range to strike a flier from the ground.
const ANTI_AIR_RANGE: Fx = fx!(2);

/// Says what an agent's [`Weapon`] can strike. It needs [`Locomotion`](instep_space::Locomotion).
///
/// Without it, a weapon strikes everything, except that one of less than 2 m range strikes a flier only
/// if its own agent flies. An agent overlooks the enemies that it cannot strike, and an order to attack
/// one releases the agent as `Unreachable`.
#[doc(alias("anti-air", "ValidTargets", "TargetMask", "CanAttackAir"))]
#[instep_core::component("instep.weapon_targets")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WeaponTargets {
    /// Everything that does not fly, boats and buildings too.
    Ground,
    /// Only fliers.
    Air,
    /// Both.
    All,
}

#[instep_core::params]
pub(crate) struct Altitudes<'a> {
    grounds: Grounds<'a>,
    chosen: Query<'a, &'static WeaponTargets>,
}

impl Altitudes<'_> {
    /// One without a weapon can follow anything.
    #[inline(never)]
    pub(crate) fn can_hit(&self, agent: Id, weapon: Option<&Weapon>, target: Id) -> bool {
        let flies = |id| self.grounds.of(id).is_air();
        weapon.is_none_or(|weapon| match self.chosen.get(agent) {
            Some(WeaponTargets::Ground) => !flies(target),
            Some(WeaponTargets::Air) => flies(target),
            Some(WeaponTargets::All) => true,
            None => weapon.range() >= ANTI_AIR_RANGE || !flies(target) || flies(agent),
        })
    }
}
