//! Cells that an entity blocks, and claiming them.

use instep_core::__macro::{Access, Context, RawParam};
use instep_core::{Asset, BitSet, Bundle, Id, Param, Query, Spawner, Vec2, View};

use crate::{Cell, Terrain};

/// A rectangle of cells that an entity blocks, but for its gaps.
///
/// From the next Sense phase on, routes go round it, and bodies under it are pushed out.
#[instep_core::component("footprint")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Footprint {
    origin: Cell,
    width: u8,
    height: u8,
    gaps: BitSet,
}

impl Footprint {
    /// A solid rectangle, from its top left cell.
    pub fn new(origin: Cell, width: u8, height: u8) -> Footprint {
        Footprint { origin, width, height, gaps: BitSet::default() }
    }

    /// The rectangle's top left cell.
    pub fn origin(&self) -> Cell {
        self.origin
    }

    /// The rectangle's columns.
    pub fn width(&self) -> u8 {
        self.width
    }

    /// The rectangle's rows.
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

    /// The rectangle's cell number `index`, row by row.
    pub fn cell(&self, index: u32) -> Option<Cell> {
        let width = u32::from(self.width);
        (index < self.area())
            .then(|| self.origin.offset((index % width) as i32, (index / width) as i32))
    }

    /// The number of a cell in the rectangle.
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

    /// Whether it blocks a cell.
    pub fn blocks(&self, cell: Cell) -> bool {
        self.index(cell).is_some_and(|index| !self.gaps.contains(index))
    }

    /// The cells that it blocks, row by row.
    pub fn blocked(&self) -> impl Iterator<Item = Cell> {
        (0..self.area())
            .filter(|&index| !self.gaps.contains(index))
            .filter_map(|index| self.cell(index))
    }

    /// Its blocked point that is nearest to `point`, if it blocks anything.
    pub fn nearest_point(&self, point: Vec2) -> Option<Vec2> {
        let ((low, high), here) = (self.corners(), Cell::of(point));
        let facing = Cell { x: here.x.min(high.x).max(low.x), y: here.y.min(high.y).max(low.y) };
        if self.blocks(facing) {
            return Some(facing.nearest_point(point));
        }
        let cells = (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| Cell { x, y }));
        cells
            .filter(|&cell| self.blocks(cell))
            .map(|cell| cell.nearest_point(point))
            .min_by_key(|near| (*near - point).length_key())
    }

    /// Whether [`Plots::claim`] would grant it now: for a placement preview.
    pub fn fits(&self, view: &View) -> bool {
        self.fits_among(view.asset(), view.iter::<&Footprint>())
    }

    /// The top left and bottom right cells.
    pub(crate) fn corners(&self) -> (Cell, Cell) {
        (self.origin, self.origin.offset(i32::from(self.width) - 1, i32::from(self.height) - 1))
    }

    fn fits_among<'a>(
        &self,
        terrain: &Terrain,
        others: impl Iterator<Item = &'a Footprint>,
    ) -> bool {
        let (low, high) = self.corners();
        let mut near = others.filter(|other| {
            let (other_low, other_high) = other.corners();
            low.x <= other_high.x
                && other_low.x <= high.x
                && low.y <= other_high.y
                && other_low.y <= high.y
        });
        self.blocked().all(|cell| terrain.is_open(cell))
            && !near.any(|other| self.blocked().any(|cell| other.blocks(cell)))
    }
}

type PlotsParts = (Asset<'static, Terrain>, Query<'static, &'static Footprint>, Spawner<'static>);

/// Tests and claims places for footprints, as a system parameter. It works in any phase.
pub struct Plots<'a> {
    terrain: Asset<'a, Terrain>,
    standing: Query<'a, &'static Footprint>,
    spawner: Spawner<'a>,
    /// Claimed by this system, and not yet in the World.
    claimed: Vec<Footprint>,
}

impl Plots<'_> {
    /// Whether all its cells are open terrain that no footprint blocks or has claimed.
    pub fn is_free(&self, footprint: &Footprint) -> bool {
        footprint.fits_among(&self.terrain, self.standing.iter().chain(&self.claimed))
    }

    /// Gives an entity the footprint, if its place is free. The place is taken at once, so the
    /// next claim on it fails.
    #[must_use]
    pub fn claim(&mut self, owner: Id, footprint: Footprint) -> bool {
        let is_free = self.is_free(&footprint);
        if is_free {
            self.claimed.push(footprint.clone());
            self.spawner.insert(owner, footprint);
        }
        is_free
    }

    /// Spawns an entity with the footprint and these components, if its place is free. The place
    /// is taken at once, as by [`Plots::claim`].
    #[must_use]
    pub fn spawn(&mut self, footprint: Footprint, components: impl Bundle) -> Option<Id> {
        self.is_free(&footprint).then(|| {
            self.claimed.push(footprint.clone());
            self.spawner.spawn((footprint, components))
        })
    }
}

impl Param for Plots<'_> {
    type Raw = <PlotsParts as Param>::Raw;
    type Item<'a> = Plots<'a>;

    fn declare(access: &mut Access) {
        PlotsParts::declare(access);
    }

    fn wrap<'a>(raw: RawParam<'a, Self>, context: &'a Context) -> Plots<'a> {
        let (terrain, standing, spawner) = PlotsParts::wrap(raw, context);
        Plots { terrain, standing, spawner, claimed: Vec::new() }
    }
}
