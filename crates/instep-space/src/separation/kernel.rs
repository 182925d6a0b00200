//! Pushes on vector instructions, picked at run time.
//!
//! Everything up to the sums fits 16 bits, and there is no root and no division.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use instep_core::prefetch;

use super::push::{CORE_STRENGTH, MAX_CORE, MAX_HALF_REACH, MAX_WEIGHT, Push, STACK_SHIFT};
use crate::crowd::distance::{at_most, square_lanes};
use crate::crowd::{Bins, COLUMN, LAYER, METRE, STRIP_ROWS, Slot, Strip};

/// Receivers that are loaded together lie within this many columns, so no difference wraps.
const MAX_BLOCK_COLUMNS: u16 = 128;
/// Flipping this bit of its y takes a source out of everyone's reach.
const ASIDE: u16 = 1 << 14;

#[inline(always)]
fn load<S: Simd>(simd: S, from: &[u16], start: usize) -> S::u16s {
    S::u16s::from_slice(simd, &from[start..start + S::u16s::LEN])
}

/// As [`Push::of_sums`] does: divides by 256 toward zero, and clamps to 16 bits.
#[inline(always)]
fn narrow<S: Simd>(sums: S::i32s) -> S::i32s {
    ((sums + (sums >> 31 & 255)) >> 8).min(i32::from(i16::MAX)).max(-i32::from(i16::MAX))
}

/// Adjacent receivers. Each is in both halves of a 32-bit lane, to meet two sources at once.
struct Block<S: Simd> {
    simd: S,
    x: S::u16s,
    y: S::u16s,
    girth: S::u16s,
    companions: S::u16s,
    /// 1 unless it insists, and so feels only its companions.
    heeds_all: S::i16s,
    /// 1 at rest, where it counts those who insist in place of companions.
    is_idle: S::u16s,
    sum_x: S::i32s,
    sum_y: S::i32s,
    weights: S::i32s,
    stacked: S::i16s,
}

impl<S: Simd> Block<S> {
    #[inline(always)]
    fn new(simd: S, all: &Bins, start: usize) -> Block<S> {
        let (x, y) = (load(simd, &all.xs, start), load(simd, &all.ys, start));
        let (girth, marks) = (load(simd, &all.girths, start), load(simd, &all.marks, start));
        let headings = marks.zip_low(marks) & 0xFF;
        let twice = headings | headings << 8;
        let around = twice | twice >> 1 | twice >> 2 | twice >> 6 | twice >> 7;
        let zero = S::i32s::splat(simd, 0);
        Block {
            simd,
            x: x.zip_low(x),
            y: y.zip_low(y),
            girth: girth.zip_low(girth),
            companions: around & 0xFF,
            heeds_all: (!girth.zip_low(girth) & 1).cast_signed(),
            is_idle: headings.simd_eq(0).to_vector().cast_unsigned() & 1,
            sum_x: zero,
            sum_y: zero,
            weights: zero,
            stacked: zero.bitcast(),
        }
    }

    #[inline(always)]
    fn spread(&self, [first, second]: [u16; 2]) -> S::u16s {
        S::u32s::splat(self.simd, u32::from(first) | u32::from(second) << 16).bitcast()
    }

    #[inline(always)]
    fn meet(&mut self, x: [u16; 2], y: [u16; 2], girth: [u16; 2], marks: [u16; 2]) {
        let (dx, dy) = (self.x - self.spread(x), self.y - self.spread(y));
        let square = square_lanes::<S>(dx, 1, MAX_HALF_REACH).saturating_add(square_lanes::<S>(
            dy,
            1,
            MAX_HALF_REACH,
        ));
        let girth = self.spread(girth);
        let touching = (self.girth + girth) >> 2;
        let touching = touching * touching;
        let weight = touching.saturating_sub(square).min(MAX_WEIGHT);
        let core = at_most::<S>((touching >> 2).saturating_sub(square), MAX_CORE);
        let bond = self.companions & self.spread(marks) | self.is_idle & girth;
        let is_companion = bond.cast_signed().min(1);
        let force = (weight + core * CORE_STRENGTH).cast_signed();
        let force = force * (is_companion | self.heeds_all);
        self.sum_x += dx.cast_signed().pairwise_dot_product(force);
        self.sum_y += dy.cast_signed().pairwise_dot_product(force);
        self.weights += weight.cast_signed().pairwise_dot_product(is_companion);
        self.stacked -= square.saturating_sub(touching >> STACK_SHIFT).simd_eq(0).to_vector();
    }

