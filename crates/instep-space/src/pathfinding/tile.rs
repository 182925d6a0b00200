//! Tiles: the largest regions, of up to 256 × 256 cells. No change costs more than its own tiles,
//! and a very large map needs only those that are in use.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use fearless_simd::Level;

use super::cost_model::CostModel;
use super::layout::{Area, SPAN, TileId};
use super::portals::Rim;
use super::region::Region;
use super::sector::{SIDE, SectorId, Walkable};
use crate::Terrain;
use crate::cell::STRAIGHT;
use crate::clearance::{Clearance, Size};

/// What nobody has asked for in this many ticks is idle.
pub(super) const MAX_IDLE_TICKS: usize = 64;
/// A map with up to this many sectors has them all prepared at the load, so that no tick pays.
const MAX_PREPARED_SECTORS: usize = 8192;
/// With more classes of mover than this, that many sectors are shared out.
const CLASSES_PREPARED_IN_FULL: usize = 4;
/// Past this many sectors, of both sizes, tiles that are idle keep only their rims.
const MAX_KEPT_SECTORS: usize = 2 * MAX_PREPARED_SECTORS;

/// A tile, as a body of one size finds it.
struct Tile {
    id: TileId,
    size: Size,
    area: Area,
    region: OnceLock<Arc<Region>>,
    /// Those that have been asked for one by one, row by row.
    sectors: OnceLock<Box<[OnceLock<Arc<Region>>]>>,
    /// All that is kept of a tile that routes only pass through, when memory is short.
    rim: OnceLock<Rim>,
    /// The tile as it was, and the sectors that may have changed since: a row to a word.
    earlier: Option<Arc<Region>>,
    changed: [u32; SPAN as usize],
    last_used: AtomicUsize,
}

impl Tile {
    fn is_kept(&self) -> bool {
        self.region.get().is_some() || self.earlier.is_some() || self.sectors.get().is_some()
    }

    #[inline]
    fn place(SectorId([x, y]): SectorId) -> usize {
        (y.rem_euclid(SPAN) * SPAN + x.rem_euclid(SPAN)) as usize
    }

    fn has_changed(&self, Area { low, high }: Area) -> bool {
        let columns = ((1 << (high[0] - low[0])) - 1) << (low[0] % SPAN);
        (low[1]..high[1]).any(|y| self.changed[(y % SPAN) as usize] & columns != 0)
    }
}

/// What follows from the terrain alone. Every Sim of a match shares it, so a restore need
/// rebuild only the regions that have footprints.
pub(crate) struct BakedMap {
    pub(crate) clearance: Clearance,
    pub(super) tiles: Tiles,
    pub(super) model: CostModel,
    /// Whether short routes are exact. Under version 1 they are not.
    pub(crate) refines: bool,
}

impl BakedMap {
    pub(crate) fn new(terrain: &Terrain) -> BakedMap {
        BakedMap::one_of(1, Clearance::of(terrain))
    }

    /// The map of one of so many classes of mover.
    pub(crate) fn one_of(classes: usize, clearance: Clearance) -> BakedMap {
        let tiles = Tiles::new(&clearance);
        let sectors = (tiles.sectors[0] * tiles.sectors[1]) as usize;
        if sectors * classes.div_ceil(CLASSES_PREPARED_IN_FULL) <= MAX_PREPARED_SECTORS {
            for &Tile { id, size, .. } in &tiles.tiles {
                Map { clearance: &clearance, tiles: &tiles, size }.region(id);
            }
        }
        BakedMap {
            model: CostModel::new(&clearance, tiles.sectors, classes),
            clearance,
            tiles,
            refines: true,
        }
    }
}

/// A map's tiles, each made when it is first needed.
pub(super) struct Tiles {
    /// The map's columns and rows of sectors.
    sectors: [i32; 2],
    tiles: Vec<Tile>,
    /// Every sector that has nothing in it, for each weight.
    open: Arc<[Arc<Region>]>,
    level: Level,
    now: usize,
}

impl Tiles {
    fn new(clearance: &Clearance) -> Tiles {
        let sectors = [clearance.width, clearance.height].map(|side| side.div_ceil(SIDE as u16));
        let level = Level::baseline();
        let weights = clearance.weights.as_ref().map_or(vec![STRAIGHT as u8], |all| all.kinds());
        let open =
            weights.iter().map(|&weight| Region::sector(Walkable::open(weight.into()), level));
        Tiles::blank(sectors.map(i32::from), open.collect(), level)
    }

