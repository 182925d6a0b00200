//! The cells of a rectangle that can be walked to, nearest first.

use std::collections::BinaryHeap;

use instep_space::Cell;

/// The costs of a straight and of a diagonal step.
const STRAIGHT: u16 = 5;
const DIAGONAL: u16 = 7;

/// A cell and its cost. The greatest has the least cost, then the least column and row. One word
/// compares without a branch.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate(u64);

impl Candidate {
    #[inline(always)]
    fn new(cost: u16, Cell { x, y }: Cell) -> Candidate {
        let unsigned = |side: i16| u64::from((side ^ i16::MIN) as u16);
        Candidate(!(u64::from(cost) << 32 | unsigned(x) << 16 | unsigned(y)))
    }

    #[inline(always)]
    fn cost_and_cell(self) -> (u16, Cell) {
        let (bits, signed) = (!self.0, |side: u64| side as i16 ^ i16::MIN);
        ((bits >> 32) as u16, Cell { x: signed(bits >> 16), y: signed(bits) })
    }
}

/// Dijkstra's search. Cells that are over 13,000 steps away still come once each, in any order.
pub(crate) struct Flood {
    low: Cell,
    width: usize,
    /// For each cell, one more than its least known cost; 0 if it has not been reached.
    costs: Vec<u16>,
    frontier: BinaryHeap<Candidate>,
    has_met_edge: bool,
}

impl Flood {
    /// Over the rectangle with these top left and bottom right cells.
    pub(crate) fn new(low: Cell, high: Cell) -> Flood {
        let side = |low: i16, high: i16| usize::from(high.abs_diff(low)) + 1;
        let (width, height) = (side(low.x, high.x), side(low.y, high.y));
        let costs = vec![0; width * height];
        Flood { low, width, costs, frontier: BinaryHeap::with_capacity(64), has_met_edge: false }
    }

    pub(crate) fn area(&self) -> usize {
        self.costs.len()
    }

    pub(crate) fn start(&mut self, cell: Cell) {
        self.offer(cell, 1);
    }

    pub(crate) fn has_reached(&self, cell: Cell) -> bool {
        self.index(cell).is_some_and(|index| self.costs[index] > 0)
    }

    /// Whether open ground goes on beyond the rectangle.
    pub(crate) fn has_met_edge(&self) -> bool {
        self.has_met_edge
    }

    /// The nearest cell that has not been given yet. No step cuts a corner.
    pub(crate) fn next(&mut self, is_open: impl Fn(Cell) -> bool) -> Option<Cell> {
        let (cost, cell) = loop {
            let (cost, cell) = self.frontier.pop()?.cost_and_cell();
            if self.index(cell).is_some_and(|index| self.costs[index] == cost) {
                break (cost, cell);
            }
        };
        const SIDES: [(i32, i32); 4] = [(1, 0), (0, 1), (-1, 0), (0, -1)];
        let open = SIDES.map(|(dx, dy)| is_open(cell.offset(dx, dy)));
        for side in (0..4).filter(|&side| open[side]) {
            let ((dx, dy), next) = (SIDES[side], (side + 1) % 4);
            self.offer(cell.offset(dx, dy), cost.saturating_add(STRAIGHT));
            let corner = cell.offset(dx + SIDES[next].0, dy + SIDES[next].1);
            if open[next] && !self.has_reached(corner) && is_open(corner) {
                self.offer(corner, cost.saturating_add(DIAGONAL));
            }
        }
        Some(cell)
    }

    #[inline]
    fn index(&self, cell: Cell) -> Option<usize> {
        let from = |side: i16, low: i16| usize::try_from(i32::from(side) - i32::from(low)).ok();
        let (x, y) = (from(cell.x, self.low.x)?, from(cell.y, self.low.y)?);
        Some(y * self.width + x).filter(|&index| x < self.width && index < self.costs.len())
    }

    #[inline]
    fn offer(&mut self, cell: Cell, cost: u16) {
        let Some(index) = self.index(cell) else { return self.has_met_edge = true };
        if self.costs[index] == 0 || cost < self.costs[index] {
            self.costs[index] = cost;
            self.frontier.push(Candidate::new(cost, cell));
        }
    }
}
