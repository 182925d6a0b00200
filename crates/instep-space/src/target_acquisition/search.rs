//! Finds the nearest enemy for many observers at once.

use fearless_simd::dispatch;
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
pub(crate) fn find_enemies(crowd: &Crowd, observers: &[Observer]) -> Vec<Option<Enemy>> {
    if crowd.meter.is_on() {
        // Eight bodies are compared for a unit of work.
        crowd
            .meter
            .charge(observers.iter().map(|observer| 1 + observer.candidates(crowd) / 8).sum());
    }
    let mut seen = vec![None; observers.len()];
    match crowd.level {
        Some(level) => dispatch!(level, simd => {
            for (place, &observer) in observers.iter().enumerate() {
                // Neighbours mostly search the same, so only every other one is fetched for.
                if place % 2 == 0 && place + 2 * AHEAD < observers.len() {
                    near(crowd, observers[place + 2 * AHEAD], Bins::prefetch_starts);
                    near(crowd, observers[place + AHEAD], Bins::prefetch_between);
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

/// Gives each source of another team in sight, with the square of its distance in 1/16 m.
#[inline(always)]
pub(crate) fn each_enemy(crowd: &Crowd, observer: Observer, mut found: impl FnMut(u32, Slot)) {
    if crowd.meter.is_on() {
        crowd.meter.charge(observer.candidates(crowd));
    }
    match crowd.level {
        Some(level) => dispatch!(level, simd => kernel::each_enemy(simd, crowd, observer, found)),
        None => scalar::each_enemy(crowd, observer, |square, &slot| found(square, slot)),
    }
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
