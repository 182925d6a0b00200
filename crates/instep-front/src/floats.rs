//! A front end's floats, and their one way into a command.

use std::f64::consts::TAU;

use instep_core::{Angle, Fx, Vec2};

/// The nearest [`Fx`], to put a click or a stick's position in a command. A number that is too large
/// saturates, and NaN gives 0.
///
/// Floats differ between peers. That does no harm here, since every peer runs the command's bytes.
/// Never call this from a system, a validator or a bot.
#[doc(alias("from_f32", "from_float"))]
pub fn to_fx(number: f32) -> Fx {
    let bits = (f64::from(number) * Fx::ONE.to_bits() as f64).round() as i64;
    Fx::from_bits(bits.max(-Fx::MAX.to_bits()))
}

/// As [`to_fx`], for a point.
pub fn to_vec2([x, y]: [f32; 2]) -> Vec2 {
    Vec2::new(to_fx(x), to_fx(y))
}

/// As [`to_fx`], for radians from +x toward +y.
pub fn to_angle(radians: f32) -> Angle {
    let turns = (f64::from(radians) / TAU).fract();
    Angle::from_bits((turns * 2.0 * f64::from(Angle::HALF_TURN.to_bits())).round() as i64 as u32)
}

/// A rectangle on the map, in metres. Its edges are part of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    /// The least x and y.
    pub min: [f32; 2],
    /// The greatest x and y.
    pub max: [f32; 2],
}

impl Rect {
    /// The rectangle with these opposite corners, such as the two ends of a drag.
    pub fn between(a: [f32; 2], b: [f32; 2]) -> Rect {
        Rect { min: [a[0].min(b[0]), a[1].min(b[1])], max: [a[0].max(b[0]), a[1].max(b[1])] }
    }

    /// Whether it touches the box that reaches so far from a centre.
    #[inline]
    pub(crate) fn touches(&self, [x, y]: [f32; 2], [across, down]: [f32; 2]) -> bool {
        (x + across >= self.min[0])
            & (x - across <= self.max[0])
            & (y + down >= self.min[1])
            & (y - down <= self.max[1])
    }
}
