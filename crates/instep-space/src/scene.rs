//! What the viewer adds to the looks of the map: patches and buildings cell by cell, and a panel.

use instep_core::{Form, Id, Scene, Tone, View};

use crate::looks::surface_tone;
use crate::terrain::WALL;
use crate::{Cell, Facing, Footprint, MoverClass, Pace, Patch, Surfaces, Terrain};

pub(crate) fn paint(view: &View, scene: &mut Scene) {
    for (id, footprint) in view.iter::<(Id, &Footprint)>() {
        footprint
            .blocked()
            .for_each(|cell| scene.figure(id, block(cell, cell), Tone::Structure(0)));
    }
}

pub(crate) fn paint_with_surfaces(view: &View, scene: &mut Scene) {
    let (terrain, surfaces) = (view.asset::<Terrain>(), view.asset::<Surfaces>());
    for (id, patch) in view.iter::<(Id, &Patch)>() {
        let Some((low, high)) = patch.cells_on(terrain) else { continue };
        let tone = surface_tone(surfaces, surfaces.surfaces[patch.surface].letter);
        for y in low.y..=high.y {
            let row: Vec<Cell> = Cell { y, ..low }.through(Cell { y, ..high }).collect();
            for run in row.split(|&cell| terrain.letter(cell) == WALL).filter(|run| !run.is_empty())
            {
                scene.figure(id, block(run[0], run[run.len() - 1]), tone);
            }
        }
    }
    paint(view, scene);
    describe_subject(view, scene, surfaces);
}

fn block(first: Cell, last: Cell) -> Form {
    Form::Block(first.corner(), last.offset(1, 1).corner())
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
