//! Points for holding the other team's ground.

use instep::physics::Occupants;
use instep::prelude::*;
use instep::space::Body;

use super::units::{Health, Prize};

/// The prizes are counted this often: once a second.
const PERIOD_TICKS: u32 = 20;

/// Each team's points for the prizes that it has held.
#[instep::singleton("holdings")]
#[derive(Default)]
pub(crate) struct Holdings(pub(crate) [u64; 2]);

/// A prize is held while its owner's enemies are the more in it.
pub(super) fn hold_prizes(
    prizes: Query<(&Prize, &Occupants)>,
    units: Query<&Body, With<Health>>,
    mut holdings: SingleMut<Holdings>,
    now: Now,
) {
    if !now.get().is_multiple_of(PERIOD_TICKS) {
        return;
    }
    for (prize, occupants) in prizes.iter() {
        let inside = occupants.ids().iter().filter_map(|&id| units.get(id));
        if inside.map(|body| if body.team == prize.owner { -1 } else { 1 }).sum::<i64>() > 0 {
            let points = &mut holdings.0[usize::from(prize.owner == 0)];
            *points = points.saturating_add(prize.points.into());
        }
    }
}
