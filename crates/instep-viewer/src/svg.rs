//! A scene as SVG. It holds numbers and colours, and no text.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use instep_core::{Form, Scene, Tone};

use crate::palette::Colour;
use crate::picture::{Bounds, bottom_up, bounds, bounds_of, grids};

/// The longer side of a picture on its own.
const PIXELS: f64 = 1200.0;

/// A scene's grids and figures, as an SVG file.
pub fn svg(scene: &Scene) -> String {
    let window = bounds(scene).unwrap_or([0.0, 0.0, 1.0, 1.0]);
    let [x, y, width, height] = view_box(window);
    let scale = PIXELS / width.max(height);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"{x} {y} {width} {height}\" \
         width=\"{:.0}\" height=\"{:.0}\">\n{}</svg>\n",
        width * scale,
        height * scale,
        shapes(scene, window, None)
    )
}

pub(crate) fn short(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

/// A corner, a width and a height.
pub(crate) fn view_box([x0, y0, x1, y1]: Bounds) -> [f64; 4] {
    [x0, y0, (x1 - x0).max(0.01), (y1 - y0).max(0.01)].map(short)
}

pub(crate) fn overlap(a: Bounds, b: Bounds) -> bool {
    a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3]
}

/// What lies in a window. With a `grain`, a square of that side shows one disc of each tone.
pub(crate) fn shapes(scene: &Scene, window: Bounds, grain: Option<f64>) -> String {
    let ([x, y, width, height], ground) = (view_box(window), Colour::of(Tone::Ground));
    let mut out = format!(
        "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" fill=\"{ground}\"/>\n"
    );
    cells(scene, window, &mut out);
    let mut taken = BTreeSet::new();
    for figure in bottom_up(scene) {
        let Some(bounds) = bounds_of(&figure.form).filter(|&bounds| overlap(bounds, window)) else {
            continue;
        };
        let (colour, [x, y, width, height]) = (Colour::of(figure.tone), view_box(bounds));
        let _ = match &figure.form {
            Form::Disc(at, _) => {
                let [x, y] = [at.x, at.y].map(|number| short(number.to_f64()));
                let square = grain.map(|side| ((x / side) as i64, (y / side) as i64, colour));
                if square.is_some_and(|square| !taken.insert(square)) {
                    continue;
                }
                let radius = short(width.max(grain.unwrap_or(0.0)) / 2.0);
                writeln!(out, r#"<circle cx="{x}" cy="{y}" r="{radius}" fill="{colour}"/>"#)
            }
            Form::Outline(points) => {
                let points = points.iter().flat_map(|point| [point.x, point.y]);
                let points =
                    Vec::from_iter(points.map(|number| short(number.to_f64()).to_string()));
                writeln!(
                    out,
                    r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="0.2"/>"#,
                    points.join(" ")
                )
            }
            _ => writeln!(
                out,
                r#"<path d="M{x} {y}h{width}v{height}H{x}" fill="{colour}" shape-rendering="crispEdges"/>"#
            ),
        };
    }
    out
}

/// One path for each colour of each grid.
fn cells(scene: &Scene, window: Bounds, out: &mut String) {
    for (place, (grid, _)) in grids(scene).enumerate() {
        let mut paths = BTreeMap::<Colour, String>::new();
        for (y, row) in grid.cells.chunks(grid.width as usize).enumerate() {
            let mut x = 0;
            for run in row.chunk_by(Tone::eq) {
                let is_seen = overlap([x, y, x + run.len(), y + 1].map(|side| side as f64), window);
                // Under the first grid there is ground already.
                if is_seen && (place > 0 || run[0] != Tone::Ground) {
                    let path = paths.entry(Colour::of(run[0])).or_default();
                    let _ = write!(path, "M{x} {y}h{}v1H{x}", run.len());
                }
                x += run.len();
            }
        }
        for (colour, path) in paths {
            let _ = writeln!(out, r#"<path d="{path}" fill="{colour}"/>"#);
        }
    }
}
