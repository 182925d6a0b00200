//! What blows and shots do, and burial.

use instep::breakables::{Breaker, HitKind};
use instep::orders::Strike;
use instep::physics::Impact;
use instep::prelude::*;
use instep::space::{Body, Pace};

use super::units::{Blows, Health, Member};
use crate::combat::{Died, Fallen, strike_wall};
use crate::{Squad, Tally, Wall};

/// A shot slows its victim for a while.
const STAGGER: (u8, Fx, u32) = (0, fx!(0.7), 20);

#[instep::params]
pub(super) struct Victims<'a> {
    units: Query<'a, (&'static mut Health, Option<&'static mut Pace>)>,
    fallen: Emit<'a, Fallen>,
    rng: Rng<'a>,
}

impl Victims<'_> {
    /// Deals from half to one and a half times the damage. `None` if the target is no unit.
    /// The blow is `by` a striker or a projectile, and `killer` has the credit for it.
    fn wound(&mut self, target: Id, damage: u32, by: Id, killer: Id) -> Option<()> {
        let (health, _) = self.units.get_mut(target)?;
        let damage = damage.min(u16::MAX.into());
        let dealt = damage / 2 + self.rng.of(by, "damage").keyed(target.get()).below(damage + 1);
        let was_alive = health.lost < health.full;
        health.lost = health.lost.saturating_add(dealt.try_into().unwrap_or(u16::MAX));
        if was_alive && health.lost >= health.full {
            self.fallen.send_from(target, Fallen { killer });
        }
        Some(())
    }
}

/// The fallen are buried only in Cleanup, so their own blows of this tick land too.
pub(super) fn land_blows(
    (strikes, impacts): (Effects<Strike>, Effects<Impact>),
    strikers: Query<(Id, &Blows)>,
    (mut victims, mut walls): (Victims, Breaker<Wall>),
    now: Now,
) {
    for strike in strikes.iter() {
        if let Some((id, blows)) = strike.sender().and_then(|id| strikers.get(id))
            && victims.wound(strike.target, blows.damage.into(), id, id).is_none()
        {
            strike_wall(&mut walls, strike, blows.damage, HitKind(blows.is_heavy.into()));
        }
    }
    for impact in impacts.iter() {
        let Some((shot, target)) = impact.sender().zip(impact.target()) else { continue };
        victims.wound(target, impact.damage, shot, impact.shooter.unwrap_or(shot));
        if let Some((_, Some(pace))) = victims.units.get_mut(target) {
            let (cause, factor, ticks) = STAGGER;
            pace.scale(cause, factor, *now + ticks);
        }
        let is_enemys = walls.get(target).is_some_and(|(_, wall)| Some(wall.owner) != impact.team);
        let kind = HitKind((impact.kind > 0).into());
        if let Some((wall, unit, hit)) = impact.unit_hit(kind).filter(|_| is_enemys) {
            let _ = walls.hit(wall, unit, hit);
        }
    }
}

pub(super) fn bury(
    fallen: Effects<Fallen>,
    units: Query<(Id, &Body, Option<&Member>)>,
    mut squads: Query<&mut Squad>,
    mut tally: SingleMut<Tally>,
    mut deaths: Emit<Died>,
    mut spawner: Spawner,
) {
    for ((id, body, member), killer) in
        fallen.iter().filter_map(|it| Some((units.get(it.sender()?)?, it.killer)))
    {
        if let Some(squad) = member.and_then(|member| squads.get_mut(member.squad)) {
            squad.members.retain(|&other| other != id);
        }
        if let Some(died) = tally.died.get_mut(usize::from(body.team)) {
            *died = died.saturating_add(1);
        }
        deaths.send(Died { soldier: id, killer, team: body.team, at: body.at() });
        spawner.despawn(id);
    }
}
