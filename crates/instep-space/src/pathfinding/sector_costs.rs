//! The costs to a goal that is near, carried from sector to sector, the most promising first.
//!
//! They are the costs that the regions give. But no large table is read, or rebuilt after a wall falls,
//! and a change ends only the searches that came by it.

use super::cost_table::FAR;
use super::layout::TileId;
use super::portals::THRESHOLD;
use super::region::Region;
use super::sector::{SIDE, SectorId};
use super::tile::Map;
use super::tile_costs::Exits;
use crate::Cell;
use crate::cell::{DIAGONAL, STEPS, STRAIGHT};

/// Sectors are entered up to this many columns and rows from the goal's.
pub(super) const REACH: i32 = 6;
/// Offers go one farther.
const WINDOW: usize = 2 * (REACH as usize + 1) + 1;
const USUAL_VISITS: usize = 32;
const USUAL_COSTS: usize = 384;

/// What is known of one sector.
struct Visit {
    sector: SectorId,
    /// For each side, the least cost across it that is better than the one here.
    least_offers: [i32; 4],
    /// Where the costs of each side's portals start, and where the last side's end.
    starts: [u32; 5],
    is_entered: bool,
}

pub(super) struct SectorCosts {
    middle: SectorId,
    /// For each sector of the window, one more than the place of its visit.
    places: [u8; WINDOW * WINDOW],
    visits: Vec<Visit>,
    /// For each visit, the least that a way from `asker` through a new offer can cost.
    estimates: Vec<i32>,
    asker: Cell,
    costs: Vec<i32>,
}

/// The way leads too far from the goal to be found sector by sector.
pub(super) struct OutOfReach;

impl SectorCosts {
    pub(super) fn around(goal: Cell) -> SectorCosts {
        SectorCosts {
            middle: SectorId::of(goal),
            places: [0; WINDOW * WINDOW],
            visits: Vec::with_capacity(USUAL_VISITS),
            estimates: Vec::with_capacity(USUAL_VISITS),
            asker: goal,
            costs: Vec::with_capacity(USUAL_COSTS),
        }
    }

    pub(super) fn reaches(&self, sector: SectorId) -> bool {
        (0..2).all(|axis| (sector.0[axis] - self.middle.0[axis]).abs() <= REACH)
    }

    /// Makes some cells of one sector within reach ends of the route.
    pub(super) fn end_at(&mut self, map: Map<'_>, cells: &[Cell]) {
        let place = self.visit(SectorId::of(cells[0]));
        let sector = self.enter(map, place).leaf();
        let [first, .., end] = self.visits[place].starts;
        for (portal, cost) in self.costs[first as usize..end as usize].iter_mut().enumerate() {
            *cost = sector.cost_to_any(portal, cells).min(*cost);
        }
        self.pass_on(place);
    }

    /// No way from a cell that is not known yet costs less than this.
    pub(super) fn horizon(&mut self, from: Cell) -> i32 {
        if std::mem::replace(&mut self.asker, from) != from {
            for (estimate, visit) in self.estimates.iter_mut().zip(&self.visits) {
                if *estimate < FAR {
                    *estimate = visit.lower_bound(from);
                }
            }
        }
        self.estimates.iter().copied().fold(FAR, i32::min)
    }

    /// Carries the costs across the sector that promises a cell most, if that is within a bound, and
    /// gives that sector.
    pub(super) fn advance(
        &mut self,
        map: Map<'_>,
        from: Cell,
        bound: i32,
    ) -> Result<Option<SectorId>, OutOfReach> {
        let least = Some(self.horizon(from)).filter(|&least| least <= bound);
        let place = least.and_then(|least| self.estimates.iter().position(|&it| it == least));
        let Some(place) = place else { return Ok(None) };
        let sector = self.visits[place].sector;
        if !self.reaches(sector) {
            return Err(OutOfReach);
        }
        let rim = &self.enter(map, place).rim;
        let visit = &mut self.visits[place];
        let (offers, first) =
            (std::mem::replace(&mut visit.least_offers, [FAR; 4]), visit.starts[0]);
        self.estimates[place] = FAR;
        for side in (0..4).filter(|&side| offers[side] < FAR) {
            let offered =
                self.entered(sector.across(side)).expect("it has made an offer").side(side ^ 1);
            let own = first as usize..first as usize + rim.links.width();
            let [offered, own] =
                self.costs.get_disjoint_mut([offered, own]).expect("they are two sectors");
            rim.links.spread(offered, (rim.starts[side], rim.starts[side]), own, map.level());
        }
        self.pass_on(place);
        Ok(Some(sector))
    }

