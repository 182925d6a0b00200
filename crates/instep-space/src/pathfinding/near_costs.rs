//! Routes near a goal, cell by cell, on ground with weights. The way through portals can miss a few cells
//! of road or wade through a few of mud, which matters only to a short walk.
//!
//! It is a flow field over a square around the goal, worked out on vectors a row at a time. A pass sweeps
//! down and up, and the square is transposed for the next. The passes are a fixed number, so a very winding
//! way can be missed. That is left to the portals, as is a way that costs more than a word holds: 341 cells of
//! the fastest ground, or 28 of the slowest.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u16x32};

use super::flow_field::{DIAGONALS_FIRST, STEP_BITS};
use crate::cell::{Rectangle, SQUARE, STEPS, STRAIGHT};
use crate::clearance::{Clearance, Size};
use crate::weights::Weights;
use crate::{Cell, MAX_SPEED_RATIO};

/// How far around a blocked goal an open cell is looked for.
pub(super) const MAX_GOAL_DEPTH: i32 = 8;
const LANES: usize = 32;
const VECTORS: usize = 3;
const SIDE: usize = VECTORS * LANES;
/// Each follows a way round one more bend of over 45°. It is even, so that the square ends upright.
const PASSES: usize = 6;
/// The first passes go only outward, from this many rows before the middle, where the ends are.
const OUTWARD_PASSES: usize = 2;
const HEAD_START: usize = SQUARE / 2 + MAX_GOAL_DEPTH as usize;
const BLOCKED: u16 = u16::MAX;
const STEP_MASK: u16 = (1 << STEP_BITS) - 1;

/// A word for each cell. A cost is in halves, since half of a step is walked in each of its cells, and the
/// bits below it hold the first step.
#[repr(align(64))]
struct Plane([[[u16; LANES]; VECTORS]; SIDE]);

pub(super) struct NearCosts {
    corner: Cell,
    costs: Box<Plane>,
}

impl NearCosts {
    pub(super) const BYTES: usize = size_of::<Plane>();

    /// The cells that a goal's field covers: at least 44 on each side.
    #[inline]
    pub(super) fn square(goal: Cell) -> Rectangle {
        let first = |at: i16| (i32::from(at) - (SIDE - SQUARE) as i32 / 2) & -(SQUARE as i32);
        let corner = Cell::new(first(goal.x), first(goal.y));
        (corner, corner.offset(SIDE as i32 - 1, SIDE as i32 - 1))
    }

    /// The field toward the nearest of some cells that are close to a goal.
    pub(super) fn new(
        (clearance, weights, size): (&Clearance, &Weights, Size),
        (goal, ends): (Cell, impl Iterator<Item = Cell>),
        level: Level,
    ) -> NearCosts {
        let (corner, _) = NearCosts::square(goal);
        let mut costs = Box::new(Plane::BLOCKED);
        for (x, y) in ends.map(|end| corner.to(end)) {
            // The first pass finds the square transposed.
            costs.0[x as usize].as_flattened_mut()[y as usize] = 0;
        }
        let mut cells = [const { Plane::BLOCKED }; 2];
        dispatch!(level, simd => {
            let [transposed, upright] = &mut cells;
            upright.weigh(corner, (clearance, weights, size));
            transposed.0 = upright.0;
            transposed.transpose(simd);
            for pass in 0..PASSES {
                if pass > 0 {
                    costs.transpose(simd);
                }
                for is_upward in [false, true] {
                    costs.sweep(simd, &cells[pass % 2], Sweep { pass, is_upward });
                }
            }
        });
        NearCosts { corner, costs }
    }

    #[inline(always)]
    fn word(&self, cell: Cell) -> u16 {
        let (x, y) = self.corner.to(cell);
        self.costs.0[y as usize].as_flattened()[x as usize]
    }

    /// The cost of the way that it has from a cell in its square, if it has one.
    #[inline]
    pub(super) fn cost(&self, from: Cell) -> Option<i32> {
        let word = self.word(from);
        (word < BLOCKED).then_some(i32::from(word >> STEP_BITS) / 2)
    }

    /// Fills in the next cells of that way, and gives their number.
    pub(super) fn trace(&self, from: Cell, path: &mut [Cell]) -> usize {
        let next = |&cell: &Cell| {
            let word = self.word(cell);
            let (dx, dy) = STEPS[usize::from(word & STEP_MASK) ^ DIAGONALS_FIRST];
            (word > 0).then(|| Cell { x: cell.x + dx as i16, y: cell.y + dy as i16 })
        };
        let cells = std::iter::successors(next(&from), next);
        path.iter_mut().zip(cells).map(|(place, cell)| *place = cell).count()
    }
}

/// Half a pass.
#[derive(Clone, Copy)]
struct Sweep {
    pass: usize,
    is_upward: bool,
}

