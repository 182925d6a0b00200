//! `Pace`: what speeds a mover up or slows it down for a while.

use instep_core::{Fx, Tick};

#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Scale {
    cause: u8,
    factor: Fx,
    until: Tick,
}

/// Scales a mover's speed for a while, and leaves [`Mover::speed`](crate::Mover::speed) as it is. It
/// needs [`Locomotion`](crate::Locomotion).
///
/// A mover that its pace holds still does not count as stuck.
#[doc(alias("slow", "haste", "stun", "root", "SpeedMultiplier", "SpeedModifier"))]
#[instep_core::component("instep.pace")]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pace {
    /// By rising cause.
    scales: Vec<Scale>,
    limit: Option<Fx>,
    speed: Fx,
}

impl Pace {
    /// Multiplies the speed by `factor` in each tick before `until`. A negative factor counts as zero.
    ///
    /// `cause` is a number of your own for the spell or the aura. A scale replaces the earlier one with
    /// the same cause, and scales with different causes multiply.
    pub fn scale(&mut self, cause: u8, factor: Fx, until: Tick) {
        self.lift(cause);
        let place = self.scales.partition_point(|scale| scale.cause < cause);
        self.scales.insert(place, Scale { cause, factor, until });
    }

    /// Ends the scale with this cause early.
    pub fn lift(&mut self, cause: u8) {
        self.scales.retain(|scale| scale.cause != cause);
    }

    /// The product of the scales.
    pub fn factor(&self) -> Fx {
        self.scales.iter().fold(Fx::ONE, |product, scale| product * scale.factor.max(Fx::ZERO))
    }

    /// Sets the highest speed, in metres per tick, whatever the ground and the scales allow.
    pub fn set_limit(&mut self, limit: Option<Fx>) {
        self.limit = limit;
    }

    /// The highest speed, if one is set.
    pub fn limit(&self) -> Option<Fx> {
        self.limit
    }

    /// The speed that the ground, the scales and the limit allowed in the last Move phase.
    pub fn speed(&self) -> Fx {
        self.speed
    }

    /// Drops the scales that have run out, and gives the speed for this tick.
    #[inline]
    pub(crate) fn apply(&mut self, unscaled: Fx, now: Tick) -> Fx {
        self.scales.retain(|scale| now < scale.until);
        self.speed = (unscaled * self.factor()).min(self.limit.unwrap_or(Fx::MAX)).max(Fx::ZERO);
        self.speed
    }
}
