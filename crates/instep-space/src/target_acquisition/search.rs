//! Finds the nearest enemy for many observers at once.

use fearless_simd::{Level, dispatch};
use instep_core::{Id, prefetch};

use super::observer::{Observer, Sighting};
use super::{kernel, scalar};
use crate::Crowd;
use crate::crowd::{Bins, Slot};
use crate::point::Point;

/// So many looks are taken in the time that a fetch from memory takes. It is even.
pub(super) const AHEAD: usize = 4;

/// The nearest enemy, as it was in the Sense phase.
pub(crate) struct Enemy {
    pub(crate) id: Id,
    pub(crate) at: Point,
    pub(crate) distance_16ths: u8,
}

/// For each observer, the nearest source of another team in sight; of several, the lowest `Id`.
pub(crate) fn find_enemies(
    crowd: &Crowd,
    observers: &[Observer],
    instructions: Option<Level>,
) -> Vec<Option<Enemy>> {
    if crowd.meter.is_on() {
        crowd.meter.charge(observers.iter().map(|observer| observer.work(crowd)).sum());
    }
    let mut seen = vec![None; observers.len()];
    match instructions {
        Some(level) => dispatch!(level, simd => {
            for (place, &observer) in observers.iter().enumerate() {
                // Neighbours mostly search the same, so every other one asks for its memory.
                match (place % 2, observers.get(place + AHEAD + AHEAD * (place % 2) - place % 2)) {
                    (0, Some(&later)) => near(crowd, later, Bins::prefetch_between),
                    (_, Some(&later)) => near(crowd, later, Bins::prefetch_starts),
                    _ => {}
                }
                if let Some(&Some(Sighting { slot: &Slot(slot), .. })) = seen.get(place.wrapping_sub(AHEAD)) {
                    prefetch(&crowd.members.ids, slot as usize);
                    prefetch(&crowd.members.bodies, slot as usize);
                }
                seen[place] = kernel::nearest(simd, crowd, Observer { range: observer.guess, ..observer });
            }
            for (&observer, seen) in observers.iter().zip(&mut seen) {
                if seen.is_none() & (observer.guess < observer.range) {
                    *seen = kernel::nearest(simd, crowd, observer);
                }
            }
        }),
        None => seen = observers.iter().map(|&observer| scalar::nearest(crowd, observer)).collect(),
    }

    let fetch = |Sighting { square, slot: &slot }| Enemy {
        id: crowd.members.id(slot),
        at: crowd.members.body(slot).at,
        distance_16ths: (square as u16).isqrt() as u8,
    };
    seen.into_iter().map(|seen| seen.map(fetch)).collect()
}

/// Gives the two strips, and the xs, that an observer will most likely search.
#[inline(always)]
fn near(crowd: &Crowd, observer: Observer, visit: impl Fn(&Bins, u32, u32)) {
    let observer = Observer { range: observer.guess, ..observer };
    if let strips @ [first, ..] = observer.strips(crowd) {
        for strip in [first, &strips[strips.len() - 1]] {
            visit(
                strip.sources(),
                observer.x.saturating_sub(observer.extent()),
                observer.x + observer.extent(),
            );
        }
    }
}
