//! What a front end draws.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use instep_core::engine::Columns;
use instep_core::{Id, NO_TEAM, Tick};

use crate::capture::Capture;
use crate::selection::Selection;
use crate::{Layer, Rect, Units};

/// A match at the moment of drawing, as flat arrays with a row for each thing shown.
///
/// Keep one, and give it to [`Match::take_frame`](crate::Match::take_frame) each time you draw. Rows
/// come in no order, and a thing's row can change: keep what you know of it by its `Id`.
///
/// Its changes are those since this same `Frame` was last taken, however many ticks have passed. To
/// mirror them, apply [`vanished`](Frame::vanished), then [`renamed`](Frame::renamed), and then
/// [`appeared`](Frame::appeared).
#[derive(Default)]
#[doc(alias("snapshot interpolation", "EntityView", "render state"))]
pub struct Frame {
    capture: Arc<Capture>,
    area: Option<Rect>,
    is_area_new: bool,
    selection: Selection,
    /// Its places and facings; and the rest, unless it has all of the capture's.
    own: Columns,
    fraction: f32,
    terrain: Layer,
    fog: Layer,
    units: Units,
}

fn gather<T: Copy>(into: &mut Vec<T>, column: &[T], rows: &[u32]) {
    into.clear();
    into.extend(rows.iter().map(|&row| column[row as usize]));
}

impl Frame {
    /// From the next time it is taken, limits it to the things that touch a rectangle, such as the
    /// camera's. Those that enter or leave the rectangle appear and vanish.
    #[doc(alias("cull", "viewport"))]
    pub fn set_area(&mut self, area: Option<Rect>) {
        self.is_area_new |= std::mem::replace(&mut self.area, area) != area;
    }

    /// The newest tick that it shows.
    pub fn tick(&self) -> Tick {
        self.capture.tick
    }

    /// How far things have come from the tick before to that tick, from 0 to 1.
    pub fn fraction(&self) -> f32 {
        self.fraction
    }

    /// The number of things.
    pub fn len(&self) -> usize {
        self.own.places.len()
    }

    /// Whether there are no things.
    pub fn is_empty(&self) -> bool {
        self.own.places.is_empty()
    }

    fn columns(&self) -> &Columns {
        if self.selection.rows().is_some() { &self.own } else { &self.capture.picture.things }
    }

    /// Each thing's entity. Scenery has an `Id` that names none.
    pub fn ids(&self) -> &[Id] {
        &self.columns().ids
    }

    /// Each thing's [look](instep_core::Thing::look).
    pub fn looks(&self) -> &[u16] {
        &self.columns().looks
    }

    /// The [name](instep_core::Looks::names) of each look, if the game gives names.
    pub fn look_names(&self) -> &[String] {
        self.capture.picture.look_names.as_deref().unwrap_or_default()
    }

    /// Each thing's team, or [`NO_TEAM`].
    pub fn teams(&self) -> &[u8] {
        &self.columns().teams
    }

    /// Each thing's centre on the map, in metres, interpolated.
    pub fn places(&self) -> &[[f32; 2]] {
        &self.own.places
    }

    /// The way that each thing faces, in radians from +x toward +y, interpolated.
    pub fn facings(&self) -> &[f32] {
        if self.capture.glide.turns.is_empty() {
            &self.columns().facings
        } else {
            &self.own.facings
        }
    }

    /// Each thing's whole width and height, in metres.
    pub fn sizes(&self) -> &[[f32; 2]] {
        &self.columns().sizes
    }

    /// The game's own [values](instep_core::Thing::values) for each thing, as of the newest tick.
    pub fn values(&self) -> &[[f32; 4]] {
        &self.columns().values
    }

    /// The things that the last frame had and this one lacks, by the `Id`s that they had there.
    pub fn vanished(&self) -> &[Id] {
        &self.selection.vanished
    }

    /// The predicted entities that a rollback has given another `Id`: the old one, and the new. Apply
    /// them all at once, since two may have swapped.
    pub fn renamed(&self) -> &[(Id, Id)] {
        &self.selection.renamed
    }

    /// The rows of the things that the last frame lacked.
    pub fn appeared(&self) -> &[u32] {
        &self.selection.appeared
    }

    /// The rows of the things that did not glide here: after a teleport, a seek, or a large error in a
    /// prediction. Cut their trails.
    pub fn jumped(&self) -> &[u32] {
        &self.selection.jumped
    }

    /// The map's cells.
    pub fn terrain(&self) -> &Layer {
        &self.terrain
    }

    /// What the team sees: `Tone::Ground` where it does, and elsewhere `Tone::Fog` or `Tone::Unexplored`.
    /// It has no cells if the game has no fog, or [all is seen](crate::Match::set_sight).
    pub fn fog(&self) -> &Layer {
        &self.fog
    }

    /// The units of breakables.
    pub fn units(&self) -> &Units {
        &self.units
    }

