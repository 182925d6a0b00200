//! Routes near a goal, cell by cell, on ground with weights. The way through portals can miss a few cells
//! of road or wade through a few of mud, which matters only to a short walk.
//!
//! It is a flow field over a square around the goal, worked out on vectors a row at a time. A pass sweeps
//! down and up, and the square is transposed for the next. The passes are a fixed number, so a very winding
//! way can be missed. That is left to the portals, as is a way that costs more than a word holds: 341 cells of
//! the fastest ground, or 28 of the slowest.
//!
//! Most askers are close. The middle of the square is worked out by itself first, and is enough for a way
//! that costs less than any that leaves it.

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
/// The side of the whole square.
const SIDE: usize = 3 * LANES;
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
struct Plane<const VECTORS: usize>([[Row<VECTORS>; LANES]; VECTORS]);

type Row<const VECTORS: usize> = [[u16; LANES]; VECTORS];
type Going<'a> = (&'a Clearance, &'a Weights, Size);

/// The field over the square, or over as much of its middle as has been needed.
#[derive(Default)]
pub(super) struct NearCosts {
    corner: Cell,
    side: usize,
    /// Row by row.
    words: Vec<u16>,
}

impl NearCosts {
    pub(super) fn bytes(&self) -> usize {
        size_of_val(self.words.as_slice())
    }

    /// The cells that a goal's field covers: at least 44 on each side.
    #[inline]
    pub(super) fn square(goal: Cell) -> Rectangle {
        let first = |at: i16| (i32::from(at) - (SIDE - SQUARE) as i32 / 2) & -(SQUARE as i32);
        let corner = Cell::new(first(goal.x), first(goal.y));
        (corner, corner.offset(SIDE as i32 - 1, SIDE as i32 - 1))
    }

    /// Works out as much as a cell of the square needs. The field leads to the nearest of `ends`, which
    /// are close to the goal.
    pub(super) fn cover(
        &mut self,
        going @ (_, weights, _): Going<'_>,
        (goal, ends): (Cell, &[Cell]),
        from: Cell,
        level: Level,
    ) {
        let (whole, _) = NearCosts::square(goal);
        for side in (self.side + LANES..=SIDE).step_by(LANES) {
            if self.side > 0 && self.cost(from).is_some_and(|cost| cost < self.way_out(from, ends))
            {
                return;
            }
            let margin = (SIDE - side) as i32 / 2;
            let part = NearCosts { corner: whole.offset(margin, margin), side, words: Vec::new() };
            let likely = from.octile(goal) * weights.at(from).min(weights.at(goal)) / STRAIGHT;
            if side == SIDE || part.steps_out(from) > 0 && likely < part.way_out(from, ends) {
                *self = part.filled(going, ends, level);
            }
        }
    }

    /// The steps from a cell to the nearest that it does not cover.
    fn steps_out(&self, cell: Cell) -> i32 {
        let ((x, y), side) = (self.corner.to(cell), self.side as i32);
        (x.min(y) + 1).min(side - x.max(y))
    }

    /// No way from a cell costs less if it leaves those that are covered.
    fn way_out(&self, from: Cell, ends: &[Cell]) -> i32 {
        let back = ends.iter().map(|&end| self.steps_out(end)).min().unwrap_or(0);
        STRAIGHT * (self.steps_out(from) + back)
    }

    fn filled(self, going: Going<'_>, ends: &[Cell], level: Level) -> NearCosts {
        let words = match self.side / LANES {
            1 => Plane::<1>::flood(going, self.corner, ends, level),
            2 => Plane::<2>::flood(going, self.corner, ends, level),
            _ => Plane::<3>::flood(going, self.corner, ends, level),
        };
        NearCosts { words, ..self }
    }

    #[inline(always)]
    fn word(&self, cell: Cell) -> u16 {
        let (x, y) = self.corner.to(cell);
        if self.steps_out(cell) > 0 {
            self.words[y as usize * self.side + x as usize]
        } else {
            BLOCKED
        }
    }

