//! `Lookout`: the nearest enemy that a body has seen.

use instep_core::{Fx, Id};

/// The farthest that a [`Lookout`] sees, in metres.
pub const MAX_SIGHT: u8 = 8;

/// Target acquisition: makes a [`Body`](crate::Body) find its nearest enemy, once every 8 ticks.
///
/// An enemy, or *rival*, is any body of another team. A lookout costs far less than a
/// [`Crowd`](crate::Crowd) query, and is less exact. Where more than eight bodies share half a square
/// metre, it considers eight of them. Walls and footprints hide an enemy, and water does not.
#[doc(alias("sensor", "perception", "TargetAcquisition", "NearestEnemy"))]
#[instep_core::component("lookout")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lookout {
    pub(crate) rival: Option<Id>,
    /// How far the lookout sees, in metres, up to [`MAX_SIGHT`].
    pub range: u8,
    pub(crate) distance_16ths: u8,
}

impl Lookout {
    /// A lookout that has seen nobody yet.
    pub fn new(range: u8) -> Lookout {
        Lookout { range, rival: None, distance_16ths: 0 }
    }

    /// The enemy found by the last look. That entity may have been despawned since.
    #[doc(alias("enemy", "target"))]
    #[inline]
    pub fn rival(&self) -> Option<Id> {
        self.rival
    }

    /// Whether the last look found an enemy within `metres`, centre to centre.
    #[inline]
    pub fn has_rival_within(&self, metres: Fx) -> bool {
        self.rival.is_some() & (Fx::from_bits(i64::from(self.distance_16ths) << 28) <= metres)
    }

    /// Forgets the enemy until the next look.
    pub fn forget(&mut self) {
        *self = Lookout::new(self.range);
    }
}
