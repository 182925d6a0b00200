//! A number in half the bytes of an `Fx`, for what every agent holds.

use std::fmt;

use super::duplicate::plain;
use super::reader::{Malformed, Reader};
use super::shape::{Kind, Shape, Shaper};
use super::traits::Sink;
use crate::versions::Versions;
use crate::{Fx, State};

/// A number with 16 whole and 16 fractional bits. It is shown, and edited, as an `Fx` is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ShortFx(pub i32);

impl ShortFx {
    /// The bits after the point.
    pub const FRACTION_BITS: u32 = 16;

    /// The greatest that is not above `number`, so that whole parts agree. It saturates.
    #[inline(always)]
    pub fn floor_of(number: Fx) -> ShortFx {
        let bits = number.to_bits() >> ShortFx::FRACTION_BITS;
        ShortFx(bits.clamp(i32::MIN.into(), i32::MAX.into()) as i32)
    }

    /// The same number.
    #[inline(always)]
    pub fn to_fx(self) -> Fx {
        Fx::from_bits(i64::from(self.0) << ShortFx::FRACTION_BITS)
    }
}

impl fmt::Debug for ShortFx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_fx().fmt(f)
    }
}

plain!(ShortFx);

#[diagnostic::do_not_recommend]
impl State for ShortFx {
    #[inline(always)]
    fn size(version: Versions) -> Option<usize> {
        i32::size(version)
    }

    fn shape(_: Shaper<'_>) -> Shape {
        Shape::new(Kind::ShortFx)
    }

    #[inline(always)]
    fn encode(&self, out: &mut impl Sink) {
        self.0.encode(out);
    }

    #[inline(always)]
    fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
        i32::decode(from).map(ShortFx)
    }
}
