//! What one projectile hits: on its way, and with its splash.

use instep_core::{Derived, Fx, Id, Query, Vec2, With, fx};
use instep_orders::{Untargetable, WeaponTargets};
use instep_space::{Body, Grounds};

use super::{Impact, Projectile, Victims};
use crate::colliders::Cast;
use crate::geometry::{Point, Region, metres};
use crate::sides::Sides;
use crate::{AfterMove, Allegiance, Collider, Colliders, Contact, Layers, Shape};

/// A blast goes off this far from the wall that was hit. A wall that is met this near to the end of a
/// line does not block it.
const CLEARANCE: Fx = fx!(0.015625);

/// What projectiles fly through.
#[instep_core::params]
pub(super) struct Field<'a> {
    pub(super) colliders: Derived<'a, AfterMove>,
    pub(super) untargetables: Query<'a, Id, With<Untargetable>>,
    owners: Query<'a, (Option<&'static Body>, Option<&'static Allegiance>)>,
    sides: Sides<'a>,
    grounds: Grounds<'a>,
}

impl Field<'_> {
    fn team_of(&self, collider: &Collider) -> Option<u8> {
        collider.team().or_else(|| {
            let (body, allegiance) = self.owners.get(collider.id()?)?;
            body.map(|body| body.team).or(allegiance.map(|allegiance| allegiance.team))
        })
    }
}

/// One projectile's search in one tick.
pub(super) struct Hits<'a> {
    pub(super) shot: &'a Projectile,
    field: &'a Field<'a>,
    colliders: &'a Colliders,
    /// Without any, no victim has to be looked up.
    has_untargetables: bool,
    /// The bodies that it has gone through in earlier ticks.
    pierced: &'a [Id],
    /// The entities that it has hit or passed in this tick.
    pub(super) struck: Vec<Id>,
    passed: Vec<Id>,
}

