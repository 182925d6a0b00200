//! Our pictures, seen from above. A soldier's body has a radius of a half.

use std::f32::consts::TAU;

use bevy::asset::RenderAssetUsages;
use bevy::image::ImageSampler;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};

use crate::painter::{BLACK, Painting, TINT, WHITE, WOOD, block, disc, shape};

const SIDE: u32 = 96;
/// The side, and its halves down to 3 pixels.
const SIZES: u32 = 6;

macro_rules! arts {
    ($($name:ident),*) => {
        /// A sprite. Its number is its layer in the texture.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Art { $($name),* }

        const ALL: &[Art] = &[$(Art::$name),*];
    };
}

arts!(
    Swordsman, Archer, Sapper, Healer, Knight, Catapult, Boat, Hawk, Tower, Arrow, Boulder, Stone,
    Gate, Glass, Cracks, Rubble, Tree, Flag, Smoke, Fallen
);

impl Art {
    /// A scenario can name any kind of soldier, and one that we do not know has a sword.
    pub(crate) fn of_soldier(kind: &str) -> Art {
        match kind {
            "archer" => Art::Archer,
            "sapper" => Art::Sapper,
            "healer" => Art::Healer,
            "knight" => Art::Knight,
            "catapult" => Art::Catapult,
            "boat" => Art::Boat,
            "hawk" => Art::Hawk,
            _ => Art::Swordsman,
        }
    }

