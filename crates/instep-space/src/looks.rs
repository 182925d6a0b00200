//! How the map, and what stands on it, looks.

use std::cmp::Ordering;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use instep_core::{Fx, Id, Looks, Thing, Tone, Vec2, View};

use crate::terrain::{GROUND, WALL, WATER};
use crate::{Body, Facing, Footprint, Patch, Surfaces, Terrain};

impl Body {
    /// A disc of its team, to give a look to.
    #[inline(always)]
    pub fn thing(&self) -> Thing {
        Thing::disc(self.at(), self.radius()).team(self.team)
    }
}

impl Footprint {
    /// Its rectangle, to give a look to. The viewer draws its cells instead.
    pub fn thing(&self) -> Thing {
        let size = Vec2::from_ints(self.width().into(), self.height().into());
        Thing::block(self.centre(), size).only_in_frames()
    }
}

pub(crate) fn show(view: &View, looks: &mut Looks<'_>) {
    let terrain = view.asset::<Terrain>();
    let tone = |cell| match terrain.letter(cell) {
        WALL => Tone::Obstacle,
        WATER => Tone::Water,
        _ => Tone::Ground,
    };
    looks.terrain(terrain.width().into(), 0, || terrain.cells().map(tone).collect());
    show_entities(looks);
}

pub(crate) fn show_with_surfaces(view: &View, looks: &mut Looks<'_>) {
    let mut version = 0u64;
    looks.each::<(Id, &Patch)>(|_, (id, Patch { origin, width, height, surface })| {
        let patch = (id, origin.x, origin.y, width, height, surface);
        version ^= BuildHasherDefault::<DefaultHasher>::new().hash_one(patch);
    });
    looks.terrain(view.asset::<Terrain>().width().into(), version, || patched_tones(view));
    looks.things::<(&Body, &Facing)>(|(body, facing)| Some(body.thing().facing(facing.angle)));
    show_entities(looks);
}

fn show_entities(looks: &mut Looks<'_>) {
    looks.things::<&Body>(|body| Some(body.thing()));
    looks.things::<&Footprint>(|footprint| Some(footprint.thing()));
}

fn patched_tones(view: &View) -> Vec<Tone> {
    let (terrain, surfaces) = (view.asset::<Terrain>(), view.asset::<Surfaces>());
    let tone = |letter| surface_tone(surfaces, letter);
    let mut tones: Vec<Tone> = terrain.cells().map(|cell| tone(terrain.letter(cell))).collect();
    for patch in view.iter::<&Patch>() {
        let tone = tone(surfaces.surfaces[patch.surface].letter);
        let cells = patch.cells_on(terrain).into_iter().flat_map(|(low, high)| low.through(high));
        let open = cells.filter(|&cell| terrain.letter(cell) != WALL);
        open.filter_map(|cell| terrain.index(cell)).for_each(|index| tones[index] = tone);
    }
    tones
}

/// With [`Locomotion`](crate::Locomotion), a surface is drawn by what it does to a walker.
pub(crate) fn surface_tone(surfaces: &Surfaces, letter: u8) -> Tone {
    let speed = |letter| surfaces.walker().speed_on_letter(letter);
    match speed(letter).cmp(&speed(GROUND)) {
        _ if letter == WALL => Tone::Obstacle,
        _ if letter == WATER => Tone::Water,
        Ordering::Equal => Tone::Ground,
        Ordering::Greater => Tone::Road,
        Ordering::Less if speed(letter) > Fx::ZERO => Tone::Mud,
        Ordering::Less => Tone::Water,
    }
}
