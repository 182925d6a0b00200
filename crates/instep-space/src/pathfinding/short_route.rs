//! Exact routes to goals that are near. The way through a portal can be a few cells longer than the
//! shortest, which matters only to a short walk.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Cell;
use crate::cell::{DIAGONAL, STEPS, STRAIGHT};
use crate::clearance::{Clearance, Size};

/// No exact route is longer. Each of its cells is then so near to the asker or to the goal that a
/// change there drops the answer.
const MAX_CELLS: i32 = 32;
const MAX_COST: i32 = MAX_CELLS * STRAIGHT;
/// The side of the square around the goal that a search can look at.
const SIDE: i32 = 2 * MAX_CELLS + 3;
/// A route through portals that is longer than this hides no exact one.
const MAX_KNOWN_COST: i32 = 2 * MAX_COST;

/// Whether a route through portals, of this cost, may be a twentieth longer than a short exact one.
pub(super) fn may_improve(from: Cell, goal: Cell, cost: i32) -> bool {
    let least = from.octile(goal);
    least <= MAX_COST && cost <= MAX_KNOWN_COST && 20 * cost > 21 * least
}

/// The cells after `from` on a shortest path, and its cost, if `known` is a twentieth more than that.
/// It is A* from the goal.
pub(super) fn improve(
    clearance: &Clearance,
    (from, goal): (Cell, Cell),
    size: Size,
    known: i32,
) -> Option<(Vec<Cell>, i32)> {
    let bound = MAX_COST.min((20 * known - 1) / 21);
    let (left, top) = (i32::from(goal.x) - SIDE / 2, i32::from(goal.y) - SIDE / 2);
    let spot = |x: i32, y: i32| ((y - top) * SIDE + x - left) as usize;
    // For each cell, its cost, and the step that reached it.
    let (mut costs, mut steps) =
        ([i16::MAX; (SIDE * SIDE) as usize], [0u8; (SIDE * SIDE) as usize]);
    costs[spot(goal.x.into(), goal.y.into())] = 0;
    let mut frontier = BinaryHeap::from([(Reverse(0), 0, goal)]);
    while let Some((_, cost, cell)) = frontier.pop() {
        let (x, y) = (i32::from(cell.x), i32::from(cell.y));
        if cell == from {
            let next = |&cell: &Cell| {
                let (dx, dy) = STEPS[usize::from(steps[spot(cell.x.into(), cell.y.into())])];
                (cell != goal).then(|| cell.offset(-dx, -dy))
            };
            return Some((std::iter::successors(next(&from), next).collect(), cost));
        }
        if cost > i32::from(costs[spot(x, y)]) {
            continue;
        }
        let is_open = |x: i32, y: i32| clearance.at(x, y) >= size as u8;
        for (step, &(dx, dy)) in STEPS.iter().enumerate() {
            let (cost, there) =
                (cost + if step < 4 { STRAIGHT } else { DIAGONAL }, spot(x + dx, y + dy));
            if cost >= i32::from(costs[there]) {
                continue;
            }
            let next = cell.offset(dx, dy);
            let estimate = cost + next.octile(from);
            if estimate <= bound
                && is_open(x + dx, y + dy)
                && is_open(x + dx, y)
                && is_open(x, y + dy)
            {
                (costs[there], steps[there]) = (cost as i16, step as u8);
                frontier.push((Reverse(estimate), cost, next));
            }
        }
    }
    None
}
