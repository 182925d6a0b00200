//! Firing, flying and hitting.

use instep::prelude::*;

use crate::arena::Arena;
use crate::events::{Downed, Fired, Hit};
use crate::fighters::{self, Fighter};

pub const RADIUS: Fx = fx!(0.15);
/// Slow enough to dodge, and to need no sweep: a shot cannot cross a fighter within a tick.
pub const SPEED: Fx = fx!(0.35);
const COOLDOWN_TICKS: u32 = 18;
const KNOCKBACK: Fx = fx!(0.1);
const DOWN_TICKS: u32 = 90;

/// A shot is spawned in a predicted tick, and a rollback may give it another `Id` and another place.
/// It is known again by who fired it and its number, so its sprite lives on.
#[instep::component("shot")]
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    #[identity]
    pub owner: Id,
    #[identity]
    pub number: u32,
    pub at: Vec2,
    pub velocity: Vec2,
}

pub fn fire(
    now: Now,
    mut fighters: Query<(Id, &mut Fighter)>,
    mut spawner: Spawner,
    mut fired: Emit<Fired>,
) {
    for (owner, fighter) in fighters.iter_mut() {
        let is_ready = *now >= fighter.gun_ready.max(fighter.dashing_until);
        if fighter.is_up() && fighter.controls.is_firing && is_ready {
            fighter.gun_ready = *now + COOLDOWN_TICKS;
            fighter.shots_fired = fighter.shots_fired.wrapping_add(1);
            let aim = fighter.controls.aim;
            let (at, velocity) = (fighter.at + aim.times(fighters::RADIUS), aim.times(SPEED));
            let shot = spawner.spawn(Shot { owner, number: fighter.shots_fired, at, velocity });
            fired.send(Fired { shot, by: owner, at });
        }
    }
}

pub fn fly(mut shots: Query<&mut Shot>) {
    shots.for_each(|shot| shot.at += shot.velocity);
}

pub fn hit(
    now: Now,
    arena: Asset<Arena>,
    shots: Query<(Id, &Shot)>,
    mut fighters: Query<(Id, &mut Fighter)>,
    mut spawner: Spawner,
    mut hits: Emit<Hit>,
    mut downed: Emit<Downed>,
) {
    for (id, shot) in shots.iter() {
        let victim = fighters.iter_mut().find(|(other, fighter)| {
            let is_touched = shot.at.is_within(fighter.at, fighters::RADIUS + RADIUS);
            *other != shot.owner && fighter.can_be_hit(*now) && is_touched
        });
        if victim.is_none() && !arena.is_solid(shot.at) {
            continue;
        }
        spawner.despawn(id);
        let fighter = victim.as_ref().map(|(id, _)| *id);
        hits.send(Hit { shot: id, fighter, by: shot.owner, at: shot.at });
        let Some((victim, fighter)) = victim else { continue };
        fighter.health -= 1;
        fighter.velocity += shot.velocity.with_length(KNOCKBACK);
        if !fighter.is_up() {
            fighter.returns = *now + DOWN_TICKS;
            downed.send(Downed { fighter: victim, by: shot.owner });
            if let Some((_, owner)) = fighters.get_mut(shot.owner) {
                owner.score = owner.score.saturating_add(1);
            }
        }
    }
}
