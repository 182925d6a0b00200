//! The index of footprints and of breakables' units, as rectangles.

use std::any::Any;
use std::sync::Arc;

use instep_breakable::{Bounds, Breakable, Layout, Unit};
use instep_core::{Fx, Id, Meter, Vec2};
use instep_space::Footprint;

use super::grid::{Buckets, Grid};
use crate::geometry::{METRE_BITS, Point, Rect};
use crate::{Collider, Layers};

/// Buckets are 8 m high.
pub(super) const SHIFT: u32 = METRE_BITS + 3;
/// A piece that would be in more buckets than this is in none, and every query tests it.
const MAX_BUCKETS: i64 = 256;
/// The work of making one piece. It is about its bytes, so that the limit on work bounds memory too.
const PIECE_WORK: u64 = 48;
/// How many units' levels are read in one unit of work.
const LEVELS_A_UNIT: u64 = 8;

#[derive(Clone, Copy)]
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
    pub(super) grid: Grid<u32, SHIFT>,
    pub(super) large: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Structures {
    pub(super) plan: Arc<Plan>,
    /// The layer that each piece is in now. A unit that is gone is in none.
    pub(super) layers: Vec<Layers>,
}

impl Structures {
    pub(super) fn copy_from(&mut self, source: &Structures) {
        self.plan.clone_from(&source.plan);
        self.layers.clone_from(&source.layers);
    }

    pub(super) fn update(&mut self, footprints: &[(Id, &Footprint)], meter: &Meter) {
        if !self.has_footprints(footprints) {
            self.replan(Plan::default(), footprints, meter);
        }
    }

    pub(super) fn update_with_units<L: Layout>(
        &mut self,
        footprints: &[(Id, &Footprint)],
        breakables: &[(Id, &L, &Breakable)],
        meter: &Meter,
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
            self.replan(plan, footprints, meter);
        }
        meter.charge(self.plan.unit_count as u64 / LEVELS_A_UNIT);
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
        self.plan.footprints.iter().map(|(id, seen)| (*id, seen)).eq(footprints.iter().copied())
    }

    /// Finishes a plan that has its units.
    fn replan(&mut self, mut plan: Plan, footprints: &[(Id, &Footprint)], meter: &Meter) {
        plan.unit_count = plan.pieces.len();
        for &(id, footprint) in footprints {
            let before = plan.pieces.len();
            let piece = |rect| Piece { rect, collider: Collider::Footprint(id) };
            plan.pieces.extend(blocked_rects(footprint).into_iter().map(piece));
            meter
                .charge(footprint.search_work() + PIECE_WORK * (plan.pieces.len() - before) as u64);
            plan.footprints.push((id, footprint.clone()));
        }
        plan.file(meter);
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
    /// Puts each piece into the buckets that it is in.
    fn file(&mut self, meter: &Meter) {
        let (mut filed, mut count) = (Vec::new(), 0);
        for (index, piece) in (0u32..).zip(&self.pieces) {
            let Rect { min, max } = piece.rect;
            let column = Buckets::<SHIFT>::column;
            let columns = column(min.x)..column(max.x - 1) + 1;
            let rows = min.y >> SHIFT..((max.y - 1) >> SHIFT) + 1;
            match (columns.end - columns.start) * (rows.end - rows.start) {
                buckets @ ..=MAX_BUCKETS => {
                    count += buckets as usize;
                    filed.push((index, columns, rows));
                }
                _ => self.large.push(index),
            }
        }
        meter.charge(4 * count as u64);
        let (buckets, counts) = self.grid.begin(count);
        let each = |visit: &mut dyn FnMut(u32, usize)| {
            for (index, columns, rows) in &filed {
                for row in rows.clone() {
                    columns.clone().for_each(|column| visit(*index, buckets.at(column, row)));
                }
            }
        };
        each(&mut |_, bucket| counts[bucket] += 1);
        let (nexts, items) = self.grid.places();
        each(&mut |index, bucket| {
            items[nexts[bucket] as usize] = index;
            nexts[bucket] += 1;
        });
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
