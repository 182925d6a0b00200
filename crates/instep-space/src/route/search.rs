//! One goal's route: a search over portals, from the goal outward, that goes only as far as it
//! has been asked to.
//!
//! Every answer rests on exact costs and breaks ties by a fixed rule, so it does not depend on
//! what was asked before. Only the work done does.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::sector::{DIAGONAL, Field, Portal, SIDE, STRAIGHT, Sector, spot};
use super::{Map, SectorId};
use crate::Cell;
use crate::body::Way;
use crate::cell::STEPS;

const UNKNOWN: u32 = u32::MAX;
/// How far around a blocked goal an open cell is looked for.
const MAX_GOAL_DEPTH: i32 = 8;
/// A waypoint is the first of these steps along the path that can be walked to straight.
const LOOKAHEADS: [usize; 10] = [24, 18, 14, 11, 8, 6, 4, 3, 2, 1];

/// What is known of one portal.
#[derive(Clone, Copy)]
struct Costs {
    /// From standing on it. It may still fall.
    from_inside: u32,
    /// From leaving by it. Once known, it is exact.
    by_leaving: u32,
}

#[derive(Clone, Copy)]
enum Exit {
    Goal(usize),
    Portal(usize),
}

pub(super) struct Search {
    goal: Cell,
    /// The first asker, toward whom the search leans.
    toward: Cell,
    /// The fields of the sectors where the route ends.
    ends: Vec<(SectorId, Field)>,
    /// Where each sector that was reached starts in `costs`.
    sectors: HashMap<SectorId, usize>,
    costs: Vec<Costs>,
    open: BinaryHeap<Reverse<(u32, u32, SectorId, u8)>>,
    /// The answers so far: the flow field that a group shares.
    ways: HashMap<Cell, Way>,
}

fn portal_cell(sector: SectorId, portal: &Portal) -> Cell {
    sector.origin().offset(i32::from(portal.spot) % SIDE, i32::from(portal.spot) / SIDE)
}

fn across(sector: SectorId, portal: &Portal) -> Cell {
    let (dx, dy) = STEPS[usize::from(portal.step)];
    portal_cell(sector, portal).offset(dx, dy)
}

impl Search {
    pub(super) fn new(map: Map<'_>, goal: Cell, toward: Cell) -> Search {
        let mut search = Search {
            goal,
            toward,
            ends: Vec::new(),
            sectors: HashMap::default(),
            costs: Vec::new(),
            open: BinaryHeap::new(),
            ways: HashMap::default(),
        };
        let ring = |radius| {
            goal.ring(radius)
                .filter(|&cell| map.clearance.admits(cell, map.size))
                .collect::<Vec<_>>()
        };
        let mut ends =
            (0..=MAX_GOAL_DEPTH).map(ring).find(|cells| !cells.is_empty()).unwrap_or_default();
        ends.sort_by_key(|&cell| SectorId::of(cell));
        for cells in ends.chunk_by(|&a, &b| SectorId::of(a) == SectorId::of(b)) {
            let id = SectorId::of(cells[0]);
            let sector = map.sector(id);
            let (field, first) =
                (sector.field_toward(cells.iter().copied()), search.reach(id, sector));
            for (index, portal) in (0..).zip(&sector.portals) {
                field
                    .cost(portal.spot.into())
                    .into_iter()
                    .for_each(|cost| search.offer(id, sector, first, index, cost));
            }
            search.ends.push((id, field));
        }
        search
    }

    /// Whether a change in a sector could change an answer. A waypoint's line can cross a sector
    /// that the search has not reached, but never one that is far from it.
    pub(super) fn depends_on(&self, sector: SectorId) -> bool {
        sector
            .around(1)
            .any(|near| near == SectorId::of(self.goal) || self.sectors.contains_key(&near))
    }

    /// Roughly the bytes that it holds.
    pub(super) fn bytes(&self) -> usize {
        1024 + 8 * self.costs.len() + 16 * (self.sectors.len() + self.open.len() + self.ways.len())
    }

    pub(super) fn way(&mut self, map: Map<'_>, from: Cell) -> Way {
        if let Some(&way) = self.ways.get(&from) {
            return way;
        }
        let way = match self.path(map, from) {
            None => Way::Unreachable,
            Some(path) if path.is_empty() => Way::Beside,
            Some(path) => {
                let mut ahead = LOOKAHEADS.iter().map(|&steps| path[steps.min(path.len()) - 1]);
                Way::Via(
                    ahead
                        .find(|&cell| map.clearance.is_straight(from, cell, map.size))
                        .unwrap_or(path[0]),
                )
            }
        };
        self.ways.insert(from, way);
        way
    }

