//! How the map, and what stands on it, looks in the viewer.

use std::cmp::Ordering;

use instep_core::{Form, Fx, Id, Scene, Tone, View};

use crate::terrain::{GROUND, WALL, WATER};
use crate::{Body, Cell, Facing, Footprint, MoverClass, Pace, Patch, Surfaces, Terrain};

pub(crate) fn paint(view: &View, scene: &mut Scene) {
    paint_terrain(view, scene, |letter| match letter {
        WALL => Tone::Obstacle,
        WATER => Tone::Water,
        _ => Tone::Ground,
    });
    paint_entities(view, scene);
}

/// With [`Locomotion`](crate::Locomotion), a surface is drawn by what it does to a walker.
pub(crate) fn paint_with_surfaces(view: &View, scene: &mut Scene) {
    let (terrain, surfaces) = (view.asset::<Terrain>(), view.asset::<Surfaces>());
    let speed = |letter| surfaces.walker().speed_on_letter(letter);
    let tone = |letter| match speed(letter).cmp(&speed(GROUND)) {
        _ if letter == WALL => Tone::Obstacle,
        _ if letter == WATER => Tone::Water,
        Ordering::Equal => Tone::Ground,
        Ordering::Greater => Tone::Road,
        Ordering::Less if speed(letter) > Fx::ZERO => Tone::Mud,
        Ordering::Less => Tone::Water,
    };
    paint_terrain(view, scene, tone);
    for (id, patch) in view.iter::<(Id, &Patch)>() {
        let Some((low, high)) = patch.cells_on(terrain) else { continue };
        let tone = tone(surfaces.surfaces[patch.surface].letter);
        for y in low.y..=high.y {
            let row: Vec<Cell> = Cell { y, ..low }.through(Cell { y, ..high }).collect();
            for run in row.split(|&cell| terrain.letter(cell) == WALL).filter(|run| !run.is_empty())
            {
                scene.figure(id, block(run[0], run[run.len() - 1]), tone);
            }
        }
    }
    paint_entities(view, scene);
    for (id, body, facing) in view.iter::<(Id, &Body, &Facing)>() {
        let tip = body.at() + facing.direction() * (body.radius() * 2);
        scene.figure(id, Form::Outline(vec![body.at(), tip]), Tone::Team(body.team));
    }
    describe_subject(view, scene, surfaces);
}

fn block(first: Cell, last: Cell) -> Form {
    Form::Block(first.corner(), last.offset(1, 1).corner())
}

fn paint_terrain(view: &View, scene: &mut Scene, tone: impl Fn(u8) -> Tone) {
    let terrain = view.asset::<Terrain>();
    let tones = terrain.cells().map(|cell| tone(terrain.letter(cell)));
    scene.grid(terrain.width().into(), tones.collect());
}

fn paint_entities(view: &View, scene: &mut Scene) {
    for (id, footprint) in view.iter::<(Id, &Footprint)>() {
        footprint
            .blocked()
            .for_each(|cell| scene.figure(id, block(cell, cell), Tone::Structure(0)));
    }
    view.iter::<(Id, &Body)>().for_each(|(id, body)| {
        scene.figure(id, Form::Disc(body.at(), body.radius()), Tone::Team(body.team))
    });
}

fn describe_subject(view: &View, scene: &mut Scene, surfaces: &Surfaces) {
    let Some(id) = scene.subject() else { return };
    let facts = [
        (
            "class",
            view.get::<MoverClass>(id).map(|class| surfaces.classes.name(class.0).to_owned()),
        ),
        (
            "heading",
            view.get::<Facing>(id).map(|facing| format!("{:.1}°", facing.angle.to_degrees())),
        ),
        ("pace", view.get::<Pace>(id).map(|pace| format!("× {:.2}", pace.factor()))),
    ];
    if facts.iter().any(|(_, value)| value.is_some()) {
        let panel = scene.panel("Locomotion");
        for (label, value) in facts {
            value.inspect(|value| _ = panel.fact(label, value));
        }
    }
}
