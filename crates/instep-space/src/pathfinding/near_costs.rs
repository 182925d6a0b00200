//! Exact routes near a goal, on ground with weights. The way through portals can miss a few cells of
//! road or wade through a few of mud, which matters only to a short walk.
//!
//! It is one A* from the goal, which goes on for each new asker, so that a group shares it. Before an
//! answer every cheapest way of the asker's is settled, so earlier askers make no difference.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Cell;
use crate::cell::{STEPS, STRAIGHT};
use crate::clearance::{Clearance, Size};
use crate::weights::{self, Weights, step_cost};

/// A search keeps within this many columns and rows of the goal.
pub(super) const REACH: i32 = 40;
/// The least weight is known by squares, so it can come from this much farther.
pub(super) const LEAST_MARGIN: i32 = weights::SQUARE;
/// With a frame that is never entered.
const SIDE: i32 = 2 * REACH + 3;
const MAX_COST: i32 = 30_000;
const UNSEEN: u16 = 0x7FFF;
/// The bit of a cost that says that it is exact.
const SETTLED: u16 = 0x8000;

pub(super) struct NearCosts {
    goal: Cell,
    /// The least weight within reach.
    least: i32,
    /// Empty until it is first needed.
    costs: Vec<u16>,
    /// An estimate in the high half of each, and a spot in the low.
    frontier: BinaryHeap<Reverse<u32>>,
}

impl NearCosts {
    pub(super) fn is_within_reach(from: Cell, goal: Cell) -> bool {
        let (dx, dy) = from.to(goal);
        dx.abs().max(dy.abs()) <= REACH
    }

    pub(super) fn new(goal: Cell, weights: &Weights) -> NearCosts {
        let least = weights.least_around(goal, REACH);
        NearCosts { goal, least, costs: Vec::new(), frontier: BinaryHeap::new() }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.costs[..]) + size_of::<u32>() * self.frontier.capacity()
    }

    /// Whether a route of this cost may be a twentieth dearer than the cheapest.
    pub(super) fn may_improve(&self, from: Cell, cost: i32) -> bool {
        cost - cost / 21 > self.estimate(from, self.goal)
    }

    #[inline(always)]
    fn estimate(&self, from: Cell, to: Cell) -> i32 {
        from.octile(to) * self.least / STRAIGHT
    }

    #[inline(always)]
    fn spot(&self, cell: Cell) -> usize {
        let (dx, dy) = self.goal.to(cell);
        ((dy + SIDE / 2) * SIDE + dx + SIDE / 2) as usize
    }

    #[inline(always)]
    fn cell(&self, entry: u32) -> Cell {
        let spot = i32::from(entry as u16);
        self.goal.offset(spot % SIDE - SIDE / 2, spot / SIDE - SIDE / 2)
    }

    /// A cell's entry in the frontier.
    #[inline(always)]
    fn entry(&self, cell: Cell, cost: i32, asker: Cell) -> Reverse<u32> {
        Reverse(((cost + self.estimate(cell, asker)) as u32) << 16 | self.spot(cell) as u32)
    }

    /// Fills in the next cells of a cheapest way, and gives their number and its cost, if that is less
    /// than `known`.
    pub(super) fn improve(
        &mut self,
        (clearance, weights, size): (&Clearance, &Weights, Size),
        (from, known): (Cell, i32),
        path: &mut [Cell],
    ) -> Option<(usize, i32)> {
        let bound = MAX_COST.min(known - 1);
        if self.costs.get(self.spot(from)).is_none_or(|&cost| cost < SETTLED) {
            self.search((clearance, weights, size), from, bound);
        }
        let cost_of = |cell: Cell| i32::from(self.costs[self.spot(cell)] & !SETTLED);
        let cheaper = |&cell: &Cell| {
            let (cost, weight) = (cost_of(cell), weights.at(cell));
            // Diagonals win ties, as in a flow field.
            let mut steps = STEPS.iter().rev().map(|&(dx, dy)| (cell.offset(dx, dy), dx, dy));
            let step = steps.find(|&(next, dx, dy)| {
                cost_of(next) < cost
                    && cost_of(next) + step_cost(weight, weights.at(next), dx * dy != 0) == cost
                    && clearance.admits(cell.offset(dx, 0), size)
                    && clearance.admits(cell.offset(0, dy), size)
            });
            step.map(|(next, ..)| next)
        };
        (cost_of(from) <= bound).then(|| {
            let cells = std::iter::successors(cheaper(&from), cheaper);
            (path.iter_mut().zip(cells).map(|(place, cell)| *place = cell).count(), cost_of(from))
        })
    }

    /// Settles every cell that may be on a cheapest way from `from`, if that is within a bound.
    fn search(
        &mut self,
        (clearance, weights, size): (&Clearance, &Weights, Size),
        from: Cell,
        bound: i32,
    ) {
        if self.costs.is_empty() {
            let middle = self.spot(self.goal);
            self.costs = vec![UNSEEN; (SIDE * SIDE) as usize];
            self.costs[middle] = 0;
            self.frontier.push(Reverse(middle as u32));
        }
        let mut entries = std::mem::take(&mut self.frontier).into_vec();
        entries.retain_mut(|entry| {
            let (cell, cost) = (self.cell(entry.0), self.costs[usize::from(entry.0 as u16)]);
            *entry = self.entry(cell, (cost & !SETTLED).into(), from);
            cost < SETTLED
        });
        self.frontier = entries.into();

        let asker = self.spot(from);
        while let Some(&Reverse(entry)) = self.frontier.peek()
            && (entry >> 16) as i32 <= bound.min((self.costs[asker] & !SETTLED).into())
        {
            self.frontier.pop();
            let (cell, spot) = (self.cell(entry), usize::from(entry as u16));
            let cost = self.costs[spot];
            if cost >= SETTLED {
                continue;
            }
            self.costs[spot] |= SETTLED;
            let is_roomy = clearance.at(cell.x.into(), cell.y.into()) > size as u8;
            let is_open = |dx, dy| clearance.admits(cell.offset(dx, dy), size);
            let weight = weights.at(cell);
            for (dx, dy) in STEPS {
                let there = spot.wrapping_add_signed((dy * SIDE + dx) as isize);
                if self.costs[there] >= SETTLED {
                    continue;
                }
                let next = Cell { x: cell.x + dx as i16, y: cell.y + dy as i16 };
                let cost = i32::from(cost) + step_cost(weight, weights.at(next), dx * dy != 0);
                if cost < i32::from(self.costs[there])
                    && NearCosts::is_within_reach(next, self.goal)
                    && (is_roomy || is_open(dx, dy) && is_open(dx, 0) && is_open(0, dy))
                {
                    self.costs[there] = cost as u16;
                    self.frontier.push(self.entry(next, cost, from));
                }
            }
        }
    }
}
