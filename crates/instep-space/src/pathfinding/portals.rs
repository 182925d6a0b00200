//! The portals on a sector's edges, and a small flow field to each.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;

use super::cost_table::{CostTable, FAR, TableBuilder};
use super::flow_field::FlowFields;
use super::sector::{SIDE, Walkable, spot};
use crate::Cell;
use crate::cell::{DIAGONAL, STEPS, STRAIGHT};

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
    fn side_of(&self, portal: usize) -> usize {
        self.starts[1..].partition_point(|&start| start <= portal)
    }
}

/// A step out over one side of a sector, in the sector's own columns and rows.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Portal {
    from: (i32, i32),
    to: (i32, i32),
}

impl Portal {
    /// `None` for a step across the sector's very corner, between two of its neighbours.
    fn spot(self) -> Option<usize> {
        let (x, y) = self.from;
        ((0..SIDE).contains(&x) && (0..SIDE).contains(&y)).then_some((y * SIDE + x) as usize)
    }

    fn step(self) -> (i32, i32) {
        (self.to.0 - self.from.0, self.to.1 - self.from.1)
    }

    fn is_diagonal(self) -> bool {
        self.step().0 * self.step().1 != 0
    }

    /// What the first half of the step costs beyond [`THRESHOLD`].
    fn surcharge(self, walkable: &Walkable) -> i32 {
        let length = if self.is_diagonal() { DIAGONAL } else { STRAIGHT };
        (walkable.weight(self.from.0, self.from.1) * length / STRAIGHT - STRAIGHT) / 2
    }
}

/// The cell so far along one side of a sector.
fn on_side(side: usize, along: i32) -> (i32, i32) {
    let ((dx, dy), last) = (STEPS[side], |direction: i32| direction.max(0) * (SIDE - 1));
    if dx == 0 { (along, last(dy)) } else { (last(dx), along) }
}

/// Gives the diagonal steps over one side that pass between two heavier cells, as a thin road through a
/// bog does. One across a corner is taken to go through the upper of the two sectors that it passes.
fn find_diagonals(walkable: &Walkable, side: usize, mut found: impl FnMut(Portal)) {
    let (dx, dy) = STEPS[side];
    // The places along the side, in the sector with the lower columns or rows, and in the other.
    let (lows, highs) = if dx == 0 { (-1..=SIDE, 0..=SIDE - 1) } else { (0..=SIDE, 0..=SIDE) };
    let pairs = lows.flat_map(|low| [(low, low - 1), (low, low + 1)]);
    for (low, high) in pairs.filter(|(_, high)| highs.contains(high)) {
        let (own, other) = if dx + dy > 0 { (low, high) } else { (high, low) };
        let (from, (x, y)) = (on_side(side, own), on_side(side, other));
        let to = (x + dx, y + dy);
        // A blocked cell weighs nothing.
        let [start, end, left, right] =
            [from, to, (from.0, to.1), (to.0, from.1)].map(|(x, y)| walkable.weight(x, y));
        if start.min(end) > 0 && start.max(end) < left.min(right) {
            found(Portal { from, to });
        }
    }
}

/// Gives each portal on one side of a sector.
pub(super) fn find_portals(walkable: &Walkable, side: usize, mut found: impl FnMut(Portal)) {
    let (dx, dy) = STEPS[side];
    let edge: [_; SIDE as usize] = std::array::from_fn(|along| on_side(side, along as i32));
    if walkable.is_weighted() {
        find_diagonals(walkable, side, &mut found);
    }
    for opening in edge.split(|&(x, y)| !walkable.has(x, y) || !walkable.has(x + dx, y + dy)) {
        let is_whole = opening.len() == edge.len();
        let mut cut = |run: &[(i32, i32)], pieces: usize| {
            let middle = |piece| run[(2 * piece + 1) * run.len() / (2 * pieces)];
            (0..pieces)
                .map(middle)
                .for_each(|(x, y)| found(Portal { from: (x, y), to: (x + dx, y + dy) }));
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
    /// Each portal's step. It is empty if all are straight.
    steps: Box<[(i32, i32)]>,
}

impl Sector {
    /// The sector across an edge finds the same portals there, since each mask has a frame.
    pub(super) fn new(walkable: Walkable, level: Level) -> (Sector, Rim) {
        let (mut portals, mut starts) = (Vec::new(), [0; 5]);
        for side in 0..4 {
            find_portals(&walkable, side, |portal| portals.push(portal));
            starts[side + 1] = portals.len();
        }
        let end = |portal: &Portal| Some((portal.spot()?, portal.surcharge(&walkable)));
        let ends = Vec::from_iter(portals.iter().map(end));
        let fields = FlowFields::toward_each(&walkable, &ends, level);
        let mut links = TableBuilder::new(portals.len(), portals.len());
        for (from, &portal) in portals.iter().enumerate() {
            for (to, link) in links.row_mut(from)[..portals.len()].iter_mut().enumerate() {
                *link = match ends[from] {
                    _ if to == from => 0,
                    Some((spot, more)) => (fields.cost(to, spot) + more + 2 * THRESHOLD).min(FAR),
                    // It is not free, so that no way costs less than the cells that it passes.
                    None if portals[to] == (Portal { from: portal.to, to: portal.from }) => {
                        THRESHOLD
                    }
                    None => FAR,
                };
            }
        }
        let has_diagonal = portals.iter().any(|portal| portal.is_diagonal());
        let steps = portals.iter().filter(|_| has_diagonal).map(|portal| portal.step()).collect();
        (Sector { walkable, fields, steps }, Rim { starts, links: links.finish() })
    }

    /// The cost from a portal to the nearest of some of the sector's cells.
    #[inline]
    pub(super) fn cost_to_any(&self, portal: usize, cells: &[Cell]) -> i32 {
        cells
            .iter()
            .map(|&cell| self.fields.cost(portal, spot(cell)) + THRESHOLD)
            .fold(FAR, i32::min)
    }

    /// The step out through a portal on the sector's rim.
    #[inline]
    pub(super) fn step(&self, rim: &Rim, portal: usize) -> (i32, i32) {
        self.steps.get(portal).copied().unwrap_or_else(|| STEPS[rim.side_of(portal)])
    }
}
