//! What one projectile hits: on its way, and with its splash.

use instep_core::{Fx, Id, Query, Vec2, With, fx};
use instep_orders::Untargetable;

use super::{Impact, Projectile, Victims};
use crate::colliders::Cast;
use crate::geometry::{Point, Region, metres};
use crate::{Collider, Colliders, Contact, Layers, Shape};

/// A blast goes off this far from the wall that was hit. A wall that is met this near to the end of a
/// line does not block it.
const CLEARANCE: Fx = fx!(0.015625);

pub(super) type Untargetables<'a> = Query<'a, Id, With<Untargetable>>;

/// One projectile's search in one tick.
pub(super) struct Hits<'a> {
    pub(super) shot: &'a Projectile,
    pub(super) colliders: &'a Colliders,
    pub(super) untargetables: &'a Untargetables<'a>,
    /// The bodies that it has gone through in earlier ticks.
    pub(super) pierced: &'a [Id],
    /// The entities that it has hit or passed in this tick.
    pub(super) struck: Vec<Id>,
    pub(super) passed: Vec<Id>,
}

impl Hits<'_> {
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
            Collider::Body { id, team } => {
                let is_victim = match shot.ammo.victims {
                    Victims::Enemies => shot.team != Some(team) || shot.target == Some(id),
                    Victims::All => true,
                    Victims::Target => shot.target == Some(id),
                };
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
        self.untargetables.contains(body)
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

    /// An untargetable building stops a projectile, and is not hit.
    pub(super) fn hit(&self, contact: &Contact) -> Impact {
        let collider = Some(contact.collider).filter(|collider| self.is_open_to_attack(collider));
        Impact { collider, normal: contact.normal, ..self.miss(contact.point) }
    }

    fn is_open_to_attack(&self, collider: &Collider) -> bool {
        collider.id().is_none_or(|id| !self.untargetables.contains(id))
    }

    /// The impacts of the blast at the end of its flight. Walls shield what is behind them, unless the
    /// blast is on top of them.
    #[inline(never)]
    pub(super) fn splash(&self, last: &Impact, is_from_above: bool) -> Vec<Impact> {
        let (shot, colliders) = (self.shot, self.colliders);
        let blast = if is_from_above { last.at } else { last.at + last.normal * CLEARANCE };
        let is_victim = |collider: &Collider| {
            let is_friend = collider.team().is_some() && collider.team() == shot.team
                || collider.id() == shot.shooter;
            (!is_friend || shot.ammo.victims == Victims::All)
                && last.collider.is_none_or(|hit| !are_one(&hit, collider))
                && collider.id().is_some_and(|id| !self.has_hit(id))
                && self.is_open_to_attack(collider)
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

        let under = colliders.sweep_all(blast, blast, Fx::ZERO, Layers::WALLS, |_| true);
        let mut impacts: Vec<Impact> = Vec::new();
        for (victim, distance, core) in reached {
            let shields = |wall: &Collider| {
                !are_one(wall, &victim) && under.iter().all(|under| under.collider != *wall)
            };
            let is_hit = |impact: &Impact| impact.collider.is_some_and(|it| are_one(&it, &victim));
            if !impacts.last().is_some_and(is_hit) && !self.is_blocked(blast, core, shields) {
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
