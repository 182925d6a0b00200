//! The cost to one goal from the portals of any sector.
//!
//! Costs are carried from the goal's sector out through each region that holds it, then from tile
//! to tile, the most promising first, and then in through each region that holds the asker's sector. Within a
//! tile that is the same work however far or winding the way is.

use super::cost_table::FAR;
use super::layout::TileId;
use super::portals::Rim;
use super::region::lower;
use super::sector::SectorId;
use super::tile::Map;
use super::tile_costs::{Exits, TileCosts};
use crate::Cell;
use crate::cell::{STEPS, STRAIGHT};

/// What is known of one tile.
struct Visit {
    tile: TileId,
    /// For each side, the costs that the tile across has offered, and the least that is new.
    offers: [Vec<i32>; 4],
    least_offers: [i32; 4],
    /// Empty until the tile is entered.
    rim: Vec<i32>,
    inner: TileCosts,
}

#[derive(Default)]
pub(super) struct GoalCosts {
    visits: Vec<Visit>,
}

impl GoalCosts {
    /// Makes some cells of one sector ends of the route.
    pub(super) fn end_at(&mut self, map: Map<'_>, cells: &[Cell]) {
        let tile = TileId::of(SectorId::of(cells[0]));
        let (index, region) = (self.visit(tile), map.region(tile));
        let Visit { rim, inner, .. } = &mut self.visits[index];
        rim.resize(region.rim.links.width(), FAR);
        lower(rim, &inner.carry_out(region, cells, map.level()));
        self.pass_on(index, &region.rim);
    }

    /// No way from a cell that is not known yet costs less than this.
    pub(super) fn horizon(&self, from: Cell) -> i32 {
        self.visits.iter().map(|visit| visit.lower_bound(from)).min().unwrap_or(FAR)
    }

    /// Carries the costs across the tile that promises a cell most, if that is within a bound.
    pub(super) fn advance(&mut self, map: Map<'_>, from: Cell, bound: i32) {
        let estimates = self.visits.iter().map(|visit| visit.lower_bound(from)).zip(0..);
        let Some((_, index)) = estimates.min().filter(|&(estimate, _)| estimate <= bound) else {
            return;
        };
        let visit = &mut self.visits[index];
        let rim = map.rim(visit.tile);
        visit.rim.resize(rim.links.width(), FAR);
        for (offers, &first) in visit.offers.iter().zip(&rim.starts) {
            rim.links.spread(offers, (first, first), &mut visit.rim, map.level());
        }
        visit.least_offers = [FAR; 4];
        visit.inner.outdate();
        self.pass_on(index, rim);
    }

    /// The highest cost that is known on any tile's rim.
    pub(super) fn highest(&self) -> i32 {
        let costs = self.visits.iter().flat_map(|visit| &visit.rim);
        costs.copied().filter(|&cost| cost < FAR).max().unwrap_or(0)
    }

    /// What is known of a sector so far.
    pub(super) fn exits<'a>(&mut self, map: Map<'a>, sector: SectorId) -> Option<Exits<'a, '_>> {
        let tile = TileId::of(sector);
        let visit = self.visits.iter_mut().find(|visit| visit.has_entered(tile))?;
        Some(visit.inner.exits(map.region(tile), &visit.rim, sector, map.level()))
    }

    /// Whether all that is known still holds, now that something in a tile has changed.
    pub(super) fn survive(&self, map: Map<'_>, tile: TileId) -> bool {
        self.visits.iter().find(|visit| visit.has_entered(tile)).is_none_or(|visit| {
            map.earlier(tile).is_some_and(|old| {
                let new = map.region(tile);
                old.rim == new.rim && visit.inner.survive(old, new)
            })
        })
    }

    /// Roughly the bytes that it holds.
    pub(super) fn bytes(&self) -> usize {
        // The offers are as many as the portals on the rim.
        let bytes = |visit: &Visit| 2 * size_of_val(&visit.rim[..]) + visit.inner.bytes();
        size_of_val(&self.visits[..]) + self.visits.iter().map(bytes).sum::<usize>()
    }

    /// The place of a tile's visit.
    fn visit(&mut self, tile: TileId) -> usize {
        self.visits.iter().position(|visit| visit.tile == tile).unwrap_or_else(|| {
            let (offers, rim, inner) = Default::default();
            self.visits.push(Visit { tile, offers, least_offers: [FAR; 4], rim, inner });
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
            let (received, sent) = (&mut visit.offers[side], &mut across.offers[side ^ 1]);
            let least = &mut across.least_offers[side ^ 1];
            received.resize(rim.side(side).len(), FAR);
            sent.resize(rim.side(side).len(), FAR);
            for ((&cost, &received), sent) in
                visit.rim[rim.side(side)].iter().zip(&*received).zip(sent)
            {
                let better = if cost < received.min(*sent) { cost } else { FAR };
                (*sent, *least) = (better.min(*sent), better.min(*least));
            }
        }
    }
}

impl Visit {
    /// No way from a cell through an offer that is new here can cost less.
    fn lower_bound(&self, from: Cell) -> i32 {
        let sides = self.least_offers.iter().enumerate().filter(|(_, offer)| **offer < FAR);
        let through =
            |(side, offer): (usize, &i32)| offer + STRAIGHT * self.tile.cells_to_side(from, side);
        sides.map(through).fold(FAR, i32::min)
    }

    fn has_entered(&self, tile: TileId) -> bool {
        self.tile == tile && !(self.rim.is_empty() && self.inner.is_empty())
    }
}
