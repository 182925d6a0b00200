//! One goal's route: a search over portals, from the goal outward, that goes only as far as it
//! has been asked to.
//!
//! Every answer rests on exact costs and breaks ties by a fixed rule, so it does not depend on
//! what was asked before. Only the work done does.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::{HashMap, HashSet};

use super::sector::{DIAGONAL, Field, Portal, SIDE, STRAIGHT, Sector, spot};
use super::{Map, SectorId, Way};
use crate::Cell;

use crate::cell::STEPS;
use crate::ground::Size;

const UNKNOWN: u32 = u32::MAX;
/// How far around a blocked goal an open cell is looked for.
const MAX_GOAL_DEPTH: i32 = 8;
/// After this many portals without an exit, it is asked whether the asker is shut in.
const PATIENCE: usize = 64;
/// A waypoint is the first of these steps along the path that can be walked to straight.
const LOOKAHEADS: [usize; 10] = [24, 18, 14, 11, 8, 6, 4, 3, 2, 1];

/// What is known of one portal.
#[derive(Clone, Copy)]
struct Costs {
    /// From standing on it. It may still fall.
    from_inside: u32,
    /// From leaving by it. Once known, it is exact.
    by_leaving: u32,
    sector: SectorId,
    index: u8,
    /// Whether the search has gone on from it.
    is_closed: bool,
}

#[derive(Clone, Copy)]
enum Exit {
    Goal(usize),
    Portal(usize),
}

enum Stop {
    AtBound,
    AtExit,
    OutOfPatience,
}

pub(super) struct Search {
    /// The first asker, toward whom the search leans.
    toward: Cell,
    /// The fields of the sectors where the route ends.
    ends: Vec<(SectorId, Field)>,
    /// Where each sector that was reached starts in `costs`.
    sectors: HashMap<SectorId, usize>,
    costs: Vec<Costs>,
    /// An estimate in the high half, and a place in `costs` in the low.
    open: BinaryHeap<Reverse<u64>>,
    /// The first and the last of all the sectors that were reached, and the goal's.
    bounds: (Cell, Cell),
    /// The answers so far: the flow field that a group shares.
    ways: HashMap<Cell, Way>,
}

#[inline(always)]
fn cell_at(SectorId(sector): SectorId, spot: u8) -> Cell {
    let side = SIDE as i16;
    Cell {
        x: sector.x * side + i16::from(spot) % side,
        y: sector.y * side + i16::from(spot) / side,
    }
}

fn across(sector: SectorId, portal: &Portal) -> Cell {
    let (dx, dy) = STEPS[usize::from(portal.step)];
    cell_at(sector, portal.spot).offset(dx, dy)
}

/// The sector across a portal, and the portal there that leads back.
fn partner<'a>(
    map: Map<'a>,
    id: SectorId,
    portal: &Portal,
) -> Option<(SectorId, &'a Sector, usize)> {
    let outside = across(id, portal);
    let sector = map.sector(SectorId::of(outside));
    let is_partner = |&end: &(u8, u8)| end == (spot(outside) as u8, portal.step ^ 1);
    Some((SectorId::of(outside), sector, sector.ends.iter().position(is_partner)?))
}

impl Search {
    pub(super) fn new(map: Map<'_>, goal: Cell, toward: Cell) -> Search {
        let mut search = Search {
            toward,
            ends: Vec::new(),
            sectors: HashMap::default(),
            costs: Vec::new(),
            open: BinaryHeap::new(),
            ways: HashMap::default(),
            bounds: (SectorId::of(goal).0, SectorId::of(goal).0),
        };
        // A goal that is open, but too tight for the body, is not reached from across a wall.
        let is_open = map.clearance.admits(goal, Size::Small);
        let is_end = |&cell: &Cell| {
            map.clearance.admits(cell, map.size)
                && (!is_open || map.clearance.is_straight(goal, cell, Size::Small))
        };
        let ring = |radius| goal.ring(radius).filter(is_end).collect::<Vec<_>>();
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
        let (SectorId(Cell { x, y }), (low, high)) = (sector, self.bounds);
        (low.x - 1..=high.x + 1).contains(&x) && (low.y - 1..=high.y + 1).contains(&y)
    }