    /// The row of the thing that is drawn under a point, or within `slack` metres of it. Of several,
    /// it is the one whose centre is nearest.
    #[doc(alias("pick", "raycast"))]
    pub fn at(&self, point: [f32; 2], slack: f32) -> Option<usize> {
        let [x, y] = point;
        let distance = |row: &usize| (self.places()[*row][0] - x).hypot(self.places()[*row][1] - y);
        self.within(Rect::between([x - slack, y - slack], [x + slack, y + slack]))
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// The rows of the things that are drawn in a rectangle, wholly or in part.
    #[doc(alias("box select", "marquee"))]
    pub fn within(&self, area: Rect) -> impl Iterator<Item = usize> {
        let things = self.places().iter().zip(self.sizes()).enumerate();
        things.filter_map(move |(row, (&place, size))| {
            area.touches(place, size.map(|side| side * 0.5)).then_some(row)
        })
    }

    /// Fills a picture of `area` that is `width` pixels wide with the team of a thing in each pixel, or
    /// [`NO_TEAM`]. It has all that is in sight, whatever [`Frame::set_area`] was given.
    pub fn minimap(&self, area: Rect, width: usize, teams: &mut [u8]) {
        teams.fill(NO_TEAM);
        let Some(height) = teams.len().checked_div(width).filter(|&rows| rows > 0) else { return };
        let (things, in_sight) = (&self.capture.picture.things, &self.capture.visibility.things);
        let scale = |pixels: usize, axis: usize| pixels as f32 / (area.max[axis] - area.min[axis]);
        let (across, down) = (scale(width, 0), scale(height, 1));
        for (row, (&place, &team)) in things.places.iter().zip(&things.teams).enumerate() {
            if team != NO_TEAM && in_sight.get(row) != Some(&false) && area.touches(place, [0.0; 2])
            {
                let x = (((place[0] - area.min[0]) * across) as usize).min(width - 1);
                let y = (((place[1] - area.min[1]) * down) as usize).min(height - 1);
                teams[y * width + x] = team;
            }
        }
    }

    /// Shows a capture as of `now`. With none, it goes on showing the one that it has.
    pub(crate) fn follow(&mut self, capture: Option<Arc<Capture>>, now: Duration) {
        self.selection.forget_changes();
        self.terrain.forget_changes();
        self.fog.forget_changes();
        self.units.forget_changes();
        // One blank is no change from another.
        let capture = capture.filter(|new| new.serial > 0 || self.capture.serial > 0);
        let new = capture.unwrap_or_else(|| Arc::clone(&self.capture));
        let old = std::mem::replace(&mut self.capture, Arc::clone(&new));
        let is_new = !Arc::ptr_eq(&old, &new);
        let is_of_this_match = Arc::ptr_eq(&old.motion, &new.motion);
        if is_new {
            let before =
                (is_of_this_match && new.history.resync <= old.serial).then_some(&old.picture);
            let map = before.and_then(|before| before.map.as_deref());
            self.terrain.follow_map(map, new.picture.map.as_deref());
            self.fog.follow_sight(before.map(|before| &before.sight), &new.picture.sight);
            self.units.follow(&new, before.is_none());
        }
        if std::mem::take(&mut self.is_area_new) | is_new {
            let is_related = is_of_this_match && new.history.forgotten <= old.serial;
            self.selection.follow((&old, &new), is_related, self.area);
            if let Some(rows) = self.selection.rows() {
                let (own, things) = (&mut self.own, &new.picture.things);
                gather(&mut own.ids, &things.ids, rows);
                gather(&mut own.looks, &things.looks, rows);
                gather(&mut own.teams, &things.teams, rows);
                gather(&mut own.facings, &things.facings, rows);
                gather(&mut own.sizes, &things.sizes, rows);
                gather(&mut own.values, &things.values, rows);
            }
        }
        self.interpolate(now);
    }

    fn interpolate(&mut self, now: Duration) {
        let Capture { picture, glide, motion, .. } = &*self.capture;
        let (things, own, rows) = (&picture.things, &mut self.own, self.selection.rows());
        self.fraction = glide.fraction(now);
        let (back, drift) = (self.fraction - 1.0, glide.drift_left(now, motion));
        let count = rows.map_or(things.ids.len(), <[u32]>::len);
        own.places.resize(count, [0.0; 2]);
        blend(&mut own.places, rows, (&things.places, &glide.steps), |_, place, step| {
            place + step * back
        });
        if drift > 0.0 {
            blend(&mut own.places, rows, (&glide.drifts, &glide.drifts), |place, error, _| {
                place + error * drift
            });
        }
        if !glide.turns.is_empty() {
            own.facings.resize(count, 0.0);
            let columns = (things.facings.as_chunks().0, glide.turns.as_chunks().0);
            blend::<1>(own.facings.as_chunks_mut().0, rows, columns, |_, facing, turn| {
                facing + turn * back
            });
        }
    }
}

/// Sets each number from itself and from those of two columns: in these rows of them, or in all.
#[inline(always)]
fn blend<const N: usize>(
    into: &mut [[f32; N]],
    rows: Option<&[u32]>,
    (a, b): (&[[f32; N]], &[[f32; N]]),
    mix: impl Fn(f32, f32, f32) -> f32,
) {
    let mix_all = |into: &mut [f32], a: &[f32], b: &[f32]| {
        into.iter_mut().zip(a.iter().zip(b)).for_each(|(it, (&a, &b))| *it = mix(*it, a, b));
    };
    match rows {
        None => mix_all(into.as_flattened_mut(), a.as_flattened(), b.as_flattened()),
        Some(rows) => {
            for (into, &row) in into.iter_mut().zip(rows) {
                mix_all(into, &a[row as usize], &b[row as usize]);
            }
        }
    }
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut frame = f.debug_struct("Frame");
        frame.field("tick", &self.tick()).field("things", &self.len()).finish_non_exhaustive()
    }
}