impl Sweep {
    #[inline(always)]
    fn rows(self) -> impl Iterator<Item = usize> {
        let first = if self.pass < OUTWARD_PASSES { SIDE / 2 - HEAD_START } else { 0 };
        (first..SIDE).map(move |turn| if self.is_upward { SIDE - 1 - turn } else { turn })
    }

    /// The step on the map to the row that it has just left, and so many cells along that.
    #[inline(always)]
    fn step(self, aside: i32) -> (i32, i32) {
        let back = if self.is_upward { 1 } else { -1 };
        if self.pass.is_multiple_of(2) { (back, aside) } else { (aside, back) }
    }
}

/// What the cells of one vector offer the next row.
#[derive(Clone, Copy)]
struct Offers<S: Simd> {
    straight: u16x32<S>,
    diagonal: u16x32<S>,
    /// All ones where the cell is blocked.
    walls: u16x32<S>,
}

impl Plane {
    const BLOCKED: Plane = Plane([[[BLOCKED; LANES]; VECTORS]; SIDE]);

    /// Gives each cell that a body can stand on the cost of half a straight step there.
    #[inline(always)]
    fn weigh(&mut self, corner: Cell, (clearance, weights, size): (&Clearance, &Weights, Size)) {
        for top in (0..SIDE).step_by(SQUARE) {
            for left in (0..SIDE).step_by(SQUARE) {
                let first = corner.offset(left as i32, top as i32);
                let Some(rooms) = clearance.square(first) else { continue };
                let (weights, mut words) = (weights.square(first), [BLOCKED; SQUARE * SQUARE]);
                for place in 0..words.len() {
                    let word = u16::from(weights[place]) << STEP_BITS;
                    words[place] = if rooms[place] >= size as u8 { word } else { BLOCKED };
                }
                for row in 0..SQUARE {
                    self.0[top + row].as_flattened_mut()[left..][..SQUARE]
                        .copy_from_slice(&words[row * SQUARE..][..SQUARE]);
                }
            }
        }
    }

    /// Five perfect shuffles of its rows transpose a block of 32 × 32. They are done three and then two at
    /// a time, on as few rows as fit the registers.
    #[inline(always)]
    fn transpose<S: Simd>(&mut self, simd: S) {
        let mut blocks = [[u16x32::splat(simd, 0); LANES]; 2];
        for down in 0..VECTORS {
            for across in 0..=down {
                let places = &[(down, across), (across, down)][..1 + usize::from(across < down)];
                for (block, &(down, across)) in blocks.iter_mut().zip(places) {
                    for (first, eight) in block.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                        let mut rows = [u16x32::splat(simd, 0); 8];
                        for (row, vector) in rows.iter_mut().enumerate() {
                            let words = &self.0[down * LANES + first + 4 * row][across];
                            *vector = u16x32::load_array_ref(simd, words);
                        }
                        *eight = shuffle(shuffle(shuffle(rows)));
                    }
                }
                for (block, &(across, down)) in blocks.iter().zip(places) {
                    for first in 0..8 {
                        let rows =
                            [block[first], block[first + 8], block[first + 16], block[first + 24]];
                        let rows = shuffle(shuffle(rows));
                        for (row, vector) in rows.iter().enumerate() {
                            vector.store_array(&mut self.0[down * LANES + 4 * first + row][across]);
                        }
                    }
                }
            }
        }
    }

    /// Lowers each cell by its three neighbours in the row that the sweep has just left.
    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S, cells: &Plane, sweep: Sweep) {
        let [to_left, to_middle, to_right] = [-1, 0, 1].map(|aside| {
            let step = STEPS.iter().position(|&step| step == sweep.step(aside));
            (step.unwrap_or(0) ^ DIAGONALS_FIRST) as u16
        });
        let blocked = u16x32::splat(simd, BLOCKED);
        let mut before = [Offers { straight: blocked, diagonal: blocked, walls: blocked }; VECTORS];
        for row in sweep.rows() {
            // The halves of steps in this row, and the offers that cut no corner in it.
            let (mut halves, mut offers) = (before, [blocked; VECTORS + 2]);
            for place in 0..VECTORS {
                let straight = u16x32::load_array_ref(simd, &cells.0[row][place]);
                // 53/128 is √2 − 1.
                const { assert!(((MAX_SPEED_RATIO * STRAIGHT) << STEP_BITS) * 53 < 1 << 16) };
                let more = (((straight * 53) >> 7) + STEP_MASK.div_ceil(2)) & !STEP_MASK;
                let walls = (straight.cast_signed() >> 15).cast_unsigned();
                halves[place] = Offers { straight, diagonal: straight.saturating_add(more), walls };
                offers[place + 1] = before[place].diagonal | walls;
            }
            for place in 0..VECTORS {
                let Offers { straight, diagonal, walls } = halves[place];
                let left = offers[place].slide::<{ LANES - 1 }>(offers[place + 1]) | to_left;
                let right = offers[place + 1].slide::<1>(offers[place + 2]) | to_right;
                let aslant = left.min(right).saturating_add(diagonal | before[place].walls);
                let ahead = before[place].straight.saturating_add(straight | to_middle);
                let word = &mut self.0[row][place];
                let least = u16x32::load_array_ref(simd, word).min(ahead).min(aslant);
                least.store_array(word);
                let cost = least & !STEP_MASK;
                before[place] = Offers {
                    straight: cost.saturating_add(straight),
                    diagonal: cost.saturating_add(diagonal),
                    walls,
                };
            }
        }
    }
}

