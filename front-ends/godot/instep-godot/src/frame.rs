//! `InstepFrame`: what a script draws and picks from.

use godot::builtin::AnyDictionary;
use godot::prelude::*;
use instep::front::{Frame, Layer, Rect};
use instep::{Id, Tone};

use crate::filter::Filter;
use crate::multimesh::Filler;

/// A match at the moment of drawing. `InstepMatch.get_frame()` gives it, and keeps it current.
///
/// Places are in metres on the map. In 3D, the map's x and y are the world's x and z.
///
/// A filter is a Dictionary with any of the arrays `looks`, `teams` and `ids`. It lets through the
/// things that are in all of them, so `{}` means everything. A wrong filter is reported as an error,
/// and lets nothing through.
#[derive(GodotClass)]
// The editor makes a node, and so a frame, to learn its defaults.
#[class(init, tool, base = RefCounted)]
pub struct InstepFrame {
    team_colors: PackedColorArray,
    pub(crate) frame: Frame,
    filler: Filler,
}

#[godot_api]
impl InstepFrame {
    /// The team of a thing that has none.
    #[constant]
    const NO_TEAM: u8 = instep::front::NO_TEAM;
    /// A cell of open ground; in the fog, one that is seen now.
    #[constant]
    const GROUND: u8 = Tone::Ground.code();
    /// A cell that nothing crosses.
    #[constant]
    const OBSTACLE: u8 = Tone::Obstacle.code();
    /// A cell that stops walking, but not sight.
    #[constant]
    const WATER: u8 = Tone::Water.code();
    /// A cell that is quick to cross.
    #[constant]
    const ROAD: u8 = Tone::Road.code();
    /// A cell that is slow to cross.
    #[constant]
    const MUD: u8 = Tone::Mud.code();
    /// In the fog, a cell that has been seen, and is not seen now.
    #[constant]
    const FOG: u8 = Tone::Fog.code();
    /// In the fog, a cell that has never been seen.
    #[constant]
    const UNEXPLORED: u8 = Tone::Unexplored.code();

    /// Gives a MultiMesh, 2D or 3D, an instance for each thing that passes the filter, in one buffer.
    /// It returns their number, and sets `instance_count` and `visible_instance_count` itself.
    ///
    /// Make the mesh one unit wide, and facing +x. It is scaled to its thing, or else to `size`. With
    /// `use_colors` an instance has its team's colour, and with `use_custom_data` its thing's values.
    #[func]
    fn fill_multimesh(
        &mut self,
        multimesh: Option<Gd<Resource>>,
        filter: AnyDictionary,
        #[opt(default = 0.0)] size: f32,
    ) -> i64 {
        let Some(mut multimesh) = multimesh.filter(|it| it.is_class("MultiMesh")) else {
            godot_error!("fill_multimesh needs a MultiMesh");
            return 0;
        };
        let rows = passing(&self.frame, &filter, 0..self.frame.len());
        let style = (self.team_colors.as_slice(), size);
        self.filler.fill(&mut multimesh, (&self.frame, rows), style) as i64
    }

    /// Gives the colour of each team's instances. Any other team's are white.
    #[func]
    fn set_team_colors(&mut self, colors: PackedColorArray) {
        self.team_colors = colors;
    }

    /// The id of the thing at a point, or within `slack` metres of it, that passes the filter. Of
    /// several, it is the one whose centre is nearest. With none, it is 0.
    #[func]
    fn pick_at(&self, point: Vector2, slack: f32, filter: AnyDictionary) -> i64 {
        let Some(near) = to_rect(Rect2::new(point, Vector2::ZERO).grow(slack)) else { return 0 };
        let distance =
            |row: usize| point.distance_to(Vector2::from_array(self.frame.places()[row]));
        passing(&self.frame, &filter, self.frame.within(near))
            .min_by(|&one, &other| distance(one).total_cmp(&distance(other)))
            .map_or(0, |row| number(&self.frame.ids()[row]))
    }

    /// The ids of the things that touch a rectangle and pass the filter. Its size may be negative, as
    /// that of a drag is.
    #[func]
    fn pick_in(&self, area: Rect2, filter: AnyDictionary) -> PackedInt64Array {
        let Some(area) = to_rect(area) else { return PackedInt64Array::new() };
        let rows = passing(&self.frame, &filter, self.frame.within(area));
        rows.map(|row| number(&self.frame.ids()[row])).collect()
    }

    /// From the next frame on, leaves out the things that do not touch a rectangle, such as the camera's.
    #[func]
    fn set_area(&mut self, area: Rect2) {
        if let Some(area) = to_rect(area) {
            self.frame.set_area(Some(area));
        }
    }

    /// From the next frame on, has the things of the whole map again.
    #[func]
    fn clear_area(&mut self) {
        self.frame.set_area(None);
    }

    /// The newest tick that it shows.
    #[func]
    fn get_tick(&self) -> u32 {
        self.frame.tick().get()
    }

    /// How far things have come from the tick before to that tick, from 0 to 1.
    #[func]
    fn get_fraction(&self) -> f32 {
        self.frame.fraction()
    }

