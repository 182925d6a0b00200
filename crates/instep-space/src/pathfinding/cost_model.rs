//! What pathfinding on this ground can cost in work and memory, for the meter.
//!
//! Tiles are built when a route first needs them, and grow with the square of their portals. The model
//! counts the portals without building anything, so its figures depend on the ground alone.

use super::cost_table::padded;
use super::layout::{Area, SPAN, TileId};
use super::portals::find_portals;
use super::sector::{SIDE, SectorId, Walkable};
use crate::clearance::{Clearance, Size};

/// All of a map's tiles may take this much before they count toward the limit on state. The largest
/// map needs about this much if it is mostly open.
const FREE_TILE_BYTES: u64 = 384 << 20;
/// The bytes of a region, without its tables.
const REGION_BYTES: usize = 256;

pub(super) const SECTOR_REBUILD_WORK: u64 = 1000;
/// Rebuilding the regions around a change takes a unit of work for this many of the tile's bytes.
const BYTES_REBUILT_IN_A_UNIT: u64 = 32;
/// Searching a tile takes a unit of work for this many of its bytes, and at least the minimum.
const BYTES_SEARCHED_IN_A_UNIT: u64 = 1024;
const MIN_TILE_SEARCH_WORK: u64 = 1000;
/// A route that winds in and out of tiles has them searched again.
const CELL_SEARCH_WORK: u64 = 4;

/// One sector, for one size of body.
#[derive(Clone, Copy, Default)]
struct SectorCounts {
    portals: [u8; 4],
    is_open: bool,
    is_weighted: bool,
}

#[derive(Clone, Default)]
pub(super) struct CostModel {
    /// The map's columns and rows of sectors.
    shape: [i32; 2],
    /// Row by row, for both sizes of body.
    sectors: Vec<[SectorCounts; 2]>,
    /// Row by row, for both sizes together.
    tile_bytes: Vec<u64>,
    all_bytes: u64,
    free_bytes: u64,
    tile_search_work: u64,
}

/// A place's index in a grid that is stored row by row, if it is in the grid.
fn index([x, y]: [i32; 2], [columns, rows]: [i32; 2]) -> Option<usize> {
    ((0..columns).contains(&x) && (0..rows).contains(&y)).then(|| (y * columns + x) as usize)
}

fn places([columns, rows]: [i32; 2]) -> impl Iterator<Item = [i32; 2]> {
    (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y]))
}

impl CostModel {
    /// So many classes of mover share the free bytes.
    pub(super) fn new(clearance: &Clearance, shape: [i32; 2], classes: usize) -> CostModel {
        let free_bytes = FREE_TILE_BYTES / classes as u64;
        let mut model = CostModel { shape, free_bytes, ..CostModel::default() };
        model.sectors.resize(places(shape).count(), Default::default());
        model.tile_bytes.resize(places(model.tile_shape()).count(), 0);
        places(shape).for_each(|sector| model.recount_sector(clearance, SectorId(sector)));
        places(model.tile_shape()).for_each(|tile| _ = model.recount_tile(TileId(tile)));
        model
    }

    fn tile_shape(&self) -> [i32; 2] {
        self.shape.map(|sectors| (sectors + SPAN - 1) / SPAN)
    }

    pub(super) fn recount_sector(&mut self, clearance: &Clearance, sector: SectorId) {
        let Some(index) = index(sector.0, self.shape) else { return };
        self.sectors[index] = [Size::Small, Size::Large].map(|size| {
            let (walkable, mut portals) = (Walkable::of(clearance, sector, size), [0; 4]);
            for (side, count) in portals.iter_mut().enumerate() {
                find_portals(&walkable, side, |_| *count += 1);
            }
            SectorCounts {
                portals,
                is_open: walkable.is_open(),
                is_weighted: walkable.is_weighted(),
            }
        });
    }

    /// Follows a tile's recounted sectors, and gives the work of rebuilding the tile around them.
    pub(super) fn recount_tile(&mut self, tile: TileId) -> u64 {
        let Some(index) = index(tile.0, self.tile_shape()) else { return 0 };
        let area = Area::of_tile(tile, self.shape);
        let bytes = (self.measure(area, 0).1 + self.measure(area, 1).1) as u64;
        self.all_bytes = self.all_bytes - self.tile_bytes[index] + bytes;
        self.tile_bytes[index] = bytes;
        let mean_bytes = self.all_bytes / self.tile_bytes.len() as u64;
        self.tile_search_work = (mean_bytes / BYTES_SEARCHED_IN_A_UNIT).max(MIN_TILE_SEARCH_WORK);
        bytes / BYTES_REBUILT_IN_A_UNIT
    }

    /// The portals on each side of an area, and the bytes of its region and of all those within.
    fn measure(&self, area: Area, size: usize) -> ([usize; 4], usize) {
        let table = |rows: usize, columns: usize| size_of::<i16>() * rows * padded(columns);
        if area.sectors() == 1 {
            let counts = self.sectors[(area.low[1] * self.shape[0] + area.low[0]) as usize][size];
            let sides = counts.portals.map(usize::from);
            let rim = sides.iter().sum();
            let steps = if counts.is_weighted { rim * (SIDE * SIDE / 2) as usize } else { 0 };
            let fields = table(rim, (SIDE * SIDE) as usize) + steps;
            let own = REGION_BYTES + table(rim, rim) + fields;
            // All open sectors share one region.
            return (sides, if counts.is_open { 0 } else { own });
        }
        let (cut, areas) = area.halve();
        let halves = areas.map(|half| self.measure(half, size));
        let sides: [usize; 4] = std::array::from_fn(|side| {
            let outer = (0..2).filter(|&half| side != cut.side_of(half));
            outer.map(|half| halves[half].0[side]).sum()
        });
        let (rim, on_cut) = (sides.iter().sum(), halves[0].0[cut.side_of(0)]);
        let own = REGION_BYTES + table(rim, rim) + table(on_cut, padded(rim) + on_cut);
        (sides, own + halves[0].1 + halves[1].1)
    }

    /// The work of a fresh search that goes this many cells from its goal.
    #[inline]
    pub(super) fn search_work(&self, cells: u32) -> u64 {
        let cells = u64::from(cells);
        let tiles = (1 + cells / (SPAN * SIDE) as u64).pow(2).min(self.tile_bytes.len() as u64);
        tiles * self.tile_search_work + cells * CELL_SEARCH_WORK
    }

    pub(super) fn excess_bytes(&self) -> u64 {
        self.all_bytes.saturating_sub(self.free_bytes)
    }
}
