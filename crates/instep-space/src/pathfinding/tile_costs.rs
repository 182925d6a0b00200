//! One goal's costs within one tile: an entry for each region that has been searched.

use std::sync::Arc;

use fearless_simd::Level;

use super::cost_table::{FAR, padded};
use super::portals::{Rim, Sector};
use super::region::{Inside, Region, lower};
use super::sector::SectorId;
use crate::Cell;

/// Room for the regions around a goal, or around a group of askers.
const USUAL_ENTRIES: usize = 24;
const USUAL_COSTS: usize = 384;

/// A sector, and the cost to the goal from each of its portals.
pub(super) struct Exits<'a, 'c> {
    pub(super) sector: &'a Sector,
    pub(super) rim: &'a Rim,
    pub(super) costs: &'c [i32],
}

#[derive(Clone, Copy)]
struct RegionEntry {
    /// Where the costs of the portals on its cut start; for a sector, of those on its rim.
    first: u32,
    /// The places of its halves' entries, or 0.
    halves: [u16; 2],
    /// Whether its costs take in all that is known outside the region.
    is_current: bool,
}

#[derive(Default)]
pub(super) struct TileCosts {
    /// The whole tile's comes first.
    entries: Vec<RegionEntry>,
    costs: Vec<i32>,
}

impl TileCosts {
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<RegionEntry>() * self.entries.capacity()
            + size_of::<i32>() * self.costs.capacity()
    }

    /// The costs on the tile's rim have fallen.
    pub(super) fn outdate(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.is_current = false);
    }

    /// Whether a tile is as it was, as far as it has been looked into.
    pub(super) fn survive(&self, old: &Region, new: &Region) -> bool {
        self.is_empty() || self.survives(0, old, new)
    }

    fn survives(&self, entry: usize, old: &Region, new: &Region) -> bool {
        std::ptr::eq(old, new)
            || old.halves().zip(new.halves()).is_some_and(|(old, new)| {
                let half_survives = |half: usize| match self.entries[entry].halves[half] {
                    0 => true,
                    inner => self.survives(inner.into(), &old.regions[half], &new.regions[half]),
                };
                Arc::ptr_eq(&old.links, &new.links) && (0..2).all(half_survives)
            })
    }

    /// Makes some cells of one sector ends, and gives the costs to them from the tile's rim.
    pub(super) fn carry_out(&mut self, tile: &Region, ends: &[Cell], level: Level) -> Vec<i32> {
        let (root, mut lists) = (self.root(tile), Default::default());
        self.carry_out_to(root, tile, (ends, level), &mut lists);
        let [costs, _] = lists;
        costs
    }

    /// Puts in the first list the costs from a region's rim, and then its cut, by ways that stay within it.
    fn carry_out_to(
        &mut self,
        entry: usize,
        region: &Region,
        (ends, level): (&[Cell], Level),
        lists: &mut [Vec<i32>; 2],
    ) {
        let halves = match &region.inside {
            Inside::Halves(halves) => halves,
            Inside::Sector(sector) => {
                let least = |portal| sector.cost_to_any(portal, ends);
                lists.iter_mut().for_each(|list| list.reserve(USUAL_COSTS));
                return lists[0].extend((0..region.rim.len()).map(least));
            }
        };
        let half = halves.cut.half_of(SectorId::of(ends[0]));
        let inner = self.half(entry, half, &halves.regions[half]);
        self.carry_out_to(inner, &halves.regions[half], (ends, level), lists);
        lists.swap(0, 1);
        let [costs, offers] = lists;
        costs.clear();
        costs.resize(halves.links.width(), FAR);
        for (side, (own, whole)) in halves.sides(half).into_iter().enumerate() {
            if side == halves.cut.side_of(half) {
                halves.links.spread(&offers[own], (0, whole.start), costs, level);
            } else {
                lower(&mut costs[whole], &offers[own]);
            }
        }
        lower(self.costs_of(entry, region), &costs[region.rim.links.width()..]);
    }

    /// A sector's exits, given the costs on the tile's rim.
    pub(super) fn exits<'a>(
        &mut self,
        tile: &'a Region,
        rim: &[i32],
        id: SectorId,
        level: Level,
    ) -> Exits<'a, '_> {
        let (mut entry, mut region) = (self.root(tile), tile);
        let sector = loop {
            match &region.inside {
                Inside::Sector(sector) => break sector,
                Inside::Halves(halves) => {
                    let half = halves.cut.half_of(id);
                    region = &halves.regions[half];
                    entry = self.half(entry, half, region);
                }
            }
        };
        if !self.entries[entry].is_current {
            self.carry_in(tile, rim, id, level);
        }
        Exits { sector, rim: &region.rim, costs: self.costs_of(entry, region) }
    }

    /// Brings the costs on the tile's rim in to a sector, through each region that holds it.
    #[inline(never)]
    fn carry_in(&mut self, mut region: &Region, rim: &[i32], id: SectorId, level: Level) {
        let (mut entry, mut on_rim, mut inner) = (0, rim.to_vec(), Vec::with_capacity(rim.len()));
        loop {
            let was_current = std::mem::replace(&mut self.entries[entry].is_current, true);
            let costs = self.costs_of(entry, region);
            let Some(halves) = region.halves() else { return lower(costs, &on_rim) };
            if !was_current {
                halves.links.gather(&on_rim, costs, level);
            }
            let half = halves.cut.half_of(id);
            inner.clear();
            for (side, (_, whole)) in halves.sides(half).into_iter().enumerate() {
                let is_cut = side == halves.cut.side_of(half);
                inner.extend_from_slice(if is_cut { costs } else { &on_rim[whole] });
            }
            inner.resize(padded(inner.len()), FAR);
            std::mem::swap(&mut on_rim, &mut inner);
            (entry, region) = (self.entries[entry].halves[half].into(), &halves.regions[half]);
        }
    }

    fn costs_of(&mut self, entry: usize, region: &Region) -> &mut [i32] {
        &mut self.costs[self.entries[entry].first as usize..][..portals_kept(region)]
    }

    fn root(&mut self, tile: &Region) -> usize {
        if self.is_empty() {
            self.entries.reserve(USUAL_ENTRIES);
            self.costs.reserve(USUAL_COSTS);
            self.add(tile);
        }
        0
    }

    /// The place of the entry on one of a region's halves.
    #[inline]
    fn half(&mut self, entry: usize, half: usize, region: &Region) -> usize {
        if self.entries[entry].halves[half] == 0 {
            self.entries[entry].halves[half] = self.entries.len() as u16;
            self.add(region);
        }
        self.entries[entry].halves[half].into()
    }

    fn add(&mut self, region: &Region) {
        self.entries.push(RegionEntry {
            first: self.costs.len() as u32,
            halves: [0; 2],
            is_current: false,
        });
        self.costs.resize(self.costs.len() + portals_kept(region), FAR);
    }
}

fn portals_kept(region: &Region) -> usize {
    region.halves().map_or(region.rim.len(), |halves| halves.links.height())
}
