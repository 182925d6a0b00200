//! A region: a sector, or two smaller regions side by side, with the exact cost of crossing it
//! between any two portals on its rim.
//!
//! Regions never change. After a change of the ground, those that hold it are made again from
//! their halves, and the rest are shared.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;

use super::cost_table::{CostTable, TableBuilder, padded};
use super::portals::{Rim, Sector};
use super::sector::{SectorId, Walkable};

pub(super) struct Region {
    pub(super) rim: Rim,
    pub(super) inside: Inside,
}

pub(super) enum Inside {
    Sector(Sector),
    Halves(Halves),
}

pub(super) struct Halves {
    pub(super) regions: [Arc<Region>; 2],
    pub(super) cut: Cut,
    /// For each half, where each of its sides starts among the columns of `links`.
    columns: [[u16; 4]; 2],
    /// From each portal on the cut to those on the rim, and then to those on the cut.
    pub(super) links: Arc<CostTable>,
}

/// The line between two halves: the first column or row of sectors in the second.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) axis: usize,
    pub(super) at: i32,
}

impl Cut {
    /// The half that a sector is in.
    pub(super) fn half_of(self, SectorId(sector): SectorId) -> usize {
        usize::from(sector[self.axis] >= self.at)
    }

    /// The side of a half that lies on the cut.
    pub(super) fn side_of(self, half: usize) -> usize {
        2 * self.axis + half
    }
}

impl Halves {
    pub(super) fn sides(&self, half: usize) -> Sides {
        sides(&self.regions[half].rim, self.columns[half])
    }
}

/// Each side of a half: its portals as the half numbers them, and as the whole does.
type Sides = [(Range<usize>, Range<usize>); 4];

fn sides(rim: &Rim, columns: [u16; 4]) -> Sides {
    std::array::from_fn(|side| {
        let (own, first) = (rim.side(side), usize::from(columns[side]));
        (own.clone(), first..first + own.len())
    })
}

/// Lowers each cost to its offer.
#[inline]
pub(super) fn lower(costs: &mut [i32], offers: &[i32]) {
    costs.iter_mut().zip(offers).for_each(|(cost, &offer)| *cost = offer.min(*cost));
}

impl Region {
    pub(super) fn sector(walkable: Walkable, level: Level) -> Arc<Region> {
        let (sector, rim) = Sector::new(walkable, level);
        Arc::new(Region { rim, inside: Inside::Sector(sector) })
    }

    pub(super) fn join(regions: [Arc<Region>; 2], cut: Cut, level: Level) -> Arc<Region> {
        let (mut starts, mut columns, mut count) = ([0; 5], [[0; 4]; 2], 0);
        for side in 0..4 {
            for half in (0..2).filter(|&half| side != cut.side_of(half)) {
                columns[half][side] = count as u16;
                count += regions[half].rim.side(side).len();
            }
            starts[side + 1] = count;
        }
        let (first_on_cut, on_cut) = (padded(count), regions[0].rim.side(cut.side_of(0)).len());
        (0..2).for_each(|half| columns[half][cut.side_of(half)] = first_on_cut as u16);
        let (mut links, mut across) =
            (TableBuilder::new(on_cut, first_on_cut + on_cut), TableBuilder::new(count, count));

        for half in 0..2 {
            let (sides, inner) =
                (sides(&regions[half].rim, columns[half]), &regions[half].rim.links);
            for (from, row) in sides.iter().flat_map(|(own, whole)| own.clone().zip(whole.clone()))
            {
                let row = match row.checked_sub(first_on_cut) {
                    Some(row) => links.row_mut(row),
                    None => across.row_mut(row),
                };
                for (own, whole) in &sides {
                    // The rim's rows have no columns for the cut.
                    if let Some(costs) = row.get_mut(whole.clone()) {
                        inner.lower(from, own.clone(), costs);
                    }
                }
            }
        }
        links.close(&mut across, level);
        let inside = Inside::Halves(Halves { regions, cut, columns, links: links.finish() });
        Arc::new(Region { rim: Rim { starts, links: across.finish() }, inside })
    }

    /// This region with other halves, if they cost the same to cross. Most changes are felt only
    /// nearby, so the largest tables seldom need working out again.
    pub(super) fn refill(&self, regions: &[Arc<Region>; 2]) -> Option<Arc<Region>> {
        let old = self.halves()?;
        (0..2).all(|half| old.regions[half].rim == regions[half].rim).then(|| {
            let halves = Halves { regions: regions.clone(), links: Arc::clone(&old.links), ..*old };
            Arc::new(Region { rim: self.rim.clone(), inside: Inside::Halves(halves) })
        })
    }

    /// The region of one of its sectors.
    pub(super) fn find(self: &Arc<Region>, sector: SectorId) -> &Arc<Region> {
        let mut region = self;
        while let Some(halves) = region.halves() {
            region = &halves.regions[halves.cut.half_of(sector)];
        }
        region
    }

    /// What a region of one sector holds.
    #[inline]
    pub(super) fn leaf(&self) -> &Sector {
        let Inside::Sector(sector) = &self.inside else { unreachable!("it has halves") };
        sector
    }

    pub(super) fn halves(&self) -> Option<&Halves> {
        match &self.inside {
            Inside::Sector(_) => None,
            Inside::Halves(halves) => Some(halves),
        }
    }
}
