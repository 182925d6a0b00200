//! One thing that a match shows.

use crate::{Angle, Form, Fx, Id, Scene, Tone, Vec2};

/// The team of a [`Thing`] that has none.
pub const NO_TEAM: u8 = u8::MAX;

/// How one entity looks now. See [`Looks`](crate::Looks).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Thing {
    pub(crate) at: Vec2,
    pub(crate) size: Vec2,
    pub(crate) facing: Option<Angle>,
    pub(crate) look: u16,
    pub(crate) team: u8,
    pub(crate) values: [Fx; 4],
    pub(crate) is_block: bool,
    tone: Option<Tone>,
    is_in_viewer: bool,
}

impl Thing {
    /// Something round.
    #[inline(always)]
    pub fn disc(centre: Vec2, radius: Fx) -> Thing {
        let side = radius + radius;
        Thing { is_block: false, ..Thing::block(centre, Vec2::new(side, side)) }
    }

    /// Something square to the map, of this width and height.
    #[inline(always)]
    pub fn block(centre: Vec2, size: Vec2) -> Thing {
        Thing {
            at: centre,
            size,
            facing: None,
            look: 0,
            team: NO_TEAM,
            values: [Fx::ZERO; 4],
            is_block: true,
            tone: None,
            is_in_viewer: true,
        }
    }

    /// Sets the number by which a front end picks its sprite or model. Default: 0.
    #[inline(always)]
    pub fn look(self, look: u16) -> Thing {
        Thing { look, ..self }
    }

    /// Sets its team. Default: [`NO_TEAM`].
    #[inline(always)]
    pub fn team(self, team: u8) -> Thing {
        Thing { team, ..self }
    }

    /// Sets the way that it faces.
    #[inline(always)]
    pub fn facing(self, facing: impl Into<Option<Angle>>) -> Thing {
        Thing { facing: facing.into(), ..self }
    }

    /// Sets up to four numbers of the game's own, such as health. The rest are 0.
    #[inline(always)]
    pub fn values<const N: usize>(self, values: [Fx; N]) -> Thing {
        const { assert!(N <= 4, "a thing has four values at most") };
        let value = |index: usize| if index < N { values[index] } else { Fx::ZERO };
        Thing { values: [value(0), value(1), value(2), value(3)], ..self }
    }

    /// Has the viewer draw it in this tone. Default: its team's.
    #[inline(always)]
    pub fn tone(self, tone: Tone) -> Thing {
        Thing { tone: Some(tone), is_in_viewer: true, ..self }
    }

    /// Leaves it out of the viewer, which has a finer picture of it from elsewhere.
    #[inline(always)]
    pub fn only_in_frames(self) -> Thing {
        Thing { is_in_viewer: false, ..self }
    }

    pub(crate) fn paint(&self, id: Option<Id>, scene: &mut Scene) {
        if !self.is_in_viewer {
            return;
        }
        let (at, half) = (self.at, self.size / 2);
        let (form, plain) = match self.is_block {
            true => (Form::Block(at - half, at + half), Tone::Structure(0)),
            false => (Form::Disc(at, half.x), Tone::Hint),
        };
        let team = (self.team != NO_TEAM).then_some(Tone::Team(self.team));
        let tone = self.tone.or(team).unwrap_or(plain);
        scene.figure(id, form, tone);
        if let Some(facing) = self.facing {
            let tip = at + Vec2::new(facing.cos(), facing.sin()) * self.size.x;
            scene.figure(id, Form::Outline(vec![at, tip]), tone);
        }
    }
}
