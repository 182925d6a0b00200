//! The cells that an entity blocks.

use instep_core::{BitSet, Fx, Meter, Vec2, View};

use crate::cell::{Rectangle, overlap};
use crate::patch::Patched;
use crate::{Cell, Patch};

/// So many cells around a gap are looked at before the rest.
const NEAR_GAP: i32 = 3;

/// A rectangle of cells that an entity, such as a building, blocks. Single cells can be gaps.
///
/// From the next Sense phase on, routes go around the footprint, and movers inside it are moved out.
#[doc(alias("obstacle", "NavMeshObstacle", "StaticCollider"))]
#[instep_core::component("footprint")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Footprint {
    pub(crate) origin: Cell,
    width: u8,
    height: u8,
    gaps: BitSet,
}

impl Footprint {
    /// A solid rectangle, from its top left cell.
    pub fn new(origin: Cell, width: u8, height: u8) -> Footprint {
        Footprint { origin, width, height, gaps: BitSet::default() }
    }

    /// The same shape, with its middle as near to a point as cells allow. That is where a prototype's
    /// footprint stands when it is spawned there.
    #[must_use]
    pub fn centred_on(&self, at: Vec2) -> Footprint {
        Footprint { origin: origin_round(at, self.width, self.height), ..self.clone() }
    }

    /// The rectangle's top left cell.
    pub fn origin(&self) -> Cell {
        self.origin
    }

    /// The number of columns.
    pub fn width(&self) -> u8 {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> u8 {
        self.height
    }

    /// The middle of the rectangle.
    pub fn centre(&self) -> Vec2 {
        self.origin.corner() + Vec2::from_ints(self.width.into(), self.height.into()) / 2
    }

    /// The number of cells in the rectangle.
    pub fn area(&self) -> u32 {
        u32::from(self.width) * u32::from(self.height)
    }

    /// The cell with this index, counting row by row. `None` past the last cell.
    pub fn cell(&self, index: u32) -> Option<Cell> {
        let width = u32::from(self.width);
        (index < self.area())
            .then(|| self.origin.offset((index % width) as i32, (index / width) as i32))
    }

    /// The index of a cell, counting row by row. `None` outside the rectangle.
    pub fn index(&self, cell: Cell) -> Option<u32> {
        let (x, y) = self.origin.to(cell);
        let is_inside = (0..self.width.into()).contains(&x) && (0..self.height.into()).contains(&y);
        is_inside.then(|| (y * i32::from(self.width) + x) as u32)
    }

    /// Opens or closes one cell of the rectangle.
    pub fn set_gap(&mut self, cell: Cell, is_gap: bool) {
        if let Some(index) = self.index(cell) {
            let _ = if is_gap { self.gaps.insert(index) } else { self.gaps.remove(index) };
        }
    }

    /// Whether the footprint blocks a cell.
    pub fn blocks(&self, cell: Cell) -> bool {
        self.index(cell).is_some_and(|index| !self.gaps.contains(index))
    }

    /// The blocked cells, row by row.
    pub fn blocked(&self) -> impl Iterator<Item = Cell> {
        (0..self.area())
            .filter(|&index| !self.gaps.contains(index))
            .filter_map(|index| self.cell(index))
    }

    /// The blocked point nearest to `point`. `None` if every cell is a gap.
    pub fn nearest_point(&self, point: Vec2) -> Option<Vec2> {
        let ((low, high), here) = (self.corners(), Cell::of(point));
        let facing = Cell { x: here.x.min(high.x).max(low.x), y: here.y.min(high.y).max(low.y) };
        if self.blocks(facing) {
            return Some(facing.nearest_point(point));
        }
        let key = |near: Vec2| (near - point).length_key();
        let nearest_within = |reach: i32| {
            let (first, last) = (facing.offset(-reach, -reach), facing.offset(reach, reach));
            let first = Cell { x: first.x.max(low.x), y: first.y.max(low.y) };
            let cells = first.through(Cell { x: last.x.min(high.x), y: last.y.min(high.y) });
            cells
                .filter(|&cell| self.blocks(cell))
                .map(|cell| cell.nearest_point(point))
                .min_by_key(|&near| key(near))
        };
        // Most gaps are narrow. By Pythagoras, all cells that are not around the facing one are beyond this.
        let beyond = key(facing.nearest_point(point)) + Vec2::from_ints(NEAR_GAP, 0).length_key();
        let is_on_a_map = here.centre().is_within(point, Fx::ONE);
        let near = nearest_within(NEAR_GAP).filter(|&near| is_on_a_map && key(near) < beyond);
        near.or_else(|| nearest_within(u8::MAX.into()))
    }

    /// The cells that a search for a blocked one may visit, for the meter.
    #[doc(hidden)]
    #[inline]
    pub fn search_work(&self) -> u64 {
        if self.gaps.is_empty() { 1 } else { self.area().into() }
    }

    /// Whether [`Plots::claim`](crate::Plots::claim) would succeed now. Use it for a placement
    /// preview, or in a validator.
    pub fn fits(&self, view: &View) -> bool {
        let terrain = Patched::new(view.asset(), self.corners(), view.iter::<&Patch>());
        self.fits_among(&terrain, view.iter::<&Footprint>(), &Meter::default())
    }

    /// The top left and bottom right cells.
    pub(crate) fn corners(&self) -> Rectangle {
        (self.origin, self.origin.offset(i32::from(self.width) - 1, i32::from(self.height) - 1))
    }

    pub(crate) fn fits_among<'a>(
        &self,
        terrain: &Patched<'_>,
        others: impl Iterator<Item = &'a Footprint>,
        meter: &Meter,
    ) -> bool {
        let is_near = |other: &&Footprint| overlap(self.corners(), other.corners());
        let has_common_cell = |other: &Footprint| {
            meter.charge(self.area().into());
            self.blocked().any(|cell| other.blocks(cell))
        };
        meter.charge(u64::from(self.area()) * (1 + terrain.depth()));
        self.blocked().all(|cell| terrain.is_open(cell))
            && !others.filter(is_near).any(has_common_cell)
    }
}

/// The top left cell of the rectangle whose middle is nearest to `at`.
pub(crate) fn origin_round(at: Vec2, width: u8, height: u8) -> Cell {
    Cell::of(at - Vec2::from_ints(i32::from(width) - 1, i32::from(height) - 1) / 2)
}
