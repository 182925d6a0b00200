//! A sector: 16 × 16 cells, and which of them a body can stand on.

use crate::Cell;
use crate::cell::{SQUARE, STEPS, STRAIGHT};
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

    /// Its neighbour by one of the straight steps.
    #[inline]
    pub(super) fn across(self, side: usize) -> SectorId {
        SectorId([self.0[0] + STEPS[side].0, self.0[1] + STEPS[side].1])
    }
}

/// A cell's place within its sector.
#[inline]
pub(super) fn spot(cell: Cell) -> usize {
    (cell.y as usize % SIDE as usize) * SIDE as usize + cell.x as usize % SIDE as usize
}

/// The side of a sector with its frame.
const FRAMED: i32 = SIDE + 2;

/// Which cells of a sector, and of the frame around it, a body can stand on, and what they weigh.
#[derive(PartialEq, Eq)]
pub(super) struct Walkable {
    /// A row to a word.
    rows: [u32; FRAMED as usize],
    /// Row by row, and 0 where it cannot stand. `None` if all weigh the least that a cell can.
    weights: Option<Box<[u8; (FRAMED * FRAMED) as usize]>>,
}

impl Walkable {
    const OPEN_ROWS: [u32; FRAMED as usize] = [(1 << FRAMED) - 1; FRAMED as usize];

    /// A sector with nothing in it, whose cells all have this weight.
    pub(super) fn open(weight: i32) -> Walkable {
        Walkable::weighed(Walkable::OPEN_ROWS, |_, _| weight)
    }

    pub(super) fn of(clearance: &Clearance, SectorId([x, y]): SectorId, size: Size) -> Walkable {
        let (left, top) = (x * SIDE - 1, y * SIDE - 1);
        let rows = std::array::from_fn(|row| {
            let square = |number: i32| {
                let first = x * SIDE + (number - 1) * SQUARE as i32;
                clearance.admitted_in_square(first, top + row as i32, size) << (number * 8)
            };
            (0..4).map(square).sum::<u32>() >> (SQUARE - 1) & Walkable::OPEN_ROWS[0]
        });
        match &clearance.weights {
            None => Walkable { rows, weights: None },
            Some(weights) => {
                Walkable::weighed(rows, |x, y| weights.at(Cell::new(left + x, top + y)))
            }
        }
    }

    fn weighed(rows: [u32; FRAMED as usize], weight: impl Fn(i32, i32) -> i32) -> Walkable {
        let weights = std::array::from_fn(|index| {
            let (x, y) = (index as i32 % FRAMED, index as i32 / FRAMED);
            if rows[y as usize] >> x & 1 == 1 { weight(x, y) as u8 } else { 0 }
        });
        let is_weighted = weights.iter().any(|&weight: &u8| i32::from(weight) > STRAIGHT);
        Walkable { rows, weights: is_weighted.then(|| Box::new(weights)) }
    }

    /// Whether it has nothing in it, and all its cells weigh the same.
    pub(super) fn is_open(&self) -> bool {
        self.rows == Walkable::OPEN_ROWS
            && self.weights.as_ref().is_none_or(|all| all.iter().all(|&weight| weight == all[0]))
    }

    #[inline(always)]
    pub(super) fn is_weighted(&self) -> bool {
        self.weights.is_some()
    }

    #[inline(always)]
    pub(super) fn weight(&self, x: i32, y: i32) -> i32 {
        self.weights
            .as_ref()
            .map_or(STRAIGHT, |all| all[((y + 1) * FRAMED + x + 1) as usize].into())
    }

    #[inline]
    pub(super) fn has(&self, x: i32, y: i32) -> bool {
        self.rows[(y + 1) as usize] >> (x + 1) & 1 == 1
    }

    /// The cells of a row from which a step stays within the sector and cuts no corner, a bit each.
    #[inline(always)]
    pub(super) fn moves(&self, y: i32, (dx, dy): (i32, i32)) -> u32 {
        if !(0..SIDE).contains(&(y + dy)) {
            return 0;
        }
        let open = self.rows[(y + 1) as usize] & self.rows[(y + dy + 1) as usize];
        let open = open & (((1 << SIDE) - 1) << 1);
        open >> 1 & open >> (1 + dx)
    }
}
