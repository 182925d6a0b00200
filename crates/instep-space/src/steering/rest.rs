//! Finding the movers that need a step. In a large match most are at rest, and stay as they are.

use super::block::{BLOCK, Column, LaneSet};
use super::strain::{FRICTION, FULL_FRICTION_RADIUS};
use crate::separation::Push;
use crate::{Body, Mover};

/// Those of at most a block of agents whom a step may change.
///
/// The others have no goal and nothing left of an earlier step, are not in a wall, and are pushed too
/// weakly to overcome friction.
#[inline(always)]
pub(super) fn restless(
    (bodies, movers): (&[Body], &[Mover]),
    pushes: &[Push; BLOCK],
    clearances: &[u8; BLOCK],
) -> LaneSet {
    let [mut traits, mut moods]: [Column; 2] = [[0; BLOCK]; 2];
    for (place, (body, mover)) in (0..BLOCK).zip(bodies.iter().zip(movers)) {
        traits[place] = body.traits() as i32;
        moods[place] = mover.gait() | i32::from(mover.strain);
    }
    let mut flags = [0; BLOCK];
    for (place, flag) in flags.iter_mut().enumerate() {
        let (Push { shove, press }, traits) = (pushes[place], traits[place]);
        let radius = (traits >> 8 & 0xFF).min(Body::clamp_radius(u8::MAX).into());
        // A step is the push over the square of the radius, in other units.
        let friction = radius.min(FULL_FRICTION_RADIUS).wrapping_mul(FRICTION);
        let weakest = friction.wrapping_mul(radius.max(32).wrapping_mul(radius.max(32))) >> 14;
        let is_pushed =
            (shove << 16 >> 16).wrapping_abs().max((shove >> 16).wrapping_abs()) > weakest;
        let is_in_wall = i32::from(clearances[place]) < Body::size_of(radius as u8) as i32;
        *flag = u8::from(is_pushed | is_in_wall | (moods[place] | traits >> 16 | press != 0));
    }
    LaneSet::flagged(&flags, bodies.len())
}