    fn blank(sectors: [i32; 2], open: Arc<[Arc<Region>]>, level: Level) -> Tiles {
        let TileId(last) = TileId::of(SectorId(sectors.map(|count| count - 1)));
        let tile = |id: [i32; 2], size| Tile {
            id: TileId(id),
            size,
            area: Area::of_tile(TileId(id), sectors),
            region: OnceLock::new(),
            sectors: OnceLock::new(),
            rim: OnceLock::new(),
            earlier: None,
            changed: [0; SPAN as usize],
            last_used: AtomicUsize::new(0),
        };
        let ids = (0..=last[1]).flat_map(|y| (0..=last[0]).map(move |x| [x, y]));
        let tiles = ids.flat_map(|id| [tile(id, Size::Small), tile(id, Size::Large)]).collect();
        Tiles { sectors, tiles, open, level, now: 0 }
    }

    /// A copy that shares all that has been made, and goes on with these instructions.
    pub(super) fn share(&self, level: Level) -> Tiles {
        let mut copy = Tiles::blank(self.sectors, Arc::clone(&self.open), level);
        for (copy, tile) in copy.tiles.iter_mut().zip(&self.tiles) {
            copy.region = tile.region.clone();
        }
        copy
    }

    fn index(&self, TileId([x, y]): TileId, size: Size) -> usize {
        2 * (y * ((self.sectors[0] - 1) / SPAN + 1) + x) as usize + size as usize - 1
    }

    /// Notes that a sector may have changed. Its tile is made again when it is next needed.
    pub(super) fn forget(&mut self, sector @ SectorId([x, y]): SectorId) {
        if !(0..self.sectors[0]).contains(&x) || !(0..self.sectors[1]).contains(&y) {
            return;
        }
        for index in [Size::Small, Size::Large].map(|size| self.index(TileId::of(sector), size)) {
            let tile = &mut self.tiles[index];
            if let Some(region) = tile.region.take() {
                (tile.earlier, tile.changed) = (Some(region), [0; SPAN as usize]);
            }
            tile.rim.take();
            tile.sectors.get_mut().and_then(|sectors| sectors[Tile::place(sector)].take());
            tile.changed[(y % SPAN) as usize] |= 1 << (x % SPAN);
        }
    }

    fn is_full(&self) -> bool {
        let kept = self.tiles.iter().filter(|tile| tile.is_kept());
        kept.map(|tile| tile.area.sectors()).sum::<usize>() > MAX_KEPT_SECTORS
    }

    /// While too much is kept, cuts the tile that has been idle longest down to its rim. One that
    /// is in use stays, or it would be made again in every tick.
    pub(super) fn trim(&mut self, now: usize) {
        self.now = now;
        while self.is_full() {
            let last_used = |tile: &&mut Tile| tile.last_used.load(Relaxed);
            let idlest = self.tiles.iter_mut().filter(|tile| tile.is_kept()).min_by_key(last_used);
            let Some(tile) = idlest.filter(|tile| last_used(tile) + MAX_IDLE_TICKS < now) else {
                return;
            };
            if let Some(region) = tile.region.take() {
                tile.rim = region.rim.clone().into();
            }
            (tile.earlier, tile.sectors) = (None, OnceLock::new());
        }
    }
}

/// The ground, as a body of one size finds it.
#[derive(Clone, Copy)]
pub(super) struct Map<'a> {
    pub(super) clearance: &'a Clearance,
    pub(super) tiles: &'a Tiles,
    pub(super) size: Size,
}

impl<'a> Map<'a> {
    pub(super) fn level(self) -> Level {
        self.tiles.level
    }

