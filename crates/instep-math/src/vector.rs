//! Vectors in the plane and in space.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use crate::fx::rescale;
use crate::{Angle, Fx, root};

macro_rules! vector {
    ($(#[$doc:meta])* $name:ident { $($axis:ident),+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name {
            $(#[doc = concat!("The ", stringify!($axis), " coordinate.")] pub $axis: Fx,)+
        }

        impl $name {
            /// The origin.
            pub const ZERO: $name = $name { $($axis: Fx::ZERO),+ };

            /// A vector from its coordinates.
            #[inline]
            pub const fn new($($axis: Fx),+) -> $name {
                $name { $($axis),+ }
            }

            /// A vector from whole coordinates.
            #[inline]
            pub const fn from_ints($($axis: i32),+) -> $name {
                $name { $($axis: Fx::from_int($axis)),+ }
            }

            /// The dot product. It saturates once, after the terms are summed.
            #[inline]
            pub fn dot(self, other: $name) -> Fx {
                Fx::saturate(0 $(+ rescale(self.$axis.wide() * other.$axis.wide()))+)
            }

            /// The exact length, rounded down.
            #[doc(alias = "magnitude")]
            #[inline]
            pub fn length(self) -> Fx {
                Fx::saturate(root::wide(self.length_key()).into())
            }

            /// The exact distance to `other`, rounded down.
            #[inline]
            pub fn distance(self, other: $name) -> Fx {
                (other - self).length()
            }

            /// Whether `other` is at most `radius` away. It is exact, and needs no square root.
            #[inline]
            pub fn is_within(self, other: $name, radius: Fx) -> bool {
                radius >= Fx::ZERO && (other - self).length_key() <= square(radius)
            }

            /// The squared length × 2⁶⁴. Use it to compare lengths exactly, without a square root.
            #[doc(alias("length_squared", "sqrMagnitude"))]
            #[inline]
            pub fn length_key(self) -> u128 {
                0 $(+ square(self.$axis))+
            }

            /// This vector scaled to `length`, accurate to one part in 2²⁸. The zero vector stays zero.
            #[doc(alias("normalize", "normalized"))]
            #[inline]
            pub fn with_length(self, length: Fx) -> $name {
                self.scaled(length, root::narrow)
            }

            #[inline(always)]
            fn scaled(self, length: Fx, root: impl FnOnce(u64) -> u64) -> $name {
                let used = 0 $(| self.$axis.to_bits().unsigned_abs())+;
                if used == 0 {
                    return $name::ZERO;
                }
                // Scaled to 30 bits, everything below fits machine words.
                $(let $axis = (self.$axis.to_bits().unsigned_abs() << used.leading_zeros()) >> 34;)+
                let norm = root(0 $(+ $axis * $axis)+);
                $name {
                    $($axis: Fx::from_bits((($axis << 32) / norm) as i64 * self.$axis.to_bits().signum())
                        * length),+
                }
            }

            /// This vector, shortened to `limit` if it is longer. The result is never longer than `limit`.
            #[doc(alias("clamp_length_max", "ClampMagnitude"))]
            #[inline]
            pub fn at_most(self, limit: Fx) -> $name {
                let root_rounded_up = |square: u64| root::narrow(square - 1) + 1;
                if $name::ZERO.is_within(self, limit) { self } else { self.scaled(limit, root_rounded_up) }
            }
        }

        impl Add for $name {
            type Output = $name;
            #[inline]
            fn add(self, other: $name) -> $name {
                $name { $($axis: self.$axis + other.$axis),+ }
            }
        }

        impl Sub for $name {
            type Output = $name;
            #[inline]
            fn sub(self, other: $name) -> $name {
                $name { $($axis: self.$axis - other.$axis),+ }
            }
        }

        impl AddAssign for $name {
            #[inline]
            fn add_assign(&mut self, other: $name) {
                *self = *self + other;
            }
        }

        impl SubAssign for $name {
            #[inline]
            fn sub_assign(&mut self, other: $name) {
                *self = *self - other;
            }
        }

        impl Neg for $name {
            type Output = $name;
            #[inline]
            fn neg(self) -> $name {
                $name { $($axis: -self.$axis),+ }
            }
        }

        impl<K: Copy> Mul<K> for $name where Fx: Mul<K, Output = Fx> {
            type Output = $name;
            #[inline]
            fn mul(self, factor: K) -> $name {
                $name { $($axis: self.$axis * factor),+ }
            }
        }

        impl<K: Copy> Div<K> for $name where Fx: Div<K, Output = Fx> {
            type Output = $name;
            #[inline]
            #[track_caller]
            fn div(self, divisor: K) -> $name {
                $name { $($axis: self.$axis / divisor),+ }
            }
        }

        /// Saturates once, at the end, so the order of the terms cannot matter.
        impl Sum for $name {
            fn sum<I: Iterator<Item = $name>>(terms: I) -> $name {
                $(let mut $axis = 0;)+
                for term in terms {
                    $($axis += term.$axis.wide();)+
                }
                $name { $($axis: Fx::saturate($axis)),+ }
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple("")$(.field(&self.$axis))+.finish()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(self, f)
            }
        }
    };
}

vector! {
    /// A point or a direction in the plane.
    #[doc(alias("Vector2", "FPVector2"))]
    Vec2 { x, y }
}

vector! {
    /// A point or a direction in space.
    #[doc(alias("Vector3", "FPVector3"))]
    Vec3 { x, y, z }
}

#[inline]
fn square(number: Fx) -> u128 {
    (number.wide() * number.wide()) as u128
}

/// `a·d − b·c`, saturated once.
#[inline]
fn determinant(a: Fx, b: Fx, c: Fx, d: Fx) -> Fx {
    Fx::saturate(rescale(a.wide() * d.wide() - b.wide() * c.wide()))
}

impl Angle {
    /// The unit vector that points this way.
    pub fn direction(self) -> Vec2 {
        Vec2::new(self.cos(), self.sin())
    }
}

impl Vec2 {
    /// The 2D cross product. It is positive when `other` lies at a greater angle, by less than half a
    /// turn.
    #[doc(alias = "perp_dot")]
    #[inline]
    pub fn cross(self, other: Vec2) -> Fx {
        determinant(self.x, self.y, other.x, other.y)
    }

    /// The angle from the x axis. Zero for the zero vector.
    pub fn angle(self) -> Angle {
        Angle::atan2(self.y, self.x)
    }

    /// This vector rotated by `angle`.
    pub fn rotated(self, angle: Angle) -> Vec2 {
        let (sin, cos) = (angle.sin(), angle.cos());
        Vec2::new(determinant(self.x, self.y, sin, cos), determinant(self.x, -self.y, cos, sin))
    }

    /// This point at height `z`.
    #[inline]
    pub const fn extend(self, z: Fx) -> Vec3 {
        Vec3::new(self.x, self.y, z)
    }
}

impl Vec3 {
    /// The cross product.
    #[inline]
    pub fn cross(self, other: Vec3) -> Vec3 {
        Vec3::new(
            determinant(self.y, self.z, other.y, other.z),
            determinant(self.z, self.x, other.z, other.x),
            determinant(self.x, self.y, other.x, other.y),
        )
    }

    /// This point without its height.
    #[inline]
    pub const fn truncate(self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }
}
