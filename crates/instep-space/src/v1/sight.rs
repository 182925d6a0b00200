//! What can be seen under version 1.

use instep_core::{Derived, Now, Query, Workers};

use crate::clearance::Size;
use crate::target_acquisition::look_all;
use crate::{Body, Crowd, Ground, Lookout, Terrain};

/// Water was a wall.
pub(crate) fn wall_in_water(terrain: &Terrain) -> Terrain {
    Terrain::from_fn(terrain.width(), terrain.height(), |cell| terrain.is_open(cell))
}

/// If a wall hides the nearest enemy, a lookout reports none.
pub(super) fn acquire_targets(
    lookouts: Query<'_, (&Body, &mut Lookout)>,
    ground: Derived<'_, Ground>,
    crowd: Derived<'_, Crowd>,
    (now, workers): (Now, Workers<'_>),
) {
    look_all(lookouts, (&crowd, &ground), (*now, workers), |body, _, nearest| {
        let is_seen = ground.clearance.is_straight(body.at.cell(), nearest.at.cell(), Size::Small);
        is_seen.then_some(nearest)
    });
}
