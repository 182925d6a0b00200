//! A sector: 16 × 16 cells, the portals on its edges, and a small flow field to each portal.

use fearless_simd::Level;

use super::field::{Fields, STRAIGHT};
use super::region::Rim;
use super::table::{Draft, FAR};
use crate::Cell;
use crate::cell::STEPS;
use crate::clearance::{Clearance, Size};

pub(super) const SIDE: i32 = 16;
/// A portal lies between two cells, this far from each.
pub(super) const THRESHOLD: i32 = STRAIGHT / 2;
/// A wider opening is cut into several portals, so that none is far out of the way. Tables grow with
/// the square of their portals; at 8, routes through clutter are over a tenth too long.
const MAX_PORTAL_WIDTH: usize = 5;
/// Where a whole edge is open, a straight line mostly cuts the detour off, so fewer will do.
const PORTALS_IN_AN_OPEN_EDGE: usize = 2;

/// A sector's column and row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SectorId(pub(super) [i32; 2]);

impl SectorId {
    #[inline]
    pub(super) fn of(cell: Cell) -> SectorId {
        SectorId([cell.x, cell.y].map(|at| i32::from(at).div_euclid(SIDE)))
    }
}

/// A cell's place within its sector.
#[inline]
pub(super) fn spot(cell: Cell) -> usize {
    (cell.y as usize % SIDE as usize) * SIDE as usize + cell.x as usize % SIDE as usize
}

/// Which cells of a sector, and of the frame around it, a body can stand on: a row to a word.
#[derive(PartialEq, Eq)]
pub(super) struct Plan([u32; SIDE as usize + 2]);

impl Plan {
    pub(super) const OPEN: Plan = Plan([(1 << (SIDE + 2)) - 1; SIDE as usize + 2]);

    pub(super) fn of(clearance: &Clearance, SectorId([x, y]): SectorId, size: Size) -> Plan {
        Plan(std::array::from_fn(|row| {
            let (left, y) = (x * SIDE - 1, y * SIDE - 1 + row as i32);
            (0..SIDE + 2).map(|x| u32::from(clearance.at(left + x, y) >= size as u8) << x).sum()
        }))
    }

    #[inline]
    fn has(&self, x: i32, y: i32) -> bool {
        self.0[(y + 1) as usize] >> (x + 1) & 1 == 1
    }

    /// The cells of a row from which a step stays within the sector and cuts no corner, a bit each.
    #[inline(always)]
    pub(super) fn moves(&self, y: i32, (dx, dy): (i32, i32)) -> u32 {
        if !(0..SIDE).contains(&(y + dy)) {
            return 0;
        }
        let open = self.0[(y + 1) as usize] & self.0[(y + dy + 1) as usize];
        let open = open & (((1 << SIDE) - 1) << 1);
        open >> 1 & open >> (1 + dx)
    }
}

pub(super) struct Sector {
    pub(super) plan: Plan,
    /// One toward each portal, in the order of the sector's [`Rim`].
    pub(super) fields: Fields,
}

impl Sector {
    /// The sector across an edge finds the same portals there, since each plan has a frame.
    pub(super) fn new(plan: Plan, level: Level) -> (Sector, Rim) {
        let (mut spots, mut starts) = (Vec::new(), [0; 5]);
        for (side, &(dx, dy)) in STEPS[..4].iter().enumerate() {
            let last = |direction: i32| direction.max(0) * (SIDE - 1);
            let edge: [(i32, i32); SIDE as usize] = std::array::from_fn(|along| {
                if dx == 0 { (along as i32, last(dy)) } else { (last(dx), along as i32) }
            });
            for opening in edge.split(|&(x, y)| !plan.has(x, y) || !plan.has(x + dx, y + dy)) {
                let pieces = if opening.len() == edge.len() {
                    PORTALS_IN_AN_OPEN_EDGE
                } else {
                    opening.len().div_ceil(MAX_PORTAL_WIDTH)
                };
                let middle = |piece| opening[(2 * piece + 1) * opening.len() / (2 * pieces)];
                spots.extend((0..pieces).map(middle).map(|(x, y)| (y * SIDE + x) as usize));
            }
            starts[side + 1] = spots.len();
        }
        let fields = Fields::toward_each(&plan, &spots, level);
        let mut links = Draft::new(spots.len(), spots.len());
        for (from, &spot) in spots.iter().enumerate() {
            let row = &mut links.row_mut(from)[..spots.len()];
            for (to, link) in row.iter_mut().enumerate() {
                *link = (fields.cost(to, spot) + 2 * THRESHOLD).min(FAR);
            }
            row[from] = 0;
        }
        (Sector { plan, fields }, Rim { starts, links: links.finish() })
    }
}