    /// The next cells on the way to the goal.
    fn path(&mut self, map: Map<'_>, from: Cell) -> Option<Vec<Cell>> {
        let (mut path, mut cell) = (Vec::with_capacity(2 * LOOKAHEADS[0]), from);
        while path.len() < LOOKAHEADS[0] {
            let (id, exit) = (SectorId::of(cell), self.best_exit(map, cell)?);
            let (field, beyond) = match exit {
                Exit::Goal(end) => (&self.ends[end].1, None),
                Exit::Portal(index) => {
                    let portal = &map.sector(id).portals[index];
                    (&portal.field, Some(across(id, portal)))
                }
            };
            path.extend(
                std::iter::successors(field.next(cell), |&cell| field.next(cell)).chain(beyond),
            );
            let Some(beyond) = beyond else { break };
            cell = beyond;
        }
        Some(path)
    }

    fn best_exit(&mut self, map: Map<'_>, cell: Cell) -> Option<Exit> {
        let id = SectorId::of(cell);
        let sector = map.sector(id);
        let first = self.reach(id, sector);
        loop {
            let ends = self.ends.iter().enumerate().filter(|(_, (end, _))| *end == id);
            let ends = ends.filter_map(|(index, (_, field))| {
                Some((field.cost(spot(cell))?, Exit::Goal(index)))
            });
            let known = sector
                .portals
                .iter()
                .zip(&self.costs[first..])
                .enumerate()
                .filter(|(_, (_, costs))| costs.by_leaving != UNKNOWN);
            let portals = known.filter_map(|(index, (portal, costs))| {
                Some((portal.field.cost(spot(cell))? + costs.by_leaving, Exit::Portal(index)))
            });
            let best = ends.chain(portals).min_by_key(|(cost, _)| *cost);
            // No exit that is still unknown can be as good as this.
            let bound = best.map_or(UNKNOWN, |(cost, _)| cost + self.estimate(cell));
            if !self.advance(map, bound, id) {
                return best.map(|(_, exit)| exit);
            }
        }
    }

    /// Searches up to `bound`. True if it stopped early, on finding an exit from `watched`.
    fn advance(&mut self, map: Map<'_>, bound: u32, watched: SectorId) -> bool {
        while let Some(&Reverse((_, cost, id, index))) =
            self.open.peek().filter(|Reverse((estimate, ..))| *estimate <= bound)
        {
            self.open.pop();
            let portal = &map.sector(id).portals[usize::from(index)];
            let outside = across(id, portal);
            let id = SectorId::of(outside);
            let sector = map.sector(id);
            let is_partner = |other: &Portal| {
                usize::from(other.spot) == spot(outside) && other.step == portal.step ^ 1
            };
            let (first, Some(exit)) =
                (self.reach(id, sector), sector.portals.iter().position(is_partner))
            else {
                continue;
            };
            if self.costs[first + exit].by_leaving != UNKNOWN {
                continue;
            }
            let cost = cost + u32::from(STRAIGHT);
            self.costs[first + exit].by_leaving = cost;
            sector.links[exit].iter().for_each(|&(entry, link)| {
                self.offer(id, sector, first, entry, cost + u32::from(link))
            });
            if id == watched {
                return true;
            }
        }
        false
    }

    #[inline]
    fn offer(&mut self, id: SectorId, sector: &Sector, first: usize, index: u8, cost: u32) {
        let known = &mut self.costs[first + usize::from(index)].from_inside;
        if cost < *known {
            *known = cost;
            let estimate =
                cost + self.estimate(portal_cell(id, &sector.portals[usize::from(index)]));
            self.open.push(Reverse((estimate, cost, id, index)));
        }
    }

    fn reach(&mut self, id: SectorId, sector: &Sector) -> usize {
        *self.sectors.entry(id).or_insert_with(|| {
            let first = self.costs.len();
            self.costs.resize(
                first + sector.portals.len(),
                Costs { from_inside: UNKNOWN, by_leaving: UNKNOWN },
            );
            first
        })
    }

    /// The cost from a cell to the first asker over open ground.
    fn estimate(&self, cell: Cell) -> u32 {
        let (dx, dy) = cell.to(self.toward);
        let (long, short) =
            (dx.unsigned_abs().max(dy.unsigned_abs()), dx.unsigned_abs().min(dy.unsigned_abs()));
        short * u32::from(DIAGONAL) + (long - short) * u32::from(STRAIGHT)
    }
}
