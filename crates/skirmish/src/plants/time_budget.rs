//! Surgeons tend as many soldiers as they can in twenty milliseconds. That is all of them, unless
//! the peer is held up.

#![expect(clippy::disallowed_types, reason = "this is the bug")]

use std::time::{Duration, Instant};

use instep::prelude::*;

use super::Plant;
use crate::Soldier;

pub(super) const PLANT: Plant =
    Plant::new("time-budget", "a system stops when its time is up", |builder| {
        builder.system(Phase::Cleanup, tend);
    });

const BUDGET: Duration = Duration::from_millis(20);
const ROUND_TICKS: u32 = 4;

fn tend(now: Now, mut soldiers: Query<&mut Soldier>) {
    let began = Instant::now();
    for soldier in soldiers.iter_mut().take_while(|_| began.elapsed() < BUDGET) {
        soldier.health =
            soldier.health.saturating_add(now.get().is_multiple_of(ROUND_TICKS).into());
    }
}
