//! `Impact`: the effect of a projectile's hit.

use instep_breakable::{Hit, HitKind, Unit};
use instep_core::{Fx, Id, Vec2};

use crate::Collider;

/// A projectile has hit something, or its flight has ended. What that does is the game's.
///
/// It is sent in the Resolve phase, with the projectile as its sender. A projectile hits each entity,
/// or each unit of a breakable, at most once. A spent projectile is despawned in the Cleanup phase.
#[doc(alias("hit", "ProjectileHit", "damage"))]
#[instep_core::effect("instep.impact")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Impact {
    /// What was hit. `None` if the flight ended on nothing that can be hit.
    pub collider: Option<Collider>,
    /// The point of impact. For a splash, it is the victim's nearest point.
    pub at: Vec2,
    /// The way that the projectile or the blast was going. Its length is 1, unless it had no way.
    pub direction: Vec2,
    /// The way that the surface faces there. It is zero if nothing was hit.
    pub normal: Vec2,
    /// For a victim of the splash, its distance from the blast, in metres.
    pub splash: Option<Fx>,
    /// Whether the flight ends here. That is true of exactly one of a projectile's impacts, which
    /// comes before those of its splash.
    pub is_spent: bool,
    /// Who fired. That entity may have been despawned since.
    pub shooter: Option<Id>,
    /// The shooter's team.
    pub team: Option<u8>,
    /// The ammo's [`damage`](crate::Ammo::damage).
    pub damage: u32,
    /// The ammo's [`kind`](crate::Ammo::kind).
    pub kind: u16,
}

impl Impact {
    /// The entity that was hit, if any.
    pub fn target(&self) -> Option<Id> {
        self.collider?.id()
    }

    /// If a breakable's unit was hit: the arguments for
    /// [`Breaker::hit`](instep_breakable::Breaker::hit). The hit's strength is the damage.
    pub fn unit_hit(&self, kind: HitKind) -> Option<(Id, Unit, Hit)> {
        let (point, direction) = (self.at.extend(Fx::ZERO), self.direction.extend(Fx::ZERO));
        let hit = Hit { point, direction, strength: Fx::ratio(self.damage.into(), 1), kind };
        Some((self.target()?, self.collider?.unit()?, hit))
    }
}
