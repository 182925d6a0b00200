//! Exact routes to goals that are near. The way through a portal can be a few cells longer than the
//! shortest, which matters only to a short walk.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use crate::Cell;
use crate::cell::STRAIGHT;
use crate::clearance::{Clearance, Size};

/// No exact route is longer. Each of its cells is then so near to the asker or to the goal that a
/// change there drops the answer.
const MAX_COST: i32 = 32 * STRAIGHT;
/// A route through portals that is longer than this hides no exact one.
const MAX_KNOWN_COST: i32 = 2 * MAX_COST;

/// Whether a route through portals, of this cost, may be a twentieth longer than a short exact one.
pub(super) fn may_improve(from: Cell, goal: Cell, cost: i32) -> bool {
    let least = from.octile(goal);
    least <= MAX_COST && cost <= MAX_KNOWN_COST && 20 * cost > 21 * least
}

/// The cells after `from` on a shortest path that costs less than `known`, and its cost. It is A*
/// from the goal.
pub(super) fn improve(
    clearance: &Clearance,
    (from, goal): (Cell, Cell),
    size: Size,
    known: i32,
) -> Option<(Vec<Cell>, i32)> {
    let bound = MAX_COST.min(known - 1);
    // For each cell, its cost and the next cell toward the goal.
    let mut reached = HashMap::from_iter([(goal, (0, goal))]);
    let mut frontier = BinaryHeap::from([(Reverse(0), 0, goal)]);
    while let Some((_, cost, cell)) = frontier.pop() {
        if cell == from {
            let next = |cell: &Cell| (*cell != goal).then(|| reached[cell].1);
            return Some((std::iter::successors(next(&from), next).collect(), cost));
        }
        if cost > reached[&cell].0 {
            continue;
        }
        for (next, step) in clearance.steps(cell, size) {
            let (cost, estimate) = (cost + step, cost + step + next.octile(from));
            if estimate <= bound && reached.get(&next).is_none_or(|&(old, _)| cost < old) {
                reached.insert(next, (cost, cell));
                frontier.push((Reverse(estimate), cost, next));
            }
        }
    }
    None
}
