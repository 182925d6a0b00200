//! A cast, what it has met, and the contact that follows from the two.

use std::cmp::Ordering;

use instep_core::{Fx, Vec2};

use super::sieve::Friends;
use crate::geometry::{END, Path, Point, Rect, Touch, metres};
use crate::{Collider, Contact, Layers};

/// A ray or a sweep, with the options that only projectiles need.
#[derive(Clone, Copy)]
pub(crate) struct Cast {
    pub(crate) path: Path,
    pub(crate) layers: Layers,
    /// The radius that bodies are met with, in place of the path's.
    pub(crate) body_radius: i64,
    /// Whether bodies take their steps while the path is run.
    pub(crate) is_in_motion: bool,
    pub(crate) friends: Option<Friends>,
    /// The time at which the path stops.
    pub(crate) until: i64,
}

impl Cast {
    #[inline]
    pub(crate) fn new(from: Vec2, to: Vec2, radius: Fx, layers: Layers) -> Cast {
        let path = Path::new(from, to, radius);
        let (body_radius, friends) = (path.radius, None);
        Cast { path, layers, body_radius, is_in_motion: false, friends, until: END }
    }
}

/// What was met. A body is given by its way, as a path of its own radius.
#[derive(Clone, Copy)]
pub(super) enum Surface {
    Rect(Rect),
    Body(Path),
}

#[derive(Clone, Copy)]
pub(super) struct Met {
    pub(super) touch: Touch,
    pub(super) collider: Collider,
    pub(super) surface: Surface,
}

impl Met {
    /// The earlier comes first. Pieces of one collider that are met at one time are told apart by
    /// their place.
    #[inline]
    pub(super) fn order(&self, other: &Met) -> Ordering {
        let piece = |met: &Met| match met.surface {
            Surface::Rect(Rect { min, max }) => {
                (met.side().is_none(), [min.x, min.y, max.x, max.y])
            }
            Surface::Body(_) => (true, [0; 4]),
        };
        (self.touch.time.cmp(&other.touch.time))
            .then_with(|| self.collider.cmp(&other.collider))
            .then_with(|| piece(self).cmp(&piece(other)))
    }

    /// The side that was met, unless it was a corner or a curve.
    pub(super) fn side(&self) -> Option<[i8; 2]> {
        Some(self.touch.sides).filter(|[x, y]| (*x == 0) != (*y == 0))
    }

    pub(super) fn contact(&self, cast: &Cast) -> Contact {
        let (Cast { path, .. }, time) = (cast, self.touch.time);
        let centre = path.at(time);
        let (point, normal, is_ray) = match self.surface {
            Surface::Rect(rect) => {
                let (min, max) = (rect.min.to_vec2(), rect.max.to_vec2());
                let point = Vec2::new(centre.x.clamp(min.x, max.x), centre.y.clamp(min.y, max.y));
                let normal = match self.touch.sides {
                    [0, 0] if point == centre => way_out(&rect, path.from),
                    [0, 0] => (centre - point).with_length(Fx::ONE),
                    [x, y] if x == 0 || y == 0 => Vec2::from_ints(x.into(), y.into()),
                    [x, y] => Vec2::from_ints(x.into(), y.into()).with_length(Fx::ONE),
                };
                (point, normal, path.radius == 0)
            }
            Surface::Body(body) => {
                let (middle, radius) = (body.at(time), metres(body.radius));
                let ways = [centre - middle, -path.along.to_vec2()];
                let way = ways.into_iter().find(|way| *way != Vec2::ZERO);
                let normal = way.unwrap_or(Vec2::from_ints(1, 0)).with_length(Fx::ONE);
                let is_at_centre = cast.body_radius == 0 || middle.is_within(centre, radius);
                (if is_at_centre { centre } else { middle + normal * radius }, normal, false)
            }
        };
        let distance = path.along.to_vec2().length() * Fx::from_bits(time);
        let centre = if is_ray { point } else { centre };
        Contact { collider: self.collider, point, normal, centre, distance }
    }
}

/// The way that the nearest side faces, from inside.
fn way_out(rect: &Rect, from: Point) -> Vec2 {
    let (before, after) = (from - rect.min, rect.max - from);
    let sides = [(after.x, 1, 0), (after.y, 0, 1), (before.y, 0, -1)];
    let (_, x, y) = sides.into_iter().fold((before.x, -1, 0), Ord::min);
    Vec2::from_ints(x, y)
}
