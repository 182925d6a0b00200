//! Terrain and footprints together: what can be walked on now.

use fearless_simd::Level;
use instep_core::engine::Workers;
use instep_core::{Asset, Id, Query, Refresh, Vec2};

use crate::clearance::{Clearance, Size};
use crate::route::{Atlas, Routes};
use crate::{Cell, Footprint, Terrain};

/// What can be walked on now, and the routes across it. It is derived data, refreshed in Sense.
#[derive(Default)]
pub struct Ground {
    pub(crate) clearance: Clearance,
    pub(crate) routes: Routes,
    /// As last seen, by rising `Id`.
    footprints: Vec<(Id, Footprint)>,
}

impl Ground {
    /// Whether a cell is open terrain that no footprint blocks.
    #[inline]
    pub fn is_open(&self, cell: Cell) -> bool {
        self.clearance.admits(cell, Size::Small)
    }

    /// The columns or rows from a cell to the nearest blocked one, up to 8. It is 0 for a blocked cell.
    #[inline]
    pub fn clearance(&self, cell: Cell) -> u8 {
        self.clearance.at(cell.x.into(), cell.y.into())
    }

    /// The open cell nearest to a point, among those at most `reach` columns and rows away.
    pub fn nearest_open(&self, point: Vec2, reach: u8) -> Option<Cell> {
        self.nearest_admitting(point, reach, Size::Small)
    }

    pub(crate) fn nearest_admitting(&self, point: Vec2, reach: u8, size: Size) -> Option<Cell> {
        let distance = |cell: Cell| (cell.nearest_point(point) - point).length_key();
        let mut best: Option<(u128, Cell)> = None;
        for radius in 0..=i32::from(reach) {
            if best.is_some_and(|(best, _)| best < Vec2::from_ints(radius - 1, 0).length_key()) {
                break;
            }
            let open =
                Cell::of(point).ring(radius).filter(|&cell| self.clearance.admits(cell, size));
            best = open.map(|cell| (distance(cell), cell)).chain(best).min();
        }
        best.map(|(_, cell)| cell)
    }

    /// Marks a rectangle's cells from the terrain and all footprints, and gives what changed.
    fn redraw(&mut self, terrain: &Terrain, (low, high): (Cell, Cell)) -> Option<(Cell, Cell)> {
        let touches = |footprint: &&Footprint| {
            let (other_low, other_high) = footprint.corners();
            low.x <= other_high.x
                && other_low.x <= high.x
                && low.y <= other_high.y
                && other_low.y <= high.y
        };
        let near: Vec<&Footprint> =
            self.footprints.iter().map(|(_, footprint)| footprint).filter(touches).collect();
        let is_open = |cell: Cell, _| {
            terrain.is_open(cell) && !near.iter().any(|footprint| footprint.blocks(cell))
        };
        self.clearance.mark((low, high), is_open)
    }
}

/// Brings the ground up to date with the footprints that have come, gone or changed.
pub(crate) fn survey_ground(
    mut ground: Refresh<'_, Ground>,
    terrain: Asset<'_, Terrain>,
    atlas: Asset<'_, Atlas>,
    footprints: Query<'_, (Id, &Footprint)>,
    workers: Workers<'_>,
) {
    if ground.clearance.width == 0 {
        let level = workers.vector().instructions().unwrap_or(Level::baseline());
        (ground.clearance, ground.routes) = (atlas.clearance.clone(), Routes::new(&atlas, level));
    }
    let mut old = std::mem::take(&mut ground.footprints).into_iter().peekable();
    let (mut left, mut come) = (Vec::new(), Vec::new());
    for (id, footprint) in footprints.iter() {
        while let Some((_, gone)) =
            old.next_if(|(other, seen)| *other < id || (*other == id && seen != footprint))
        {
            left.push(gone.corners());
        }
        ground.footprints.push(old.next_if(|(other, _)| *other == id).unwrap_or_else(|| {
            come.push(footprint);
            (id, footprint.clone())
        }));
    }
    left.extend(old.map(|(_, gone)| gone.corners()));
    let mut changed: Vec<_> =
        left.into_iter().filter_map(|corners| ground.redraw(&terrain, corners)).collect();
    let Ground { routes, clearance, .. } = &mut *ground;
    // One that comes can only block, so the others need no look. In a restore they all come.
    changed.extend(come.into_iter().filter_map(|footprint| {
        clearance.mark(footprint.corners(), |cell, was_open| was_open && !footprint.blocks(cell))
    }));
    routes.forget(&changed, clearance);
    routes.trim();
}
