//! `Lookout`: the nearest enemy that a body has seen.

use instep_core::{Fx, Id};

/// The farthest that a [`Lookout`] sees, in metres.
pub const MAX_SIGHT: u8 = 8;
/// A distance is kept in sixteenths of a metre up to [`MAX_SIGHT`]. Beyond, it is its metres and this.
const FAR_OFFSET: i32 = 15 * MAX_SIGHT as i32;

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

    /// The enemy found by the last look. That entity may have been despawned since. In a game with
    /// `orders::Stances`, it can be beyond the lookout's range if the agent's weapon reaches it.
    #[doc(alias("enemy", "target"))]
    #[inline]
    pub fn rival(&self) -> Option<Id> {
        self.rival
    }

    /// Whether the last look found an enemy within `metres`, centre to centre. A distance beyond
    /// [`MAX_SIGHT`] is rounded down to whole metres, and to at most 135.
    #[inline]
    pub fn has_rival_within(&self, metres: Fx) -> bool {
        // Only the last comparison is left in a loop over many lookouts.
        let farthest =
            (metres.to_bits() >> 28).min((metres.to_bits() >> 32) + i64::from(FAR_OFFSET));
        self.rival.is_some() & (i64::from(self.distance_16ths) <= farthest)
    }

    /// Takes note of an enemy that was found in another way, however far off.
    #[doc(hidden)]
    pub fn notice(&mut self, rival: Id, distance: Fx) {
        let kept = (distance * 16).floor().min(distance.floor().saturating_add(FAR_OFFSET));
        (self.rival, self.distance_16ths) = (Some(rival), kept.clamp(0, u8::MAX.into()) as u8);
    }

    /// Forgets the enemy until the next look.
    pub fn forget(&mut self) {
        *self = Lookout::new(self.range);
    }
}
