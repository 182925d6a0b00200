//! Blows, healing and burial. The engine says who struck whom; what that does is decided here.

use instep::breakables::{Breaker, Hit, HitKind};
use instep::orders::Strike;
use instep::prelude::*;
use instep::space::{Body, Crowd};

use crate::kinds::Kinds;
use crate::{Soldier, Squad, Tally, Wall};

/// The sender has finished a cast.
#[instep::effect("heal")]
pub(crate) struct Heal {
    pub(crate) at: Vec2,
    pub(crate) team: u8,
    pub(crate) radius: Fx,
    pub(crate) amount: u16,
}

/// The sender's health has run out.
#[instep::effect("fallen")]
pub(crate) struct Fallen {
    pub(crate) killer: Id,
}

/// A soldier, or in a battle any unit, has been killed. It is despawned in the same tick.
#[instep::event(
    "died",
    sentence = "{soldier} of team {team} was killed by {killer}",
    attack(killer, soldier)
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Died {
    /// Who died.
    #[identity]
    pub soldier: Id,
    /// Who struck the last blow, or fired the last shot. The killer may be dead too.
    pub killer: Id,
    /// The team of the one who died.
    pub team: u8,
    /// Where it fell.
    pub at: Vec2,
}

pub(crate) fn heal(
    heals: Effects<Heal>,
    crowd: Derived<Crowd>,
    mut soldiers: Query<&mut Soldier>,
    kinds: Asset<Kinds>,
) {
    for heal in heals.iter() {
        let friends = crowd.within(heal.at, heal.radius, |other| other.body.team == heal.team);
        soldiers.prefetch(friends.iter().map(|friend| friend.id));
        for friend in friends {
            if let Some(soldier) = soldiers.get_mut(friend.id) {
                soldier.health =
                    soldier.health.saturating_add(heal.amount).min(kinds[soldier.kind].health);
            }
        }
    }
}

/// The fallen are buried only in Cleanup, so their own blows of this tick land too.
pub(crate) fn land_strikes(
    strikes: Effects<Strike>,
    mut soldiers: Query<&mut Soldier>,
    mut walls: Breaker<Wall>,
    kinds: Asset<Kinds>,
    mut fallen: Emit<Fallen>,
) {
    soldiers.prefetch(
        strikes.iter().flat_map(|strike| [strike.sender(), Some(strike.target)]).flatten(),
    );
    for strike in strikes.iter() {
        let Some(killer) = strike.sender() else { continue };
        let Some(kind) = soldiers.get_mut(killer).map(|striker| &kinds[striker.kind]) else {
            continue;
        };
        if let Some(victim) = soldiers.get_mut(strike.target) {
            if victim.health > 0 && victim.health <= kind.damage {
                fallen.send_from(strike.target, Fallen { killer });
            }
            victim.health = victim.health.saturating_sub(kind.damage);
        } else {
            strike_wall(&mut walls, strike, kind.damage, kind.blow);
        }
    }
}

/// Lands a blow, if its target is a wall.
pub(crate) fn strike_wall(walls: &mut Breaker<Wall>, strike: &Strike, damage: u16, kind: HitKind) {
    let Some((_, wall)) = walls.get(strike.target) else { return };
    let unit = strike.unit.unwrap_or(wall.unit_at(strike.at));
    let (point, direction) = (
        strike.at.extend(Fx::HALF),
        (strike.at - strike.from).with_length(Fx::ONE).extend(Fx::ZERO),
    );
    let strength = Fx::from_int(damage.into());
    // Only a bad index is refused, and that is a blow that hits nothing.
    let _ = walls.hit(strike.target, unit, Hit { point, direction, strength, kind });
}

pub(crate) fn despawn_dead(
    fallen: Effects<Fallen>,
    soldiers: Query<(&Soldier, &Body)>,
    mut squads: Query<&mut Squad>,
    mut tally: SingleMut<Tally>,
    mut deaths: Emit<Died>,
    mut spawner: Spawner,
) {
    for (id, killer) in fallen.iter().filter_map(|it| Some((it.sender()?, it.killer))) {
        let Some((soldier, body)) = soldiers.get(id) else { continue };
        if let Some(squad) = squads.get_mut(soldier.squad) {
            squad.members.retain(|&member| member != id);
        }
        let died = &mut tally.died[usize::from(body.team)];
        *died = died.saturating_add(1);
        deaths.send(Died { soldier: id, killer, team: body.team, at: body.at() });
        spawner.despawn(id);
    }
}
