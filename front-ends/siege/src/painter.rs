//! Painting a sprite from simple figures, at any size.
//!
//! A sprite covers -1 to 1 on both axes, and faces +x. Its pixels hold three inks and an opacity,
//! and the shader gives each ink its colour.

use bevy::prelude::*;

/// How much of the shape's own colour, of white, and of wood.
pub(crate) type Ink = Vec3;

pub(crate) const TINT: Ink = Vec3::X;
pub(crate) const WHITE: Ink = Vec3::Y;
pub(crate) const WOOD: Ink = Vec3::Z;
pub(crate) const BLACK: Ink = Vec3::ZERO;

const OUTLINE: f32 = 0.06;

#[derive(Clone)]
pub(crate) struct Figure {
    /// One point, a line, or a convex polygon that goes round either way.
    points: Vec<Vec2>,
    /// How far it reaches beyond them.
    radius: f32,
}

pub(crate) fn disc(x: f32, y: f32, radius: f32) -> Figure {
    shape(&[(x, y)], radius)
}

pub(crate) fn shape(points: &[(f32, f32)], radius: f32) -> Figure {
    Figure { points: points.iter().map(|&point| point.into()).collect(), radius }
}

pub(crate) fn block((left, top): (f32, f32), (right, bottom): (f32, f32)) -> Figure {
    shape(&[(left, top), (right, top), (right, bottom), (left, bottom)], 0.0)
}

impl Figure {
    /// Negative inside.
    fn distance(&self, point: Vec2) -> f32 {
        let (mut nearest, mut turns) = (f32::MAX, 0.0);
        for (&from, &to) in self.points.iter().zip(self.points.iter().cycle().skip(1)) {
            let (edge, offset) = (to - from, point - from);
            let along = (offset.dot(edge) / edge.length_squared().max(1e-9)).clamp(0.0, 1.0);
            nearest = nearest.min(offset.distance(edge * along));
            turns += edge.perp_dot(offset).signum();
        }
        let is_inside = self.points.len() > 2 && f32::abs(turns) == self.points.len() as f32;
        (if is_inside { -nearest } else { nearest }) - self.radius
    }
}

struct Stroke {
    figure: Figure,
    ink: Ink,
    opacity: f32,
    blur: f32,
}

/// Figures, each over those before it.
#[derive(Default)]
pub(crate) struct Painting(Vec<Stroke>);

impl Painting {
    pub(crate) fn fill(self, figure: Figure, ink: Ink) -> Painting {
        self.wash(figure, ink, 1.0, 0.0)
    }

    /// With a dark edge.
    pub(crate) fn solid(self, figure: Figure, ink: Ink) -> Painting {
        let edge = Figure { radius: figure.radius + OUTLINE, ..figure.clone() };
        self.wash(edge, BLACK, 0.85, 0.0).fill(figure, ink)
    }

    pub(crate) fn shadow(self, figure: Figure) -> Painting {
        self.wash(figure, BLACK, 0.35, 0.3)
    }

    /// Lines from each point to the next.
    pub(crate) fn path(self, points: &[(f32, f32)], radius: f32, ink: Ink) -> Painting {
        points.windows(2).fold(self, |painting, ends| painting.fill(shape(ends, radius), ink))
    }

    pub(crate) fn wash(mut self, figure: Figure, ink: Ink, opacity: f32, blur: f32) -> Painting {
        self.0.push(Stroke { figure, ink, opacity, blur });
        self
    }

    /// Its pixels by rows, with the inks multiplied by the opacity.
    pub(crate) fn pixels(&self, side: u32) -> impl Iterator<Item = [u8; 4]> {
        let pixel = 2.0 / side as f32;
        (0..side * side).map(move |index| {
            let point = (UVec2::new(index % side, index / side).as_vec2() + 0.5) * pixel - 1.0;
            let colour = self.0.iter().fold(Vec4::ZERO, |under, stroke| {
                let cover = 0.5 - stroke.figure.distance(point) / stroke.blur.max(pixel);
                under.lerp(stroke.ink.extend(1.0), cover.clamp(0.0, 1.0) * stroke.opacity)
            });
            (colour * 255.0).round().to_array().map(|part| part as u8)
        })
    }
}
