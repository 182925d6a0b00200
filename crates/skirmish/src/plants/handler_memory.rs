//! Three handlers hear each blow. One of them remembers in a static how many it has heard.

#![expect(clippy::disallowed_types, reason = "this is the bug")]

use std::sync::atomic::{AtomicU16, Ordering};

use instep::orders::Strike;
use instep::prelude::*;

use super::{Plant, graze};
use crate::Soldier;

pub(super) const PLANT: Plant =
    Plant::new("handler-memory", "one of a phase's handlers counts in a static", |builder| {
        builder.handler(Phase::Resolve, bruise).handler(Phase::Resolve, wear_armour);
        builder.handler(Phase::Resolve, bruise);
    });

/// Armour is worn through after this many blows.
const MAX_WEAR: u16 = 20;

static BLOWS: AtomicU16 = AtomicU16::new(0);

fn bruise(strike: &Sent<Strike>, mut soldiers: Query<&mut Soldier>) {
    soldiers.get_mut(strike.target).into_iter().for_each(|victim| graze(victim, 1));
}

fn wear_armour(strike: &Sent<Strike>, mut soldiers: Query<&mut Soldier>) {
    let wear = BLOWS.fetch_add(1, Ordering::Relaxed).min(MAX_WEAR);
    soldiers.get_mut(strike.target).into_iter().for_each(|victim| graze(victim, wear));
}
