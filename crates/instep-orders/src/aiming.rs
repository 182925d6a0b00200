//! Agents with a heading turn to their targets, and a weapon with an arc waits until they have.

use instep_core::{Angle, Meter, Now, Query, Tick, Vec2, With};
use instep_space::{Body, Facing, Mover};
use instep_task::Orders;

use crate::target::{Targets, locate};
use crate::{ChaseAttack, Errand, Weapon};

/// Makes a [`Weapon`] strike only what its agent faces, within this angle to either side. It needs a
/// [`Facing`], and so [`Locomotion`](instep_space::Locomotion).
///
/// A blow begins only at a target within the arc, and is dropped if the target has left the arc when it
/// should land. The agent's turn in that tick counts.
#[doc(alias("FiringArc", "FacingTolerance", "must face"))]
#[instep_core::component("instep.weapon_arc")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WeaponArc(pub Angle);

type Columns = (
    &'static Orders,
    &'static Errand,
    &'static Body,
    &'static mut Facing,
    Option<&'static mut Weapon>,
    Option<&'static WeaponArc>,
);

/// Turns an agent toward its target, and holds its weapon back by making it not yet ready.
#[inline]
pub(crate) fn take_aim(
    facing: &mut Facing,
    way: Option<Vec2>,
    armed: Option<(&mut Weapon, &WeaponArc)>,
    now: Tick,
) {
    way.inspect(|&way| facing.turn_toward(way));
    let Some((weapon, WeaponArc(arc))) = armed else { return };
    let turn = facing.turn_rate.map_or(u32::MAX, Angle::to_bits);
    let arc = Angle::from_bits(arc.to_bits().saturating_add(turn));
    if weapon.until <= now && !way.is_some_and(|way| facing.is_facing(way, arc)) {
        weapon.cancel_windup();
        weapon.until = now + 1;
    }
}

/// It comes just before the errands.
pub(crate) fn aim_weapons(
    mut agents: Query<'_, Columns, With<Mover>>,
    (chases, targets): (Query<'_, &ChaseAttack>, Targets<'_>),
    (now, meter): (Now, Meter),
) {
    let way_to_target = |orders: &Orders, errand: &Errand, from: Vec2| {
        let is_begun = errand.is_for(orders.duty());
        let task = orders.duty().task().filter(|_| !is_begun || errand.is_at_unit);
        let chase = task.and_then(|task| chases.get(task));
        let target = if is_begun { errand.target? } else { chase?.target };
        let corners = chase.and_then(|chase| chase.unit).map(|(_, corners)| corners);
        Some(locate(targets.get(target)?, from, corners, &meter)?.at - from)
    };
    agents.for_each(|(orders, errand, body, facing, weapon, arc)| {
        take_aim(facing, way_to_target(orders, errand, body.at()), weapon.zip(arc), *now);
    });
}
