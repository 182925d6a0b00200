//! Where units stand, and rays cast against them.

use instep_core::{Component, Fx, Vec3};

use crate::{Trace, Unit};

/// The game's component that says where a breakable's units stand. It sits on the same entity as
/// the [`Breakable`](crate::Breakable), and is given no way to write levels.
///
/// A game has one layout type; make it an enum if its breakables have several forms.
pub trait Layout: Component + Clone + PartialEq {
    /// How many units there are. It may not change once they are laid out.
    fn count(&self) -> u32;

    /// The box that a unit fills. It is asked only about units below [`Layout::count`].
    fn bounds(&self, unit: Unit) -> Bounds;
}

/// An axis-aligned box. Its faces are part of it.
#[doc(alias = "Aabb")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The corner that is least on every axis.
    pub min: Vec3,
    /// The opposite corner.
    pub max: Vec3,
}

/// A box's face: its axis, and which way along it the face looks.
type Face = (usize, Fx);

impl Bounds {
    /// The middle of the box.
    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) * Fx::HALF
    }

    /// The fraction of the ray at which it enters, and by which face. From inside that is at once,
    /// by the nearest.
    fn entry(&self, from: Vec3, to: Vec3) -> Option<(Fx, Face)> {
        let [min, max, from, along] = [self.min, self.max, from, to - from].map(axes);
        let (mut enter, mut leave, mut face) = (Fx::ZERO, Fx::ONE, None);
        for axis in 0..3 {
            let (below, above) = (min[axis] - from[axis], max[axis] - from[axis]);
            if along[axis] == Fx::ZERO {
                if below > Fx::ZERO || above < Fx::ZERO {
                    return None;
                }
                continue;
            }
            let (near, far, facing) = if along[axis] > Fx::ZERO {
                (below, above, -Fx::ONE)
            } else {
                (above, below, Fx::ONE)
            };
            let near = near / along[axis];
            if near >= enter {
                (enter, face) = (near, Some((axis, facing)));
            }
            leave = leave.min(far / along[axis]);
        }
        let nearest = || {
            let depths = (0..3).flat_map(|axis| {
                [
                    (from[axis] - min[axis], (axis, -Fx::ONE)),
                    (max[axis] - from[axis], (axis, Fx::ONE)),
                ]
            });
            depths.min().map(|(_, face)| face)
        };
        if enter <= leave { Some((enter, face.or_else(nearest)?)) } else { None }
    }
}

fn axes(vector: Vec3) -> [Fx; 3] {
    [vector.x, vector.y, vector.z]
}

/// The first of `units` that the ray meets; of several at one point, the lowest.
pub(crate) fn cast(
    layout: &impl Layout,
    units: impl Iterator<Item = Unit>,
    from: Vec3,
    to: Vec3,
) -> Option<Trace> {
    let count = layout.count();
    let met = units.take_while(|unit| unit.0 < count).filter_map(|unit| {
        layout.bounds(unit).entry(from, to).map(|(share, face)| (share, unit, face))
    });
    let (share, unit, (axis, facing)) = met.min()?;
    let mut normal = [Fx::ZERO; 3];
    normal[axis] = facing;
    let mut point = axes(from + (to - from) * share);
    if share > Fx::ZERO {
        // The share is rounded, which would leave the point just short of the face.
        let bounds = layout.bounds(unit);
        point[axis] = axes(if facing < Fx::ZERO { bounds.min } else { bounds.max })[axis];
    }
    let [point, normal] = [point, normal].map(|[x, y, z]| Vec3::new(x, y, z));
    Some(Trace { unit, from, to, point, normal })
}