#[inline(always)]
fn shuffle<S: Simd, const N: usize>(rows: [u16x32<S>; N]) -> [u16x32<S>; N] {
    let mut shuffled = rows;
    for row in 0..N / 2 {
        (shuffled[2 * row], shuffled[2 * row + 1]) = rows[row].interleave(rows[row + N / 2]);
    }
    shuffled
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use instep_core::{Draws, Random, Text};

    use super::{NearCosts, PASSES, SIDE, Sweep};
    use crate::clearance::{Clearance, Size};
    use crate::pathfinding::tests::levels;
    use crate::weights::Weights;
    use crate::{Cell, Surfaces, Terrain};

    /// The same passes, a cell at a time. Costs are in halves.
    fn plain_costs(ground: (&Clearance, &Weights, Size), goal: Cell) -> BTreeMap<Cell, i32> {
        let ((clearance, weights, size), (corner, _)) = (ground, NearCosts::square(goal));
        let mut costs = BTreeMap::from([(goal, 0)]);
        let sweeps = (0..2 * PASSES).map(|half| Sweep { pass: half / 2, is_upward: half % 2 == 1 });
        for (sweep, row) in sweeps.flat_map(|it| it.rows().skip(1).map(move |row| (it, row as i32)))
        {
            for (along, aside) in (0..SIDE as i32).flat_map(|at| [-1, 0, 1].map(|by| (at, by))) {
                let (dx, dy) = sweep.step(aside);
                let (x, y) = if sweep.pass % 2 == 0 { (row, along) } else { (along, row) };
                let (cell, next) = (corner.offset(x, y), corner.offset(x + dx, y + dy));
                let half =
                    |cell| weights.at(cell) + aside.abs() * (weights.at(cell) * 53 + 64) / 128;
                if let Some(cost) = costs.get(&next).map(|cost| cost + half(cell) + half(next))
                    && clearance.admits(cell, size)
                    && clearance.steps(cell, size).any(|(to, _)| to == next)
                    && cost < *costs.get(&cell).unwrap_or(&(1 << 13))
                {
                    costs.insert(cell, cost);
                }
            }
        }
        costs
    }

    #[test]
    fn the_field_has_the_plain_costs_and_the_same_ways_on_every_instruction_set() {
        let file = "surfaces = { bog = 'b' }\nclasses.walker.speeds = { ground = 1, bog = 0.084 }";
        let surfaces = Surfaces::parse(&Text::new("surfaces", file).unwrap()).unwrap();
        let cases = [(Cell::new(60, 51), Size::Small), (Cell::new(117, 2), Size::Large)];
        for (goal, size) in cases {
            let draw = |cell: Cell| Draws::seeded((cell.x / 3 * 99 + cell.y / 2) as u64).below(12);
            let map = Terrain::from_fn(120, 100, |cell| draw(cell) > 0 || cell.octile(goal) < 40);
            let map = map.clone().with_letter('b', |cell| map.is_open(cell) && draw(cell) > 4);
            let map = surfaces.read_map(&Text::new("map", map.to_string()).unwrap()).unwrap();
            let weights = Weights::of(surfaces.classes.iter().next().unwrap().1, &map).unwrap();
            let ground = (&Clearance::of(&map), &weights, size);
            let (expected, (low, high)) = (plain_costs(ground, goal), NearCosts::square(goal));
            assert!(expected.len() > 500, "{}", expected.len());
            let fields =
                levels().map(|level| NearCosts::new(ground, (goal, [goal].into_iter()), level));
            let fields = Vec::from_iter(fields);
            assert!(fields.iter().all(|field| field.costs.0 == fields[0].costs.0));
            for cell in low.through(high) {
                assert_eq!(
                    fields[0].cost(cell),
                    expected.get(&cell).map(|cost| cost / 2),
                    "{cell}"
                );
            }
            for &from in expected.keys().filter(|&&from| from != goal) {
                let mut next = [from];
                assert_eq!(fields[0].trace(from, &mut next), 1);
                assert!(ground.0.steps(from, size).any(|(to, _)| to == next[0]), "{from}");
                assert!(expected[&next[0]] < expected[&from], "{from}");
            }
        }
    }
}
