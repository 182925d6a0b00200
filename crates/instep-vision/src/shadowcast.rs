//! What one eye sees, by shadow casting.
//!
//! Beams of light leave the eye's centre and go up and down, a row at a time. Each run of clear cells in
//! a row narrows the beams that pass through it. A cell is lit if a beam holds its centre.

use crate::MAX_SIGHT_RANGE;
use crate::bitmap::{Bitmap, STRIP, Square};
use crate::eye::Eye;

/// A slope is columns per row, with this many fractional bits.
const SHIFT: u32 = 32;
/// Every true slope is a ratio of numbers up to 129, so two that differ are over 2⁻¹⁵ apart, and a beam's
/// edge that misses a cell's centre misses it by over 2⁻⁸. Rounding moves an edge by under 2⁻¹⁸. These two
/// tolerances lie between, so the result is exact.
const NO_WIDTH: i64 = 1 << (SHIFT - 20);
const GRAZE: i64 = 1 << (SHIFT - 12);

/// For each row, the slope to a point on its far edge that is half a column to the side.
const HALF_COLUMN: [i64; MAX_SIGHT_RANGE as usize + 1] = {
    let (mut slopes, mut row) = ([0; MAX_SIGHT_RANGE as usize + 1], 0);
    while row < slopes.len() {
        slopes[row] = (1 << SHIFT) / (2 * row as i64 + 1);
        row += 1;
    }
    slopes
};

/// For each range, the square with the bits of the cells that are in range.
pub(crate) struct Discs(Vec<Vec<u32>>);

impl Discs {
    pub(crate) fn new() -> Discs {
        let disc = |square: Square| {
            let (mut words, range) = (vec![0; square.words()], square.range);
            for row in 0..=2 * range {
                let across = (range.pow(2) - range.abs_diff(row).pow(2)).isqrt();
                square.fill(&mut words, row, range - across, range + across);
            }
            words
        };
        Discs((0..=MAX_SIGHT_RANGE).map(Square::of).map(disc).collect())
    }

    pub(crate) fn of(&self, range: u8) -> &[u32] {
        &self.0[usize::from(range)]
    }
}

/// The slopes strictly between two.
#[derive(Clone, Copy)]
struct Beam {
    low: i64,
    high: i64,
}

impl Beam {
    /// The part that crosses a row's far edge within the columns `first..=last`, counted from the eye.
    #[inline(always)]
    fn through(self, row: usize, first: i64, last: i64) -> Beam {
        let half = HALF_COLUMN[row];
        Beam {
            low: self.low.max((2 * first - 1) * half),
            high: self.high.min((2 * last + 1) * half),
        }
    }
}

/// Room to work in, for eyes of one range. See [`Square::known`] for `IS_NARROW`.
pub(crate) struct Caster<'a, const IS_NARROW: bool> {
    square: Square,
    disc: &'a [u32],
    /// The cells in range that light passes through.
    clear: Vec<u32>,
    /// The lit cells and those to their left and right, with a word of padding at each end.
    widened: Vec<u32>,
    beams: Vec<Beam>,
    onward: Vec<Beam>,
    /// For the meter.
    pub(crate) work: u64,
}

impl<'a, const IS_NARROW: bool> Caster<'a, IS_NARROW> {
    pub(crate) fn new(range: u8, discs: &'a Discs) -> Self {
        let (square, disc) = (Square::of(range), discs.of(range));
        let (clear, widened) = (vec![0; disc.len()], vec![0; disc.len() + 2]);
        Caster { square, disc, clear, widened, beams: Vec::new(), onward: Vec::new(), work: 0 }
    }

    #[inline(always)]
    fn square(&self) -> Square {
        self.square.known::<IS_NARROW>()
    }

    /// Writes what an eye sees, and says so. If that is the whole disc, it writes nothing.
    #[inline(never)]
    pub(crate) fn cast(&mut self, eye: Eye, map: &Bitmap, seen: &mut [u32]) -> bool {
        let (square, range) = (self.square(), self.square().range);
        self.work += 1 + square.words() as u64 / 8;
        map.read(square, eye.at, &mut self.clear);
        let [left, above, right, below] = eye.sees_over.map(usize::from);
        for row in range - above..range + below + 1 {
            square.fill(&mut self.clear, row, range - left, range + right);
        }
        let mut blocked = 0;
        for (clear, &disc) in self.clear.iter_mut().zip(self.disc) {
            blocked |= disc & !*clear;
            *clear &= disc;
        }
        if blocked == 0 {
            return false;
        }

        seen.fill(0);
        let is_clear = |column: usize| {
            self.clear[column / STRIP * square.rows + range] >> (column % STRIP) & 1 == 1
        };
        let is_open = self.is_open(range);
        let wall = if is_open { None } else { (0..range).rev().find(|&column| !is_clear(column)) };
        let (first, last) = (wall.map_or(0, |wall| wall + 1), self.find(range, range, false) - 1);
        square.fill(seen, range, first, last);
        let all = Beam { low: i64::MIN, high: i64::MAX };
        let beam = all.through(0, first as i64 - range as i64, last as i64 - range as i64);
        self.shine(beam, is_open, |distance| range - distance, seen);
        self.shine(beam, is_open, |distance| range + distance, seen);
        self.light_walls(seen);
        true
    }

