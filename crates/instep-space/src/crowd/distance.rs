//! Squared distances in the index's 16-bit coordinates, plain and on vector lanes.

use fearless_simd::prelude::*;

use super::bins::Bins;

/// From a source to a point.
pub(crate) fn difference(sources: &Bins, source: usize, x: u16, y: u16) -> [i32; 2] {
    [x.wrapping_sub(sources.xs[source]), y.wrapping_sub(sources.ys[source])]
        .map(|side| (side as i16).into())
}

pub(crate) fn square(sides: [i32; 2], shift: u32) -> i32 {
    sides.iter().map(|side| (side.abs() >> shift).pow(2)).sum()
}

/// The size of a difference, less some low bits, up to a limit, and squared.
#[inline(always)]
pub(crate) fn square_lanes<S: Simd>(difference: S::u16s, shift: u32, limit: u16) -> S::u16s {
    let size = at_most::<S>(difference.cast_signed().unsigned_abs() >> shift, limit);
    size * size
}

/// Both are below 2¹⁵, and every processor has the signed instruction.
#[inline(always)]
pub(crate) fn at_most<S: Simd>(lanes: S::u16s, limit: u16) -> S::u16s {
    lanes.cast_signed().min(limit as i16).cast_unsigned()
}
