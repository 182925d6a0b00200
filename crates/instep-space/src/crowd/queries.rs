//! Exact spatial queries. No cap and no rounding reaches their results.

use instep_core::{Fx, Id, Vec2};

use super::{Crowd, Slot};
use crate::Body;
use crate::point::Point;

/// A body that a query found, as it was in the Sense phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Neighbour {
    /// Its entity.
    pub id: Id,
    /// The body.
    pub body: Body,
}

impl Crowd {
    /// The bodies whose centres are at most `radius` from a point and that pass a filter, by
    /// rising `Id`.
    pub fn within(
        &self,
        centre: Vec2,
        radius: Fx,
        filter: impl Fn(&Neighbour) -> bool,
    ) -> Vec<Neighbour> {
        let mut found: Vec<Neighbour> = self.inside(centre, radius).filter(filter).collect();
        found.sort_unstable_by_key(|neighbour| neighbour.id);
        found
    }

    /// Of those, the nearest; of several as near, the one with the lowest `Id`.
    pub fn nearest(
        &self,
        centre: Vec2,
        radius: Fx,
        filter: impl Fn(&Neighbour) -> bool,
    ) -> Option<Neighbour> {
        let mut window = Fx::ONE;
        loop {
            window = radius.min(window * 3);
            let found = self.inside(centre, window).filter(&filter);
            let nearest = found.min_by_key(|neighbour| {
                ((neighbour.body.at() - centre).length_key(), neighbour.id)
            });
            if nearest.is_some() || window == radius {
                return nearest;
            }
        }
    }

    fn inside(&self, centre: Vec2, radius: Fx) -> impl Iterator<Item = Neighbour> {
        self.slots_near(centre, radius.max(Fx::ZERO))
            .filter(move |&slot| centre.is_within(self.members.body(slot).at(), radius))
            .map(|slot| Neighbour { id: self.members.id(slot), body: *self.members.body(slot) })
    }

    /// Each body that may be within a square around a point, once.
    pub(super) fn slots_near(&self, centre: Vec2, radius: Fx) -> impl Iterator<Item = Slot> {
        let corner = Vec2::new(radius, radius);
        let [(left, top), (right, bottom)] =
            [centre - corner, centre + corner].map(|at| self.limits.place(Point::of(at)));
        self.strips_between(top, bottom).iter().flat_map(move |strip| {
            let owned = strip.all.between(left, right).filter(|&place| strip.owns(place));
            owned.map(|place| strip.all.slots[place])
        })
    }
}