    /// The cost of the way that it has from a cell that was covered, if it has one.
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
    fn rows(self, side: usize) -> impl Iterator<Item = usize> {
        let first = if self.pass < OUTWARD_PASSES { side / 2 - HEAD_START } else { 0 };
        (first..side).map(move |turn| if self.is_upward { side - 1 - turn } else { turn })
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

impl<const VECTORS: usize> Plane<VECTORS> {
    const SIDE: usize = VECTORS * LANES;
    const BLOCKED: Self = Plane([[[[BLOCKED; LANES]; VECTORS]; LANES]; VECTORS]);

    #[inline(never)]
    fn flood(going: Going<'_>, corner: Cell, ends: &[Cell], level: Level) -> Vec<u16> {
        let [mut costs, mut transposed, mut upright] = [const { Self::BLOCKED }; 3];
        for (x, y) in ends.iter().map(|&end| corner.to(end)) {
            // The first pass finds the square transposed.
            costs.row_mut(x as usize).as_flattened_mut()[y as usize] = 0;
        }
        dispatch!(level, simd => {
            upright.weigh(corner, going);
            transposed.0 = upright.0;
            for pass in 0..PASSES {
                if pass == 0 { &mut transposed } else { &mut costs }.transpose(simd);
                for is_upward in [false, true] {
                    let cells = if pass % 2 == 0 { &transposed } else { &upright };
                    costs.sweep(simd, cells, Sweep { pass, is_upward });
                }
            }
        });
        costs.0.as_flattened().as_flattened().as_flattened().to_vec()
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &Row<VECTORS> {
        &self.0.as_flattened()[row]
    }

    #[inline(always)]
    fn row_mut(&mut self, row: usize) -> &mut Row<VECTORS> {
        &mut self.0.as_flattened_mut()[row]
    }

    /// Gives each cell that a body can stand on the cost of half a straight step there.
    #[inline(always)]
    fn weigh(&mut self, corner: Cell, (clearance, weights, size): Going<'_>) {
        for top in (0..Self::SIDE).step_by(SQUARE) {
            for left in (0..Self::SIDE).step_by(SQUARE) {
                let first = corner.offset(left as i32, top as i32);
                let Some(rooms) = clearance.square(first) else { continue };
                let (weights, mut words) = (weights.square(first), [BLOCKED; SQUARE * SQUARE]);
                for place in 0..words.len() {
                    let word = u16::from(weights[place]) << STEP_BITS;
                    words[place] = if rooms[place] >= size as u8 { word } else { BLOCKED };
                }
                for row in 0..SQUARE {
                    self.row_mut(top + row).as_flattened_mut()[left..][..SQUARE]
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
                            let words = &self.0[down][first + 4 * row][across];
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
                            vector.store_array(&mut self.0[down][4 * first + row][across]);
                        }
                    }
                }
            }
        }
    }

    /// Lowers each cell by its three neighbours in the row that the sweep has just left.
    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S, cells: &Self, sweep: Sweep) {
        let [to_left, to_middle, to_right] = [-1, 0, 1].map(|aside| {
            let step = STEPS.iter().position(|&step| step == sweep.step(aside));
            (step.unwrap_or(0) ^ DIAGONALS_FIRST) as u16
        });
        let blocked = u16x32::splat(simd, BLOCKED);
        let mut before = [Offers { straight: blocked, diagonal: blocked, walls: blocked }; VECTORS];
        for row in sweep.rows(Self::SIDE) {
            // The halves of steps in this row, and the offers that cut no corner in it.
            let (mut halves, mut offers) = (before, [blocked; SIDE / LANES + 2]);
            for place in 0..VECTORS {
                let straight = u16x32::load_array_ref(simd, &cells.row(row)[place]);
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
                let word = &mut self.row_mut(row)[place];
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
    use std::collections::{BTreeMap, BTreeSet};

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
        for (sweep, row) in
            sweeps.flat_map(|it| it.rows(SIDE).skip(1).map(move |row| (it, row as i32)))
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
            let covering = |from, level| {
                let mut field = NearCosts::default();
                field.cover(ground, (goal, &[goal]), from, level);
                field
            };
            let fields = Vec::from_iter(levels().map(|level| covering(low, level)));
            assert!(fields.iter().all(|field| field.words == fields[0].words));
            let mut sides = BTreeSet::new();
            for (from, level) in goal
                .offset(-20, -20)
                .through(goal.offset(20, 20))
                .step_by(7)
                .zip(Vec::from_iter(levels()).into_iter().cycle())
            {
                let part = covering(from, level);
                let [ours, whole] = [&part, &fields[0]].map(|field| {
                    let mut path = [from; 99];
                    (field.cost(from).map(|cost| (cost, field.trace(from, &mut path))), path)
                });
                assert_eq!(ours, whole, "{from}");
                sides.insert(part.side);
            }
            assert_eq!(sides.len(), 3);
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
