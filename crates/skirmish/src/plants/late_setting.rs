//! The lobby makes blows harder, and tells the match through a static. A replay has no lobby.

#![expect(clippy::disallowed_types, reason = "this is the bug")]

use std::sync::atomic::{AtomicU16, Ordering};

use instep::orders::Strike;
use instep::prelude::*;

use super::{Plant, graze};
use crate::Soldier;

pub(super) const PLANT: Plant = Plant {
    in_lobby: || EXTRA_DAMAGE.store(2, Ordering::Relaxed),
    ..Plant::new("late-setting", "a setting reaches the live match by a side door", |builder| {
        builder.system(Phase::Resolve, harden_blows);
    })
};

static EXTRA_DAMAGE: AtomicU16 = AtomicU16::new(0);

fn harden_blows(strikes: Effects<Strike>, mut soldiers: Query<&mut Soldier>) {
    for strike in strikes.iter() {
        soldiers
            .get_mut(strike.target)
            .into_iter()
            .for_each(|victim| graze(victim, EXTRA_DAMAGE.load(Ordering::Relaxed)));
    }
}
