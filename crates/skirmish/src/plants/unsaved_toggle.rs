//! The first order of a match sounds a horn. Whether it has sounded is kept in a static.

#![expect(clippy::disallowed_types, reason = "this is the bug")]

use std::sync::atomic::{AtomicBool, Ordering};

use instep::prelude::*;

use super::{Plant, ordered};
use crate::{Command, Soldier, Squad};

pub(super) const PLANT: Plant = Plant::new(
    "unsaved-toggle",
    "a command flips a switch that is held outside the state",
    |builder| {
        builder.system(Phase::Input, sound_horn);
    },
);

static HAS_SOUNDED: AtomicBool = AtomicBool::new(false);

fn sound_horn(commands: Inputs<Command>, squads: Query<&Squad>, mut soldiers: Query<&mut Soldier>) {
    let first = ordered(&commands).filter(|_| !HAS_SOUNDED.swap(true, Ordering::Relaxed));
    for &member in first.filter_map(|id| squads.get(id)).flat_map(|squad| &squad.members) {
        soldiers
            .get_mut(member)
            .into_iter()
            .for_each(|soldier| soldier.health = soldier.health.saturating_add(5));
    }
}