impl<'a> Hits<'a> {
    #[inline(always)]
    pub(super) fn new(
        shot: &'a Projectile,
        pierced: &'a [Id],
        field: &'a Field<'a>,
        has_untargetables: bool,
    ) -> Hits<'a> {
        let (colliders, struck, passed) = (&**field.colliders, Vec::new(), Vec::new());
        Hits { shot, field, colliders, has_untargetables, pierced, struck, passed }
    }

    pub(super) fn can_pierce(&self) -> bool {
        self.pierced.len() + self.struck.len() < usize::from(self.shot.ammo.pierce)
    }

    /// Whether an entity is untargetable, or at a height that the shot does not strike.
    fn is_immune(&self, id: Id) -> bool {
        let flies = || self.field.grounds.of(id).is_air();
        let is_at_other_height = match self.shot.strikes {
            WeaponTargets::Ground => flies(),
            WeaponTargets::Air => !flies(),
            _ => false,
        };
        is_at_other_height || self.has_untargetables && self.field.untargetables.contains(id)
    }

    /// Whether the ammo does no harm to a collider's team.
    #[inline(always)]
    fn is_friend(&self, collider: &Collider) -> bool {
        let Hits { shot, field, .. } = self;
        shot.ammo.victims != Victims::All
            && field.team_of(collider).is_some_and(|team| field.sides.are_friends(shot.team, team))
    }

    fn has_hit(&self, id: Id) -> bool {
        self.pierced.contains(&id) || self.struck.contains(&id)
    }

    #[inline(always)]
    fn is_target(&self, collider: &Collider) -> bool {
        self.shot.target.is_some_and(|target| collider.id() == Some(target))
            && self.shot.unit.is_none_or(|unit| collider.unit() == Some(unit))
    }

    #[inline(always)]
    fn can_meet(&self, collider: &Collider, layer: Layers) -> bool {
        let shot = self.shot;
        match *collider {
            Collider::Body { id, .. } => {
                let is_victim = shot.target == Some(id)
                    || shot.ammo.victims != Victims::Target && !self.is_friend(collider);
                is_victim
                    && shot.shooter != Some(id)
                    && !self.has_hit(id)
                    && !self.passed.contains(&id)
            }
            _ if layer == Layers::RUBBLE => shot.unit.is_some() && self.is_target(collider),
            _ => shot.shooter.is_none() || collider.id() != shot.shooter,
        }
    }

    /// The first thing on a path that it can hit. Of several at one point, its target comes first.
    #[inline]
    pub(super) fn next(&mut self, cast: &Cast) -> Option<Contact> {
        loop {
            let first =
                self.colliders.first(cast, |collider, layer| self.can_meet(collider, layer))?;
            let contact = self.preferring_target(cast, first);
            match contact.collider {
                Collider::Body { id, .. } if self.is_spared(id, &contact) => {
                    // Every body that is met from now on is looked for in the list.
                    self.passed.push(id);
                    self.colliders.meter.charge(self.passed.len().pow(2) as u64 / 16);
                }
                _ => return Some(contact),
            }
        }
    }

    #[inline(never)]
    fn preferring_target(&self, cast: &Cast, first: Contact) -> Contact {
        let may_tie = first.distance == Fx::ZERO || self.shot.unit.is_some();
        if self.shot.target.is_none() || !may_tie || self.is_target(&first.collider) {
            return first;
        }
        let is_wanted = |collider: &Collider, layer: Layers| {
            self.is_target(collider) && self.can_meet(collider, layer)
        };
        let target = self.colliders.first(cast, is_wanted);
        target.filter(|target| target.distance == first.distance).unwrap_or(first)
    }

    /// A wide projectile does not reach through a wall that its centre flies along.
    fn is_spared(&self, body: Id, contact: &Contact) -> bool {
        self.is_immune(body)
            || contact.centre != contact.point
                && self.is_blocked(contact.centre, contact.point, |wall| {
                    wall.id().is_none_or(|id| id != body && Some(id) != self.shot.shooter)
                })
    }

    fn is_blocked(&self, from: Vec2, to: Vec2, counts: impl Fn(&Collider) -> bool) -> bool {
        let wall = self.colliders.ray(from, to, Layers::WALLS, counts);
        wall.is_some_and(|wall| !wall.point.is_within(to, CLEARANCE))
    }

    /// An impact on nothing.
    pub(super) fn miss(&self, at: Vec2) -> Impact {
        let Projectile { ammo, velocity, shooter, team, .. } = *self.shot;
        Impact {
            collider: None,
            at,
            direction: velocity.with_length(Fx::ONE),
            normal: Vec2::ZERO,
            splash: None,
            is_spent: true,
            shooter,
            team,
            damage: ammo.damage,
            kind: ammo.kind,
        }
    }

    /// A building stops a projectile without being hit if it is immune, or a friend's, or if its
    /// body was pierced.
    pub(super) fn hit(&self, contact: &Contact) -> Impact {
        let is_hit = |collider: &Collider| match *collider {
            Collider::Footprint(id) if self.has_hit(id) => false,
            Collider::Footprint(id) | Collider::Unit(id, _) => {
                !self.is_immune(id) && (self.shot.target == Some(id) || !self.is_friend(collider))
            }
            _ => true,
        };
        let collider = Some(contact.collider).filter(is_hit);
        Impact { collider, normal: contact.normal, ..self.miss(contact.point) }
    }

    /// The impacts of the blast at the end of its flight. Walls shield what is behind them, unless the
    /// blast is on top of them.
    #[inline(never)]
    pub(super) fn splash(&self, last: &Impact, is_from_above: bool) -> Vec<Impact> {
        let (shot, colliders) = (self.shot, self.colliders);
        let blast = if is_from_above { last.at } else { last.at + last.normal * CLEARANCE };
        let is_victim = |collider: &Collider| {
            let Some(id) = collider.id() else { return false };
            !self.is_friend(collider)
                && (shot.shooter != Some(id) || shot.ammo.victims == Victims::All)
                && last.collider.is_none_or(|hit| !are_one(&hit, collider))
                && (collider.unit().is_some() || !self.has_hit(id))
                && !self.is_immune(id)
        };
        let mut reached = Vec::new();
        let region = Region::of(Shape::circle(blast, shot.ammo.splash));
        colliders.each_overlap(&region, Layers::BODIES | Layers::STRUCTURES, |it, rect, radius| {
            if is_victim(&it) {
                let core = rect.nearest(Point::of(blast)).to_vec2();
                reached.push((it, (blast.distance(core) - metres(radius)).max(Fx::ZERO), core));
            }
        });
        reached.sort_unstable();
        reached.dedup();

        let has_walls = colliders.may_have_wall_in(region.bounds.grown(colliders.bodies.widest));
        let under = (has_walls && !reached.is_empty())
            .then(|| colliders.sweep_all(blast, blast, Fx::ZERO, Layers::WALLS, |_| true));
        let mut impacts: Vec<Impact> = Vec::with_capacity(reached.len());
        for (victim, distance, core) in reached {
            let is_shielded = |under: &Vec<Contact>| {
                self.is_blocked(blast, core, |wall| {
                    !are_one(wall, &victim) && under.iter().all(|under| under.collider != *wall)
                })
            };
            let is_hit = |impact: &Impact| impact.collider.is_some_and(|it| are_one(&it, &victim));
            if !impacts.last().is_some_and(is_hit) && !under.as_ref().is_some_and(is_shielded) {
                let direction = (core - blast).with_length(Fx::ONE);
                impacts.push(Impact {
                    collider: Some(victim),
                    at: blast + direction * distance,
                    direction,
                    normal: -direction,
                    splash: Some(distance),
                    is_spent: false,
                    ..*last
                });
            }
        }
        impacts
    }
}

/// An entity's body and its footprint are one victim.
fn are_one(one: &Collider, other: &Collider) -> bool {
    one.id().is_some() && (one.id(), one.unit()) == (other.id(), other.unit())
}
