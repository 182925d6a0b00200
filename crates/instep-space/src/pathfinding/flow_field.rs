//! Flow fields within one sector, sixteen at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x16};

use super::cost_table::FAR;
use super::sector::{SIDE, Walkable, spot};
use crate::Cell;
use crate::cell::{STEPS, step_length};
use crate::weights::step_cost;

const CELLS: usize = (SIDE * SIDE) as usize;
const LANES: usize = 16;
/// A word holds a cost, and in the bits below it the first step.
pub(super) const STEP_BITS: u32 = 3;
const STEP_MASK: i16 = (1 << STEP_BITS) - 1;
/// Flipping this bit puts the diagonals first, so that they win ties.
pub(super) const DIAGONALS_FIRST: usize = 4;
const NO_WAY: i16 = 32_000;
/// The places in [`STEPS`] of the steps to cells that come earlier, row by row.
const STEPS_BACK: [usize; 4] = [3, 5, 6, 1];

/// From every cell of a sector, the cost of getting to each of some ends, and the first step.
pub(super) struct FlowFields {
    /// The words of one cell lie together.
    words: Vec<i16>,
    stride: usize,
    /// With weights a cost needs a whole word, and each field's steps are here, two to a byte. Otherwise
    /// it is empty.
    steps: Box<[[u8; CELLS / 2]]>,
}

impl FlowFields {
    /// A field toward each end, which is a spot and the cost there. One with no end is reached from nowhere.
    pub(super) fn toward_each(
        walkable: &Walkable,
        ends: &[Option<(usize, i32)>],
        level: Level,
    ) -> FlowFields {
        let numbered = ends
            .iter()
            .zip(0..)
            .filter_map(|(end, field)| end.map(|(spot, cost)| (field, spot, cost)));
        FlowFields::flood(walkable, ends.len(), numbered, level)
    }

    /// One field, toward the nearest of some cells.
    pub(super) fn toward_any(walkable: &Walkable, cells: &[Cell], level: Level) -> FlowFields {
        FlowFields::flood(walkable, 1, cells.iter().map(|&cell| (0, spot(cell), 0)), level)
    }

    /// Each end is a field, a spot, and the cost there.
    fn flood(
        walkable: &Walkable,
        count: usize,
        ends: impl Iterator<Item = (usize, usize, i32)>,
        level: Level,
    ) -> FlowFields {
        let (stride, groups) = (count.next_multiple_of(LANES), count.div_ceil(LANES));
        let mut words = vec![NO_WAY; CELLS * stride];
        ends.for_each(|(field, spot, cost)| words[spot * stride + field] = cost as i16);
        let mut steps = vec![0; if walkable.is_weighted() { words.len() } else { 0 }];
        dispatch!(level, simd => for group in 0..groups {
            let cells = &mut words.as_chunks_mut().0[group..];
            if walkable.is_weighted() {
                settle::<_, true>(simd, walkable, cells, groups);
                find_steps(simd, walkable, cells, &mut steps.as_chunks_mut().0[group..], groups);
            } else {
                settle::<_, false>(simd, walkable, cells, groups);
            }
        });
        // Without the fields that only filled a vector up.
        let mut kept = Vec::with_capacity(CELLS * count);
        for cell in words.chunks(stride.max(1)) {
            kept.extend_from_slice(&cell[..count]);
        }
        let pack = |field: usize| {
            let step = |spot: usize| steps[spot * stride + field] as u8;
            std::array::from_fn(|pair| step(2 * pair) | step(2 * pair + 1) << 4)
        };
        let fields = if walkable.is_weighted() { count } else { 0 };
        FlowFields { words: kept, stride: count, steps: (0..fields).map(pack).collect() }
    }

    #[inline]
    pub(super) fn cost(&self, field: usize, spot: usize) -> i32 {
        let word = self.words[spot * self.stride + field];
        let shift = if self.steps.is_empty() { STEP_BITS } else { 0 };
        if word < NO_WAY { i32::from(word) >> shift } else { FAR }
    }

    /// The next cell on the way, unless this is the end.
    #[inline]
    pub(super) fn next(&self, field: usize, cell: Cell) -> Option<Cell> {
        let spot = spot(cell);
        let word = match self.steps.get(field) {
            Some(steps) => i16::from(steps[spot / 2] >> (spot % 2 * 4) & 0xF),
            None => self.words[spot * self.stride + field],
        };
        let (dx, dy) = STEPS[(word & STEP_MASK) as usize ^ DIAGONALS_FIRST];
        (1..NO_WAY).contains(&word).then(|| Cell { x: cell.x + dx as i16, y: cell.y + dy as i16 })
    }
}

/// Sweeps down and up the sector in turn, until nothing falls.
#[inline(always)]
fn settle<S: Simd, const IS_WEIGHTED: bool>(
    simd: S,
    walkable: &Walkable,
    cells: &mut [[i16; LANES]],
    groups: usize,
) {
    sweep::<_, false, IS_WEIGHTED>(simd, walkable, cells, groups);
    while sweep::<_, true, IS_WEIGHTED>(simd, walkable, cells, groups)
        && sweep::<_, false, IS_WEIGHTED>(simd, walkable, cells, groups)
    {}
}

#[inline(always)]
fn weighted_step(walkable: &Walkable, (x, y): (i32, i32), step: usize) -> i16 {
    let (dx, dy) = STEPS[step];
    step_cost(walkable.weight(x, y), walkable.weight(x + dx, y + dy), step >= 4) as i16
}

/// Gives each cell the step that its weighted cost comes from. An end has none, and keeps 0.
#[inline(always)]
fn find_steps<S: Simd>(
    simd: S,
    walkable: &Walkable,
    costs: &[[i16; LANES]],
    steps: &mut [[i16; LANES]],
    groups: usize,
) {
    for y in 0..SIDE {
        let moves = STEPS.map(|step| walkable.moves(y, step));
        for x in 0..SIDE {
            let place = |dx: i32, dy: i32| ((y + dy) * SIDE + x + dx) as usize * groups;
            let cost = i16x16::load_array_ref(simd, &costs[place(0, 0)]);
            let mut found = i16x16::splat(simd, 0);
            // The diagonals come last, so that they win ties.
            for (step, &(dx, dy)) in STEPS.iter().enumerate() {
                if moves[step] >> x & 1 == 1 {
                    let next = i16x16::load_array_ref(simd, &costs[place(dx, dy)]);
                    let word =
                        i16x16::splat(simd, (1 << STEP_BITS | step ^ DIAGONALS_FIRST) as i16);
                    found = cost
                        .simd_eq(next + weighted_step(walkable, (x, y), step))
                        .select(word, found);
                }
            }
            found.store_array(&mut steps[place(0, 0)]);
        }
    }
}

/// Lowers each cell by its neighbours that the sweep has passed, and says whether any fell.
#[inline(always)]
fn sweep<S: Simd, const IS_UPWARD: bool, const IS_WEIGHTED: bool>(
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
                let length = step_length(step);
                let word = (length << STEP_BITS) as i16 | (step ^ DIAGONALS_FIRST) as i16;
                let next = i16x16::load_array_ref(simd, &cells[next as usize * groups]);
                new = new.min(if IS_WEIGHTED {
                    next + weighted_step(walkable, (x, y), step)
                } else {
                    (next & !STEP_MASK) + word
                });
            }
            fallen |= old ^ new;
            new.store_array(&mut cells[spot as usize * groups]);
        }
    }
    !fallen.simd_eq(0).all_true()
}
