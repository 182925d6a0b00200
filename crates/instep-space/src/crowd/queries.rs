//! Exact spatial queries. No cap and no rounding reaches their results.

use instep::{Fx, Id, Vec2};

use super::{Crowd, Slot, fine};
use crate::Body;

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
            let nearest = found
                .min_by_key(|neighbour| ((neighbour.body.at - centre).length_key(), neighbour.id));
            if nearest.is_some() || window == radius {
                return nearest;
            }
        }
    }

    fn inside(&self, centre: Vec2, radius: Fx) -> impl Iterator<Item = Neighbour> {
        let near = self.slots_near(centre, radius.max(Fx::ZERO)).map(|slot| self.member(slot));
        near.filter(move |(_, body)| centre.is_within(body.at, radius))
            .map(|&(id, body)| Neighbour { id, body })
    }

    /// Each body that may be within a square around a point, once.
    pub(super) fn slots_near(&self, centre: Vec2, radius: Fx) -> impl Iterator<Item = Slot> {
        let [left, right] = [centre.x - radius, centre.x + radius].map(|x| fine(x, self.limits.0));
        let [top, bottom] = [centre.y - radius, centre.y + radius].map(|y| fine(y, self.limits.1));
        self.strips_between(top, bottom).iter().flat_map(move |strip| {
            strip
                .all
                .between(left, right)
                .filter(|&place| strip.owns(strip.all.points[place]))
                .map(|place| strip.all.slots[place])
        })
    }
}