    /// Whether nothing in range blocks a row.
    #[inline(always)]
    fn is_open(&self, row: usize) -> bool {
        let rows = self.square().rows;
        (0..self.square().strips)
            .all(|strip| self.clear[strip * rows + row] == self.disc[strip * rows + row])
    }

    /// The first column of a row, from this one on, that is clear or that is not. It is past the square if
    /// there is none.
    #[inline(always)]
    fn find(&self, row: usize, from: usize, is_clear: bool) -> usize {
        let (mut strip, mut wanted) = (from / STRIP, u32::MAX << (from % STRIP));
        while strip < self.square().strips {
            let word = self.clear[strip * self.square().rows + row];
            let found = wanted & if is_clear { word } else { !word };
            if found != 0 {
                return strip * STRIP + found.trailing_zeros() as usize;
            }
            (strip, wanted) = (strip + 1, u32::MAX);
        }
        strip * STRIP
    }

    /// Follows a beam up or down. `is_open` says whether nothing blocks the eye's own row.
    #[inline(always)]
    fn shine(
        &mut self,
        beam: Beam,
        is_open: bool,
        row_at: impl Fn(usize) -> usize,
        lit: &mut [u32],
    ) {
        let (square, mut distance) = (self.square(), 1);
        while is_open && distance <= square.range && self.is_open(row_at(distance)) {
            for strip in 0..square.strips {
                let word = strip * square.rows + row_at(distance);
                lit[word] = self.disc[word];
            }
            distance += 1;
        }
        let (mut beams, mut onward) =
            (std::mem::take(&mut self.beams), std::mem::take(&mut self.onward));
        beams.clear();
        beams.push(beam);
        while distance <= square.range && !beams.is_empty() {
            self.work += beams.len() as u64;
            onward.clear();
            for &beam in &beams {
                self.cross(beam, (distance, row_at(distance)), lit, &mut onward);
            }
            std::mem::swap(&mut beams, &mut onward);
            distance += 1;
        }
        (self.beams, self.onward) = (beams, onward);
    }

    /// Lights what a beam reaches in one row, and keeps the parts of it that come out on the far side.
    #[inline(always)]
    fn cross(
        &self,
        beam: Beam,
        (distance, row): (usize, usize),
        lit: &mut [u32],
        onward: &mut Vec<Beam>,
    ) {
        let (range, depth) = (self.square().range as i64, distance as i64);
        let column = |twice: i64| (twice + (1 << SHIFT)) >> (SHIFT + 1);
        let leftmost = column(2 * depth * beam.low - beam.low.abs()).max(-range);
        let rightmost = column(2 * depth * beam.high + beam.high.abs()).min(range);
        let mut next = leftmost;
        while next <= rightmost {
            let start = self.find(row, (next + range) as usize, true);
            let first = start as i64 - range;
            if first > rightmost {
                return;
            }
            let last = self.find(row, start, false) as i64 - range - 1;
            let entering = beam.through(distance - 1, first, last);
            let from = first.max(((entering.low * depth + GRAZE) >> SHIFT) + 1);
            let to = last.min((entering.high * depth - GRAZE) >> SHIFT);
            if from <= to {
                self.square().fill(lit, row, (from + range) as usize, (to + range) as usize);
            }
            let leaving = entering.through(distance, first, last);
            if leaving.high - leaving.low > NO_WIDTH {
                onward.push(leaving);
            }
            next = last + 2;
        }
    }

    /// Adds the blocked cells in range that touch a lit cell. Few lines reach the centres of a wall's cells,
    /// though its whole face is in view.
    #[inline(always)]
    fn light_walls(&mut self, lit: &mut [u32]) {
        let (rows, words) = (self.square().rows, lit.len());
        let widened = &mut self.widened[1..=words];
        for (wide, &lit) in widened.iter_mut().zip(&*lit) {
            *wide = lit | lit << 1 | lit >> 1;
        }
        for word in rows..words {
            widened[word] |= lit[word - rows] >> 31;
            widened[word - rows] |= lit[word] << 31;
        }
        let [above, level, below] = [0, 1, 2].map(|start| &self.widened[start..][..words]);
        let (disc, clear) = (&self.disc[..words], &self.clear[..words]);
        for word in 0..words {
            lit[word] |= (above[word] | level[word] | below[word]) & disc[word] & !clear[word];
        }
    }
}
