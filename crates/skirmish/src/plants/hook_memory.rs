//! A banner is raised and struck every few ticks. A despawn hook counts the fallen banners in a static.

#![expect(clippy::disallowed_types, reason = "this is the bug")]

use std::sync::atomic::{AtomicU64, Ordering};

use instep::Leaving;
use instep::prelude::*;

use super::Plant;
use crate::Tally;

pub(super) const PLANT: Plant =
    Plant::new("hook-memory", "a despawn hook counts in a static", |builder| {
        builder.component::<Banner>().system(Phase::Cleanup, strike_banners).before_despawn(mourn);
    });

const BANNER_TICKS: u32 = 10;

#[instep::component("banner")]
struct Banner;

static FALLEN: AtomicU64 = AtomicU64::new(0);

fn strike_banners(now: Now, banners: Query<Id, With<Banner>>, mut spawner: Spawner) {
    if now.get().is_multiple_of(BANNER_TICKS) {
        banners.iter().for_each(|banner| spawner.despawn(banner));
        spawner.spawn(Banner);
    }
}

fn mourn(leaving: Leaving, banners: Query<&Banner>, mut tally: SingleMut<Tally>) {
    for _ in leaving.iter().filter(|&id| banners.contains(id)) {
        tally.units_broken += FALLEN.fetch_add(1, Ordering::Relaxed);
    }
}