    /// Roughly the bytes that it holds.
    pub(super) fn bytes(&self) -> usize {
        1024 + 16 * (self.costs.len() + self.sectors.len() + self.open.len() + self.ways.len())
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
        let (first, mut patience) = (self.reach(id, sector), PATIENCE);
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
            match self.advance(map, bound, id, patience) {
                Stop::AtBound => return best.map(|(_, exit)| exit),
                Stop::AtExit => {}
                Stop::OutOfPatience
                    if best.is_none() && self.is_shut_in(map, cell, patience / 4) =>
                {
                    return None;
                }
                Stop::OutOfPatience => patience = patience.saturating_mul(2),
            }
        }
    }

    /// Searches up to `bound`, to the next exit from `watched`, or for `patience` portals.
    fn advance(
        &mut self,
        map: Map<'_>,
        bound: u32,
        watched: SectorId,
        mut patience: usize,
    ) -> Stop {
        while let Some(&Reverse(next)) =
            self.open.peek().filter(|Reverse(next)| (next >> 32) as u32 <= bound)
        {
            self.open.pop();
            let known = &mut self.costs[next as u32 as usize];
            if std::mem::replace(&mut known.is_closed, true) {
                continue;
            }
            let Costs { from_inside, sector: id, index, .. } = *known;
            let Some((id, sector, exit)) =
                partner(map, id, &map.sector(id).portals[usize::from(index)])
            else {
                continue;
            };
            let (first, cost) = (self.reach(id, sector), from_inside + u32::from(STRAIGHT));
            self.costs[first + exit].by_leaving = cost;
            for &(entry, link) in &sector.links[exit] {
                self.offer(id, sector, first, entry, cost + u32::from(link));
            }
            patience -= 1;
            if id == watched {
                return Stop::AtExit;
            } else if patience == 0 {
                return Stop::OutOfPatience;
            }
        }
        Stop::AtBound
    }

    /// Whether a cell is in a pocket of at most `most` portals that the goal is not in. Without
    /// this, the search would have to cover all the rest of the map to find that out.
    fn is_shut_in(&mut self, map: Map<'_>, cell: Cell, most: usize) -> bool {
        let (mut places, mut seen) = (vec![cell], HashSet::default());
        while let Some(cell) = places.pop() {
            let (id, sector) = (SectorId::of(cell), map.sector(SectorId::of(cell)));
            if seen.len() > most
                || self
                    .ends
                    .iter()
                    .any(|(end, field)| *end == id && field.cost(spot(cell)).is_some())
            {
                return false;
            }
            self.reach(id, sector);
            let exits =
                sector.portals.iter().filter(|portal| portal.field.cost(spot(cell)).is_some());
            places.extend(
                exits.map(|portal| across(id, portal)).filter(|&beyond| seen.insert(beyond)),
            );
        }
        true
    }

    #[inline(always)]
    fn offer(&mut self, id: SectorId, sector: &Sector, first: usize, index: u8, cost: u32) {
        let place = first + usize::from(index);
        if cost < self.costs[place].from_inside {
            self.costs[place].from_inside = cost;
            let estimate = cost + self.estimate(cell_at(id, sector.ends[usize::from(index)].0));
            self.open.push(Reverse(u64::from(estimate) << 32 | place as u64));
        }
    }

    fn reach(&mut self, id: SectorId, sector: &Sector) -> usize {
        *self.sectors.entry(id).or_insert_with(|| {
            let (SectorId(Cell { x, y }), (low, high)) = (id, self.bounds);
            self.bounds = (
                Cell { x: low.x.min(x), y: low.y.min(y) },
                Cell { x: high.x.max(x), y: high.y.max(y) },
            );
            let unknown = |index| Costs {
                from_inside: UNKNOWN,
                by_leaving: UNKNOWN,
                sector: id,
                index,
                is_closed: false,
            };
            self.costs.extend((0..sector.portals.len() as u8).map(unknown));
            self.costs.len() - sector.portals.len()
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
