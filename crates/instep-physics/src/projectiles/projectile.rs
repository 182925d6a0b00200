//! `Projectile`: one shot in flight, and how it is aimed.

use instep_breakable::Unit;
use instep_core::{Fx, Id, Vec2, fx};
use instep_orders::WeaponTargets;

use super::{Ammo, Flight};

/// A target is led only if the shot gains on it at this share of its speed, or more.
const MIN_CLOSING: Fx = fx!(0.25);

/// A shot in flight. Spawn it, alone or with components of your own. The module moves it in each
/// Resolve phase, sends an [`Impact`](crate::Impact) for what it hits, and despawns its entity.
#[doc(alias("bullet", "arrow", "missile", "shot"))]
#[instep_core::component("instep.projectile")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Projectile {
    pub(super) ammo: Ammo,
    pub(super) at: Vec2,
    pub(super) velocity: Vec2,
    pub(super) aim: Vec2,
    /// The ticks that it has flown, and those that are left, of which the last may be a part.
    pub(super) age: u32,
    pub(super) ticks_left: Fx,
    pub(super) shooter: Option<Id>,
    pub(super) team: Option<u8>,
    pub(super) target: Option<Id>,
    pub(super) unit: Option<Unit>,
    pub(super) strikes: WeaponTargets,
}

/// The bodies that a projectile has gone through. It is kept apart, since few projectiles have any,
/// and a list makes a component slow to hash.
#[instep_core::component("instep.pierced")]
#[derive(Clone)]
pub(super) struct Pierced(pub(super) Vec<Id>);

impl Projectile {
    /// A shot from one point toward another. Until [`Projectile::fired_by`] gives it a shooter, every
    /// body is its enemy.
    pub fn new(ammo: Ammo, from: Vec2, aim: Vec2) -> Projectile {
        Projectile::leading(ammo, from, aim, Vec2::ZERO)
    }

    /// A shot at where a target will be, if it keeps its velocity, which is in metres per tick.
    /// [`AfterMove::velocity`](crate::AfterMove::velocity) gives a body's. A target that the shot
    /// could hardly catch is not led.
    #[doc(alias("intercept", "predict"))]
    pub fn leading(ammo: Ammo, from: Vec2, target: Vec2, velocity: Vec2) -> Projectile {
        let (speed, range) = (ammo.pace(), ammo.range.max(Fx::ZERO));
        let whole = |ticks: Fx| Fx::from_int(ticks.ceil().max(1));
        let lead = intercept(target - from, velocity, speed);
        let (aim, velocity, ticks_left) = if ammo.flight == Flight::Lobbed {
            // It lands at the end of a tick.
            let offset = target + velocity * lead.map_or(Fx::ZERO, whole) - from;
            let (way, lead) = (offset.at_most(range), lead.filter(|_| offset.length() <= range));
            let ticks = whole(lead.unwrap_or_else(|| way.length() / speed));
            (from + way, way / ticks, ticks)
        } else {
            let aim = target + velocity * lead.unwrap_or(Fx::ZERO);
            let has_no_way = aim == from && ammo.flight == Flight::Straight;
            let ticks = if has_no_way { Fx::ZERO } else { range / speed };
            (aim, (aim - from).with_length(speed), ticks)
        };
        let (shooter, team, target, unit) = (None, None, None, None);
        Projectile {
            ammo,
            at: from,
            velocity,
            aim,
            age: 0,
            ticks_left,
            shooter,
            team,
            target,
            unit,
            strikes: WeaponTargets::All,
        }
    }

    /// Says who fired it. It passes through its shooter's body and footprint.
    #[must_use]
    pub fn fired_by(self, shooter: Id, team: u8) -> Projectile {
        Projectile { shooter: Some(shooter), team: Some(team), ..self }
    }

    /// Gives it a target: the body that it homes on, and the only one that
    /// [`Victims::Target`](crate::Victims::Target) hits.
    #[must_use]
    pub fn aimed_at(self, target: Id) -> Projectile {
        Projectile { target: Some(target), unit: None, ..self }
    }

    /// Gives it one unit of a breakable as its target. Of several units over one spot it hits that
    /// one, even if the unit no longer blocks.
    #[must_use]
    pub fn aimed_at_unit(self, breakable: Id, unit: Unit) -> Projectile {
        Projectile { unit: Some(unit), ..self.aimed_at(breakable) }
    }

    /// Lets it and its splash hit only fliers, or only what does not fly. It passes other bodies by.
    #[must_use]
    pub fn striking(self, targets: WeaponTargets) -> Projectile {
        Projectile { strikes: targets, ..self }
    }

    /// Where it is.
    pub fn at(&self) -> Vec2 {
        self.at
    }

    /// How far it goes in a tick.
    pub fn velocity(&self) -> Vec2 {
        self.velocity
    }

    /// The point that it was fired at. A lobbed one lands there.
    pub fn aim(&self) -> Vec2 {
        self.aim
    }

    /// The share of its longest flight that it has flown, from 0 to 1. A front end can draw a lobbed
    /// one at the height `4 * p * (1 - p)`.
    pub fn progress(&self) -> Fx {
        let flown = Fx::ratio(self.age.into(), 1);
        flown.checked_div(flown + self.ticks_left.max(Fx::ZERO)).unwrap_or(Fx::ONE)
    }

    /// Its kind.
    pub fn ammo(&self) -> &Ammo {
        &self.ammo
    }

    /// Who fired it. That entity may have been despawned since.
    pub fn shooter(&self) -> Option<Id> {
        self.shooter
    }

    /// Its shooter's team.
    pub fn team(&self) -> Option<u8> {
        self.team
    }

    /// The entity that it was aimed at.
    pub fn target(&self) -> Option<Id> {
        self.target
    }
}

/// The ticks until a shot can meet a target. It works in shares of the speed, so that nothing
/// saturates. `None` if the target stands still, or cannot be caught.
fn intercept(offset: Vec2, velocity: Vec2, speed: Fx) -> Option<Fx> {
    if velocity == Vec2::ZERO {
        return None;
    }
    let (way, drift) = (offset.with_length(Fx::ONE), velocity / speed);
    let (away, aside) = (way.dot(drift), way.cross(drift));
    let ahead_squared = Some(Fx::ONE - aside * aside).filter(|&square| square >= Fx::ZERO)?;
    let closing = ahead_squared.sqrt() - away;
    (closing >= MIN_CLOSING).then(|| offset.length() / speed / closing)
}
