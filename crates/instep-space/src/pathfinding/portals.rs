//! The portals on a sector's edges, and a small flow field to each.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;

use super::cost_table::{CostTable, FAR, TableBuilder};
use super::flow_field::FlowFields;
use super::sector::{SIDE, Walkable};
use crate::cell::{STEPS, STRAIGHT};

/// A portal lies between two cells, this far from each.
pub(super) const THRESHOLD: i32 = STRAIGHT / 2;
/// A wider opening is cut into several portals, so that none is far out of the way. Tables grow with
/// the square of their portals; at 8, routes through clutter are over a tenth too long.
const MAX_PORTAL_WIDTH: usize = 5;
/// Where a whole edge is open, a straight line mostly cuts the detour off, so fewer will do.
const PORTALS_IN_AN_OPEN_EDGE: usize = 2;

/// The portals around a region, side by side in the order of the straight steps.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Rim {
    /// Where each side's portals start, and where the last side's end.
    pub(super) starts: [usize; 5],
    /// From each to each, without leaving the region.
    pub(super) links: Arc<CostTable>,
}

impl Rim {
    pub(super) fn len(&self) -> usize {
        self.starts[4]
    }

    pub(super) fn side(&self, side: usize) -> Range<usize> {
        self.starts[side]..self.starts[side + 1]
    }

    /// The side that a portal is on.
    pub(super) fn side_of(&self, portal: usize) -> usize {
        self.starts[1..].partition_point(|&start| start <= portal)
    }
}

/// Gives the spot of each portal on one side of a sector.
pub(super) fn find_portals(walkable: &Walkable, side: usize, mut found: impl FnMut(usize)) {
    let (dx, dy) = STEPS[side];
    let last = |direction: i32| direction.max(0) * (SIDE - 1);
    let edge: [(i32, i32); SIDE as usize] = std::array::from_fn(|along| {
        if dx == 0 { (along as i32, last(dy)) } else { (last(dx), along as i32) }
    });
    for opening in edge.split(|&(x, y)| !walkable.has(x, y) || !walkable.has(x + dx, y + dy)) {
        let pieces = if opening.len() == edge.len() {
            PORTALS_IN_AN_OPEN_EDGE
        } else {
            opening.len().div_ceil(MAX_PORTAL_WIDTH)
        };
        let middle = |piece| opening[(2 * piece + 1) * opening.len() / (2 * pieces)];
        (0..pieces).map(middle).for_each(|(x, y)| found((y * SIDE + x) as usize));
    }
}

pub(super) struct Sector {
    pub(super) walkable: Walkable,
    /// One toward each portal, in the order of the sector's [`Rim`].
    pub(super) fields: FlowFields,
}

impl Sector {
    /// The sector across an edge finds the same portals there, since each mask has a frame.
    pub(super) fn new(walkable: Walkable, level: Level) -> (Sector, Rim) {
        let (mut spots, mut starts) = (Vec::new(), [0; 5]);
        for side in 0..4 {
            find_portals(&walkable, side, |spot| spots.push(spot));
            starts[side + 1] = spots.len();
        }
        let fields = FlowFields::toward_each(&walkable, &spots, level);
        let mut links = TableBuilder::new(spots.len(), spots.len());
        for (from, &spot) in spots.iter().enumerate() {
            let row = &mut links.row_mut(from)[..spots.len()];
            for (to, link) in row.iter_mut().enumerate() {
                *link = (fields.cost(to, spot) + 2 * THRESHOLD).min(FAR);
            }
            row[from] = 0;
        }
        (Sector { walkable, fields }, Rim { starts, links: links.finish() })
    }
}
