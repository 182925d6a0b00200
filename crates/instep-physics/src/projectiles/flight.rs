//! One tick of every projectile's flight.

use instep_core::{Angle, Derived, Effects, Emit, Fx, Id, Outbox, Query, Spawner, Vec2, Without};
use instep_space::{Body, Footprint};

use super::hits::{Hits, Untargetables};
use super::projectile::Pierced;
use super::{Flight, Impact, Projectile};
use crate::colliders::Cast;
use crate::geometry::{Point, fine};
use crate::{AfterMove, Collider, Layers, MAX_SWEEP_RADIUS};

/// What a flight reads is asked for this many projectiles ahead.
const ROWS_AHEAD: usize = 2;

/// The bodies that can be followed. A building is aimed at by its footprint.
pub(super) type Quarries<'a> = Query<'a, &'static Body, Without<Footprint>>;

#[instep_core::params]
pub(super) struct Field<'a> {
    colliders: Derived<'a, AfterMove>,
    quarries: Quarries<'a>,
    untargetables: Untargetables<'a>,
}

pub(super) fn fly(
    mut projectiles: Query<'_, (&mut Projectile, Option<&Pierced>)>,
    field: Field<'_>,
    mut impacts: Emit<'_, Impact>,
) {
    projectiles.for_each_chunk_emitting(&mut impacts, |chunk, impacts| {
        let (ids, (shots, pierced)) = chunk.into_columns();
        for (row, &id) in ids.iter().enumerate() {
            // Neighbours in storage are far apart on the map.
            if let Some(later) = shots.get(row + 2 * ROWS_AHEAD) {
                let [later, sooner] = [later, &shots[row + ROWS_AHEAD]].map(|it| Point::of(it.at));
                field.colliders.prefetch(later, sooner);
            }
            let pierced = pierced.as_ref().map_or(&[][..], |pierced| &pierced[row].0);
            shots[row].advance(pierced, &field, impacts.of(id));
        }
    });
}

impl Projectile {
    fn advance(&mut self, pierced: &[Id], field: &Field<'_>, impacts: &mut Outbox<Impact>) {
        let (is_lobbed, is_last) = (self.ammo.flight == Flight::Lobbed, self.ticks_left <= Fx::ONE);
        let share = self.ticks_left.clamp(Fx::ZERO, Fx::ONE);
        (self.age, self.ticks_left) = (self.age.saturating_add(1), self.ticks_left - share);
        let (from, to) = match self.ammo.flight {
            Flight::Straight => (self.at, self.at + self.velocity),
            Flight::Homing(turn) => (self.at, self.steer(turn, pierced, &field.quarries)),
            Flight::Lobbed if is_last => (self.aim, self.aim),
            Flight::Lobbed => return self.at += self.velocity,
        };
        let cast = Cast {
            body_radius: fine(self.ammo.radius.clamp(Fx::ZERO, MAX_SWEEP_RADIUS)),
            is_in_motion: !is_lobbed,
            until: share.to_bits(),
            ..Cast::new(from, to, Fx::ZERO, Layers::SOLID | Layers::RUBBLE)
        };
        self.at = if is_last { from + (to - from) * share } else { to };

        let (colliders, untargetables) = (&**field.colliders, &field.untargetables);
        let (struck, passed) = (Vec::new(), Vec::new());
        let mut hits = Hits { shot: self, colliders, untargetables, pierced, struck, passed };
        let last = loop {
            let Some(contact) = hits.next(&cast) else {
                if !is_last {
                    return;
                }
                break hits.miss(self.at);
            };
            let can_pierce = pierced.len() + hits.struck.len() < usize::from(self.ammo.pierce);
            match contact.collider {
                Collider::Body { id, .. } if can_pierce => {
                    impacts.send(Impact { is_spent: false, ..hits.hit(&contact) });
                    hits.struck.push(id);
                }
                _ => break hits.hit(&contact),
            }
        };
        let last = if is_lobbed { Impact { at: self.aim, ..last } } else { last };
        impacts.send(last);
        if self.ammo.splash > Fx::ZERO {
            hits.splash(&last, is_lobbed).into_iter().for_each(|impact| impacts.send(impact));
        }
        (self.at, self.ticks_left) = (last.at, Fx::ZERO);
    }

    /// Turns toward its target, and gives where this tick's step ends. Without one, it flies on.
    fn steer(&mut self, turn: Angle, pierced: &[Id], quarries: &Quarries<'_>) -> Vec2 {
        let target = self.target.filter(|target| !pierced.contains(target));
        let Some(goal) = target.and_then(|target| quarries.get(target)).map(Body::at) else {
            return self.at + self.velocity;
        };
        let speed = self.ammo.pace();
        let wanted = (goal - self.at).with_length(speed);
        let cos = if turn < Angle::HALF_TURN { turn.cos() } else { -Fx::MAX };
        if self.velocity == Vec2::ZERO || wanted.dot(self.velocity) >= cos * speed * speed {
            self.velocity = if wanted == Vec2::ZERO { self.velocity } else { wanted };
            // Arriving just as the target does, it cannot step over a small and fast one.
            if self.at.is_within(goal, speed) {
                return goal;
            }
        } else {
            let Vec2 { x, y } = self.velocity;
            let sin = (Fx::ONE - cos * cos).max(Fx::ZERO).sqrt();
            let sin = if self.velocity.cross(wanted) < Fx::ZERO { -sin } else { sin };
            self.velocity = (self.velocity * cos + Vec2::new(-y, x) * sin).with_length(speed);
        }
        self.at + self.velocity
    }
}

/// It waits for Cleanup, so that the game can read a projectile's components when it hears of a hit.
pub(super) fn despawn_spent(
    impacts: Effects<'_, Impact>,
    pierced: Query<'_, &Pierced>,
    mut spawner: Spawner<'_>,
) {
    let impacts = Vec::from_iter(impacts.iter());
    for own in impacts.chunk_by(|one, next| one.sender() == next.sender()) {
        let Some(shot) = own[0].sender() else { continue };
        if own.iter().any(|impact| impact.is_spent) {
            spawner.despawn(shot);
        } else {
            let before = pierced.get(shot).into_iter().flat_map(|pierced| &pierced.0).copied();
            let now = own.iter().filter_map(|impact| impact.target());
            spawner.insert(shot, Pierced(before.chain(now).collect()));
        }
    }
}
