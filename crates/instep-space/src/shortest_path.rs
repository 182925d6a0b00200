//! The exact length of the shortest path on the grid: the measure that routes are held to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use instep_core::{Fx, fx};

use crate::cell::STEPS;
use crate::{Cell, Terrain};

const DIAGONAL: Fx = fx!(1.41421356237);

impl Terrain {
    /// The length of the shortest path between two cells, if there is one. A diagonal step counts
    /// √2, and cuts no blocked corner.
    ///
    /// It searches cell by cell, so it is for tools and tests. Agents use shared routes.
    pub fn shortest_path(&self, from: Cell, to: Cell) -> Option<Fx> {
        let estimate = |cell: Cell| {
            let (dx, dy) = cell.to(to);
            DIAGONAL * dx.abs().min(dy.abs()) + Fx::from_int((dx.abs() - dy.abs()).abs())
        };
        let mut best = vec![Fx::MAX; usize::from(self.width()) * usize::from(self.height())];
        let mut open = BinaryHeap::from([(Reverse(estimate(from)), Fx::ZERO, from)]);
        *best.get_mut(self.index(from).filter(|_| self.is_open(from) && self.is_open(to))?)? =
            Fx::ZERO;
        while let Some((_, length, cell)) = open.pop() {
            if cell == to {
                return Some(length);
            } else if length > best[self.index(cell)?] {
                continue;
            }
            for (dx, dy) in STEPS {
                let next = cell.offset(dx, dy);
                let is_open = [next, cell.offset(dx, 0), cell.offset(0, dy)]
                    .iter()
                    .all(|&cell| self.is_open(cell));
                let length = length + if dx == 0 || dy == 0 { Fx::ONE } else { DIAGONAL };
                if let Some(index) =
                    self.index(next).filter(|&index| is_open && length < best[index])
                {
                    best[index] = length;
                    open.push((Reverse(length + estimate(next)), length, next));
                }
            }
        }
        None
    }
}
