//! What a shot does where it lands. The engine's `Projectiles` fire it and fly it.

use instep::breakables::{Breaker, HitKind};
use instep::physics::Impact;
use instep::prelude::*;

use crate::agents::Health;
use crate::buildings::{Factory, Palisade};

/// A soldier that has killed. Its shots do double damage.
#[instep::component("veteran")]
pub struct Veteran;

/// For front ends and the viewer: a shot has hurt an agent or a factory.
#[instep::event(
    "landed",
    sentence = "{shooter} did {damage} damage to {victim}",
    attack(shooter, victim)
)]
pub struct Landed {
    pub shooter: Id,
    pub victim: Id,
    pub damage: u16,
    pub at: Vec2,
}

/// A shot has taken the last health of an agent or a factory. `team` is the shooter's.
#[instep::event("killed", sentence = Killed::sentence, attack(shooter, victim))]
pub struct Killed {
    pub victim: Id,
    pub shooter: Id,
    pub team: u8,
    pub is_factory: bool,
}

impl Killed {
    fn sentence(&self) -> String {
        let Killed { victim, shooter, team, is_factory } = *self;
        let (what, fate) = if is_factory { ("factory", "razed") } else { ("agent", "killed") };
        format!("{what} {victim} was {fate} by soldier {shooter} of team {team}")
    }
}

pub fn land(
    impacts: Effects<Impact>,
    mut victims: Query<(Id, &mut Health, Option<&Factory>)>,
    veterans: Query<&Veteran>,
    mut breaker: Breaker<Palisade>,
    (mut landed, mut killed): (Emit<Landed>, Emit<Killed>),
    mut spawner: Spawner,
) {
    for impact in impacts.iter() {
        let Some((shooter, team)) = impact.shooter.zip(impact.team) else { continue };
        let factor: u16 = if veterans.contains(shooter) { 2 } else { 1 };
        // Shots pass through the team's own agents. Its own buildings stop them, and take no harm.
        if let Some((palisade, stake, mut hit)) = impact.unit_hit(HitKind::default()) {
            if breaker.get(palisade).is_some_and(|(_, palisade)| palisade.team != team) {
                hit.strength *= Fx::from_int(factor.into());
                _ = breaker.hit(palisade, stake, hit);
            }
        } else if let Some((victim, health, factory)) =
            impact.target().and_then(|id| victims.get_mut(id))
            && factory.is_none_or(|factory| factory.team != team)
        {
            let damage = u16::try_from(impact.damage).unwrap_or(u16::MAX).saturating_mul(factor);
            if (1..=damage).contains(&health.0) {
                spawner.insert(shooter, Veteran);
                killed.send(Killed { victim, shooter, team, is_factory: factory.is_some() });
            }
            health.0 = health.0.saturating_sub(damage);
            landed.send(Landed { shooter, victim, damage, at: impact.at });
        }
    }
}
