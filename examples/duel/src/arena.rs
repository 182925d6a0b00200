//! The ground that is fought over, and the numbers that a designer sets.

use std::num::NonZeroU16;

use instep::prelude::*;
use instep::{Error, Spanned};

pub const SIZE: Vec2 = Vec2::from_ints(32, 18);
/// Where fighters enter. The first two are opposite, for a match of two.
pub const CORNERS: [Vec2; 4] = [
    Vec2::from_ints(3, 3),
    Vec2::from_ints(29, 15),
    Vec2::from_ints(29, 3),
    Vec2::from_ints(3, 15),
];
const MAX_PILLARS: usize = 64;

#[derive(Clone, Copy, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pillar {
    x: Fx,
    y: Fx,
    pub radius: Fx,
}

impl Pillar {
    pub fn at(&self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arena {
    pub downs_to_win: NonZeroU16,
    pub seconds: NonZeroU16,
    #[serde(default)]
    pillars: Vec<Spanned<Pillar>>,
}

impl Arena {
    pub fn parse(text: &Text) -> Result<Arena, Error> {
        let arena: Arena = text.toml()?;
        for (place, spanned) in arena.pillars.iter().enumerate() {
            let pillar = spanned.get_ref();
            let covers = |corner: &Vec2| corner.is_within(pillar.at(), pillar.radius + Fx::ONE);
            let mistake = if place >= MAX_PILLARS {
                format!("an arena has at most {MAX_PILLARS} pillars")
            } else if pillar.radius < Fx::HALF {
                "a pillar's radius is at least 0.5, or shots would pass through it".to_owned()
            } else if clamp(pillar.at(), Fx::ZERO) != pillar.at() {
                "this pillar is outside the arena, which is 32 by 18".to_owned()
            } else if CORNERS.iter().any(covers) {
                "this pillar covers a corner where fighters enter".to_owned()
            } else {
                continue;
            };
            return Err(text.problem(spanned.span(), mistake).into());
        }
        Ok(arena)
    }

    pub fn pillars(&self) -> impl Iterator<Item = &Pillar> {
        self.pillars.iter().map(Spanned::get_ref)
    }

    /// The nearest place where a disc fits. Moving there makes it slide along what it has hit.
    pub fn fit(&self, mut at: Vec2, radius: Fx) -> Vec2 {
        for pillar in self.pillars() {
            let reach = pillar.radius + radius;
            if at.is_within(pillar.at(), reach) {
                at = pillar.at() + (at - pillar.at()).with_length(reach);
            }
        }
        clamp(at, radius)
    }

    /// Whether a point is in a pillar, or past the walls.
    pub fn is_solid(&self, at: Vec2) -> bool {
        clamp(at, Fx::ZERO) != at || self.pillars().any(|it| at.is_within(it.at(), it.radius))
    }
}

fn clamp(at: Vec2, margin: Fx) -> Vec2 {
    Vec2::new(at.x.clamp(margin, SIZE.x - margin), at.y.clamp(margin, SIZE.y - margin))
}
