//! Entities that have a stance and cannot move, such as towers. They need no orders and no lookout.

use instep_core::{Asset, Emit, Fx, Id, Query, Vec2, Without, fx};
use instep_space::{Body, Cell, Facing, Footprint, Lookout, Mover, MoverClass};

use super::Stance;
use crate::aiming::take_aim;
use crate::pursuit::FOLLOW_THROUGH;
use crate::reach::Attacker;
use crate::rivals::{Seeker, Surroundings};
use crate::target::AimPoint;
use crate::weapon::SendsBlows;
use crate::{Blow, Strike, Weapon, WeaponArc};

/// A shot leaves a building this far outside it.
const CLEARANCE: Fx = fx!(0.015625);

/// The module adds it to each entity that has a stance and no mover.
#[instep_core::component("instep.turret")]
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Turret {
    pub(super) target: Option<Id>,
}

#[instep_core::row]
pub(super) struct Tower<'a> {
    id: Id,
    turret: &'a mut Turret,
    stance: &'a Stance,
    body: &'a Body,
    weapon: &'a mut Weapon,
    footprint: Option<&'a Footprint>,
    class: Option<&'a MoverClass>,
    facing: Option<&'a mut Facing>,
    arc: Option<&'a WeaponArc>,
}

/// Where the line from a point in a building to another leaves the building's rectangle.
fn muzzle(building: &Footprint, from: Vec2, to: Vec2) -> Vec2 {
    let (low, way) = (building.origin().corner(), to - from);
    let high = low + Vec2::from_ints(building.width().into(), building.height().into());
    let share = |way: Fx, back: Fx, ahead: Fx| {
        let room = CLEARANCE + if way < Fx::ZERO { back } else { ahead };
        if room < way.abs() { room / way.abs() } else { Fx::ONE }
    };
    let (back, ahead) = (from - low, high - from);
    from + way * share(way.x, back.x, ahead.x).min(share(way.y, back.y, ahead.y))
}

impl Tower<'_> {
    /// Its own building does not stop its blows.
    fn can_strike(&self, attacker: &Attacker<'_>, aim: &AimPoint<'_>, extra: Fx) -> bool {
        let at = self.body.at();
        let building = self.footprint.filter(|building| building.index(Cell::of(at)).is_some());
        let has_line = |own: &Footprint| {
            own.index(Cell::of(aim.at)).is_some()
                || attacker.can_strike(muzzle(own, at, aim.at), aim, extra)
        };
        match building {
            Some(own) => at.is_within(aim.at, attacker.reach(aim) + extra) && has_line(own),
            None => attacker.can_strike(at, aim, extra),
        }
    }

    /// It keeps to one enemy for as long as it can strike that one, and then takes the nearest.
    fn choose(&mut self, seeker: &Seeker<'_>, around: &Surroundings<'_>) -> Option<(Id, Vec2)> {
        let extra = if self.weapon.is_winding_up { FOLLOW_THROUGH } else { Fx::ZERO };
        if let Some(id) = self.turret.target
            && let Some(aim) = around.aim_at(seeker, id)
            && self.can_strike(&seeker.attacker, &aim, extra)
        {
            return Some((id, aim.at));
        }
        self.weapon.cancel_windup();
        if self.turret.target.is_none() && !Lookout::is_due(self.id, *around.now) {
            return None;
        }
        let is_in_reach = |aim: &AimPoint<'_>| self.can_strike(&seeker.attacker, aim, Fx::ZERO);
        let nearest = around.nearest_rival(seeker, Fx::ZERO, is_in_reach)?.id;
        Some((nearest, around.aim_at(seeker, nearest)?.at))
    }

    fn update(mut self, around: &Surroundings<'_>) -> Option<Strike> {
        let (now, from) = (*around.now, self.body.at());
        let seeker = around.seeker((self.id, self.body), Some(self.weapon), self.class);
        let target = self.stance.leash().and_then(|_| self.choose(&seeker, around));
        self.turret.target = target.map(|(id, _)| id);
        let Some((target, at)) = target else {
            self.weapon.cancel_windup();
            return None;
        };
        if let Some(facing) = self.facing {
            take_aim(facing, Some(at - from), Some(&mut *self.weapon).zip(self.arc), now);
        }
        self.weapon.swing(now, || true, || true).then_some(Strike { target, unit: None, from, at })
    }
}

pub(super) fn fire_turrets(
    mut towers: Query<'_, Tower<'static>, Without<Mover>>,
    around: Surroundings<'_>,
    sends_blows: Asset<'_, SendsBlows>,
    (mut strikes, mut blows): (Emit<'_, Strike>, Emit<'_, Blow>),
) {
    towers.for_each_emitting((&mut strikes, &mut blows), |tower, out| {
        tower.update(&around).into_iter().for_each(|strike| sends_blows.send(strike, out));
    });
}