    fn painting(self) -> Painting {
        let blank = Painting::default;
        let body =
            |under: Painting| under.solid(shape(&[(-0.04, -0.14), (-0.04, 0.14)], 0.38), TINT);
        let on_foot = || blank().shadow(disc(0.0, 0.0, 0.68));
        let head = || disc(0.06, 0.0, 0.15);
        match self {
            Art::Swordsman => {
                body(on_foot().solid(shape(&[(0.1, 0.4), (0.88, 0.24)], 0.05), WHITE))
                    .solid(shape(&[(0.44, -0.1), (0.24, -0.48)], 0.1), TINT * 0.6 + WHITE * 0.3)
                    .solid(head(), WHITE * 0.6 + TINT * 0.4)
            }
            Art::Archer => {
                let bow = [(0.36, -0.66), (0.64, -0.34), (0.74, 0.0), (0.64, 0.34), (0.36, 0.66)];
                body(on_foot().path(&bow, 0.11, BLACK).path(&bow, 0.065, WOOD + WHITE * 0.3))
                    .solid(head(), TINT * 0.5)
            }
            Art::Sapper => body(on_foot().solid(shape(&[(0.0, 0.36), (0.7, 0.2)], 0.05), WOOD))
                .solid(block((0.56, -0.06), (0.84, 0.44)), WHITE * 0.55)
                .solid(head(), WOOD),
            Art::Healer => body(on_foot())
                .fill(block((-0.3, -0.09), (0.22, 0.09)), WHITE)
                .fill(block((-0.13, -0.26), (0.05, 0.26)), WHITE),
            Art::Knight => blank()
                .shadow(shape(&[(-0.45, 0.0), (0.4, 0.0)], 0.4))
                .solid(shape(&[(0.3, 0.0), (0.68, 0.0)], 0.11), WOOD * 0.8)
                .solid(shape(&[(-0.52, 0.0), (0.14, 0.0)], 0.26), TINT * 0.8)
                .solid(shape(&[(-0.3, 0.3), (0.9, 0.2)], 0.03), WHITE)
                .solid(shape(&[(-0.14, -0.13), (-0.14, 0.13)], 0.2), TINT)
                .solid(disc(-0.1, 0.0, 0.13), WHITE),
            Art::Catapult => blank()
                .shadow(block((-0.7, -0.6), (0.7, 0.6)))
                .solid(block((0.2, -0.62), (0.52, 0.62)), WOOD * 0.5)
                .solid(block((-0.52, -0.62), (-0.2, 0.62)), WOOD * 0.5)
                .solid(block((-0.62, -0.42), (0.62, 0.42)), TINT)
                .solid(shape(&[(0.5, 0.0), (-0.6, 0.0)], 0.08), WOOD)
                .solid(disc(-0.66, 0.0, 0.19), WHITE * 0.7),
            Art::Boat => {
                let hull = [(0.84, 0.0), (0.3, 0.3), (-0.7, 0.24), (-0.7, -0.24), (0.3, -0.3)];
                blank()
                    .wash(shape(&hull, 0.12), WHITE, 0.35, 0.15)
                    .solid(shape(&hull, 0.03), WOOD)
                    .solid(
                        shape(&[(-0.16, -0.52), (0.24, -0.2), (0.24, 0.2), (-0.16, 0.52)], 0.02),
                        TINT,
                    )
            }
            Art::Hawk => blank()
                .solid(shape(&[(0.3, 0.0), (-0.2, 0.88), (-0.14, 0.0)], 0.03), TINT)
                .solid(shape(&[(0.3, 0.0), (-0.2, -0.88), (-0.14, 0.0)], 0.03), TINT)
                .solid(shape(&[(0.46, 0.0), (-0.52, 0.1), (-0.52, -0.1)], 0.05), WHITE),
            Art::Tower => {
                let wall =
                    blank().shadow(disc(0.08, 0.08, 0.76)).solid(disc(0.0, 0.0, 0.66), WHITE * 0.5);
                let merlon = |number| Vec2::from_angle(number as f32 * TAU / 10.0) * 0.56;
                (0..10)
                    .map(merlon)
                    .fold(wall, |wall, at| wall.fill(disc(at.x, at.y, 0.1), WHITE * 0.8))
                    .solid(disc(0.0, 0.0, 0.36), TINT * 0.8)
                    .fill(disc(-0.06, -0.06, 0.2), TINT)
            }
            Art::Arrow => blank()
                .solid(shape(&[(-0.8, 0.0), (0.6, 0.0)], 0.045), WOOD * 0.4 + WHITE * 0.75)
                .fill(shape(&[(0.95, 0.0), (0.55, 0.17), (0.55, -0.17)], 0.0), WHITE)
                .fill(shape(&[(-0.4, 0.0), (-0.92, 0.18), (-0.92, -0.18)], 0.0), TINT),
            Art::Boulder => blank()
                .solid(disc(0.0, 0.0, 0.8), WHITE * 0.5)
                .fill(disc(-0.2, -0.2, 0.42), WHITE * 0.72),
            Art::Stone => blank()
                .fill(block((-2.0, -2.0), (2.0, 2.0)), TINT * 0.42)
                .fill(block((-0.92, -0.92), (0.92, -0.06)), TINT)
                .fill(block((-0.92, 0.06), (-0.06, 0.86)), TINT * 0.88)
                .fill(block((0.06, 0.06), (0.92, 0.86)), TINT * 0.95),
            Art::Gate => blank()
                .fill(block((-2.0, -2.0), (2.0, 2.0)), WOOD * 0.4)
                .fill(block((-0.9, -0.92), (0.9, -0.08)), WOOD)
                .fill(block((-0.9, 0.08), (0.9, 0.92)), WOOD * 0.88)
                .fill(block((-0.22, -2.0), (0.22, 2.0)), TINT),
            Art::Glass => blank()
                .wash(block((-2.0, -2.0), (2.0, 2.0)), TINT * 0.4 + WHITE * 0.6, 0.7, 0.0)
                .fill(shape(&[(-0.5, 0.4), (0.4, -0.5)], 0.07), WHITE),
            Art::Cracks => blank()
                .path(
                    &[(-0.9, -0.6), (-0.3, -0.3), (0.0, 0.1), (0.5, 0.25), (0.85, 0.8)],
                    0.09,
                    BLACK,
                )
                .path(
                    &[(0.6, -0.9), (0.35, -0.3), (0.0, 0.1), (-0.2, 0.55), (-0.6, 0.85)],
                    0.08,
                    BLACK,
                ),
            Art::Rubble => {
                [(-0.45, -0.4, 0.24), (0.4, -0.2, 0.3), (-0.2, 0.45, 0.2), (0.5, 0.6, 0.14)]
                    .into_iter()
                    .fold(blank().shadow(disc(0.0, 0.0, 0.8)), |heap, (x, y, size)| {
                        heap.solid(disc(x, y, size), TINT)
                    })
            }
            Art::Tree => {
                let clumps = [(0.28, 0.2), (-0.2, 0.32), (0.24, -0.26), (-0.3, -0.14)];
                let under = blank().shadow(disc(0.12, 0.14, 0.72));
                clumps
                    .into_iter()
                    .fold(under, |tree, (x, y)| {
                        tree.fill(disc(x, y, 0.42), TINT * (0.7 - 0.35 * (x + y)))
                    })
                    .wash(disc(-0.16, -0.2, 0.3), TINT, 0.9, 0.12)
            }
            Art::Flag => blank()
                .solid(shape(&[(0.0, 0.0), (0.0, -0.9)], 0.035), WHITE)
                .solid(shape(&[(0.05, -0.9), (0.7, -0.66), (0.05, -0.42)], 0.0), TINT),
            Art::Smoke => blank().wash(disc(0.0, 0.0, 0.55), TINT, 1.0, 0.9),
            Art::Fallen => blank()
                .wash(disc(0.0, 0.0, 0.55), BLACK, 0.3, 0.5)
                .fill(shape(&[(-0.3, 0.0), (0.15, 0.0)], 0.22), TINT * 0.55)
                .fill(disc(0.46, 0.06, 0.16), WHITE * 0.5),
        }
    }
}

/// Every sprite, each painted at every size so that none shimmers from afar.
pub(crate) fn texture() -> Image {
    let size = Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: ALL.len() as u32 };
    let (format, usage) = (TextureFormat::Rgba8Unorm, RenderAssetUsages::RENDER_WORLD);
    let mut image = Image::new_uninit(size, TextureDimension::D2, format, usage);
    let mut bytes = Vec::new();
    for painting in ALL.iter().map(|art| art.painting()) {
        bytes.extend((0..SIZES).flat_map(|level| painting.pixels(SIDE >> level)).flatten());
    }
    (image.data, image.sampler) = (Some(bytes), ImageSampler::linear());
    image.texture_descriptor.mip_level_count = SIZES;
    image
}
