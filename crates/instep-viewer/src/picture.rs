//! A scene's grids and figures as 32-bit words. `page/wire.js` reads them.

use instep_core::{Figure, Form, Fx, Grid, Id, Scene, Tone, Vec2};
use serde::Serialize;

use crate::palette::Colour;

/// The least x and y, and then the greatest.
pub(crate) type Bounds = [f64; 4];

#[derive(Clone, Copy)]
enum Stroke {
    Disc = 0,
    Block = 1,
    Line = 2,
}

/// What the page needs to know to read the words, and to explain them.
#[derive(Serialize)]
pub(crate) struct Picture {
    grids: Vec<GridSize>,
    figures: usize,
    bounds: Bounds,
    teams: Vec<Team>,
    /// The colours from whole to gone, if anything is built.
    structures: Option<[Colour; 3]>,
}

#[derive(Serialize)]
struct GridSize {
    width: u32,
    height: usize,
    runs: usize,
}

#[derive(Serialize)]
pub(crate) struct Team {
    pub(crate) team: u8,
    pub(crate) colour: Colour,
    pub(crate) figures: usize,
}

pub(crate) fn union(a: Bounds, b: Bounds) -> Bounds {
    [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]
}

fn around(point: Vec2, radius: Fx) -> Bounds {
    let [x, y, radius] = [point.x, point.y, radius.abs()].map(Fx::to_f64);
    [x - radius, y - radius, x + radius, y + radius]
}

pub(crate) fn bounds_of(form: &Form) -> Option<Bounds> {
    match form {
        Form::Disc(at, radius) => Some(around(*at, *radius)),
        Form::Block(low, high) => Some(union(around(*low, Fx::ZERO), around(*high, Fx::ZERO))),
        Form::Outline(points) => points.iter().map(|&point| around(point, Fx::ZERO)).reduce(union),
        _ => None,
    }
}

/// The grids that have a cell, each with its number of rows.
pub(crate) fn grids(scene: &Scene) -> impl Iterator<Item = (&Grid, usize)> {
    let filled = scene.grids().iter().filter(|grid| grid.width > 0 && !grid.cells.is_empty());
    filled.map(|grid| (grid, grid.cells.len().div_ceil(grid.width as usize)))
}

/// What holds the grids, or without any, the figures. An empty scene has none.
pub(crate) fn bounds(scene: &Scene) -> Option<Bounds> {
    let grids = grids(scene).map(|(grid, rows)| [0.0, 0.0, grid.width.into(), rows as f64]);
    let figures = scene.figures().iter().filter_map(|figure| bounds_of(&figure.form));
    grids.reduce(union).or_else(|| figures.reduce(union))
}

/// What is built comes first, so that rubble hides nobody who stands on it.
pub(crate) fn bottom_up(scene: &Scene) -> impl Iterator<Item = &Figure> {
    let is_built = |figure: &&Figure| matches!(figure.tone, Tone::Structure(_));
    let all = scene.figures().iter();
    all.clone().filter(is_built).chain(all.filter(move |figure| !is_built(figure)))
}

pub(crate) fn teams(scene: &Scene) -> Vec<Team> {
    let mut counts = [0; 256];
    for figure in scene.figures() {
        if let Tone::Team(team) = figure.tone {
            counts[usize::from(team)] += 1;
        }
    }
    let team = |(team, figures)| Team { team, colour: Colour::of(Tone::Team(team)), figures };
    (0..=u8::MAX).zip(counts).filter(|&(_, figures)| figures > 0).map(team).collect()
}

/// Appends each grid's runs, as a length and a colour; and then each figure, as its id in two
/// words, its stroke and colour in one, and four floats. An outline is a figure for each line.
pub(crate) fn write(scene: &Scene, words: &mut Vec<u32>) -> Picture {
    let write_grid = |(grid, height): (&Grid, usize)| {
        let before = words.len();
        let runs = grid.cells.chunk_by(Tone::eq);
        words.extend(runs.flat_map(|run| [run.len() as u32, Colour::of(run[0]).0]));
        GridSize { width: grid.width, height, runs: (words.len() - before) / 2 }
    };
    let grids = grids(scene).map(write_grid).collect();

    let mut figures = 0;
    for figure in bottom_up(scene) {
        let (id, colour) = (figure.id.map_or(0, Id::get), Colour::of(figure.tone));
        let mut add = |stroke: Stroke, corners: Bounds| {
            words.extend([id as u32, (id >> 32) as u32, (stroke as u32) << 24 | colour.0]);
            words.extend(corners.map(|number| (number as f32).to_bits()));
            figures += 1;
        };
        match (&figure.form, bounds_of(&figure.form)) {
            (Form::Disc(..), Some(corners)) => add(Stroke::Disc, corners),
            (Form::Block(..), Some(corners)) => add(Stroke::Block, corners),
            (Form::Outline(points), _) => {
                for [from, to] in points.array_windows() {
                    add(Stroke::Line, [from.x, from.y, to.x, to.y].map(Fx::to_f64));
                }
            }
            _ => {}
        }
    }
    let is_built = scene.figures().iter().any(|figure| matches!(figure.tone, Tone::Structure(_)));
    Picture {
        grids,
        figures,
        bounds: bounds(scene).unwrap_or([0.0, 0.0, 1.0, 1.0]),
        teams: teams(scene),
        structures: is_built
            .then(|| [0, 128, 255].map(|damage| Colour::of(Tone::Structure(damage)))),
    }
}
