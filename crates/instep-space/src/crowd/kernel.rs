//! The crowd step on vector instructions, picked at run time.
//!
//! A point is two 16-bit halves of a lane, so one subtraction gives both differences, and one
//! multiply-add the squared distance. There is no root and no division.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use instep::VectorLevel;

use super::scalar::{self, CORE_SHIFT, CORE_STRENGTH, MAX_WEIGHT, WEIGHT_SHIFT};
use super::strip::{Run, STRIP_ROWS, Strip, point};
use super::{Crowd, METRE, Slot};

/// Receivers that are loaded together lie within this width, so no difference wraps.
const MAX_BLOCK_WIDTH: u32 = 64 * METRE;

/// The instructions to use; none for the scalar code.
#[derive(Clone, Copy)]
pub(super) struct Kernels(Option<Level>);

impl Kernels {
    pub(super) fn new(limit: VectorLevel) -> Kernels {
        Kernels(limit.instructions())
    }

    /// Gives the packed push on each body that the strip owns.
    pub(super) fn push_apart(self, strip: &Strip, reach: u32, deliver: impl Fn(Slot, u64)) {
        match self.0 {
            Some(level) => dispatch!(level, simd => push_apart(simd, strip, reach, &deliver)),
            None => scalar::push_apart(strip, reach, deliver),
        }
    }

    /// The nearest source of another team within `range`; of several, the lowest `Id`.
    pub(super) fn nearest(
        self,
        crowd: &Crowd,
        at: (u32, u32),
        team: u8,
        range: u32,
    ) -> Option<Slot> {
        match self.0 {
            Some(level) => dispatch!(level, simd => nearest(simd, crowd, at, team, range)),
            None => scalar::nearest(crowd, at, team, range),
        }
    }
}

#[inline(always)]
fn halves<S: Simd>(lanes: S::i32s) -> S::i16s {
    lanes.bitcast()
}

#[inline(always)]
fn load<S: Simd>(simd: S, from: &[i32], start: usize) -> S::i32s {
    S::i32s::from_slice(simd, &from[start..start + S::i32s::LEN])
}

/// As `scalar::to_push` does: divides by 256 toward zero, and clamps to 16 bits.
#[inline(always)]
fn narrow<S: Simd>(sums: S::i32s) -> S::i32s {
    ((sums + (sums >> 31 & 255)) >> 8).min(i32::from(i16::MAX)).max(-i32::from(i16::MAX))
}

/// The lanes are adjacent receivers, and each source near any of them is broadcast to all.
#[inline(always)]
fn push_apart<S: Simd>(simd: S, strip: &Strip, reach: u32, deliver: &impl Fn(Slot, u64)) {
    let (all, sources, xs) = (&strip.all, strip.sources(), strip.xs.as_slice());
    let zero = S::i32s::splat(simd, 0);
    let mut start = 0;
    while start < xs.len() {
        let mut end = xs.len().min(start + S::i32s::LEN);
        while xs[end - 1] > xs[start] + MAX_BLOCK_WIDTH {
            end -= 1;
        }
        let (points, marks) =
            (halves::<S>(load(simd, &all.points, start)), load(simd, &all.marks, start));
        let (radii, headings) = (marks & 0xFF, marks & 0xFF00);
        let around = headings >> 8 | headings | headings << 8;
        let companions = (around >> 2 | around >> 1 | around | around << 1 | around << 2) & 0xFF00;
        let (mut sum_x, mut sum_y, mut weights, mut stacked) = (zero, zero, zero, zero);
        let near = sources.around_columns(xs[start], xs[end - 1], reach);
        for (&source, &mark) in sources.points[near.clone()].iter().zip(&sources.marks[near]) {
            let apart = points - halves::<S>(S::i32s::splat(simd, source));
            let square = apart.pairwise_dot_product(apart);
            let mark = S::i32s::splat(simd, mark);
            let touching = halves::<S>(radii + (mark & 0xFF));
            let touching = touching.pairwise_dot_product(touching);
            let weight = ((touching - square).max(zero) >> WEIGHT_SHIFT).min(MAX_WEIGHT);
            let core = ((touching >> CORE_SHIFT) - square).max(zero).min(MAX_WEIGHT);
            let force = weight + core * CORE_STRENGTH;
            sum_x += apart.pairwise_dot_product(halves::<S>(force));
            sum_y += apart.pairwise_dot_product(halves::<S>(force << 16));
            weights += weight & !(companions & mark).simd_eq(zero).to_vector();
            stacked -= square.simd_eq(zero).to_vector();
        }
        let (x, y) = (narrow::<S>(sum_x), narrow::<S>(sum_y));
        let (low, high) = (
            x & 0xFFFF | y << 16,
            (weights >> 4).min(0xFFFF) | stacked.simd_gt(1).to_vector() & 0x1_0000,
        );
        let depths = ((points.bitcast::<S::i32s>() >> 16) - strip.top as i32) & 0xFFFF;
        let mut owned =
            depths.simd_lt((STRIP_ROWS * METRE) as i32).to_bitmask() & ((1 << (end - start)) - 1);
        while owned != 0 {
            let lane = owned.trailing_zeros() as usize;
            owned &= owned - 1;
            deliver(
                all.slots[start + lane],
                u64::from(low.as_slice()[lane] as u32) | (high.as_slice()[lane] as u64) << 32,
            );
        }
        start = end;
    }
}

/// The squared distances to the sources from `start` on. Friends, and lanes from `end` on, are
/// as far as can be.
#[inline(always)]
fn squares<S: Simd>(
    simd: S,
    sources: &Run,
    (start, end): (usize, usize),
    at: S::i16s,
    team: u8,
) -> S::i32s {
    let apart = halves::<S>(load(simd, &sources.points, start)) - at;
    let is_friend = (load(simd, &sources.marks, start) >> 16).simd_eq(i32::from(team));
    let is_past = S::i32s::from_fn(simd, |lane| lane as i32).simd_ge((end - start) as i32);
    (is_friend | is_past).select(S::i32s::splat(simd, i32::MAX), apart.pairwise_dot_product(apart))
}

/// The lanes are candidates. One pass finds the least distance, and a second who is at it.
#[inline(always)]
fn nearest<S: Simd>(
    simd: S,
    crowd: &Crowd,
    (x, y): (u32, u32),
    team: u8,
    range: u32,
) -> Option<Slot> {
    let (at, strips) =
        (halves::<S>(S::i32s::splat(simd, point(x, y))), crowd.strips_near(y, range));
    let mut least = S::i32s::splat(simd, i32::MAX);
    for sources in strips.iter().map(Strip::sources) {
        let near = sources.between(x.saturating_sub(range), x + range);
        for start in near.clone().step_by(S::i32s::LEN) {
            least = least.min(squares(simd, sources, (start, near.end), at, team));
        }
    }
    let least = least.reduce_min();
    if least as u32 > range * range {
        return None;
    }
    let (mut nearest, range): (Option<Slot>, u32) = (None, (least as u32).isqrt());
    for sources in crowd.strips_near(y, range).iter().map(Strip::sources) {
        let near = sources.between(x.saturating_sub(range), x + range);
        for start in near.clone().step_by(S::i32s::LEN) {
            let mut hits =
                squares(simd, sources, (start, near.end), at, team).simd_eq(least).to_bitmask();
            while hits != 0 {
                let slot = sources.slots[start + hits.trailing_zeros() as usize];
                hits &= hits - 1;
                if nearest.is_none_or(|other| crowd.member(slot).0 < crowd.member(other).0) {
                    nearest = Some(slot);
                }
            }
        }
    }
    nearest
}
