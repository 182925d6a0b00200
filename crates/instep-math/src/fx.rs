//! The fixed-point number.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, Sub, SubAssign};

use fixed::types::I32F32;

use crate::root;

pub(crate) const FRACTION_BITS: u32 = 32;

/// A signed fixed-point number with 32 whole and 32 fractional bits.
///
/// Operators saturate at ±[`Fx::MAX`] and round toward zero, so `(-a) * b == -(a * b)` and a
/// mirrored map is fair. Dividing by zero panics, as it does for integers. Use
/// [`Fx::checked_div`] where the divisor may be zero.
///
/// ```
/// # use instep_math as instep;
/// use instep::{Fx, fx};
///
/// assert_eq!(fx!(1.5) * fx!(-4), fx!(-6));
/// assert_eq!(Fx::MAX + Fx::ONE, Fx::MAX);
/// assert_eq!("6.25".parse::<Fx>().map(Fx::sqrt), Ok(fx!(2.5)));
/// ```
#[doc(alias("FP", "fixed", "float", "f32"))]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fx(I32F32);

/// An [`Fx`] from a decimal literal, read at compile time without floats.
#[macro_export]
macro_rules! fx {
    ($number:literal) => {
        const { $crate::Fx::literal(stringify!($number)) }
    };
}

impl Fx {
    /// 0.
    pub const ZERO: Fx = Fx::from_int(0);
    /// 0.5.
    pub const HALF: Fx = Fx::from_bits(1 << (FRACTION_BITS - 1));
    /// 1.
    pub const ONE: Fx = Fx::from_int(1);
    /// The step between two neighbouring values, 2⁻³².
    #[doc(alias = "EPSILON")]
    pub const DELTA: Fx = Fx::from_bits(1);
    /// The largest value, just under 2³¹. The smallest is `-Fx::MAX`.
    pub const MAX: Fx = Fx::from_bits(i64::MAX);

    #[doc(hidden)]
    pub const fn literal(text: &str) -> Fx {
        Fx::from_bits(I32F32::lit(text).to_bits())
    }

    /// The number `bits` × 2⁻³². `i64::MIN` becomes `-Fx::MAX`.
    #[inline]
    pub const fn from_bits(bits: i64) -> Fx {
        Fx(I32F32::from_bits(if bits == i64::MIN { -i64::MAX } else { bits }))
    }

    /// This number × 2³².
    #[inline]
    pub const fn to_bits(self) -> i64 {
        self.0.to_bits()
    }

    /// A whole number.
    #[inline]
    pub const fn from_int(whole: i32) -> Fx {
        Fx::from_bits((whole as i64) << FRACTION_BITS)
    }

    /// `numerator / denominator`, even where the two integers are too large for an `Fx`.
    #[inline]
    #[track_caller]
    pub fn ratio(numerator: i64, denominator: i64) -> Fx {
        Fx::saturate(quotient(numerator, denominator))
    }

    /// The greatest whole number that is not above this one.
    #[inline]
    pub const fn floor(self) -> i32 {
        (self.to_bits() >> FRACTION_BITS) as i32
    }

    /// The least whole number that is not below this one, at most `i32::MAX`.
    #[inline]
    pub const fn ceil(self) -> i32 {
        Fx::from_bits(-self.to_bits()).floor().saturating_neg()
    }

    /// The nearest whole number, halves away from zero.
    #[inline]
    pub fn round(self) -> i32 {
        let size = (self.abs() + Fx::HALF).floor();
        if self < Fx::ZERO { -size } else { size }
    }

    /// The absolute value.
    #[inline]
    pub const fn abs(self) -> Fx {
        Fx::from_bits(self.to_bits().abs())
    }

    /// The exact square root, rounded down.
    ///
    /// # Panics
    /// If the number is negative.
    #[inline]
    #[track_caller]
    pub fn sqrt(self) -> Fx {
        assert!(self >= Fx::ZERO, "square root of the negative number {self}");
        Fx::from_bits(root::wide((self.to_bits() as u128) << FRACTION_BITS) as i64)
    }

    /// The sum, or `None` if it overflows.
    #[inline]
    pub fn checked_add(self, other: Fx) -> Option<Fx> {
        Fx::exact(self.wide() + other.wide())
    }

    /// The difference, or `None` if it overflows.
    #[inline]
    pub fn checked_sub(self, other: Fx) -> Option<Fx> {
        Fx::exact(self.wide() - other.wide())
    }

