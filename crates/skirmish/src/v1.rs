//! What differs under version 1 of the siege's rules. Released replays depend on it.

use instep::space::Terrain;

use crate::map::keeps_needed;
use crate::settings::Settings;

/// One team could hold more keeps than the other, bots only roamed, long marches timed out, and
/// recruits were drawn by chance and piled against walls.
pub(crate) fn settings(newest: Settings, terrain: &Terrain) -> Settings {
    let keeps = keeps_needed(terrain, newest.agents);
    Settings {
        keeps,
        is_mirrored: false,
        is_sparse: false,
        marches_time_out: true,
        piles_recruits: true,
        draws_kinds: true,
        ..newest
    }
}
