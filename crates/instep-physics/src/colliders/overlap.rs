//! Overlaps: all that is in a shape.

use instep_space::Cell;

use super::bitmap::{Bitmap, Block};
use super::index::Colliders;
use super::structures::Piece;
use crate::geometry::{Point, Rect, Region};
use crate::{Collider, Layers, Shape};

/// The work of making a region, and of keeping and sorting one result.
const REGION_WORK: u64 = 16;
const FOUND_WORK: u64 = 16;
/// With more cells than this for each piece, testing every piece is quicker than reading the cells.
const CELLS_FOR_A_PIECE: usize = 4;

impl Colliders {
    /// The colliders in `layers` that pass `filter` and overlap a shape, each once, in
    /// [`Collider`]'s order. One that only touches the shape is left out. Walls hide nothing.
    #[doc(alias("OverlapCircle", "OverlapBox", "OverlapShape", "intersections_with_shape"))]
    pub fn overlap(
        &self,
        shape: Shape,
        layers: Layers,
        filter: impl Fn(&Collider) -> bool,
    ) -> Vec<Collider> {
        let mut found = Vec::new();
        self.each_overlap(&Region::of(shape), layers, |collider, _, _| {
            found.extend(Some(collider).filter(&filter));
        });
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Gives each piece of each collider at least once, in any order: a rectangle, and how far the
    /// piece reaches out from it. A body's rectangle is its centre.
    pub(crate) fn each_overlap(
        &self,
        region: &Region,
        layers: Layers,
        mut visit: impl FnMut(Collider, Rect, i64),
    ) {
        let (bounds, mut work) = (region.bounds, self.meter.batch());
        work.charge(REGION_WORK);
        let mut offer = |collider, rect: Rect| {
            let is_found = region.overlaps_rect(&rect);
            work.charge(if is_found { FOUND_WORK } else { 1 });
            if is_found {
                visit(collider, rect, 0);
            }
        };
        let (plan, block) = (&*self.structures.plan, self.terrain.walls.clip(Block::of(bounds)));
        let is_inside = self.terrain.surrounds(bounds);
        if layers.meets(Layers::TERRAIN) && !is_inside {
            self.terrain.edges().into_iter().for_each(|edge| offer(Collider::Edge, edge));
        }
        let mut offer_cells = |layer: Layers, cells: &Bitmap, collider: fn(Cell) -> Collider| {
            if layers.meets(layer) {
                self.meter.charge(block.work());
                cells.each_cell(block, |cell| offer(collider(cell), Rect::of_cells(cell, 1, 1)));
            }
        };
        offer_cells(Layers::TERRAIN, &self.terrain.walls, Collider::Terrain);
        offer_cells(Layers::WATER, &self.terrain.water, Collider::Water);
        if layers.meets(Layers::STRUCTURES) && block.cells() > CELLS_FOR_A_PIECE * plan.pieces.len()
        {
            self.meter.charge(plan.pieces.len() as u64);
            let pieces = plan.pieces.iter().zip(&self.structures.layers);
            for (piece, _) in pieces.filter(|(_, layer)| layer.meets(layers)) {
                offer(piece.collider, piece.rect);
            }
        } else if layers.meets(Layers::STRUCTURES) {
            let mut work = self.meter.batch();
            work.charge(block.work());
            // Under a cell, a piece counts only if that is its first in the block.
            let mut offer_pieces = |indices: &[u32], cell: Option<Cell>| {
                work.charge(1 + indices.len() as u64);
                for index in indices.iter().map(|&index| index as usize) {
                    let Piece { rect, collider } = plan.pieces[index];
                    let Point { x, y } = Block::of(rect).first;
                    let first = [x.max(block.first.x), y.max(block.first.y)];
                    if self.structures.layers[index].meets(layers)
                        && cell.is_none_or(|cell| [cell.x, cell.y].map(i64::from) == first)
                    {
                        offer(collider, rect);
                    }
                }
            };
            offer_pieces(&plan.large, None);
            if !is_inside {
                offer_pieces(&plan.outlying, None);
            }
            plan.occupied.each_cell(block, |cell| offer_pieces(plan.pieces_at(cell), Some(cell)));
        }
        if layers.meets(Layers::BODIES) {
            let bodies = &self.bodies;
            let tested = bodies.each_in(bounds.grown(bodies.widest), |disc| {
                let (at, radius) = (bodies.at(disc), bodies.radius(disc));
                if region.overlaps_disc(at, radius) {
                    work.charge(FOUND_WORK);
                    visit(bodies.collider(disc), Rect::around(at, at), radius);
                }
            });
            work.charge(tested);
        }
    }
}
