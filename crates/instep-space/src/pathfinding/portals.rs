//! The portals on a sector's edges, and a small flow field to each.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;

use super::cost_table::{CostTable, FAR, TableBuilder};
use super::flow_field::FlowFields;
use super::sector::{SIDE, Walkable};
use crate::cell::{STEPS, STRAIGHT};

/// A portal lies between two cells, this far from each. What a heavier cell adds is in the flow field.
pub(super) const THRESHOLD: i32 = STRAIGHT / 2;
/// A wider opening is cut into several portals, so that none is far out of the way. Tables grow with
/// the square of their portals; at 8, routes through clutter are over a tenth too long.
const MAX_PORTAL_WIDTH: usize = 5;
/// Where a whole edge is open, a straight line mostly cuts the detour off, so fewer will do.
const PORTALS_IN_AN_OPEN_EDGE: usize = 2;
/// The most that a portal's cells weigh, on both sides together. A detour through heavy ground is dear.
const MAX_PORTAL_WEIGHT: i32 = 576;
/// So few cells of an edge need no portal if those next to them are cheaper to cross.
const MAX_SKIPPED_RUN: usize = 2;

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
        let is_whole = opening.len() == edge.len();
        let mut cut = |run: &[(i32, i32)], pieces: usize| {
            let middle = |piece| run[(2 * piece + 1) * run.len() / (2 * pieces)];
            (0..pieces).map(middle).for_each(|(x, y)| found((y * SIDE + x) as usize));
        };
        let width = if is_whole { edge.len() / PORTALS_IN_AN_OPEN_EDGE } else { MAX_PORTAL_WIDTH };
        if !walkable.is_weighted() {
            cut(opening, opening.len().div_ceil(width));
            continue;
        }
        // Each run of one cost has portals of its own, so that a road has one on it.
        let cost = |&(x, y): &(i32, i32)| walkable.weight(x, y) + walkable.weight(x + dx, y + dy);
        let runs: Vec<_> = opening.chunk_by(|a, b| cost(a) == cost(b)).collect();
        for (place, run) in runs.iter().enumerate() {
            let mut around = runs[place.saturating_sub(1)..runs.len().min(place + 2)].iter();
            if run.len() > MAX_SKIPPED_RUN || around.all(|other| cost(&other[0]) >= cost(&run[0])) {
                let width = width.min((MAX_PORTAL_WEIGHT / cost(&run[0])) as usize);
                cut(run, run.len().div_ceil(width));
            }
        }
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
            let thresholds = 2 * THRESHOLD + fields.cost(from, spot);
            for (to, link) in row.iter_mut().enumerate() {
                *link = (fields.cost(to, spot) + thresholds).min(FAR);
            }
            row[from] = 0;
        }
        (Sector { walkable, fields }, Rim { starts, links: links.finish() })
    }
}
