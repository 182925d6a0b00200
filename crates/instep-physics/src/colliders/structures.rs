//! The index of footprints and of breakables' units, as rectangles.

use std::any::Any;
use std::hint::black_box;
use std::sync::Arc;

use instep_breakable::{Bounds, Breakable, Layout, Unit};
use instep_core::{Fx, Id, Meter, Vec2};
use instep_space::{Cell, Footprint};

use super::bitmap::{Bitmap, Block};
use super::grid::Grid;
use super::terrain::TerrainBits;
use crate::geometry::{METRE_BITS, Point, Rect};
use crate::{Collider, Layers};

/// A piece over more cells than this is filed under none, and every query tests it.
const MAX_CELLS: usize = 4096;
/// So is one that would take the cells of all past this many, and a few more for each piece.
const MAX_FILED: usize = 1 << 22;
const MORE_FILED_FOR_A_PIECE: usize = 16;
/// The work of making one piece. It is about its bytes, so that the limit on work bounds memory too.
const PIECE_WORK: u64 = 64;
/// The work of filing it under one cell.
const CELL_WORK: u64 = 16;
/// How many units' levels are read in one unit of work.
const LEVELS_A_UNIT: u64 = 8;

/// It fills one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Piece {
    pub(super) rect: Rect,
    pub(super) collider: Collider,
}

/// Where every piece is. It is replaced when a structure comes, goes or moves, and is never
/// changed, so copies share it.
#[derive(Default)]
pub(super) struct Plan {
    /// What it was made from: footprints, and a `Vec<(Id, L, u32)>` of layouts and their counts.
    footprints: Vec<(Id, Footprint)>,
    layouts: Option<Box<dyn Any + Send + Sync>>,
    /// The units come first, by `Id` and unit.
    pub(super) pieces: Vec<Piece>,
    unit_count: usize,
    /// The cells that have a wall or a piece. It is empty only before the first refresh.
    pub(super) occupied: Arc<Bitmap>,
    grid: Grid<METRE_BITS, 0>,
    /// Indices of pieces: by cell, those that are too large for that, and those that reach off the map.
    filed: Vec<u32>,
    pub(super) large: Vec<u32>,
    pub(super) outlying: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Structures {
    pub(super) plan: Arc<Plan>,
    /// The layer that each piece is in now. A unit that is gone is in none.
    pub(super) layers: Vec<Layers>,
}

/// The terrain that structures stand on, and the meter for the work of filing them.
pub(super) type Map<'a> = (&'a TerrainBits, &'a Meter);

impl Structures {
    pub(super) fn copy_from(&mut self, source: &Structures) {
        self.plan.clone_from(&source.plan);
        self.layers.clone_from(&source.layers);
    }

    pub(super) fn update(&mut self, footprints: &[(Id, &Footprint)], map: Map<'_>) {
        if !self.has_footprints(footprints) {
            self.replan(Plan::default(), footprints, map);
        }
    }

    pub(super) fn update_with_units<L: Layout>(
        &mut self,
        footprints: &[(Id, &Footprint)],
        breakables: &[(Id, &L, &Breakable)],
        map @ (_, meter): Map<'_>,
    ) {
        let layouts = || {
            breakables
                .iter()
                .map(|&(id, layout, all)| (id, layout, all.count().min(layout.count())))
        };
        let seen = self.plan.layouts.as_ref().and_then(|seen| seen.downcast_ref());
        let is_same = |seen: &Vec<(Id, L, u32)>| {
            let mut pairs = seen.iter().zip(layouts());
            seen.len() == breakables.len()
                && pairs.all(|(old, new)| old.0 == new.0 && old.1 == *new.1 && old.2 == new.2)
        };
        if !seen.is_some_and(is_same) || !self.has_footprints(footprints) {
            let mut pieces = Vec::new();
            for (id, layout, count) in layouts() {
                meter.charge(PIECE_WORK * u64::from(count));
                pieces.extend((0..count).map(Unit).map(|unit| Piece {
                    rect: ground_under(layout.bounds(unit)),
                    collider: Collider::Unit(id, unit),
                }));
            }
            let seen: Vec<_> =
                layouts().map(|(id, layout, count)| (id, layout.clone(), count)).collect();
            let plan = Plan { layouts: Some(Box::new(seen)), pieces, ..Plan::default() };
            self.replan(plan, footprints, map);
        }
        meter.charge(self.plan.unit_count as u64 / LEVELS_A_UNIT);
        // Each one's levels are elsewhere in memory. In this short loop, the waits for them overlap.
        black_box(
            breakables.iter().filter_map(|it| it.2.level(Unit(0))).fold(0, |all, it| all | it.0),
        );
        let mut rest = self.layers.as_mut_slice();
        for (&(_, _, breakable), (_, _, count)) in breakables.iter().zip(layouts()) {
            let own;
            (own, rest) = rest.split_at_mut(count as usize);
            for (layer, (_, level)) in own.iter_mut().zip(breakable.levels()) {
                *layer = match (breakable.blocks_at(level), level < breakable.highest()) {
                    (true, _) => Layers::UNITS,
                    (false, true) => Layers::RUBBLE,
                    (false, false) => Layers::default(),
                };
            }
        }
    }

