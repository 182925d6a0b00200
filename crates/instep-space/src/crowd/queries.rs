//! Exact spatial queries. No cap and no rounding reaches their results.

use instep_core::{Fx, Id, Vec2};

use super::index::Crowd;
use super::members::METRE;
use crate::Body;
use crate::point::Point;

/// The work of sorting one result, and of what the caller is likely to do with it.
const FOUND_WORK: u64 = 4;

/// A body that a query found, as it was in the Sense phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Neighbour {
    /// The body's entity.
    pub id: Id,
    /// The body.
    pub body: Body,
}

impl Crowd {
    /// The radius of the largest body.
    #[doc(hidden)]
    pub fn widest_radius(&self) -> Fx {
        Fx::ratio(self.reach.into(), (2 * METRE).into())
    }

    /// Every body, in storage order.
    #[doc(hidden)]
    pub fn indexed(&self) -> impl Iterator<Item = (Id, &Body)> {
        self.members.ids.iter().copied().zip(&self.members.bodies)
    }

    /// The same, from the chunk that started with this `Id` on. Empty if none did.
    #[doc(hidden)]
    pub fn indexed_from(&self, first: Id) -> (&[Id], &[Body]) {
        let slot = self.first_slot(first).min(self.members.ids.len());
        (&self.members.ids[slot..], &self.members.bodies[slot..])
    }

    /// The bodies that pass `filter` and whose centres are at most `radius` from `centre`, in `Id`
    /// order.
    #[doc(alias("OverlapCircle", "OverlapSphere", "range_query"))]
    pub fn within(
        &self,
        centre: Vec2,
        radius: Fx,
        filter: impl Fn(&Neighbour) -> bool,
    ) -> Vec<Neighbour> {
        let mut found: Vec<Neighbour> =
            self.inside(centre, radius, |_| true).filter(filter).collect();
        self.meter.charge(FOUND_WORK * found.len() as u64);
        found.sort_unstable_by_key(|neighbour| neighbour.id);
        found
    }

    /// The nearest of the bodies that [`Crowd::within`] would return. A tie goes to the lowest `Id`.
    pub fn nearest(
        &self,
        centre: Vec2,
        radius: Fx,
        filter: impl Fn(&Neighbour) -> bool,
    ) -> Option<Neighbour> {
        let mut window = Fx::ONE;
        loop {
            window = radius.min(window * 3);
            let found = self.inside(centre, window, |_| true).filter(&filter);
            let nearest = found.min_by_key(|neighbour| {
                ((neighbour.body.at() - centre).length_key(), neighbour.id)
            });
            if nearest.is_some() || window == radius {
                return nearest;
            }
        }
    }

    /// A cheap test that is false for most bodies with no enemy within a radius.
    pub(crate) fn may_have_enemy(&self, own: &Body, radius: Fx) -> bool {
        let corner = Vec2::new(radius, radius);
        let [(left, top), (right, bottom)] =
            [own.at() - corner, own.at() + corner].map(|at| self.limits.place(Point::of(at)));
        let strips = self.strips_between(top, bottom);
        self.meter.charge(strips.len() as u64 * (1 + u64::from(right.abs_diff(left) / METRE / 64)));
        let mut blocks = strips.iter().flat_map(|strip| strip.teams_between(left, right));
        blocks.any(|teams| teams.has_other_than(own.team))
    }

    pub(crate) fn inside(
        &self,
        centre: Vec2,
        radius: Fx,
        has_team: impl Fn(u8) -> bool + Copy,
    ) -> impl Iterator<Item = Neighbour> {
        if self.meter.is_on() {
            let candidates = self.candidates(centre, radius.max(Fx::ZERO));
            self.meter.charge(candidates.map(|(_, places)| 1 + places.len() as u64).sum());
        }
        self.slots_near(centre, radius.max(Fx::ZERO), has_team)
            .filter(move |&slot| centre.is_within(self.members.body(slot).at(), radius))
            .map(|slot| Neighbour { id: self.members.id(slot), body: *self.members.body(slot) })
    }
}
