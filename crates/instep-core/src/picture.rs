//! What [`Looks`](crate::Looks) gives a front end: one tick, as flat arrays of floats. No match reads it.

use std::ops::Range;
use std::sync::Arc;

use crate::{Angle, Fx, Id, Thing, Vec2, Vec3};

/// Scenery is numbered from here, which no match's `Id`s reach.
pub const FIRST_SCENERY: u64 = 3 << 62;

#[inline(always)]
fn float(number: Fx) -> f32 {
    number.to_bits() as f32 / Fx::ONE.to_bits() as f32
}

#[inline(always)]
fn floats(vector: Vec2) -> [f32; 2] {
    [float(vector.x), float(vector.y)]
}

#[inline(always)]
fn radians(angle: Angle) -> f32 {
    angle.to_bits().cast_signed() as f32
        * (std::f32::consts::PI / Angle::HALF_TURN.to_bits() as f32)
}

pub(crate) fn corners([min, max]: [Vec3; 2]) -> [f32; 6] {
    [min.x, min.y, min.z, max.x, max.y, max.z].map(float)
}

/// Things, with a row for each. The columns are those of a frame.
#[derive(Default)]
#[expect(missing_docs, reason = "a frame describes them")]
pub struct Columns {
    pub ids: Vec<Id>,
    pub looks: Vec<u16>,
    pub teams: Vec<u8>,
    pub places: Vec<[f32; 2]>,
    pub facings: Vec<f32>,
    pub sizes: Vec<[f32; 2]>,
    pub values: Vec<[f32; 4]>,
}

impl Columns {
    /// Sets the number of rows. Rows that are kept are not written, which saves a pass over them.
    pub(crate) fn resize(&mut self, rows: usize) {
        self.ids.resize(rows, Id::new(1).expect("it is not 0"));
        self.looks.resize(rows, 0);
        self.teams.resize(rows, 0);
        self.places.resize(rows, [0.0; 2]);
        self.facings.resize(rows, 0.0);
        self.sizes.resize(rows, [0.0; 2]);
        self.values.resize(rows, [0.0; 4]);
    }
}

/// What becomes of things that a team does not see.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InFog {
    /// They are left out, unless the team remembers them.
    Hidden,
    /// They are shown all the same.
    Shown,
}

/// Rows that came from one table of the storage, and so keep their order from tick to tick.
#[derive(Clone)]
pub struct Run {
    /// It is never empty.
    pub rows: Range<usize>,
    /// Whether any of them is a block.
    pub has_blocks: bool,
    /// What the fog does to them.
    pub fog: InFog,
}

/// The cells of the map.
pub struct Map {
    /// The cells in a row.
    pub width: u32,
    /// Each cell's [`Tone::code`](crate::Tone::code).
    pub cells: Vec<u8>,
    pub(crate) version: u64,
}

/// One breakable. While it is equal, its units stand where they did.
#[derive(Clone, PartialEq)]
pub struct Structure {
    /// The entity.
    pub id: Id,
    /// Its rows in [`Picture::levels`] and [`Picture::bounds`].
    pub rows: Range<usize>,
    /// The level at which a unit is gone.
    pub highest: u8,
    /// How often it was rebuilt.
    pub generation: u32,
    /// The bounds of its first and last units.
    pub ends: [[f32; 6]; 2],
}

/// What one team sees. Each row of the map starts a new word of 32 cells.
#[derive(Default)]
pub struct Sight {
    /// The map's width and height. Both are 0 if there is no fog.
    pub size: (u16, u16),
    /// The cells that it sees now.
    pub seen: Vec<u32>,
    /// The cells that it has ever seen.
    pub explored: Vec<u32>,
    /// Itself and its allies.
    pub allies: Vec<u8>,
    /// The buildings that it sees or remembers, rising.
    pub remembered: Vec<Id>,
}

/// All that a match shows at one tick.
#[derive(Default)]
pub struct Picture {
    /// The things.
    pub things: Columns,
    /// Their rows, in order.
    pub runs: Vec<Run>,
    /// Whether any thing has a facing.
    pub has_facings: bool,
    /// The name of each look.
    pub look_names: Option<Arc<[String]>>,
    /// The terrain. Pictures share it until it changes.
    pub map: Option<Arc<Map>>,
    /// The breakables.
    pub structures: Vec<Structure>,
    /// Each unit's level.
    pub levels: Vec<u8>,
    /// Each unit's least and greatest corners.
    pub bounds: Vec<[f32; 6]>,
    /// What the team that was asked for sees.
    pub sight: Sight,
}

impl Picture {
    pub(crate) fn rows(&self) -> usize {
        self.runs.last().map_or(0, |run| run.rows.end)
    }

    /// Adds a run of `most` rows or fewer.
    #[inline(always)]
    pub(crate) fn add(
        &mut self,
        most: usize,
        fog: InFog,
        things: impl Iterator<Item = (Id, Option<Thing>)>,
    ) {
        let start = self.rows();
        if self.things.ids.len() < start + most {
            self.things.resize(start + most);
        }
        // With one length for all, one check of the row serves every column.
        let Columns { ids, looks, teams, places, facings, sizes, values } = &mut self.things;
        let (ids, looks) = (&mut ids[start..][..most], &mut looks[start..][..most]);
        let (teams, places) = (&mut teams[start..][..most], &mut places[start..][..most]);
        let (facings, sizes) = (&mut facings[start..][..most], &mut sizes[start..][..most]);
        let values = &mut values[start..][..most];
        let (mut row, mut has_blocks, mut has_facings) = (0, false, false);
        for (id, thing) in things {
            let Some(thing) = thing else { continue };
            let [a, b, c, d] = thing.values;
            (ids[row], looks[row], teams[row]) = (id, thing.look, thing.team);
            (places[row], sizes[row]) = (floats(thing.at), floats(thing.size));
            facings[row] = thing.facing.map_or(0.0, radians);
            values[row] = [float(a), float(b), float(c), float(d)];
            has_blocks |= thing.is_block;
            has_facings |= thing.facing.is_some();
            row += 1;
        }
        self.has_facings |= has_facings;
        if row > 0 {
            self.runs.push(Run { rows: start..start + row, has_blocks, fog });
        }
    }
}