    fn has_footprints(&self, footprints: &[(Id, &Footprint)]) -> bool {
        !self.plan.occupied.is_empty()
            && self
                .plan
                .footprints
                .iter()
                .map(|(id, seen)| (*id, seen))
                .eq(footprints.iter().copied())
    }

    /// Finishes a plan that has its units.
    fn replan(
        &mut self,
        mut plan: Plan,
        footprints: &[(Id, &Footprint)],
        (terrain, meter): Map<'_>,
    ) {
        plan.unit_count = plan.pieces.len();
        for &(id, footprint) in footprints {
            let before = plan.pieces.len();
            let piece = |rect| Piece { rect, collider: Collider::Footprint(id) };
            plan.pieces.extend(blocked_rects(footprint).into_iter().map(piece));
            meter
                .charge(footprint.search_work() + PIECE_WORK * (plan.pieces.len() - before) as u64);
            plan.footprints.push((id, footprint.clone()));
        }
        plan.file(terrain, meter);
        self.layers.clear();
        self.layers.resize(plan.pieces.len(), Layers::FOOTPRINTS);
        self.plan = Arc::new(plan);
    }

    pub(super) fn rect_of(&self, id: Id, unit: Unit) -> Option<Rect> {
        let units = &self.plan.pieces[..self.plan.unit_count];
        let place = units.binary_search_by_key(&Collider::Unit(id, unit), |piece| piece.collider);
        Some(units[place.ok()?].rect)
    }
}

impl Plan {
    /// Files each piece under the cells of the map that it is over.
    fn file(&mut self, terrain: &TerrainBits, meter: &Meter) {
        self.occupied = Arc::clone(&terrain.walls);
        if self.pieces.is_empty() {
            return;
        }
        meter.charge(self.occupied.copy_work());
        let (occupied, mut blocks, mut count) = (Arc::make_mut(&mut self.occupied), Vec::new(), 0);
        for (index, piece) in (0u32..).zip(&self.pieces) {
            let whole = Block::under(piece.rect);
            let block = occupied.clip(whole);
            let cells = block.cells();
            meter.charge(block.work());
            occupied.set(block);
            let room = MAX_FILED + MORE_FILED_FOR_A_PIECE * index as usize - count;
            if cells > MAX_CELLS.min(room) {
                self.large.push(index);
                continue;
            }
            self.outlying.extend(Some(index).filter(|_| cells != whole.cells()));
            blocks.extend(Some((index, block)).filter(|_| cells > 0));
            count += cells;
        }
        meter.charge(CELL_WORK * count as u64);
        let (buckets, counts) = self.grid.begin(2 * count);
        let cells = |Block { first, last }| {
            (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| buckets.at(x, y)))
        };
        blocks.iter().flat_map(|&(_, block)| cells(block)).for_each(|bucket| counts[bucket] += 1);
        let nexts = self.grid.places();
        self.filed = vec![0; count];
        for (index, block) in blocks {
            cells(block).for_each(|bucket| {
                self.filed[nexts[bucket] as usize] = index;
                nexts[bucket] += 1;
            });
        }
    }

    /// The pieces that are filed under a cell, and perhaps some from far away.
    #[inline(always)]
    pub(super) fn pieces_at(&self, cell: Cell) -> &[u32] {
        &self.filed[self.grid.run(cell.y.into(), cell.x.into(), cell.x.into()).0]
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, cell: Cell) {
        self.grid.prefetch(cell.x.into(), cell.y.into());
    }
}

/// Rounded outward, and never of no thickness.
fn ground_under(bounds: Bounds) -> Rect {
    let almost = Fx::from_bits((1 << METRE_BITS) - 1);
    let min = Point::of(bounds.min.truncate());
    let max = Point::of(bounds.max.truncate() + Vec2::new(almost, almost));
    Rect { min, max: Point { x: max.x.max(min.x + 1), y: max.y.max(min.y + 1) } }
}

/// The whole of a footprint without gaps, and otherwise each run of cells in a row.
fn blocked_rects(footprint: &Footprint) -> Vec<Rect> {
    let (width, height) = (footprint.width().into(), footprint.height().into());
    if footprint.area() > 1 && footprint.search_work() == 1 {
        return vec![Rect::of_cells(footprint.origin(), width, height)];
    }
    let mut rects: Vec<Rect> = Vec::new();
    for cell in footprint.blocked().map(|cell| Rect::of_cells(cell, 1, 1)) {
        match rects.last_mut() {
            Some(run) if (run.max.x, run.min.y) == (cell.min.x, cell.min.y) => run.max = cell.max,
            _ => rects.push(cell),
        }
    }
    rects
}
