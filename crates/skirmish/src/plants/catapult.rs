//! A catapult, so that walls break whatever the players order. It has no bug.

use instep::breakables::{Breaker, Hit, HitKind, Unit};
use instep::prelude::*;

use crate::{Keep, Wall};

const VOLLEY_TICKS: u32 = 40;

/// Brings one unit of a wall down, unless it is down already.
pub(super) fn knock_down(walls: &mut Breaker<Wall>, wall: Id, number: u32) {
    let Some((unit, level)) =
        walls.get(wall).map(|(wall, _)| (Unit(number % wall.count()), wall.highest()))
    else {
        return;
    };
    let hit = Hit { point: Vec3::ZERO, direction: Vec3::ZERO, strength: Fx::ONE, kind: HitKind(1) };
    let _ = walls.raise(wall, unit, level, hit, None);
}

/// The number of the volley that lands in this tick, if one does.
pub(super) fn volley(now: Tick) -> Option<u32> {
    now.get().is_multiple_of(VOLLEY_TICKS).then(|| 2 * (now.get() / VOLLEY_TICKS))
}

pub(super) fn bombard(keeps: Query<&Keep>, mut walls: Breaker<Wall>, now: Now) {
    let Some(number) = volley(*now) else { return };
    keeps
        .iter()
        .flat_map(|keep| &keep.walls)
        .for_each(|&wall| knock_down(&mut walls, wall, number));
}
