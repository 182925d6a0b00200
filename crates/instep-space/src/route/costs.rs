//! The cost to one goal from the portals of any sector.
//!
//! Costs are carried from the goal's sector out through each region that holds it, then from tile
//! to tile, nearest first, and then in through each region that holds the asker's sector. Within a
//! tile that is the same work however far or winding the way is.

use super::notes::{Exits, Notes};
use super::region::{Rim, lower};
use super::sector::SectorId;
use super::table::FAR;
use super::tile::{Map, TileId};
use crate::Cell;
use crate::cell::STEPS;

/// What is known of one tile.
struct Visit {
    tile: TileId,
    /// For each side, the costs that the tile across has offered; and the least that is new.
    offers: [Vec<i32>; 4],
    least_offer: i32,
    /// Empty until the tile is entered.
    rim: Vec<i32>,
    notes: Notes,
}

#[derive(Default)]
pub(super) struct Costs {
    visits: Vec<Visit>,
}

impl Costs {
    /// Makes some cells of one sector ends of the route.
    pub(super) fn end_at(&mut self, map: Map<'_>, cells: &[Cell]) {
        let tile = TileId::of(SectorId::of(cells[0]));
        let (index, region) = (self.visit(tile), map.region(tile));
        let Visit { rim, notes, .. } = &mut self.visits[index];
        rim.resize(region.rim.links.width(), FAR);
        lower(rim, &notes.carry_out(region, cells, map.level()));
        self.pass_on(index, &region.rim);
    }

    /// Every cost below this is exact. Any other may still fall.
    pub(super) fn horizon(&self) -> i32 {
        self.visits.iter().map(|visit| visit.least_offer).min().unwrap_or(FAR)
    }

    /// Carries the costs across the nearest tile that has something new, if that is within a bound.
    pub(super) fn advance(&mut self, map: Map<'_>, bound: i32) {
        let visits = self.visits.iter_mut().enumerate();
        let within = visits.filter(|(_, visit)| visit.least_offer <= bound);
        let Some((index, visit)) = within.min_by_key(|(_, visit)| visit.least_offer) else {
            return;
        };
        let rim = map.rim(visit.tile);
        visit.rim.resize(rim.links.width(), FAR);
        for (offers, &first) in visit.offers.iter().zip(&rim.starts) {
            rim.links.spread(offers, (first, first), &mut visit.rim, map.level());
        }
        visit.least_offer = FAR;
        visit.notes.outdate();
        self.pass_on(index, rim);
    }

    /// What is known of a sector so far.
    pub(super) fn exits<'a>(&mut self, map: Map<'a>, sector: SectorId) -> Option<Exits<'a, '_>> {
        let tile = TileId::of(sector);
        let visit = self.visits.iter_mut().find(|visit| visit.has_entered(tile))?;
        Some(visit.notes.exits(map.region(tile), &visit.rim, sector, map.level()))
    }

    /// Whether all that is known still holds, now that something in a tile has changed.
    pub(super) fn survive(&self, map: Map<'_>, tile: TileId) -> bool {
        self.visits.iter().find(|visit| visit.has_entered(tile)).is_none_or(|visit| {
            map.earlier(tile).is_some_and(|old| {
                let new = map.region(tile);
                old.rim == new.rim && visit.notes.survive(old, new)
            })
        })
    }

    /// Roughly the bytes that it holds.
    pub(super) fn bytes(&self) -> usize {
        // The offers are as many as the portals on the rim.
        let bytes = |visit: &Visit| 2 * size_of_val(&visit.rim[..]) + visit.notes.bytes();
        size_of_val(&self.visits[..]) + self.visits.iter().map(bytes).sum::<usize>()
    }

    /// The place of a tile's visit.
    fn visit(&mut self, tile: TileId) -> usize {
        self.visits.iter().position(|visit| visit.tile == tile).unwrap_or_else(|| {
            let (offers, rim, notes) = Default::default();
            self.visits.push(Visit { tile, offers, least_offer: FAR, rim, notes });
            self.visits.len() - 1
        })
    }

    /// Offers a tile's neighbours the costs on its rim that are better than they know.
    fn pass_on(&mut self, index: usize, rim: &Rim) {
        let TileId([x, y]) = self.visits[index].tile;
        for (side, (dx, dy)) in STEPS[..4].iter().enumerate() {
            if rim.side(side).is_empty() {
                continue;
            }
            let across = self.visit(TileId([x + dx, y + dy]));
            let [visit, across] =
                self.visits.get_disjoint_mut([index, across]).expect("they are two tiles");
            // Opposite steps are neighbours in the list.
            let (heard, told) = (&mut visit.offers[side], &mut across.offers[side ^ 1]);
            heard.resize(rim.side(side).len(), FAR);
            told.resize(rim.side(side).len(), FAR);
            for ((&cost, &heard), told) in visit.rim[rim.side(side)].iter().zip(&*heard).zip(told) {
                let news = if cost < heard.min(*told) { cost } else { FAR };
                (*told, across.least_offer) = (news.min(*told), news.min(across.least_offer));
            }
        }
    }
}

impl Visit {
    fn has_entered(&self, tile: TileId) -> bool {
        self.tile == tile && !(self.rim.is_empty() && self.notes.is_empty())
    }
}
