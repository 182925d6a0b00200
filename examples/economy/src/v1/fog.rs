//! What each team sees: a disc round each of its agents, which nothing blocks.

use instep::prelude::*;
use instep::space::{Body, Cell, Terrain};

/// How far an agent sees, in cells.
const SIGHT: i32 = 6;

#[derive(Default)]
pub struct Fog {
    /// For each cell of the map, a bit for each team that sees it.
    seen: Vec<u8>,
}

impl Fog {
    pub fn is_seen(&self, terrain: &Terrain, team: u8, at: Vec2) -> bool {
        terrain.index(Cell::of(at)).is_some_and(|index| self.seen[index] & 1 << team != 0)
    }
}

pub fn refresh(mut fog: Refresh<Fog>, terrain: Asset<Terrain>, bodies: Query<&Body>) {
    fog.seen = vec![0; usize::from(terrain.width()) * usize::from(terrain.height())];
    for body in bodies.iter() {
        let eye = Cell::of(body.at());
        for dy in -SIGHT..=SIGHT {
            let across = (SIGHT * SIGHT - dy * dy).isqrt();
            for index in (-across..=across).filter_map(|dx| terrain.index(eye.offset(dx, dy))) {
                fog.seen[index] |= 1 << body.team;
            }
        }
    }
}
