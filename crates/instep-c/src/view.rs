//! A frame as C has it: pointers into the `Frame`'s own arrays.

use instep::Id;
use instep::front::{Frame, Layer, Units};

/// The team of a thing that has none.
pub const INSTEP_NO_TEAM: u8 = 255;
const _: () = assert!(INSTEP_NO_TEAM == instep::NO_TEAM);

/// What is in a cell of the terrain or the fog.
#[repr(u8)]
#[expect(dead_code, reason = "it is for the header")]
pub enum InstepTone {
    /// Open ground. In the fog, a cell that is seen.
    Ground = 0,
    /// Nothing crosses it.
    Obstacle = 1,
    /// It stops walking, but not sight.
    Water = 2,
    /// It is quicker to cross than open ground.
    Road = 3,
    /// It is slower to cross than open ground.
    Mud = 4,
    /// It has been seen, and is not seen now.
    Fog = 5,
    /// It has never been seen.
    Unexplored = 6,
}

/// Numbers of rows, or of cells.
#[derive(Default)]
#[repr(C)]
pub struct InstepRows {
    count: usize,
    rows: *const u32,
}

/// Square cells of side 1, from the origin, row by row.
#[derive(Default)]
#[repr(C)]
pub struct InstepLayer {
    width: u32,
    height: u32,
    /// Each is an InstepTone.
    cells: *const u8,
    /// Unless it is whole, the cells that have changed since this frame was last taken.
    changed: InstepRows,
    /// Whether to draw all of it again.
    is_whole: bool,
}

/// The units of breakables, such as a wall's stones. Each array has `count` rows.
#[derive(Default)]
#[repr(C)]
pub struct InstepUnits {
    count: usize,
    /// The breakable that each belongs to.
    ids: *const u64,
    /// Each one's number in its breakable.
    numbers: *const u32,
    /// The least x, y and z, and then the greatest.
    bounds: *const [f32; 6],
    /// The level of damage, from 0.
    levels: *const u8,
    /// The level at which each is gone.
    highest: *const u8,
    /// Unless they are whole, the rows whose levels have changed since this frame was last taken.
    changed: InstepRows,
    /// Whether to draw all of them again.
    is_whole: bool,
}

/// A match at the moment of drawing. Its arrays belong to the InstepFrame, and last until that frame
/// is taken again or freed. An empty array is null.
///
/// Rows come in no order. To keep an object for each id, apply `vanished`, `renamed` and `appeared`,
/// in that order. They cover all that has happened since this frame was last taken.
#[derive(Default)]
#[repr(C)]
pub struct InstepFrameView {
    /// The newest tick that it shows.
    tick: u32,
    /// How far things have come from the tick before, from 0 to 1.
    fraction: f32,
    /// The number of things. The next seven arrays have a row for each.
    count: usize,
    ids: *const u64,
    /// The game's own number for a sprite or a model.
    looks: *const u16,
    /// A team, or INSTEP_NO_TEAM.
    teams: *const u8,
    /// The centre's x and y, in metres.
    places: *const [f32; 2],
    /// Radians from +x toward +y.
    facings: *const f32,
    /// The whole width and height.
    sizes: *const [f32; 2],
    /// The game's own numbers, such as health.
    values: *const [f32; 4],
    vanished_count: usize,
    /// The ids of the things that have gone.
    vanished: *const u64,
    renamed_count: usize,
    /// An old id and its new one, after a rollback. Apply all at once, since two may have swapped.
    renamed: *const [u64; 2],
    /// The things that are new.
    appeared: InstepRows,
    /// The things that did not glide to their places.
    jumped: InstepRows,
    terrain: InstepLayer,
    /// It has no cells if all is seen.
    fog: InstepLayer,
    units: InstepUnits,
}

/// An empty slice's own address is made up, and Go's collector stops at such a one.
fn start<T>(array: &[T]) -> *const T {
    if array.is_empty() { std::ptr::null() } else { array.as_ptr() }
}

/// An `Id` is transparently a `u64`.
fn numbers(ids: &[Id]) -> *const u64 {
    start(ids).cast()
}

impl InstepRows {
    fn of(rows: &[u32]) -> InstepRows {
        InstepRows { count: rows.len(), rows: start(rows) }
    }
}

impl InstepLayer {
    fn of(layer: &Layer) -> InstepLayer {
        InstepLayer {
            width: layer.width(),
            height: layer.height(),
            cells: start(layer.cells()),
            changed: InstepRows::of(layer.changed()),
            is_whole: layer.is_whole(),
        }
    }
}

impl InstepUnits {
    fn of(units: &Units) -> InstepUnits {
        InstepUnits {
            count: units.len(),
            ids: numbers(units.ids()),
            numbers: start(units.numbers()),
            bounds: start(units.bounds()),
            levels: start(units.levels()),
            highest: start(units.highest()),
            changed: InstepRows::of(units.changed()),
            is_whole: units.is_whole(),
        }
    }
}

impl InstepFrameView {
    /// A tuple has no fixed layout, so the renames are copied to `renamed`.
    pub(crate) fn of(frame: &Frame, renamed: &mut Vec<[u64; 2]>) -> InstepFrameView {
        renamed.clear();
        renamed.extend(frame.renamed().iter().map(|(old, new)| [old.get(), new.get()]));
        InstepFrameView {
            tick: frame.tick().get(),
            fraction: frame.fraction(),
            count: frame.len(),
            ids: numbers(frame.ids()),
            looks: start(frame.looks()),
            teams: start(frame.teams()),
            places: start(frame.places()),
            facings: start(frame.facings()),
            sizes: start(frame.sizes()),
            values: start(frame.values()),
            vanished_count: frame.vanished().len(),
            vanished: numbers(frame.vanished()),
            renamed_count: renamed.len(),
            renamed: start(renamed),
            appeared: InstepRows::of(frame.appeared()),
            jumped: InstepRows::of(frame.jumped()),
            terrain: InstepLayer::of(frame.terrain()),
            fog: InstepLayer::of(frame.fog()),
            units: InstepUnits::of(frame.units()),
        }
    }
}
