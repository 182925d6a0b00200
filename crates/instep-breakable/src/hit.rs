//! What strikes a unit, and which row of its table answers.

use instep_core::{Fx, Vec3};

use crate::Unit;

/// A kind of hit, such as a blow or a fire. The game numbers its kinds, and names them for its
/// tables with [`Breakables::kind`](crate::Breakables::kind).
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HitKind(pub u8);

/// An impact on a unit. The default has no place and no strength, for a raise with no such cause.
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hit {
    /// Where it lands.
    pub point: Vec3,
    /// Which way it travels.
    pub direction: Vec3,
    /// How hard it is, on the scale of the game's tables.
    pub strength: Fx,
    /// What it is.
    pub kind: HitKind,
}

/// A row of a response table. [`Definition::response_name`](crate::Definition::response_name)
/// gives its name, by which a front end can choose a sound.
///
/// It is valid for one version of one table. [`Definition::response`](crate::Definition::response)
/// finds it again from its name.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Response(pub(crate) u8);

impl Response {
    pub(crate) fn index(self) -> usize {
        self.0.into()
    }
}

/// Where a ray met a unit: from [`Breakable::cast`](crate::Breakable::cast), or from the game's
/// own collision code.
#[doc(alias("RaycastHit", "RayHit"))]
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trace {
    /// The unit that it met.
    pub unit: Unit,
    /// Where the ray began.
    pub from: Vec3,
    /// Where it would have ended.
    pub to: Vec3,
    /// The point of impact.
    pub point: Vec3,
    /// The way that the surface faces there.
    pub normal: Vec3,
}

impl Trace {
    /// A hit at the point of impact. Its direction has length 1: along the ray, or against the
    /// normal if the ray has no length.
    pub fn hit(&self, strength: Fx, kind: HitKind) -> Hit {
        let along = if self.from == self.to { -self.normal } else { self.to - self.from };
        Hit { point: self.point, direction: along.with_length(Fx::ONE), strength, kind }
    }
}
