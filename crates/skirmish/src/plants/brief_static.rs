//! A truce is called twice in a match, and heals everyone when it has held for twenty ticks. Whether it holds is
//! kept in a static, which is back at its default when the match ends.

#![expect(clippy::disallowed_types, reason = "this is the bug")]

use std::sync::atomic::{AtomicBool, Ordering};

use instep::prelude::*;

use super::Plant;
use crate::Soldier;

pub(super) const PLANT: Plant =
    Plant::new("brief-static", "a static matters for only twenty ticks", |builder| {
        builder.system(Phase::Cleanup, keep_truce);
    });

const STARTS: [u32; 2] = [37, 1237];
const TRUCE_TICKS: u32 = 20;

static IS_TRUCE: AtomicBool = AtomicBool::new(false);

fn keep_truce(now: Now, mut soldiers: Query<&mut Soldier>) {
    let has_ended = STARTS.contains(&now.get().saturating_sub(TRUCE_TICKS));
    let gain = u16::from(has_ended && IS_TRUCE.swap(false, Ordering::Relaxed));
    IS_TRUCE.fetch_or(STARTS.contains(&now.get()), Ordering::Relaxed);
    soldiers.for_each(|soldier| soldier.health = soldier.health.saturating_add(gain));
}
