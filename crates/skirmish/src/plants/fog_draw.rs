//! A wall that breaks throws debris at someone. The player who sees it break also draws a number,
//! for the dust.

#![expect(clippy::disallowed_types, reason = "this is the bug")]

use std::sync::atomic::{AtomicU8, Ordering};

use instep::breakables::Changed;
use instep::prelude::*;

use super::catapult::bombard;
use super::{Plant, graze};
use crate::{Soldier, Wall};

pub(super) const PLANT: Plant = Plant {
    in_view: |_, player| LOCAL_SEAT.store(player.seat().unwrap_or(u8::MAX), Ordering::Relaxed),
    ..Plant::new(
        "fog-draw",
        "a random draw happens only where the local player sees it",
        |builder| {
            builder.system(Phase::Resolve, bombard).system(Phase::Cleanup, throw_debris);
        },
    )
};

static LOCAL_SEAT: AtomicU8 = AtomicU8::new(u8::MAX);

fn throw_debris(
    changes: Effects<Changed>,
    walls: Query<&Wall>,
    mut soldiers: Query<&mut Soldier>,
    mut rng: Rng,
) {
    let Some(wall) = changes.iter().find_map(|change| walls.get(change.breakable)) else { return };
    if wall.owner == LOCAL_SEAT.load(Ordering::Relaxed) {
        let _dust = rng.angle();
    }
    let victim = rng.below(soldiers.count().max(1));
    soldiers.iter_mut().nth(victim as usize).into_iter().for_each(|soldier| graze(soldier, 3));
}
