//! Terrain and footprints together: what can be walked on now.

use fearless_simd::Level;
use instep::engine::{Workers, prefetch};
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

    /// Hints that a cell will soon be read.
    #[inline(always)]
    pub(crate) fn prefetch(&self, cell: Cell) {
        prefetch(
            &self.cells,
            usize::from(cell.y as u16) * usize::from(self.width) + usize::from(cell.x as u16),
        );
    }

    #[inline(always)]
    pub(crate) fn contains(&self, cell: Cell) -> bool {
        self.index(cell.x.into(), cell.y.into()).is_some()
    }

    #[inline(always)]
    pub(crate) fn admits(&self, cell: Cell, size: Size) -> bool {
        self.at(cell.x.into(), cell.y.into()) >= size as u8
    }

    /// Opens or blocks each cell of a rectangle, given whether it was open. Gives what changed.
    fn mark(
        &mut self,
        (low, high): (Cell, Cell),
        is_open: impl Fn(Cell, bool) -> bool,
    ) -> Option<(Cell, Cell)> {
        let mut changed: Option<(Cell, Cell)> = None;
        for cell in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| Cell { x, y })) {
            let Some(index) = self.index(cell.x.into(), cell.y.into()) else { continue };
            let was_open = self.cells[index] > 0;
            if is_open(cell, was_open) != was_open {
                self.cells[index] = (!was_open).into();
                let (first, last) = changed.unwrap_or((cell, cell));
                changed = Some((
                    Cell { x: first.x.min(cell.x), ..first },
                    Cell { x: last.x.max(cell.x), ..cell },
                ));
            }
        }
        changed.inspect(|&(low, high)| self.measure(low, high))
    }

    /// Measures again around a rectangle in which cells were opened or blocked: one sweep down,
    /// and one back up. Cells outside the window are right already.
    fn measure(&mut self, low: Cell, high: Cell) {
        let reach = i32::from(MAX_CLEARANCE);
        let span = |low: i16, high: i16, side: u16| {
            (i32::from(low) - reach).max(0)..(i32::from(high) + reach + 1).min(side.into())
        };
        let (columns, rows) = (span(low.x, high.x, self.width), span(low.y, high.y, self.height));
        let width = usize::from(self.width);
        for y in rows.clone() {
            let row = &mut self.cells[y as usize * width..][..columns.end as usize];
            for cell in &mut row[columns.start as usize..] {
                *cell = (*cell).min(1) * MAX_CLEARANCE;
            }
        }
        rows.clone().for_each(|y| self.sweep(columns.clone(), y, -1));
        rows.rev().for_each(|y| self.sweep(columns.clone().rev(), y, 1));
    }

    /// Lowers some cells of a row by their neighbours that the sweep has passed.
    fn sweep(&mut self, columns: impl Iterator<Item = i32>, y: i32, back: i32) {
        let mut columns = columns.peekable();
        let Some(&first) = columns.peek() else { return };
        let mut before = self.at(first + back, y);
        let mut passed = [0, self.at(first + back, y + back), self.at(first, y + back)];
        for x in columns {
            passed = [passed[1], passed[2], self.at(x - back, y + back)];
            let cell = &mut self.cells[y as usize * usize::from(self.width) + x as usize];
            before = (*cell).min(passed[0].min(passed[1]).min(passed[2]).min(before) + 1);
            *cell = before;
        }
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
    if ground.clearance.cells.is_empty() {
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
