//! Angles and trigonometry, from integers only.

use std::ops::{Add, AddAssign, Neg, Sub, SubAssign};

use crate::Fx;

/// The series below work with this many fractional bits.
const PRECISION: u32 = 60;
const ONE: i128 = 1 << PRECISION;
const TAU: i128 = 0x6487_ED51_10B4_611A;
const QUARTER: u32 = 1 << 30;

/// A direction, measured from the x axis toward the y axis. A full turn has 2³² steps, and sums
/// wrap around.
///
/// Sine and cosine are within one [`Fx::DELTA`] of the true value, exact on the axes, and exactly
/// symmetric.
#[doc(alias("rotation", "heading", "radians"))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Angle(u32);

impl Angle {
    /// Toward positive x.
    pub const ZERO: Angle = Angle(0);
    /// Toward positive y.
    pub const QUARTER_TURN: Angle = Angle(QUARTER);
    /// Toward negative x.
    pub const HALF_TURN: Angle = Angle(2 * QUARTER);

    /// The angle of `steps` × 2⁻³² turns.
    pub const fn from_bits(steps: u32) -> Angle {
        Angle(steps)
    }

    /// The number of 2⁻³² turns.
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// An angle from degrees, of any size and sign, to the nearest step. So −30° is 330°.
    pub fn from_degrees(degrees: Fx) -> Angle {
        let steps = ((degrees.to_bits().unsigned_abs() + 180) / 360) as u32;
        Angle(if degrees < Fx::ZERO { steps.wrapping_neg() } else { steps })
    }

    /// The degrees, from −180 up to but not including 180.
    pub fn to_degrees(self) -> Fx {
        Fx::from_bits(i64::from(self.0 as i32) * 360)
    }

    /// The sine.
    pub fn sin(self) -> Fx {
        let in_half = self.0 % (2 * QUARTER);
        let size = first_quadrant_sine(in_half.min(2 * QUARTER - in_half));
        if self.0 < 2 * QUARTER { size } else { -size }
    }

    /// The cosine.
    pub fn cos(self) -> Fx {
        (self + Angle::QUARTER_TURN).sin()
    }

    /// The angle of the point (`x`, `y`), to the nearest step. Zero for the origin.
    pub fn atan2(y: Fx, x: Fx) -> Angle {
        let (across, up) = (x.abs().wide(), y.abs().wide());
        let in_quadrant = if up <= across {
            octant_angle(up, across)
        } else {
            QUARTER - octant_angle(across, up)
        };
        let in_half = Angle(if x < Fx::ZERO { 2 * QUARTER - in_quadrant } else { in_quadrant });
        if y < Fx::ZERO { -in_half } else { in_half }
    }
}

/// Taylor's series by Horner's rule. The first term left out is below 2⁻⁴⁴.
fn first_quadrant_sine(steps: u32) -> Fx {
    let radians = (i128::from(steps) * TAU) >> 32;
    let square = (radians * radians) >> PRECISION;
    let mut factor = ONE;
    for term in (1..=8).rev() {
        let product = ((square * factor) >> PRECISION) as i64;
        factor = ONE - i128::from(product / (2 * term * (2 * term + 1)));
    }
    let shift = 2 * PRECISION - 32;
    Fx::from_bits(((radians * factor + (1 << (shift - 1))) >> shift) as i64)
}

/// The steps of `atan(small / large)`, at most an eighth of a turn.
fn octant_angle(small: i128, large: i128) -> u32 {
    if small == 0 {
        0
    } else if 12 * small <= 5 * large {
        arctangent((small << PRECISION) / large)
    } else {
        // Measured back from the diagonal, the tangent is small again and the series is short.
        QUARTER / 2 - arctangent(((large - small) << PRECISION) / (large + small))
    }
}

/// Gregory's series, for tangents up to 5/12.
fn arctangent(tangent: i128) -> u32 {
    let square = (tangent * tangent) >> PRECISION;
    let mut factor = 0;
    for term in (0..16).rev() {
        factor = i128::from(ONE as i64 / (2 * term + 1)) - ((square * factor) >> PRECISION);
    }
    let radians = (tangent * factor) >> PRECISION;
    (((radians << 32) + TAU / 2) / TAU) as u32
}

impl Add for Angle {
    type Output = Angle;
    fn add(self, other: Angle) -> Angle {
        Angle(self.0.wrapping_add(other.0))
    }
}

impl Sub for Angle {
    type Output = Angle;
    fn sub(self, other: Angle) -> Angle {
        Angle(self.0.wrapping_sub(other.0))
    }
}

impl Neg for Angle {
    type Output = Angle;
    fn neg(self) -> Angle {
        Angle(self.0.wrapping_neg())
    }
}

impl AddAssign for Angle {
    fn add_assign(&mut self, other: Angle) {
        *self = *self + other;
    }
}

impl SubAssign for Angle {
    fn sub_assign(&mut self, other: Angle) {
        *self = *self - other;
    }
}