    /// The name of each look, if the game gives names.
    #[func]
    fn get_look_names(&self) -> PackedStringArray {
        self.frame.look_names().iter().map(GString::from).collect()
    }

    /// A copy of every thing, as packed arrays with a row for each: `ids`, `looks`, `teams`, `places`,
    /// `facings`, `sizes` and `values`. Rows come in no order, and change from frame to frame.
    #[func]
    fn get_things(&self) -> VarDictionary {
        let frame = &self.frame;
        let points = |column: &[[f32; 2]]| packed(column, |&it| Vector2::from_array(it));
        dictionary([
            ("ids", packed(frame.ids(), number)),
            ("looks", packed(frame.looks(), |&look| i32::from(look))),
            ("teams", packed(frame.teams(), |&team| team)),
            ("places", points(frame.places())),
            ("facings", packed(frame.facings(), |&facing| facing)),
            ("sizes", points(frame.sizes())),
            ("values", packed(frame.values(), |&it| Vector4::from_array(it))),
        ])
    }

    /// What happened since the last frame. Apply these in order: `vanished`, which are ids; `renamed`,
    /// a Dictionary from old ids to new; and `appeared` and `jumped`, which are rows of `get_things()`.
    #[func]
    fn get_changes(&self) -> VarDictionary {
        let mut renamed = VarDictionary::new();
        for (old, new) in self.frame.renamed() {
            renamed.set(&number(old).to_variant(), &number(new).to_variant());
        }
        dictionary([
            ("vanished", packed(self.frame.vanished(), number)),
            ("renamed", renamed.to_variant()),
            ("appeared", indices(self.frame.appeared())),
            ("jumped", indices(self.frame.jumped())),
        ])
    }

    /// The map: its `size`, and its `cells` row by row, such as `WATER`. Unless it `is_whole` and must
    /// be drawn again, `changed` has the indices of the cells that differ from the last frame's.
    #[func]
    fn get_terrain(&self) -> VarDictionary {
        layer(self.frame.terrain())
    }

    /// What the team sees, in the form of `get_terrain()`. Each cell is `GROUND`, `FOG` or `UNEXPLORED`.
    /// There are no cells if all is seen.
    #[func]
    fn get_fog(&self) -> VarDictionary {
        layer(self.frame.fog())
    }

    /// The units of breakables, such as a wall's stones, as packed arrays with a row for each: its
    /// breakable's id in `ids`, its `numbers` there, its corners `mins` and `maxes` in the world's axes,
    /// its damage in `levels`, and the `highest` level, at which it is gone. Unless it `is_whole`,
    /// `changed` has the rows whose levels differ from the last frame's.
    #[func]
    fn get_units(&self) -> VarDictionary {
        let units = self.frame.units();
        dictionary([
            ("ids", packed(units.ids(), number)),
            ("numbers", indices(units.numbers())),
            ("mins", packed(units.bounds(), |&[x, y, z, ..]| Vector3::new(x, z, y))),
            ("maxes", packed(units.bounds(), |&[.., x, y, z]| Vector3::new(x, z, y))),
            ("levels", PackedByteArray::from(units.levels()).to_variant()),
            ("highest", PackedByteArray::from(units.highest()).to_variant()),
            ("is_whole", units.is_whole().to_variant()),
            ("changed", indices(units.changed())),
        ])
    }
}

/// Those of the rows that pass a script's filter.
fn passing<'a>(
    frame: &'a Frame,
    filter: &AnyDictionary,
    rows: impl Iterator<Item = usize> + 'a,
) -> impl Iterator<Item = usize> + 'a {
    let filter = Filter::read(filter).inspect_err(|cause| godot_error!("{cause}")).ok();
    let (looks, teams, ids) = (frame.looks(), frame.teams(), frame.ids());
    rows.filter(move |&row| {
        filter.as_ref().is_some_and(|it| it.passes(looks[row], teams[row], number(&ids[row])))
    })
}

fn number(id: &Id) -> i64 {
    id.get().cast_signed()
}

fn to_rect(area: Rect2) -> Option<Rect> {
    if !area.is_finite() {
        godot_error!("a place or an area must be finite, and {area} is not");
        return None;
    }
    Some(Rect::between(area.position.to_array(), area.end().to_array()))
}

fn packed<T, E: godot::meta::PackedElement>(column: &[T], convert: impl Fn(&T) -> E) -> Variant {
    PackedArray::from_iter(column.iter().map(convert)).to_variant()
}

fn indices(rows: &[u32]) -> Variant {
    packed(rows, |row| row.cast_signed())
}

fn dictionary<const N: usize>(entries: [(&str, Variant); N]) -> VarDictionary {
    let mut dictionary = VarDictionary::new();
    entries.iter().for_each(|(key, value)| dictionary.set(&key.to_variant(), value));
    dictionary
}

fn layer(layer: &Layer) -> VarDictionary {
    let size = Vector2i::new(layer.width().cast_signed(), layer.height().cast_signed());
    dictionary([
        ("size", size.to_variant()),
        ("cells", PackedByteArray::from(layer.cells()).to_variant()),
        ("is_whole", layer.is_whole().to_variant()),
        ("changed", indices(layer.changed())),
    ])
}
