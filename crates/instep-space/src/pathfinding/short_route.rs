//! Exact routes to goals that are near. The way through a portal can be a few cells longer than the
//! shortest, which matters only to a short walk.

use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use crate::Cell;
use crate::cell::{STEPS, STRAIGHT, octile, step_length};
use crate::clearance::{Clearance, Size};

/// No exact route is longer. Each of its cells is then so near to the asker or to the goal that a
/// change there drops the answer.
const MAX_CELLS: i32 = 32;
const MAX_COST: i32 = MAX_CELLS * STRAIGHT;
/// A route through portals that is longer than this hides no exact one.
const MAX_KNOWN_COST: i32 = 2 * MAX_COST;

/// A cell that waits to be expanded. The greatest has the least estimate, then the highest cost, then the
/// highest column and row. One word compares without a branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate(i32);

impl Candidate {
    /// It is less than any other, since the window has a frame.
    const NONE: Candidate = Candidate(i32::MIN);

    /// `slack` is the bound less the estimate. The column and the row are those of the search's window.
    fn new(slack: i32, cost: i32, (x, y): (i32, i32)) -> Candidate {
        const { assert!(MAX_COST < 1 << 9 && 2 * MAX_CELLS + 3 < 1 << 7) };
        Candidate((slack << 23 | cost << 14 | x << 7 | y) ^ i32::MIN)
    }

    fn cost_and_place(self) -> (i32, (i32, i32)) {
        (self.0 >> 14 & 0x1FF, (self.0 >> 7 & 0x7F, self.0 & 0x7F))
    }
}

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
    // A way that strays beyond both ends must come back, so it has half the spare cost to do it with.
    let span = |one: i16, other: i16| {
        let length = i32::from(one.abs_diff(other));
        let margin = (bound / STRAIGHT - length).max(0) / 2 + 1;
        (i32::from(one.min(other)) - margin, length + 2 * margin + 1)
    };
    let ((left, width), (top, height)) = (span(from.x, goal.x), span(from.y, goal.y));
    let [asker, end] = [from, goal].map(|cell| (i32::from(cell.x) - left, i32::from(cell.y) - top));
    let spot = |(x, y): (i32, i32)| (y * width + x) as usize;
    // For each cell, its cost, and in the lowest three bits the step that reached it.
    let mut reached = vec![u16::MAX; (width * height) as usize];
    reached[spot(end)] = 0;
    let mut frontier = BinaryHeap::<Candidate>::with_capacity(reached.len() / 2);
    // The best of a cell's neighbours is mostly the next to be expanded, and then never enters the heap.
    let mut best = Candidate::new(0, 0, end);
    loop {
        let next = match (std::mem::replace(&mut best, Candidate::NONE), frontier.peek_mut()) {
            (Candidate::NONE, top) => PeekMut::pop(top?),
            (best, Some(mut top)) if *top > best => std::mem::replace(&mut *top, best),
            (best, _) => best,
        };
        let (cost, (x, y)) = next.cost_and_place();
        if (x, y) == asker {
            let next = |&(x, y): &(i32, i32)| {
                let (dx, dy) = STEPS[usize::from(reached[spot((x, y))] & 7)];
                ((x, y) != end).then_some((x - dx, y - dy))
            };
            let places = std::iter::successors(next(&asker), next);
            return Some((places.map(|(x, y)| Cell::new(left + x, top + y)).collect(), cost));
        }
        if cost > i32::from(reached[spot((x, y))] >> 3) {
            continue;
        }
        let room = |(dx, dy): (i32, i32)| clearance.at(left + x + dx, top + y + dy);
        let open = if room((0, 0)) > size as u8 {
            [true; 8]
        } else {
            STEPS.map(|step| room(step) >= size as u8)
        };
        // Each neighbour is tested without a branch, since which of them gain is as good as random.
        let (mut gaining, mut slacks) = (0u32, [0; 8]);
        for (step, &(dx, dy)) in STEPS.iter().enumerate() {
            let (cost, there) = (cost + step_length(step), (x + dx, y + dy));
            slacks[step] = bound - cost - octile((asker.0 - there.0, asker.1 - there.1));
            let is_clear = open[step]
                & ((step < 4) | open[usize::from(dx < 0)] & open[2 + usize::from(dy < 0)]);
            let gains =
                is_clear & (slacks[step] >= 0) & (cost < i32::from(reached[spot(there)] >> 3));
            gaining |= u32::from(gains) << step;
        }
        while gaining != 0 {
            let step = gaining.trailing_zeros() as usize % STEPS.len();
            let (cost, there) = (cost + step_length(step), (x + STEPS[step].0, y + STEPS[step].1));
            reached[spot(there)] = (cost << 3) as u16 | step as u16;
            let candidate = Candidate::new(slacks[step], cost, there);
            let other = candidate.min(best);
            best = candidate.max(best);
            if other != Candidate::NONE {
                frontier.push(other);
            }
            gaining &= gaining - 1;
        }
    }
}
