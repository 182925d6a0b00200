//! The report's two maps: the whole match, and a close-up of the first entity that differs.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use instep_core::{Id, Scene};

use super::Escaped;
use crate::comparison::Comparison;
use crate::palette::DIFFERS;
use crate::picture::{Bounds, Team, bounds, bounds_of, teams, union};
use crate::state;
use crate::svg::{overlap, shapes, short, view_box};

/// A map with more figures than this is thinned, to keep the file small, to this many across.
const MAX_FIGURES: usize = 8000;
const GRAINS: f64 = 200.0;
/// The most entities that are marked.
const MAX_MARKS: usize = 500;
/// The close-up is this many times as wide as its entity, and at most the whole map.
const CLOSE_UP: f64 = 24.0;

type Extents = BTreeMap<Id, Bounds>;

fn extents(scene: &Scene, ids: &[Id]) -> Extents {
    let mut found = Extents::new();
    for figure in scene.figures() {
        let id = figure.id.filter(|id| ids.binary_search(id).is_ok());
        if let Some((id, bounds)) = id.zip(bounds_of(&figure.form)) {
            found.entry(id).and_modify(|known| *known = union(*known, bounds)).or_insert(bounds);
        }
    }
    found
}

fn middle([x0, y0, x1, y1]: Bounds) -> [f64; 2] {
    [(x0 + x1) / 2.0, (y0 + y1) / 2.0].map(short)
}

fn span([x0, y0, x1, y1]: Bounds) -> f64 {
    (x1 - x0).max(y1 - y0)
}

/// Writes nothing if neither side has a scene. Gives the entities whose mark has an anchor.
pub(super) fn write(
    out: &mut String,
    comparison: &Comparison,
    names: [&str; 2],
) -> Result<Vec<Id>, fmt::Error> {
    let mut scenes = comparison.sides.iter().zip(names).filter_map(|(stored, name)| {
        let scene = state::scene(stored.as_ref()?.sim.as_deref()?, None).ok()?;
        Some((Escaped(name), bounds(&scene)?, scene))
    });
    let (Some((name, whole, scene)), other) = (scenes.next(), scenes.next()) else {
        return Ok(Vec::new());
    };
    let theirs = other.as_ref().map(|(.., scene)| extents(scene, &comparison.ids));
    let theirs = theirs.unwrap_or_default();
    let mut all = theirs.clone();
    all.extend(extents(&scene, &comparison.ids));
    let close_up = all.first_key_value().map(|(&id, &extent)| {
        let width =
            (span(extent) * CLOSE_UP).min(span(whole) / 2.0).max(span(extent) * 2.0).max(1.0);
        let ([x, y], half) = (middle(extent), width / 2.0);
        (id, [x - half, y - half * 0.8, x + half, y + half * 0.8])
    });

    writeln!(out, "<div class=\"maps\">\n<div><h2>The match, as {name} has it</h2>")?;
    open_map(out, &scene, whole)?;
    let marked = Vec::from_iter(all.keys().copied().take(MAX_MARKS));
    for id in &marked {
        diamond(out, &format!(" id=\"e{}\"", id.get()), *id, all[id], span(whole))?;
    }
    if let Some((id, window)) = close_up {
        let [x, y, width, height] = view_box(window);
        writeln!(
            out,
            r#"<rect class="window" x="{x}" y="{y}" width="{width}" height="{height}"/>"#
        )?;
        writeln!(out, "</g></svg></div>\n<div><h2>Around {id}</h2>")?;
        open_map(out, &scene, window)?;
        let near = all.iter().filter(|(_, extent)| overlap(**extent, window));
        for (&id, &extent) in near.take(MAX_MARKS) {
            let is_apart = |there: &&Bounds| {
                (0..4).any(|side| (there[side] - extent[side]).abs() > span(window) / GRAINS)
            };
            if let Some(&there) = theirs.get(&id).filter(is_apart) {
                elsewhere(out, extent, there)?;
            }
            diamond(out, "", id, extent, span(window))?;
        }
    }
    writeln!(out, "</g></svg></div>\n</div>")?;
    legend(out, &scene, other.map(|(name, ..)| name))?;
    if all.len() > MAX_MARKS {
        writeln!(out, "<p class=\"faint\">The first {MAX_MARKS} of {} are marked.</p>", all.len())?;
    }
    Ok(marked)
}

/// Starts an `svg`, and in it the group for marks.
fn open_map(out: &mut String, scene: &Scene, window: Bounds) -> fmt::Result {
    let is_seen = |form| bounds_of(form).is_some_and(|bounds| overlap(bounds, window));
    let seen = scene.figures().iter().filter(|figure| is_seen(&figure.form)).count();
    let grain = (seen > MAX_FIGURES).then(|| span(window) / GRAINS);
    let ([x, y, width, height], shapes) = (view_box(window), shapes(scene, window, grain));
    writeln!(
        out,
        "<svg role=\"img\" aria-label=\"Map\" viewBox=\"{x} {y} {width} {height}\">\n{shapes}<g class=\"marked\">"
    )
}

fn diamond(out: &mut String, anchor: &str, id: Id, extent: Bounds, across: f64) -> fmt::Result {
    let ([x, y], reach) =
        (middle(extent), short((span(extent) * 0.3).clamp(across / 90.0, across / 50.0)));
    writeln!(
        out,
        "<path{anchor} class=\"differs\" d=\"M{x} {y}m-{reach} 0l{reach} -{reach} {reach} {reach} -{reach} {reach}z\"><title>{id}</title></path>"
    )
}

/// Where the other side has an entity, tied to where this side has it.
fn elsewhere(out: &mut String, here: Bounds, there: Bounds) -> fmt::Result {
    let ([x0, y0], [x, y], radius) = (middle(here), middle(there), short(span(there) * 0.6));
    let (arc, width) = (format!("a{radius} {radius} 0 1 0"), 2.0 * radius);
    writeln!(
        out,
        "<path class=\"other\" d=\"M{x0} {y0}L{x} {y}m-{radius} 0{arc} {width} 0{arc} -{width} 0\"/>"
    )
}

fn legend(out: &mut String, scene: &Scene, other: Option<Escaped<'_>>) -> fmt::Result {
    let disc = r#"circle cx="6" cy="6" r="5""#;
    let marked = format!(r#"fill="none" stroke="{DIFFERS}" stroke-width="1.5""#);
    let mut entries =
        Vec::from_iter(teams(scene).into_iter().map(|Team { team, colour, .. }| {
            (format!(r#"{disc} fill="{colour}""#), format!("team {team}"))
        }));
    entries.push((format!(r#"path d="M0 6l6-6 6 6-6 6z" fill="{DIFFERS}""#), "differs".to_owned()));
    let dashed = format!(r#"{disc} {marked} stroke-dasharray="2.6""#);
    entries.extend(other.map(|name| (dashed, format!("as {name} has it"))));
    writeln!(out, "<p class=\"legend\">")?;
    for (shape, text) in entries {
        writeln!(out, "<span><svg viewBox=\"0 0 12 12\"><{shape}/></svg>{text}</span>")?;
    }
    writeln!(out, "</p>")
}