    /// The product, or `None` if it overflows.
    #[inline]
    pub fn checked_mul(self, other: Fx) -> Option<Fx> {
        Fx::exact(rescale(self.wide() * other.wide()))
    }

    /// The quotient, or `None` if it overflows or `other` is zero.
    #[inline]
    pub fn checked_div(self, other: Fx) -> Option<Fx> {
        (other != Fx::ZERO).then(|| Fx::exact(quotient(self.to_bits(), other.to_bits())))?
    }

    /// The nearest float, for display. There is no conversion from a float, because floats can
    /// differ between peers.
    #[inline]
    pub fn to_f64(self) -> f64 {
        self.0.to_num()
    }

    #[inline]
    pub(crate) fn wide(self) -> i128 {
        i128::from(self.to_bits())
    }

    #[inline]
    pub(crate) fn saturate(bits: i128) -> Fx {
        Fx::exact(bits).unwrap_or(if bits < 0 { -Fx::MAX } else { Fx::MAX })
    }

    #[inline]
    fn exact(bits: i128) -> Option<Fx> {
        i64::try_from(bits).ok().filter(|&bits| bits != i64::MIN).map(Fx::from_bits)
    }
}

/// Brings a product of two numbers' bits back to scale, rounding toward zero.
#[inline]
pub(crate) fn rescale(product: i128) -> i128 {
    product / (1 << FRACTION_BITS)
}

#[inline]
#[track_caller]
fn quotient(numerator: i64, denominator: i64) -> i128 {
    assert!(denominator != 0, "division by zero");
    (i128::from(numerator) << FRACTION_BITS) / i128::from(denominator)
}

impl Add for Fx {
    type Output = Fx;
    #[inline]
    fn add(self, other: Fx) -> Fx {
        Fx::from_bits(self.to_bits().saturating_add(other.to_bits()))
    }
}

impl Sub for Fx {
    type Output = Fx;
    #[inline]
    fn sub(self, other: Fx) -> Fx {
        Fx::from_bits(self.to_bits().saturating_sub(other.to_bits()))
    }
}

impl Mul for Fx {
    type Output = Fx;
    #[inline]
    fn mul(self, other: Fx) -> Fx {
        Fx::saturate(rescale(self.wide() * other.wide()))
    }
}

impl Mul<i32> for Fx {
    type Output = Fx;
    #[inline]
    fn mul(self, whole: i32) -> Fx {
        Fx::from_bits(self.to_bits().saturating_mul(whole.into()))
    }
}

impl Div for Fx {
    type Output = Fx;
    #[inline]
    #[track_caller]
    fn div(self, other: Fx) -> Fx {
        Fx::ratio(self.to_bits(), other.to_bits())
    }
}

impl Div<i32> for Fx {
    type Output = Fx;
    #[inline]
    #[track_caller]
    fn div(self, whole: i32) -> Fx {
        assert!(whole != 0, "division by zero");
        Fx::from_bits(self.to_bits() / i64::from(whole))
    }
}

impl Rem for Fx {
    type Output = Fx;
    #[inline]
    #[track_caller]
    fn rem(self, other: Fx) -> Fx {
        assert!(other != Fx::ZERO, "division by zero");
        Fx::from_bits(self.to_bits() % other.to_bits())
    }
}

impl Neg for Fx {
    type Output = Fx;
    #[inline]
    fn neg(self) -> Fx {
        Fx(I32F32::from_bits(-self.to_bits()))
    }
}

macro_rules! assign {
    ($($trait:ident $method:ident $op:tt $other:ty;)*) => {$(
        impl $trait<$other> for Fx {
            #[inline]
            #[track_caller]
            fn $method(&mut self, other: $other) {
                *self = *self $op other;
            }
        }
    )*};
}

assign! {
    AddAssign add_assign + Fx;
    SubAssign sub_assign - Fx;
    MulAssign mul_assign * Fx;
    DivAssign div_assign / Fx;
    MulAssign mul_assign * i32;
    DivAssign div_assign / i32;
}

/// Saturates once, at the end, so the order of the terms cannot matter.
impl Sum for Fx {
    fn sum<I: Iterator<Item = Fx>>(terms: I) -> Fx {
        Fx::saturate(terms.map(Fx::wide).sum())
    }
}

impl From<i32> for Fx {
    #[inline]
    fn from(whole: i32) -> Fx {
        Fx::from_int(whole)
    }
}
