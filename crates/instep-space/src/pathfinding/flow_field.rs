//! Flow fields within one sector, sixteen at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x16};

use super::cost_table::FAR;
use super::sector::{SIDE, Walkable, spot};
use crate::Cell;
use crate::cell::{DIAGONAL, STEPS, STRAIGHT};

const CELLS: usize = (SIDE * SIDE) as usize;
const LANES: usize = 16;
/// A word holds a cost, and in the bits below it the first step.
const STEP_BITS: u32 = 3;
const STEP_MASK: i16 = (1 << STEP_BITS) - 1;
/// Flipping this bit puts the diagonals first, so that they win ties.
const DIAGONALS_FIRST: usize = 4;
const NO_WAY: i16 = 32_000;
/// The places in [`STEPS`] of the steps to cells that come earlier, row by row.
const STEPS_BACK: [usize; 4] = [3, 5, 6, 1];

/// From every cell of a sector, the cost of getting to each of some ends, and the first step.
pub(super) struct FlowFields {
    /// The words of one cell lie together.
    words: Vec<i16>,
    stride: usize,
}

impl FlowFields {
    /// A field toward each spot.
    pub(super) fn toward_each(walkable: &Walkable, spots: &[usize], level: Level) -> FlowFields {
        let stride = spots.len().next_multiple_of(LANES);
        FlowFields::flood(walkable, stride, spots.iter().copied().enumerate(), level)
            .first(spots.len())
    }

    /// One field, toward the nearest of some cells.
    pub(super) fn toward_any(walkable: &Walkable, cells: &[Cell], level: Level) -> FlowFields {
        FlowFields::flood(walkable, LANES, cells.iter().map(|&cell| (0, spot(cell))), level)
            .first(1)
    }

    /// Without the fields that only filled a vector up.
    fn first(self, count: usize) -> FlowFields {
        let mut words = Vec::with_capacity(CELLS * count);
        (0..CELLS)
            .for_each(|spot| words.extend_from_slice(&self.words[spot * self.stride..][..count]));
        FlowFields { words, stride: count }
    }

    /// Sweeps down and up the sector in turn, until nothing falls.
    fn flood(
        walkable: &Walkable,
        stride: usize,
        ends: impl Iterator<Item = (usize, usize)>,
        level: Level,
    ) -> FlowFields {
        let (mut words, groups) = (vec![NO_WAY; CELLS * stride], stride / LANES);
        ends.for_each(|(field, spot)| words[spot * stride + field] = 0);
        dispatch!(level, simd => for group in 0..groups {
            let cells = &mut words.as_chunks_mut().0[group..];
            sweep::<_, false>(simd, walkable, cells, groups);
            while sweep::<_, true>(simd, walkable, cells, groups)
                && sweep::<_, false>(simd, walkable, cells, groups)
            {}
        });
        FlowFields { words, stride }
    }

    #[inline]
    pub(super) fn cost(&self, field: usize, spot: usize) -> i32 {
        let word = self.words[spot * self.stride + field];
        if word < NO_WAY { i32::from(word >> STEP_BITS) } else { FAR }
    }

    /// The next cell on the way, unless this is the end.
    #[inline]
    pub(super) fn next(&self, field: usize, cell: Cell) -> Option<Cell> {
        let word = self.words[spot(cell) * self.stride + field];
        let (dx, dy) = STEPS[(word & STEP_MASK) as usize ^ DIAGONALS_FIRST];
        (1..NO_WAY).contains(&word).then(|| Cell { x: cell.x + dx as i16, y: cell.y + dy as i16 })
    }
}

/// Lowers each cell by its neighbours that the sweep has passed, and says whether any fell.
#[inline(always)]
fn sweep<S: Simd, const IS_UPWARD: bool>(
    simd: S,
    walkable: &Walkable,
    cells: &mut [[i16; LANES]],
    groups: usize,
) -> bool {
    let in_turn = |index: i32| if IS_UPWARD { SIDE - 1 - index } else { index };
    // Opposite steps are neighbours in the list.
    let steps = STEPS_BACK.map(|step| step ^ usize::from(IS_UPWARD));
    let mut fallen = i16x16::splat(simd, 0);
    for y in (0..SIDE).map(in_turn) {
        let moves = steps.map(|step| walkable.moves(y, STEPS[step]));
        for x in (0..SIDE).map(in_turn) {
            let spot = y * SIDE + x;
            let old = i16x16::load_array_ref(simd, &cells[spot as usize * groups]);
            let mut new = old;
            for index in 0..steps.len() {
                let (step, (dx, dy)) = (steps[index], STEPS[steps[index]]);
                // A step that is barred leads to the cell itself, which gains nothing.
                let next = spot + ((dy * SIDE + dx) & -((moves[index] >> x & 1) as i32));
                let length = if step < 4 { STRAIGHT } else { DIAGONAL };
                let word = (length << STEP_BITS) as i16 | (step ^ DIAGONALS_FIRST) as i16;
                let next = i16x16::load_array_ref(simd, &cells[next as usize * groups]);
                new = new.min((next & !STEP_MASK) + word);
            }
            fallen |= old ^ new;
            new.store_array(&mut cells[spot as usize * groups]);
        }
    }
    !fallen.simd_eq(0).all_true()
}
