//! Overlaps: all that is in a shape.

use super::index::Colliders;
use super::terrain::TerrainBits;
use crate::geometry::{METRE_BITS, Rect, Region};
use crate::{Collider, Layers, Shape};

/// The work of making a region, and of keeping and sorting one result.
const REGION_WORK: u64 = 16;
const FOUND_WORK: u64 = 16;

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
        if layers.meets(Layers::TERRAIN) && !self.terrain.surrounds(bounds) {
            self.terrain.edges().into_iter().for_each(|edge| offer(Collider::Edge, edge));
        }
        for layer in [Layers::TERRAIN, Layers::WATER].into_iter().filter(|it| it.meets(layers)) {
            let [left, right, top, bottom] =
                [bounds.min.x, bounds.max.x, bounds.min.y, bounds.max.y].map(|it| it >> METRE_BITS);
            for row in top.max(0)..self.terrain.rows().min(bottom + 1) {
                self.meter.charge(1 + (right - left) as u64 / 1024);
                self.terrain.cells(layer).cells.each_cell(row, left, right, |cell| {
                    offer(TerrainBits::collider(layer, cell), Rect::of_cells(cell, 1, 1));
                });
            }
        }
        if layers.meets(Layers::STRUCTURES) {
            let plan = &*self.structures.plan;
            for run in plan.grid.runs_in(bounds).chain([plan.large.as_slice()]) {
                self.meter.charge(1 + run.len() as u64);
                for index in run.iter().map(|&index| index as usize) {
                    if self.structures.layers[index].meets(layers) {
                        offer(plan.pieces[index].collider, plan.pieces[index].rect);
                    }
                }
            }
        }
        if layers.meets(Layers::BODIES) {
            for run in self.bodies.runs_in(bounds.grown(self.bodies.widest)) {
                work.charge(1 + run.len() as u64);
                for disc in run.iter().filter(|disc| region.overlaps_disc(disc.at(), disc.radius()))
                {
                    work.charge(FOUND_WORK);
                    visit(
                        self.bodies.collider(disc),
                        Rect::around(disc.at(), disc.at()),
                        disc.radius(),
                    );
                }
            }
        }
    }
}
