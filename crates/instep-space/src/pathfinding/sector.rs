//! A sector: 16 × 16 cells, and which of them a body can stand on.

use crate::Cell;
use crate::clearance::{Clearance, Size};

pub(super) const SIDE: i32 = 16;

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
pub(super) struct Walkable([u32; SIDE as usize + 2]);

impl Walkable {
    pub(super) const OPEN: Walkable = Walkable([(1 << (SIDE + 2)) - 1; SIDE as usize + 2]);

    pub(super) fn of(clearance: &Clearance, SectorId([x, y]): SectorId, size: Size) -> Walkable {
        Walkable(std::array::from_fn(|row| {
            let (left, y) = (x * SIDE - 1, y * SIDE - 1 + row as i32);
            (0..SIDE + 2).map(|x| u32::from(clearance.at(left + x, y) >= size as u8) << x).sum()
        }))
    }

    #[inline]
    pub(super) fn has(&self, x: i32, y: i32) -> bool {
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
