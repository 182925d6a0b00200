//! One goal's costs: by sectors while its ways are short, and by tiles once one is not.

use super::cost_table::FAR;
use super::goal_costs::GoalCosts;
use super::layout::TileId;
use super::sector::{SectorId, spot};
use super::sector_costs::{OutOfReach, SectorCosts};
use super::tile::Map;
use super::tile_costs::Exits;
use crate::Cell;

/// Crossing more sectors than this for one asker is slower than going by tiles.
const MAX_SECTOR_CROSSINGS: usize = 96;
/// With no way known after so many sectors for one asker, or so many tiles in all, it is worth asking
/// whether the asker is shut in.
const HOPEFUL_SECTORS: usize = 24;
const HOPEFUL_TILES: usize = 12;
/// An asker is shut in if all that it can get to is known after so many sectors.
const SHUT_IN_CROSSINGS: usize = 40;
/// The tiles crossed before the asker's sector is looked at again. A look costs as much as a
/// crossing, and a way that winds in and out of the asker's tile would need one after each.
const FIRST_PATIENCE: usize = 4;
const MAX_PATIENCE: usize = 16;

#[expect(clippy::large_enum_variant, reason = "most searches have the larger, and are boxed whole")]
enum Grain {
    Sectors(SectorCosts),
    Tiles(GoalCosts),
}

pub(super) struct Costs {
    /// The cells where the route ends, by sector.
    pub(super) ends: Vec<Cell>,
    grain: Grain,
    tile_crossings: usize,
    /// The last cell that was tested for the present answer, and whether it is shut in.
    pub(super) tested: Option<(Cell, bool)>,
}

/// How much has been crossed for one asker.
#[derive(Default)]
pub(super) struct Effort {
    sectors: usize,
    patience: usize,
}

fn by_sector(cells: &[Cell]) -> impl Iterator<Item = &[Cell]> {
    cells.chunk_by(|&a, &b| SectorId::of(a) == SectorId::of(b))
}

impl Costs {
    pub(super) fn new(map: Map<'_>, goal: Cell, mut ends: Vec<Cell>) -> Costs {
        ends.sort_by_key(|&cell| SectorId::of(cell));
        let mut costs = SectorCosts::around(goal);
        by_sector(&ends).for_each(|cells| costs.end_at(map, cells));
        Costs { ends, grain: Grain::Sectors(costs), tile_crossings: 0, tested: None }
    }

    /// The ends in one sector, if it has any.
    pub(super) fn ends_in(&self, sector: SectorId) -> Option<&[Cell]> {
        by_sector(&self.ends).find(|cells| SectorId::of(cells[0]) == sector)
    }

    /// What is known of a sector so far.
    pub(super) fn exits<'a>(&mut self, map: Map<'a>, sector: SectorId) -> Option<Exits<'a, '_>> {
        match &mut self.grain {
            Grain::Sectors(costs) => costs.exits(map, sector),
            Grain::Tiles(costs) => costs.exits(map, sector),
        }
    }

    /// Learns more of the ways from a cell, whose best so far costs `known`. False if there is no
    /// other way that is as good.
    pub(super) fn advance(
        &mut self,
        map: Map<'_>,
        (from, known): (Cell, Option<i32>),
        effort: &mut Effort,
    ) -> bool {
        let (bound, sector) = (known.unwrap_or(FAR - 1), SectorId::of(from));
        let (horizon, is_hopeful) = match &mut self.grain {
            Grain::Sectors(costs) => (costs.horizon(from), effort.sectors < HOPEFUL_SECTORS),
            Grain::Tiles(costs) => (costs.horizon(from), self.tile_crossings < HOPEFUL_TILES),
        };
        if horizon > bound || known.is_none() && !is_hopeful && self.is_shut_in(map, from) {
            return false;
        }
        match &mut self.grain {
            Grain::Sectors(costs)
                if costs.reaches(sector) && effort.sectors < MAX_SECTOR_CROSSINGS =>
            {
                for _ in 0..HOPEFUL_SECTORS {
                    effort.sectors += 1;
                    match costs.advance(map, from, bound) {
                        Ok(Some(crossed)) if crossed != sector => {}
                        Ok(_) => break,
                        Err(OutOfReach) => {
                            effort.sectors = MAX_SECTOR_CROSSINGS;
                            break;
                        }
                    }
                }
            }
            Grain::Sectors(_) => self.go_by_tiles(map),
            Grain::Tiles(costs) => {
                effort.patience = (2 * effort.patience).clamp(FIRST_PATIENCE, MAX_PATIENCE);
                self.tile_crossings = self.tile_crossings.saturating_add(effort.patience);
                (0..effort.patience).for_each(|_| costs.advance(map, from, bound));
            }
        }
        true
    }

    fn go_by_tiles(&mut self, map: Map<'_>) {
        let mut costs = GoalCosts::default();
        by_sector(&self.ends).for_each(|cells| costs.end_at(map, cells));
        self.grain = Grain::Tiles(costs);
    }

    #[cfg(test)]
    pub(super) fn cross_every_tile(&mut self, map: Map<'_>) {
        self.go_by_tiles(map);
        while let Grain::Tiles(costs) = &mut self.grain
            && costs.horizon(Cell::default()) < FAR
        {
            costs.advance(map, Cell::default(), FAR - 1);
        }
    }

    /// Whether a few sectors hold all that can be got to from a cell, and no portal of theirs leads to an
    /// end. A search from the goal would have to cross the whole map to find that out.
    pub(super) fn is_shut_in(&mut self, map: Map<'_>, from: Cell) -> bool {
        if let Some((_, is_shut_in)) = self.tested.filter(|&(cell, _)| cell == from) {
            return is_shut_in;
        }
        let mut flood = SectorCosts::around(from);
        flood.end_at(map, &[from]);
        let mut crossings = (0..SHUT_IN_CROSSINGS).map(|_| flood.advance(map, from, FAR - 1));
        let is_whole = matches!(crossings.find(|it| !matches!(it, Ok(Some(_)))), Some(Ok(None)));
        let is_reached = |&end: &Cell| {
            flood.exits(map, SectorId::of(end)).is_some_and(|Exits { sector, costs, .. }| {
                let mut portals = costs.iter().enumerate();
                portals.any(|(portal, &cost)| cost.max(sector.fields.cost(portal, spot(end))) < FAR)
            })
        };
        self.tested.insert((from, is_whole && !self.ends.iter().any(is_reached))).1
    }

    /// The highest cost that is known on any tile's rim.
    pub(super) fn highest(&self) -> i32 {
        match &self.grain {
            Grain::Sectors(costs) => costs.highest(),
            Grain::Tiles(costs) => costs.highest(),
        }
    }

    /// Whether all that is known still holds, now that some sectors, in these tiles, may have changed.
    pub(super) fn survive(&self, map: Map<'_>, sectors: &[SectorId], tiles: &[TileId]) -> bool {
        match &self.grain {
            Grain::Sectors(costs) => !sectors.iter().any(|&sector| costs.has_entered(sector)),
            Grain::Tiles(costs) => tiles.iter().all(|&tile| costs.survive(map, tile)),
        }
    }

    pub(super) fn is_by_sectors(&self) -> bool {
        matches!(self.grain, Grain::Sectors(_))
    }

    /// Roughly the bytes that it holds.
    pub(super) fn bytes(&self) -> usize {
        match &self.grain {
            Grain::Sectors(costs) => costs.bytes(),
            Grain::Tiles(costs) => costs.bytes(),
        }
    }
}