    /// What is known of a sector so far.
    pub(super) fn exits<'a>(&self, map: Map<'a>, sector: SectorId) -> Option<Exits<'a, '_>> {
        let [first, .., end] = self.entered(sector)?.starts;
        let region = map.sector(sector);
        Some(Exits {
            sector: region.leaf(),
            rim: &region.rim,
            costs: &self.costs[first as usize..end as usize],
        })
    }

    /// The highest cost that is known on any tile's rim.
    pub(super) fn highest(&self) -> i32 {
        let sides = self.visits.iter().flat_map(|visit| (0..4).map(move |side| (visit, side)));
        let on_rims = sides.filter(|(visit, side)| {
            TileId::of(visit.sector) != TileId::of(visit.sector.across(*side))
        });
        let costs = on_rims.flat_map(|(visit, side)| &self.costs[visit.side(side)]);
        costs.copied().filter(|&cost| cost < FAR).max().unwrap_or(0)
    }

    pub(super) fn has_entered(&self, sector: SectorId) -> bool {
        self.entered(sector).is_some()
    }

    /// Roughly the bytes that it holds.
    pub(super) fn bytes(&self) -> usize {
        (size_of::<Visit>() + size_of::<i32>()) * self.visits.capacity()
            + size_of::<i32>() * self.costs.capacity()
    }

    /// A sector's place in the window, if it is in it.
    #[inline]
    fn index(&self, sector: SectorId) -> Option<usize> {
        let [x, y] = [0, 1].map(|axis| (sector.0[axis] - self.middle.0[axis] + REACH + 1) as usize);
        (x < WINDOW && y < WINDOW).then(|| y * WINDOW + x)
    }

    #[inline]
    fn entered(&self, sector: SectorId) -> Option<&Visit> {
        let place = usize::from(self.places[self.index(sector)?]).wrapping_sub(1);
        self.visits.get(place).filter(|visit| visit.is_entered)
    }

    /// The place of a sector's visit.
    #[inline]
    fn visit(&mut self, sector: SectorId) -> usize {
        let place = &mut self.places[self.index(sector).expect("it is next to one within reach")];
        if *place == 0 {
            self.visits.push(Visit {
                sector,
                least_offers: [FAR; 4],
                starts: [0; 5],
                is_entered: false,
            });
            self.estimates.push(FAR);
            *place = self.visits.len() as u8;
        }
        usize::from(*place) - 1
    }

    /// Gives a visit's sector, and makes room for its costs.
    fn enter<'a>(&mut self, map: Map<'a>, place: usize) -> &'a Region {
        let visit = &mut self.visits[place];
        let (region, first) = (map.sector(visit.sector), self.costs.len());
        if !std::mem::replace(&mut visit.is_entered, true) {
            visit.starts = region.rim.starts.map(|start| (first + start) as u32);
            self.costs.resize(first + region.rim.links.width(), FAR);
        }
        region
    }

    /// Offers a sector's neighbours the costs on its rim that are better than they know.
    fn pass_on(&mut self, place: usize) {
        for side in 0..4 {
            let (sector, own) =
                (self.visits[place].sector.across(side), self.visits[place].side(side));
            let own = self.costs[own].iter().copied();
            let least = match self.entered(sector) {
                // Opposite steps are neighbours in the list.
                Some(across) => {
                    let both = own.zip(&self.costs[across.side(side ^ 1)]);
                    both.map(|(own, &known)| if own < known { own } else { FAR })
                        .fold(FAR, i32::min)
                }
                None => own.fold(FAR, i32::min),
            };
            if least < FAR {
                let across = self.visit(sector);
                self.visits[across].least_offers[side ^ 1] = least;
                let estimate = least + least_walk(self.asker, sector, side ^ 1);
                self.estimates[across] = self.estimates[across].min(estimate);
            }
        }
    }
}

impl Visit {
    #[inline]
    fn side(&self, side: usize) -> std::ops::Range<usize> {
        self.starts[side] as usize..self.starts[side + 1] as usize
    }

    fn lower_bound(&self, from: Cell) -> i32 {
        let sides = self.least_offers.iter().enumerate().filter(|(_, offer)| **offer < FAR);
        sides.map(|(side, offer)| offer + least_walk(from, self.sector, side)).fold(FAR, i32::min)
    }
}

/// No way from a cell to a portal on one side of a sector costs less.
#[inline(always)]
fn least_walk(from: Cell, SectorId([x, y]): SectorId, side: usize) -> i32 {
    let along = |sector: i32, at: i16, direction: i32| {
        // A diagonal portal can lie just beyond the side's end.
        let low = (sector + i32::from(direction > 0)) * SIDE - 1;
        let high = (sector + i32::from(direction >= 0)) * SIDE;
        (low - i32::from(at)).max(i32::from(at) - high).max(0)
    };
    let (dx, dy) = (along(x, from.x, STEPS[side].0), along(y, from.y, STEPS[side].1));
    // Each half of a step through a diagonal portal is rounded down.
    THRESHOLD + STRAIGHT * dx.max(dy) + (DIAGONAL - STRAIGHT - 1) * dx.min(dy)
}
