//! The nearest enemy, on vector instructions.

use fearless_simd::prelude::*;
use instep_core::prefetch;

use super::observer::{COARSE_SHIFT, Contact, Observer, Sighting};
use super::scalar;
use crate::Crowd;
use crate::crowd::distance::square_lanes;
use crate::crowd::{Bins, METRE, STRIP_ROWS};

/// The squared distance to each of a vector of sources in a strip that starts at `top`. It is the most that
/// a lane can hold for all but enemies that the strip owns.
#[inline(always)]
fn squares<S: Simd>(simd: S, [x, y, marks]: [&[u16]; 3], top: u16, observer: Observer) -> S::i16s {
    /// At the edge of the farthest sight. Two squares of it saturate.
    const UNSEEN: u16 = crate::MAX_SIGHT as u16 * 16;
    let (x, y) = (S::u16s::from_slice(simd, x), S::u16s::from_slice(simd, y));
    // A body in the halo is met in its own strip. Here too, it would seem a tie.
    let is_halo = ((y - top) >> (STRIP_ROWS * METRE).ilog2()).cast_signed().simd_gt(0);
    let is_friend = (S::u16s::from_slice(simd, marks) >> 8).simd_eq(u16::from(observer.team));
    let x = square_lanes::<S>(x - observer.x as u16, COARSE_SHIFT, UNSEEN);
    let y = square_lanes::<S>(y - observer.y as u16, COARSE_SHIFT, UNSEEN);
    (is_friend | is_halo)
        .select(S::i16s::splat(simd, i16::MAX), x.cast_signed().saturating_add(y.cast_signed()))
}

/// As [`scalar::nearest`], which it leaves ties to. The lanes are sources. It adds
/// [`Observer::candidates`] to a count.
#[inline(always)]
pub(super) fn nearest<'a, S: Simd>(
    simd: S,
    crowd: &'a Crowd,
    observer: Observer,
    candidates: &mut u64,
) -> Option<Sighting<'a>> {
    /// A place holds its strip's number above this bit. The cap keeps a window's sources below it.
    const STRIP_BIT: u32 = 12;
    let (far, lanes) = (S::i16s::splat(simd, i16::MAX), S::i16s::LEN);
    let (mut best, mut second, mut best_places) = (far, far, far);
    let (strips, mut starts) = (observer.strips(crowd), [0; 4]);
    for (number, strip) in strips.iter().enumerate() {
        let sources = strip.sources();
        let among = observer.among(sources);
        starts[number % 4] = among.start;
        *candidates += among.len() as u64;
        let mut places = S::i16s::from_fn(simd, |lane| lane as i16) + (number << STRIP_BIT) as i16;
        let end = ((number << STRIP_BIT) + among.len()) as i16;
        let whole = among.start..among.start + among.len().next_multiple_of(lanes);
        let (xs, ys) = (&sources.xs[whole.clone()], &sources.ys[whole.clone()]);
        let marks = sources.marks[whole].chunks_exact(lanes);
        for ((x, y), marks) in xs.chunks_exact(lanes).zip(ys.chunks_exact(lanes)).zip(marks) {
            let square = squares(simd, [x, y, marks], strip.top(), observer);
            let square = places.simd_ge(end).select(far, square);
            best_places = square.simd_lt(best).select(places, best_places);
            (best, second) = (best.min(square), second.min(best.max(square)));
            places += lanes as i16;
        }
    }
    let least = best.reduce_min();
    let square = least as u32;
    if square >= observer.limit() {
        return None;
    }
    let firsts = best.simd_eq(least).to_bitmask();
    if !firsts.is_power_of_two() | second.simd_eq(least).any_true() {
        return scalar::nearest(crowd, observer.as_far_as(square));
    }
    let place = best_places[firsts.trailing_zeros() as usize] as usize;
    let (number, offset) = (place >> STRIP_BIT, place % (1 << STRIP_BIT));
    let slot = &strips[number].sources().slots[starts[number % 4] + offset];
    prefetch(std::slice::from_ref(slot), 0);
    Some(Sighting { square, slot })
}

/// As [`scalar::each_enemy`].
#[inline(always)]
pub(super) fn each_enemy<S: Simd>(
    simd: S,
    crowd: &Crowd,
    observer: Observer,
    mut found: impl FnMut(Contact),
) {
    let lanes = S::i16s::LEN;
    for strip in observer.strips(crowd) {
        let sources @ Bins { xs, ys, marks, slots, .. } = strip.sources();
        let among = observer.among(sources);
        for start in among.clone().step_by(lanes) {
            let fields = [&xs[start..][..lanes], &ys[start..][..lanes], &marks[start..][..lanes]];
            let squares = squares(simd, fields, strip.top(), observer);
            let real = u64::MAX >> (64 - lanes.min(among.end - start));
            let mut left = squares.simd_lt(observer.limit() as i16).to_bitmask() & real;
            while left != 0 {
                let lane = left.trailing_zeros() as usize % lanes;
                let at = [fields[0][lane], fields[1][lane]];
                found(observer.contact(squares[lane] as u32, at, slots[start + lane]));
                left &= left - 1;
            }
        }
    }
}
