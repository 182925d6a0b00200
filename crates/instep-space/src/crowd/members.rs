//! The index's copy of every body, and the units that it counts in.

use instep_core::Id;

use crate::Body;
use crate::point::{Point, SHIFT};

/// The index counts in fine units, of which a metre has this many.
pub(crate) const METRE: u32 = 128;
/// A place has this many bits that are finer still.
pub(super) const FINE_SHIFT: u32 = SHIFT - METRE.ilog2();

/// Every body and its `Id`, in storage order.
#[derive(Default)]
pub(crate) struct Members {
    pub(crate) ids: Vec<Id>,
    pub(crate) bodies: Vec<Body>,
}

instep_core::clone_fields!(Members { ids, bodies });

/// A body's index among the [`Members`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Slot(pub(crate) u32);

/// The greatest fine coordinates. A body off the map is filed at its edge.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits(pub(crate) u32, pub(crate) u32);

impl Limits {
    /// The greatest x and y on the map, in 2⁻¹⁶ m.
    pub(super) fn in_steps(self) -> [u32; 2] {
        [self.0, self.1].map(|limit| ((limit + 1) << FINE_SHIFT) - 1)
    }

    #[inline(always)]
    pub(crate) fn place(self, at: Point) -> (u32, u32) {
        let fine = |bits: i32, limit: u32| ((bits >> FINE_SHIFT).max(0) as u32).min(limit);
        (fine(at.x.0, self.0), fine(at.y.0, self.1))
    }
}

pub(crate) type Columns<'a> = (&'a [Id], &'a [Body]);

impl Members {
    pub(super) fn resize(&mut self, count: usize, (ids, bodies): Columns<'_>) {
        self.ids.resize(count, ids[0]);
        self.bodies.resize(count, bodies[0]);
    }

    #[inline(always)]
    pub(crate) fn id(&self, slot: Slot) -> Id {
        self.ids[slot.0 as usize]
    }

    #[inline(always)]
    pub(crate) fn body(&self, slot: Slot) -> &Body {
        &self.bodies[slot.0 as usize]
    }
}
