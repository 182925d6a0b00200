//! A sector: 16 × 16 cells, the portals on its edges, and a small flow field to each portal.

use std::sync::Arc;

use crate::Cell;
use crate::cell::STEPS;
use crate::ground::{Clearance, Size};

pub(super) const SIDE: i32 = 16;
const CELLS: usize = (SIDE * SIDE) as usize;
/// 41/29 is √2 to three parts in ten thousand, and a sector's longest path still fits 16 bits.
pub(super) const STRAIGHT: u16 = 29;
pub(super) const DIAGONAL: u16 = 41;
const FAR: u16 = u16::MAX;
/// A wider opening is cut into several portals, so that none is far out of the way.
const MAX_PORTAL_WIDTH: usize = 3;
/// Where a whole edge is open, a straight line mostly cuts the detour off, so fewer will do.
const PORTALS_IN_AN_OPEN_EDGE: usize = 3;

/// A cell's place within its sector.
#[inline]
pub(super) fn spot(cell: Cell) -> usize {
    (cell.y as usize % SIDE as usize) * SIDE as usize + cell.x as usize % SIDE as usize
}

/// Which cells of a sector, and of the frame around it, a body can stand on: a row to a word.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Plan([u32; SIDE as usize + 2]);

impl Plan {
    pub(super) fn of(clearance: &Clearance, origin: Cell, size: Size) -> Plan {
        let row = |y: usize| {
            (0..SIDE + 2)
                .map(|x| u32::from(clearance.admits(origin.offset(x - 1, y as i32 - 1), size)) << x)
                .sum()
        };
        Plan(std::array::from_fn(row))
    }

    pub(super) fn open() -> Plan {
        Plan([(1 << (SIDE + 2)) - 1; SIDE as usize + 2])
    }

    #[inline]
    fn has(&self, x: i32, y: i32) -> bool {
        self.0[(y + 1) as usize] >> (x + 1) & 1 == 1
    }

    /// For each cell, the steps that stay within the sector and cut no corner, a bit each.
    fn moves(&self) -> [u8; CELLS] {
        std::array::from_fn(|spot| {
            let (x, y) = (spot as i32 % SIDE, spot as i32 / SIDE);
            let is_open = |&(dx, dy): &(i32, i32)| {
                let is_inside = (0..SIDE).contains(&(x + dx)) && (0..SIDE).contains(&(y + dy));
                is_inside && self.has(x + dx, y + dy) && self.has(x + dx, y) && self.has(x, y + dy)
            };
            STEPS.iter().enumerate().map(|(index, step)| u8::from(is_open(step)) << index).sum()
        })
    }
}

/// From every cell of a sector, the cost of getting to some of them, and the first step.
pub(super) struct Field {
    costs: [u16; CELLS],
    steps: [u8; CELLS],
}

impl Field {
    /// Dijkstra's search. With one queue for each length of step, both stay sorted by themselves.
    fn toward(moves: &[u8; CELLS], ends: impl Iterator<Item = usize>) -> Field {
        let mut field = Field { costs: [FAR; CELLS], steps: [0; CELLS] };
        // A cell is queued at most once by each length of step.
        let (mut queues, mut heads, mut tails) = ([[(FAR, 0u8); CELLS + 1]; 2], [0; 2], [0; 2]);
        for end in ends {
            (field.costs[end], queues[0][tails[0]]) = (0, (0, end as u8));
            tails[0] += 1;
        }
        loop {
            let queue = usize::from(queues[1][heads[1]].0 < queues[0][heads[0]].0);
            let (cost, spot) = queues[queue][heads[queue]];
            if cost == FAR {
                return field;
            }
            heads[queue] += 1;
            let mut moves =
                if cost == field.costs[usize::from(spot)] { moves[usize::from(spot)] } else { 0 };
            while moves != 0 {
                let step = moves.trailing_zeros() as usize;
                moves &= moves - 1;
                let next = spot.wrapping_add((STEPS[step].1 * SIDE + STEPS[step].0) as u8);
                let cost = cost + if step < 4 { STRAIGHT } else { DIAGONAL };
                if cost < field.costs[usize::from(next)] {
                    // Opposite steps are neighbours in the list.
                    (field.costs[usize::from(next)], field.steps[usize::from(next)]) =
                        (cost, step as u8 ^ 1);
                    queues[step / 4][tails[step / 4]] = (cost, next);
                    tails[step / 4] += 1;
                }
            }
        }
    }

    #[inline]
    pub(super) fn cost(&self, spot: usize) -> Option<u32> {
        Some(self.costs[spot]).filter(|&cost| cost != FAR).map(u32::from)
    }

    /// The next cell on the way, unless this is the end.
    #[inline]
    pub(super) fn next(&self, cell: Cell) -> Option<Cell> {
        let (dx, dy) = STEPS[usize::from(self.steps[spot(cell)])];
        self.cost(spot(cell)).filter(|&cost| cost > 0).map(|_| cell.offset(dx, dy))
    }
}

/// Where a sector can be left. The neighbour has a portal just across.
pub(super) struct Portal {
    pub(super) spot: u8,
    /// The place in [`STEPS`] of the step across.
    pub(super) step: u8,
    pub(super) field: Field,
}

pub(super) struct Sector {
    pub(super) plan: Plan,
    moves: [u8; CELLS],
    pub(super) portals: Vec<Portal>,
    /// Each portal's spot and step again, close together for the search.
    pub(super) ends: Vec<(u8, u8)>,
    /// For each portal, the others that lead to it, and at what cost.
    pub(super) links: Vec<Vec<(u8, u16)>>,
}

impl Sector {
    pub(super) fn new(plan: Plan) -> Arc<Sector> {
        let (moves, mut portals) = (plan.moves(), Vec::new());
        for (step, &(dx, dy)) in STEPS[..4].iter().enumerate() {
            let last = |direction: i32| direction.max(0) * (SIDE - 1);
            let edge: Vec<(i32, i32)> = (0..SIDE)
                .map(|along| if dx == 0 { (along, last(dy)) } else { (last(dx), along) })
                .collect();
            for opening in edge.split(|&(x, y)| !plan.has(x, y) || !plan.has(x + dx, y + dy)) {
                let pieces = if opening.len() == edge.len() {
                    PORTALS_IN_AN_OPEN_EDGE
                } else {
                    opening.len().div_ceil(MAX_PORTAL_WIDTH)
                };
                for (x, y) in
                    (0..pieces).map(|piece| opening[(2 * piece + 1) * opening.len() / (2 * pieces)])
                {
                    let spot = (y * SIDE + x) as usize;
                    portals.push(Portal {
                        spot: spot as u8,
                        step: step as u8,
                        field: Field::toward(&moves, [spot].into_iter()),
                    });
                }
            }
        }
        let links_to = |exit: &Portal| {
            let others = (0..).zip(&portals).filter(|(_, entry)| !std::ptr::eq(*entry, exit));
            others
                .filter_map(|(index, entry)| {
                    Some((index, exit.field.cost(entry.spot.into())? as u16))
                })
                .collect()
        };
        let links = portals.iter().map(links_to).collect();
        let ends = portals.iter().map(|portal| (portal.spot, portal.step)).collect();
        Arc::new(Sector { plan, moves, portals, ends, links })
    }

    pub(super) fn field_toward(&self, ends: impl Iterator<Item = Cell>) -> Field {
        Field::toward(&self.moves, ends.map(spot))
    }
}
