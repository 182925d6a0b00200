//! `Body`: a disc that stands on the map.

use instep_core::{Fx, Vec2, fx};

use crate::clearance::Size;
use crate::point::Point;

/// The largest radius of a body, in metres.
pub const MAX_RADIUS: Fx = fx!(1.5);

/// A radius is stored in 1/128 m. This many of an `Fx`'s bits are finer than that.
const FINE_BITS: u32 = 25;

/// The bit of a body's stance that says that it insists on passing.
pub(crate) const INSISTS: u8 = 1;

/// A disc on the map. Bodies push each other apart, and spatial queries find them.
#[doc(alias("Transform", "position", "Collider", "PhysicsBody"))]
#[instep_core::component("body")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Body {
    pub(crate) at: Point,
    /// The team. A [`Lookout`](crate::Lookout) takes bodies of other teams for enemies.
    pub team: u8,
    radius_128ths: u8,
    /// One bit, for the eighth of the compass that it is walking toward; none at rest.
    pub(crate) heading: u8,
    /// The lowest bit says whether it insists on passing. The rest count the ticks that a body
    /// without a mover has stood still.
    #[since(instep = 2)]
    pub(crate) stance: u8,
}

impl Body {
    /// A body. The position is stored in steps of 1/65,536 m. The radius is stored in steps of
    /// 1/128 m, and is clamped to [`MAX_RADIUS`].
    ///
    /// A body of up to 0.5 m radius fits through a gap of one cell. A larger body needs three cells.
    pub fn new(at: Vec2, radius: Fx, team: u8) -> Body {
        let radius = radius.clamp(Fx::ONE / 128, MAX_RADIUS);
        Body {
            at: Point::of(at),
            team,
            radius_128ths: (radius.to_bits() >> FINE_BITS) as u8,
            heading: 0,
            stance: 0,
        }
    }

    /// The position of the body's centre.
    #[inline(always)]
    pub fn at(&self) -> Vec2 {
        self.at.to_vec2()
    }

    /// Teleports the body. The position is rounded down to 1/65,536 m, and clamped to ±32,768 m on
    /// each axis.
    #[inline]
    pub fn set_at(&mut self, at: Vec2) {
        let at = Point::of(at);
        (self.at, self.stance) = (at, if at == self.at { self.stance } else { 0 });
    }

    /// The radius, in metres.
    #[inline]
    pub fn radius(&self) -> Fx {
        Fx::from_bits(i64::from(self.fine_radius()) << FINE_BITS)
    }

    /// Whether it walked in the last Move phase.
    #[inline]
    #[doc(hidden)]
    pub fn is_walking(&self) -> bool {
        self.heading != 0
    }

    #[inline]
    pub(crate) fn fine_radius(&self) -> u8 {
        Body::clamp_radius(self.radius_128ths)
    }

    #[inline(always)]
    pub(crate) fn clamp_radius(radius_128ths: u8) -> u8 {
        radius_128ths.min((MAX_RADIUS.to_bits() >> FINE_BITS) as u8)
    }

    /// From the lowest byte up: the team, the radius as it is stored, the heading and the stance.
    #[inline(always)]
    pub(crate) fn traits(&self) -> u32 {
        u32::from_le_bytes([self.team, self.radius_128ths, self.heading, self.stance])
    }

    #[inline]
    pub(crate) fn size(&self) -> Size {
        Body::size_of(self.radius_128ths)
    }

    #[inline(always)]
    pub(crate) fn size_of(radius_128ths: u8) -> Size {
        if radius_128ths <= 64 { Size::Small } else { Size::Large }
    }
}
