//! How a map is cut into tiles, and a tile into regions.

use super::region::Cut;
use super::sector::{SIDE, SectorId};
use crate::Cell;
use crate::cell::STEPS;

/// The sectors along a tile's side.
pub(super) const SPAN: i32 = 16;

/// A tile's column and row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct TileId(pub(super) [i32; 2]);

impl TileId {
    pub(super) fn of(SectorId(sector): SectorId) -> TileId {
        TileId(sector.map(|at| at.div_euclid(SPAN)))
    }

    /// The fewest steps from a cell to one that touches a side, from within or from without.
    pub(super) fn cells_to_side(self, from: Cell, side: usize) -> i32 {
        let (dx, dy) = STEPS[side];
        let along = |tile: i32, at: i16, direction: i32| {
            let (first, end) = (tile * SPAN * SIDE, (tile + 1) * SPAN * SIDE);
            let (low, high) = match direction {
                0 => (first, end - 1),
                1 => (end - 1, end),
                _ => (first - 1, first),
            };
            (low - i32::from(at)).max(i32::from(at) - high).max(0)
        };
        along(self.0[0], from.x, dx).max(along(self.0[1], from.y, dy))
    }
}

/// A rectangle of sectors within one tile. The high corner is outside it.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub(super) low: [i32; 2],
    pub(super) high: [i32; 2],
}

impl Area {
    /// A whole tile, on a map with these columns and rows of sectors.
    pub(super) fn of_tile(TileId(id): TileId, sectors: [i32; 2]) -> Area {
        Area {
            low: id.map(|at| at * SPAN),
            high: [0, 1].map(|axis| sectors[axis].min((id[axis] + 1) * SPAN)),
        }
    }

    pub(super) fn sectors(self) -> usize {
        ((self.high[0] - self.low[0]) * (self.high[1] - self.low[1])) as usize
    }

    pub(super) fn halve(self) -> (Cut, [Area; 2]) {
        let axis = usize::from(self.high[1] - self.low[1] > self.high[0] - self.low[0]);
        let (at, mut halves) = (self.low[axis].midpoint(self.high[axis]), [self; 2]);
        (halves[0].high[axis], halves[1].low[axis]) = (at, at);
        (Cut { axis, at }, halves)
    }
}