    #[inline(always)]
    fn meet_all(&mut self, sources: &Bins, near: Range<usize>) {
        let Some(last) = near.len().div_ceil(2).checked_sub(1) else { return };
        let pairs = near.start..near.start + 2 * last + 2;
        let (xs, ys) =
            (sources.xs[pairs.clone()].as_chunks().0, sources.ys[pairs.clone()].as_chunks().0);
        let (girths, marks) =
            (sources.girths[pairs.clone()].as_chunks().0, sources.marks[pairs].as_chunks().0);
        for (((&x, &y), &girth), &marks) in xs[..last].iter().zip(ys).zip(girths).zip(marks) {
            self.meet(x, y, girth, marks);
        }
        // An odd source's partner could be anything, so it is put far from the first.
        let [y, other] = ys[last];
        let other = std::hint::select_unpredictable(near.len() % 2 == 1, y ^ ASIDE, other);
        self.meet(xs[last], [y, other], girths[last], marks[last]);
    }

    /// The two words of each lane's [`Push`].
    #[inline(always)]
    fn finish(&self) -> [S::i32s; 2] {
        let stacked = self.stacked.pairwise_dot_product(S::i16s::splat(self.simd, 1));
        [
            narrow::<S>(self.sum_x) & 0xFFFF | narrow::<S>(self.sum_y) << 16,
            (self.weights >> 4).min(0xFFFF) | !stacked.simd_eq(1).to_vector() & Push::STACKED,
        ]
    }
}

/// Writes the push on each body that the strip owns. Other lanes write to `spare`.
pub(super) fn push_apart(
    level: Level,
    strip: &Strip,
    reach: u32,
    pushes: &[AtomicU64],
    spare: Slot,
) {
    dispatch!(level, simd => push_apart_with(simd, strip, reach.div_ceil(COLUMN), pushes, spare));
}

#[inline(always)]
fn push_apart_with<S: Simd>(simd: S, strip: &Strip, reach: u32, pushes: &[AtomicU64], spare: Slot) {
    let (all, sources, columns) = (&strip.all, strip.sources(), strip.columns.as_slice());
    let (lanes, mut start) = (S::i32s::LEN, 0);
    while start < columns.len() {
        let mut end = columns.len().min(start + lanes);
        while columns[end - 1] > columns[start] + MAX_BLOCK_COLUMNS {
            end -= 1;
        }
        let (first, last) = (u32::from(columns[start]), u32::from(columns[end - 1]));
        strip.prefetch_after(start);
        all.slots[start + lanes..][..lanes]
            .iter()
            .for_each(|slot| prefetch(pushes, slot.0 as usize));
        let mut block = Block::new(simd, all, start);
        block.meet_all(sources, sources.columns(first.saturating_sub(reach), last + reach + 1));

        let depths = (block.y - strip.top()).bitcast::<S::i32s>() & (LAYER as i32 - 1);
        let is_real = S::i32s::from_fn(simd, |lane| lane as i32).simd_lt((end - start) as i32);
        let is_owned = depths.simd_lt((STRIP_ROWS * METRE) as i32) & is_real;
        let slots = &all.slots[start..start + lanes];
        let slots = S::u32s::from_fn(simd, |lane| slots[lane].0);
        let slots = is_owned.select(slots, S::u32s::splat(simd, spare.0));
        let [shoves, presses] = block.finish();
        for lane in 0..lanes {
            let push = Push { shove: shoves[lane], press: presses[lane] };
            pushes[slots[lane] as usize].store(push.to_bits(), Ordering::Relaxed);
        }
        start = end;
    }
}
