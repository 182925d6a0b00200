//! `Pace`: what speeds a mover up or slows it down for a while.

use instep_core::{Fx, Tick};

use crate::MAX_SPEED;

#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Scale {
    cause: u8,
    factor: Fx,
    until: Tick,
}

/// How a formation has a member walk.
#[doc(hidden)]
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Drill {
    pub limit: Option<Fx>,
    /// Whether it takes a straight way that is open, even where a bend would be quicker.
    pub goes_straight: bool,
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
    pub(crate) drill: Drill,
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

    /// Sets the highest speed, in metres per tick, whatever the ground and the scales allow. A formation
    /// keeps to its members' limits.
    pub fn set_limit(&mut self, limit: Option<Fx>) {
        self.limit = limit;
    }

    /// The highest speed, if one is set.
    pub fn limit(&self) -> Option<Fx> {
        self.limit
    }

    /// The speed that the ground, the scales, the limit and its formation allowed in the last Move phase.
    pub fn speed(&self) -> Fx {
        self.speed
    }

    #[doc(hidden)]
    #[inline]
    pub fn set_drill(&mut self, drill: Drill) {
        self.drill = drill;
    }

    /// What a speed would come to outside a formation.
    #[doc(hidden)]
    #[inline]
    pub fn own_speed(&self, unscaled: Fx) -> Fx {
        (unscaled * self.factor()).min(self.limit.unwrap_or(Fx::MAX)).clamp(Fx::ZERO, MAX_SPEED)
    }

    /// Drops the scales that have run out, and gives the speed for this tick.
    #[inline]
    pub(crate) fn apply(&mut self, unscaled: Fx, now: Tick) -> Fx {
        if !self.scales.is_empty() {
            self.scales.retain(|scale| now < scale.until);
        }
        self.speed =
            self.own_speed(unscaled).min(self.drill.limit.unwrap_or(Fx::MAX)).max(Fx::ZERO);
        self.speed
    }
}
