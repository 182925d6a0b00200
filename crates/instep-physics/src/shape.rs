//! The shapes that an overlap or an area covers.

use instep_core::{Angle, Fx, Vec2};

/// A piece of the plane. Its lengths are in metres, and are clamped to
/// [`MAX_REACH`](crate::MAX_REACH).
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// A disc.
    Circle {
        /// Its centre.
        centre: Vec2,
        /// Its radius.
        radius: Fx,
    },
    /// A rectangle, which may be turned.
    Box {
        /// Its centre.
        centre: Vec2,
        /// Half its width and half its height, before it is turned.
        half_size: Vec2,
        /// How far it is turned about its centre.
        angle: Angle,
    },
    /// A slice of a disc.
    #[doc(alias("sector", "arc", "wedge"))]
    Cone {
        /// Its tip.
        apex: Vec2,
        /// The disc's radius.
        range: Fx,
        /// The way that it points.
        direction: Angle,
        /// How far it opens to each side. From half a turn on, it is the whole disc.
        half_angle: Angle,
    },
}

impl Shape {
    /// A disc.
    pub fn circle(centre: Vec2, radius: Fx) -> Shape {
        Shape::Circle { centre, radius }
    }

    /// The upright rectangle between two opposite corners.
    #[doc(alias("Aabb", "rectangle"))]
    pub fn between(corner: Vec2, opposite: Vec2) -> Shape {
        let half = (opposite - corner) / 2;
        let half_size = Vec2::new(half.x.abs(), half.y.abs());
        Shape::Box { centre: corner + half, half_size, angle: Angle::ZERO }
    }

    /// A slice of a disc, which opens by `half_angle` to each side of `direction`.
    pub fn cone(apex: Vec2, range: Fx, direction: Angle, half_angle: Angle) -> Shape {
        Shape::Cone { apex, range, direction, half_angle }
    }

    /// The same shape, turned about (0, 0) and then moved by `offset`.
    #[must_use]
    pub fn placed(mut self, offset: Vec2, turn: Angle) -> Shape {
        let (Shape::Circle { centre, .. }
        | Shape::Box { centre, .. }
        | Shape::Cone { apex: centre, .. }) = &mut self;
        *centre = offset + if turn == Angle::ZERO { *centre } else { centre.rotated(turn) };
        if let Shape::Box { angle, .. } | Shape::Cone { direction: angle, .. } = &mut self {
            *angle += turn;
        }
        self
    }

    /// A closed line round it, for the viewer.
    pub(crate) fn outline(self) -> Vec<Vec2> {
        const PIECES: u64 = 32;
        let arc = |centre: Vec2, radius: Fx, first: Angle, steps: u64| {
            let turn = move |piece| Angle::from_bits((steps * piece / PIECES) as u32);
            (0..=PIECES).map(move |piece| centre + (first + turn(piece)).direction() * radius)
        };
        match self {
            Shape::Circle { centre, radius } => arc(centre, radius, Angle::ZERO, 1 << 32).collect(),
            Shape::Box { centre, half_size, angle } => {
                let corner = |(x, y): (i32, i32)| Vec2::new(half_size.x * x, half_size.y * y);
                let signs = [(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)];
                signs.map(|signs| centre + corner(signs).rotated(angle)).to_vec()
            }
            Shape::Cone { apex, range, direction, half_angle } => {
                let half = half_angle.min(Angle::HALF_TURN);
                let rim = arc(apex, range, direction - half, 2 * u64::from(half.to_bits()));
                [apex].into_iter().chain(rim).chain([apex]).collect()
            }
        }
    }
}
