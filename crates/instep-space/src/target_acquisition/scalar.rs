//! The nearest enemy, one body at a time. The vector kernel must find the same.

use super::observer::{COARSE_SHIFT, Contact, Observer, Sighting};
use crate::Crowd;
use crate::crowd::Slot;
use crate::crowd::distance::{difference, square};

/// The nearest enemy in sight; of several as near, the lowest `Id`.
#[inline(never)]
pub(super) fn nearest(crowd: &Crowd, observer: Observer) -> Option<Sighting<'_>> {
    let mut nearest: Option<Sighting<'_>> = None;
    each_enemy(crowd, observer, |Contact { square, .. }, slot| {
        let seen = Sighting { square, slot };
        nearest = Some(nearest.map_or(seen, |other| other.or_nearer(seen, &crowd.members)));
    });
    nearest
}

/// Gives each enemy in range once, with its slot where that lies in the index.
pub(super) fn each_enemy<'a>(
    crowd: &'a Crowd,
    observer: Observer,
    mut found: impl FnMut(Contact, &'a Slot),
) {
    for strip in observer.strips(crowd) {
        let sources = strip.sources();
        for source in observer.among(sources) {
            let apart = difference(sources, source, observer.x as u16, observer.y as u16);
            let square = square(apart, COARSE_SHIFT) as u32;
            if strip.owns_y(sources.ys[source])
                && square < observer.limit()
                && sources.marks[source] >> 8 != u16::from(observer.team)
            {
                let (at, slot) = ([sources.xs[source], sources.ys[source]], &sources.slots[source]);
                found(observer.contact(square, at, *slot), slot);
            }
        }
    }
}
