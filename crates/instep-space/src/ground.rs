//! Terrain and footprints together: what can be walked on now.

use std::sync::Arc;

use instep::{Asset, Id, Query, Refresh, Vec2};

use crate::route::{Atlas, Routes};
use crate::{Cell, Footprint, Terrain};

/// Clearance is not measured beyond this, so a change reaches no farther.
pub(crate) const MAX_CLEARANCE: u8 = 8;

/// The clearance that a body needs at its centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Size {
    Small = 1,
    Large = 2,
}

/// For each cell, the columns or rows to the nearest blocked one. Off the map is blocked.
#[derive(Clone, Default)]
pub(crate) struct Clearance {
    pub(crate) width: u16,
    pub(crate) height: u16,
    cells: Vec<u8>,
}

impl Clearance {
    pub(crate) fn of(terrain: &Terrain) -> Clearance {
        let (width, height) = (terrain.width(), terrain.height());
        let mut clearance = Clearance {
            width,
            height,
            cells: terrain.cells().map(|cell| terrain.is_open(cell).into()).collect(),
        };
        clearance.measure(Cell::default(), Cell::new(width.into(), height.into()));
        clearance
    }

    #[inline(always)]
    fn index(&self, x: i32, y: i32) -> Option<usize> {
        ((x as u32) < u32::from(self.width) && (y as u32) < u32::from(self.height))
            .then(|| y as usize * usize::from(self.width) + x as usize)
    }

    #[inline(always)]
    pub(crate) fn at(&self, x: i32, y: i32) -> u8 {
        self.index(x, y).map_or(0, |index| self.cells[index])
    }

    #[inline(always)]
    pub(crate) fn contains(&self, cell: Cell) -> bool {
        self.index(cell.x.into(), cell.y.into()).is_some()
    }

    #[inline(always)]
    pub(crate) fn admits(&self, cell: Cell, size: Size) -> bool {
        self.at(cell.x.into(), cell.y.into()) >= size as u8
    }

    /// Measures again around a rectangle in which cells were opened or blocked: one sweep down,
    /// and one back up. Cells outside the window are right already.
    fn measure(&mut self, low: Cell, high: Cell) {
        let reach = i32::from(MAX_CLEARANCE);
        let span = |low: i16, high: i16, side: u16| {
            (i32::from(low) - reach).max(0)..(i32::from(high) + reach + 1).min(side.into())
        };
        let (columns, rows) = (span(low.x, high.x, self.width), span(low.y, high.y, self.height));
        let window = || rows.clone().flat_map(|y| columns.clone().map(move |x| (x, y)));
        for index in window().filter_map(|(x, y)| self.index(x, y)).collect::<Vec<_>>() {
            self.cells[index] = self.cells[index].min(1) * MAX_CLEARANCE;
        }
        let mut sweep = |(x, y): (i32, i32), back: i32| {
            let nearest = [(back, 0), (-1, back), (0, back), (1, back)]
                .iter()
                .map(|(dx, dy)| self.at(x + dx, y + dy))
                .min();
            let index = y as usize * usize::from(self.width) + x as usize;
            self.cells[index] = self.cells[index].min(nearest.unwrap_or(0) + 1);
        };
        window().for_each(|cell| sweep(cell, -1));
        window().rev().for_each(|cell| sweep(cell, 1));
    }
}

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
        let mut changed: Option<(Cell, Cell)> = None;
        for cell in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| Cell { x, y })) {
            let Some(index) = terrain.index(cell) else { continue };
            let is_open =
                terrain.is_open(cell) && !near.iter().any(|footprint| footprint.blocks(cell));
            if is_open != (self.clearance.cells[index] > 0) {
                self.clearance.cells[index] = is_open.into();
                let (first, last) = changed.unwrap_or((cell, cell));
                changed = Some((
                    Cell { x: first.x.min(cell.x), ..first },
                    Cell { x: last.x.max(cell.x), ..cell },
                ));
            }
        }
        changed.inspect(|&(low, high)| self.clearance.measure(low, high))
    }
}

/// Brings the ground up to date with the footprints that have come, gone or changed.
pub(crate) fn survey_ground(
    mut ground: Refresh<'_, Ground>,
    terrain: Asset<'_, Terrain>,
    atlas: Asset<'_, Arc<Atlas>>,
    footprints: Query<'_, (Id, &Footprint)>,
) {
    if ground.clearance.cells.is_empty() {
        (ground.clearance, ground.routes) =
            (atlas.clearance.clone(), Routes::new(Arc::clone(&atlas)));
    }
    let (mut old, mut changed) =
        (std::mem::take(&mut ground.footprints).into_iter().peekable(), Vec::new());
    for (id, footprint) in footprints.iter() {
        while let Some((_, gone)) =
            old.next_if(|(other, seen)| *other < id || (*other == id && seen != footprint))
        {
            changed.push(gone.corners());
        }
        ground.footprints.push(old.next_if(|(other, _)| *other == id).unwrap_or_else(|| {
            changed.push(footprint.corners());
            (id, footprint.clone())
        }));
    }
    changed.extend(old.map(|(_, gone)| gone.corners()));
    changed.dedup();
    let changed: Vec<_> =
        changed.into_iter().filter_map(|corners| ground.redraw(&terrain, corners)).collect();
    let Ground { routes, clearance, .. } = &mut *ground;
    routes.forget(&changed, clearance);
    routes.trim();
}
