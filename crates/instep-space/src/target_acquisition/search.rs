//! Finds the nearest enemy for many observers at once.

use fearless_simd::dispatch;
use instep_core::{Id, prefetch};

use super::observer::{Contact, Observer, Sighting};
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
    // Eight bodies are compared for a unit of work.
    let (mut work, unit) = (0, |candidates: u64| 1 + candidates / 8);
    let seen = match crowd.level {
        Some(level) => {
            dispatch!(level, simd => look_twice(crowd, observers, #[inline(always)] |observer| {
                let mut candidates = 0;
                let seen = kernel::nearest(simd, crowd, observer, &mut candidates);
                work += unit(candidates);
                seen
            }))
        }
        None => look_twice(crowd, observers, |observer| {
            work += unit(observer.candidates(crowd));
            scalar::nearest(crowd, observer)
        }),
    };
    crowd.meter.charge(work);
    let fetch = |Sighting { square, slot: &slot }| Enemy {
        id: crowd.members.id(slot),
        at: crowd.members.body(slot).at,
        distance_16ths: (square as u16).isqrt() as u8,
    };
    seen.into_iter().map(|seen| seen.map(fetch)).collect()
}

/// Each observer looks as far as it guesses, and if it finds nobody, as far as it can.
#[inline(always)]
fn look_twice<'a>(
    crowd: &'a Crowd,
    observers: &[Observer],
    mut nearest: impl FnMut(Observer) -> Option<Sighting<'a>>,
) -> Vec<Option<Sighting<'a>>> {
    let mut seen = vec![None; observers.len()];
    for (place, &observer) in observers.iter().enumerate() {
        // Neighbours mostly search the same, so only every other one is fetched for.
        if place % 2 == 0 && place + 2 * AHEAD < observers.len() {
            near(crowd, observers[place + 2 * AHEAD], Bins::prefetch_starts);
            near(crowd, observers[place + AHEAD], Bins::prefetch_between);
        }
        if let Some(&Some(Sighting { slot: &Slot(slot), .. })) = seen.get(place.wrapping_sub(AHEAD))
        {
            prefetch(&crowd.members.ids, slot as usize);
            prefetch(&crowd.members.bodies, slot as usize);
        }
        seen[place] = nearest(Observer { range: observer.guess, ..observer });
    }
    for (&observer, seen) in observers.iter().zip(&mut seen) {
        if seen.is_none() & (observer.guess < observer.range) {
            *seen = nearest(observer);
        }
    }
    seen
}

/// Gives each source of another team in sight.
#[inline(always)]
pub(crate) fn each_enemy(crowd: &Crowd, observer: Observer, mut found: impl FnMut(Contact)) {
    if crowd.meter.is_on() {
        crowd.meter.charge(observer.candidates(crowd));
    }
    match crowd.level {
        Some(level) => dispatch!(level, simd => kernel::each_enemy(simd, crowd, observer, found)),
        None => scalar::each_enemy(crowd, observer, |contact, _| found(contact)),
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