    fn tile(self, id: TileId) -> &'a Tile {
        &self.tiles.tiles[self.tiles.index(id, self.size)]
    }

    #[inline]
    fn used_tile(self, id: TileId) -> &'a Tile {
        let tile = self.tile(id);
        if tile.last_used.load(Relaxed) != self.tiles.now {
            tile.last_used.store(self.tiles.now, Relaxed);
        }
        tile
    }

    pub(super) fn region(self, id: TileId) -> &'a Region {
        let tile = self.used_tile(id);
        tile.region.get_or_init(|| self.make(tile, tile.area, tile.earlier.as_ref()))
    }

    /// The region of one sector of the map. Those that hold it are not made.
    #[inline]
    pub(super) fn sector(self, id: SectorId) -> &'a Region {
        let tile = self.used_tile(TileId::of(id));
        let sectors =
            tile.sectors.get_or_init(|| vec![OnceLock::new(); (SPAN * SPAN) as usize].into());
        sectors[Tile::place(id)].get_or_init(|| match tile.region.get() {
            Some(region) => Arc::clone(region.find(id)),
            None => {
                self.make_sector(tile, id, tile.earlier.as_ref().map(|earlier| earlier.find(id)))
            }
        })
    }

    fn make_sector(self, tile: &Tile, id: SectorId, earlier: Option<&Arc<Region>>) -> Arc<Region> {
        let area = Area { low: id.0, high: id.0.map(|at| at + 1) };
        if let Some(earlier) = earlier.filter(|_| !tile.has_changed(area)) {
            return Arc::clone(earlier);
        }
        let walkable = Walkable::of(self.clearance, id, self.size);
        let mut known = earlier.into_iter().chain(&*self.tiles.open);
        let same = known.find(|region| region.leaf().walkable == walkable).cloned();
        same.unwrap_or_else(|| Region::sector(walkable, self.level()))
    }

    /// A tile as it was before its last changes, if that has been kept.
    pub(super) fn earlier(self, id: TileId) -> Option<&'a Region> {
        self.tile(id).earlier.as_deref()
    }

    pub(super) fn rim(self, id: TileId) -> &'a Rim {
        let tile = self.tile(id);
        match (tile.region.get(), tile.rim.get()) {
            (Some(region), _) => &region.rim,
            (None, Some(rim)) => rim,
            _ if tile.is_kept() || !self.tiles.is_full() => &self.region(id).rim,
            _ => tile.rim.get_or_init(|| self.make(tile, tile.area, None).rim.clone()),
        }
    }

    /// An area's region. It shares with the earlier one whatever has not changed.
    fn make(self, tile: &Tile, area: Area, earlier: Option<&Arc<Region>>) -> Arc<Region> {
        if let Some(earlier) = earlier.filter(|_| !tile.has_changed(area)) {
            return Arc::clone(earlier);
        }
        if area.sectors() == 1 {
            let id = SectorId(area.low);
            let known = tile.sectors.get().and_then(|sectors| sectors[Tile::place(id)].get());
            return known.cloned().unwrap_or_else(|| self.make_sector(tile, id, earlier));
        }
        let (cut, areas) = area.halve();
        let before = |half: usize| Some(&earlier?.halves()?.regions[half]);
        let halves = [0, 1].map(|half| self.make(tile, areas[half], before(half)));
        let refilled = earlier.and_then(|earlier| earlier.refill(&halves));
        refilled.unwrap_or_else(|| Region::join(halves, cut, self.level()))
    }
}

#[cfg(test)]
mod tests {
    use super::{BakedMap, MAX_IDLE_TICKS, MAX_KEPT_SECTORS, Map, SPAN, TileId, Tiles};
    use crate::clearance::Size;
    use crate::pathfinding::search::{NextLeg, Search};
    use crate::{Cell, Terrain};

    #[test]
    fn a_short_route_and_an_agent_that_is_shut_in_need_no_tile_made() {
        // A yard that is shut, and a wall with two ends.
        let BakedMap { clearance, tiles, .. } =
            BakedMap::new(&Terrain::from_fn(2048, 1536, |Cell { x, y }| {
                (x - 512).abs().max((y - 512).abs()) != 20 && (x != 600 || (y - 512).abs() > 20)
            }));
        let map = Map { clearance: &clearance, tiles: &tiles, size: Size::Small };
        let mut search = Search::new(map, Cell::new(610, 512));
        assert!(matches!(search.answer(map, Cell::new(590, 512)).leg, NextLeg::Via(_)));
        assert_eq!(search.answer(map, Cell::new(512, 512)).leg, NextLeg::Unreachable);
        assert!(
            tiles.tiles.iter().all(|tile| tile.region.get().is_none() && tile.rim.get().is_none())
        );
    }

    #[test]
    fn a_huge_map_keeps_within_its_bound_and_gives_the_same_ways() {
        // A grid of roads through 48 tiles, each road wide enough for both sizes.
        let BakedMap { clearance, mut tiles, .. } =
            BakedMap::new(&Terrain::from_fn(2048, 1536, |cell| {
                cell.x % 256 < 5 || cell.y % 256 < 5
            }));
        let kept = |tiles: &Tiles| {
            tiles.tiles.iter().filter(|tile| tile.is_kept()).count() * (SPAN * SPAN) as usize
        };
        let ways = |tiles: &Tiles| {
            [Size::Small, Size::Large].map(|size| {
                let map = Map { clearance: &clearance, tiles, size };
                match Search::new(map, Cell::new(2, 2)).answer(map, Cell::new(2000, 1282)).leg {
                    NextLeg::Via(cell) => cell,
                    _ => panic!("there is a way"),
                }
            })
        };
        assert_eq!(kept(&tiles), 0);
        let first = ways(&tiles);
        assert!(kept(&tiles) <= MAX_KEPT_SECTORS + 2 * (SPAN * SPAN) as usize);

        for (id, size) in Vec::from_iter(tiles.tiles.iter().map(|tile| (tile.id, tile.size))) {
            Map { clearance: &clearance, tiles: &tiles, size }.region(id);
        }
        tiles.trim(MAX_IDLE_TICKS);
        assert_eq!(kept(&tiles), 24 * 1024, "all are in use");
        Map { clearance: &clearance, tiles: &tiles, size: Size::Small }.region(TileId([0, 0]));
        tiles.trim(MAX_IDLE_TICKS + 1);
        assert_eq!((kept(&tiles), tiles.tiles[0].is_kept()), (MAX_KEPT_SECTORS, true));
        assert_eq!(ways(&tiles), first);
    }
}
