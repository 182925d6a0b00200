//! One tick of every projectile's flight.

use instep_core::{Angle, Effects, Emit, Fx, Id, Outbox, Query, Spawner, Vec2, Without, prefetch};
use instep_space::{Body, Footprint};

use super::hits::{Field, Hits};
use super::projectile::Pierced;
use super::{Flight, Impact, Projectile, Victims};
use crate::colliders::{Cast, Friends};
use crate::geometry::{Point, Rect, fine};
use crate::{Collider, Colliders, Layers, MAX_SWEEP_RADIUS};

/// So many projectiles are moved before any is searched for. Neighbours in storage are far apart on
/// the map, and this lets their waits for memory overlap.
const BATCH_ROWS: usize = 64;
/// What a move reads is asked for this many projectiles ahead.
const ROWS_AHEAD: usize = 6;

/// The bodies that can be followed. A building is aimed at by its footprint.
pub(super) type Quarries<'a> = Query<'a, &'static Body, Without<Footprint>>;

/// The part of a flight that is in one tick.
struct Leg {
    cast: Cast,
    is_last: bool,
    /// Whether only a body could make anything happen in it.
    is_in_the_open: bool,
}

pub(super) fn fly(
    mut projectiles: Query<'_, (&mut Projectile, Option<&Pierced>)>,
    (field, quarries): (Field<'_>, Quarries<'_>),
    mut impacts: Emit<'_, Impact>,
) {
    let (colliders, has_untargetables) = (&**field.colliders, field.untargetables.count() > 0);
    projectiles.for_each_chunk_emitting(&mut impacts, |chunk, impacts| {
        let (ids, (shots, pierced)) = chunk.into_columns();
        let pierced = |row: usize| pierced.map_or(&[][..], |pierced| &pierced[row].0);
        let mut legs = Vec::with_capacity(BATCH_ROWS);
        for first in (0..ids.len()).step_by(BATCH_ROWS) {
            for row in first..ids.len().min(first + BATCH_ROWS) {
                prefetch(shots, row + 3 * ROWS_AHEAD);
                if let Some(later) = shots.get(row + ROWS_AHEAD) {
                    colliders.prefetch_near(Point::of(later.at));
                }
                if let Some(leg) = shots[row].advance(pierced(row), &quarries, colliders) {
                    legs.push((row, leg));
                }
            }
            // The first test runs for every leg, since it also asks for the bodies' memory.
            legs.retain(|(_, leg)| colliders.may_meet_body(&leg.cast) || !leg.is_in_the_open);
            for (row, leg) in legs.drain(..) {
                let hits = Hits::new(&shots[row], pierced(row), &field, has_untargetables);
                if let Some(end) = leg.fly(hits, impacts.of(ids[row])) {
                    (shots[row].at, shots[row].ticks_left) = (end, Fx::ZERO);
                }
            }
        }
    });
}

impl Leg {
    /// Sends its impacts. If the flight ends in it, it says where.
    #[inline(never)]
    fn fly(&self, mut hits: Hits<'_>, impacts: &mut Outbox<Impact>) -> Option<Vec2> {
        let shot = hits.shot;
        let is_lobbed = shot.ammo.flight == Flight::Lobbed;
        let last = loop {
            let Some(contact) = hits.next(&self.cast) else {
                break self.is_last.then(|| hits.miss(shot.at))?;
            };
            match contact.collider {
                Collider::Body { id, .. } if hits.can_pierce() => {
                    impacts.send(Impact { is_spent: false, ..hits.hit(&contact) });
                    hits.struck.push(id);
                }
                _ => break hits.hit(&contact),
            }
        };
        let last = if is_lobbed { Impact { at: shot.aim, ..last } } else { last };
        impacts.send(last);
        if shot.ammo.splash > Fx::ZERO {
            hits.splash(&last, is_lobbed).into_iter().for_each(|impact| impacts.send(impact));
        }
        Some(last.at)
    }
}

impl Projectile {
    /// Moves it as if nothing were in its way. It gives the leg, unless nothing can happen in that.
    #[inline(always)]
    fn advance(
        &mut self,
        pierced: &[Id],
        quarries: &Quarries<'_>,
        colliders: &Colliders,
    ) -> Option<Leg> {
        let is_last = self.ticks_left <= Fx::ONE;
        let share = self.ticks_left.clamp(Fx::ZERO, Fx::ONE);
        (self.age, self.ticks_left) = (self.age.saturating_add(1), self.ticks_left - share);
        let (from, to) = match self.ammo.flight {
            Flight::Straight => (self.at, self.at + self.velocity),
            Flight::Homing(turn) => (self.at, self.steer(turn, pierced, quarries)),
            Flight::Lobbed if is_last => (self.aim, self.aim),
            Flight::Lobbed => {
                self.at += self.velocity;
                return None;
            }
        };
        self.at = if is_last { from + (to - from) * share } else { to };

        let (way, bodies) = (Rect::around(Point::of(from), Point::of(to)), &colliders.bodies);
        let body_radius = fine(self.ammo.radius.clamp(Fx::ZERO, MAX_SWEEP_RADIUS));
        let team = self.team.filter(|_| self.ammo.victims != Victims::All);
        let friends = team.map(|team| Friends { team, except: self.target });
        let is_in_motion = self.ammo.flight != Flight::Lobbed;
        let near = way.grown(colliders.margin(body_radius, is_in_motion));
        let own = friends.filter(|it| it.except.is_none()).map(|friends| friends.team);
        let is_in_the_open = !is_last && !colliders.may_have_wall_in(way);
        if is_in_the_open && !bodies.may_have_in(near, own) {
            return None;
        }
        bodies.prefetch_in(near);
        let cast = Cast {
            body_radius,
            is_in_motion,
            friends,
            until: share.to_bits(),
            ..Cast::new(from, to, Fx::ZERO, Layers::SOLID | Layers::RUBBLE)
        };
        Some(Leg { cast, is_last, is_in_the_open })
    }

    /// Turns toward its target, and gives where this tick's step ends. Without one, it flies on.
    #[inline(never)]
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
