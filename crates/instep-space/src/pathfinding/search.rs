//! One goal's route: the way to it from any cell, worked out as far as it has been asked for.
//!
//! Every answer rests on exact costs and breaks ties by a fixed rule, so it does not depend on
//! what was asked before. Only the work done does.

use foldhash::HashMap;

use super::cost_table::FAR;
use super::costs::{Costs, Effort};
use super::flow_field::FlowFields;
use super::layout::TileId;
use super::near_costs::{MAX_GOAL_DEPTH, NearCosts};
use super::portals::{Sector, THRESHOLD};
use super::sector::{SIDE, SectorId, spot};
use super::sector_costs::REACH;
use super::short_route;
use super::tile::Map;
use super::tile_costs::Exits;
use crate::Cell;
use crate::cell::{Rectangle, STEPS, STRAIGHT, overlap};
use crate::clearance::Size;
use crate::weights::{Weights, step_cost};

/// A waypoint is the first of these steps along the path that can be walked to straight.
const LOOKAHEADS: [usize; 10] = [24, 18, 14, 11, 8, 6, 4, 3, 2, 1];
/// With weights, an asker tries to leave its sector straight if the edge is within this many steps, and
/// the route costs less than so many of the cells that it stands on.
const MAX_CROSSING: usize = 8;
const SHORT_ROUTE_CELLS: i32 = 80;
/// A way that the field around the goal has, and that costs no more than this, is taken untried.
const SURE_COST: i32 = 32 * STRAIGHT;
/// The sectors that a search may enter, and one more on every side, and then a waypoint's line.
pub(super) const LOCAL_CELLS: i32 = (REACH + 2) * SIDE + LOOKAHEADS[0] as i32;

/// Where to make for next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NextLeg {
    Straight,
    /// The asker is next to a goal that it cannot stand on.
    Beside,
    Via(Cell),
    Unreachable,
}

/// What a search says of one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Answer {
    pub(super) leg: NextLeg,
    /// How far from the goal a fresh search must go to know this: the length of the route, or, if
    /// there is none, of the longest route to the goal. For an asker that is shut in, it is the distance.
    pub(super) searched_cells: u32,
    /// Whether it took a search cell by cell too, and whether it took the field around the goal.
    pub(super) is_refined: bool,
    pub(super) is_near: bool,
}

/// A sector in which the route ends, and the way to its ends. It is made when an asker comes that near.
struct End {
    sector: SectorId,
    field: FlowFields,
}

/// How to go on from a cell.
enum Exit<'a> {
    /// To the end in this sector.
    End,
    Portal {
        sector: &'a Sector,
        portal: usize,
        step: (i32, i32),
    },
}

pub(super) struct Search {
    goal: Cell,
    /// Whether short routes on plain ground are exact.
    refines: bool,
    ends: Vec<End>,
    costs: Costs,
    /// It is empty but with weights, once an asker has come near.
    near: NearCosts,
    /// The answers so far: the flow field that a group shares.
    answers: HashMap<Cell, Answer>,
    /// The first and the last of their cells' columns and rows.
    askers: Option<Rectangle>,
    /// The highest cost, once every connected tile has been searched.
    highest_cost: Option<i32>,
    /// Whether some of the answers say that there is no way.
    has_refused: bool,
    /// Whether some were begun by sectors. The costs by tiles do not know what those rest on.
    has_sector_answers: bool,
}

impl Search {
    pub(super) fn new(map: Map<'_>, goal: Cell) -> Search {
        // A goal that is open, but too tight for the body, is not reached from across a wall.
        let is_open = map.clearance.admits(goal, Size::Small);
        let is_end = |&cell: &Cell| {
            map.clearance.admits(cell, map.size)
                && (!is_open || map.clearance.is_straight(goal, cell, Size::Small))
        };
        let ring = |radius| goal.ring(radius).filter(is_end).collect::<Vec<_>>();
        let cells =
            (0..=MAX_GOAL_DEPTH).map(ring).find(|cells| !cells.is_empty()).unwrap_or_default();
        Search {
            goal,
            refines: false,
            ends: Vec::new(),
            costs: Costs::new(map, goal, cells),
            near: NearCosts::default(),
            answers: HashMap::default(),
            askers: None,
            highest_cost: None,
            has_refused: false,
            has_sector_answers: false,
        }
    }

    /// The same search, with exact short routes if they are wanted and the goal can be stood on.
    pub(super) fn refining(self, map: Map<'_>, is_wanted: bool) -> Search {
        let is_fit = map.clearance.weights.is_none() && map.clearance.admits(self.goal, map.size);
        Search { refines: is_wanted && is_fit, ..self }
    }

    /// Whether it can go on after some rectangles of cells, in these sectors and tiles, have changed.
    pub(super) fn survive(
        &mut self,
        map: Map<'_>,
        changed: &[Rectangle],
        (sectors, tiles): (&[SectorId], &[TileId]),
    ) -> bool {
        let is_near = |(low, high): Rectangle, reach: i32| {
            // A large body minds the cells next to it.
            let (low, high) =
                (low.offset(-reach - 1, -reach - 1), high.offset(reach + 1, reach + 1));
            changed.iter().any(|&changed| overlap(changed, (low, high)))
        };
        if self.near.bytes() > 0 && is_near(NearCosts::square(self.goal), 0) {
            self.near = NearCosts::default();
            self.answers.clear();
        }
        // A waypoint's line can cross a sector that the path does not.
        if self.askers.take_if(|askers| is_near(*askers, LOOKAHEADS[0] as i32)).is_some() {
            self.answers.clear();
        }
        if !self.costs.is_by_sectors() && std::mem::take(&mut self.has_sector_answers) {
            self.answers.clear();
        }
        // An asker that is shut in rests on ground that the search has not seen.
        if std::mem::take(&mut self.has_refused) {
            self.answers.retain(|_, answer| answer.leg != NextLeg::Unreachable);
        }
        !is_near((self.goal, self.goal), MAX_GOAL_DEPTH) && self.costs.survive(map, sectors, tiles)
    }

    /// Whether it rests only on cells within [`LOCAL_CELLS`] of its goal.
    pub(super) fn is_local(&self) -> bool {
        self.costs.is_by_sectors() && !self.has_refused
    }

    /// Roughly the bytes that it holds.
    pub(super) fn bytes(&self) -> usize {
        let near = self.near.bytes();
        1024 + near + self.costs.bytes() + size_of::<(Cell, Answer)>() * self.answers.capacity()
    }

    pub(super) fn answer(&mut self, map: Map<'_>, from: Cell) -> Answer {
        if let Some(&answer) = self.answers.get(&from) {
            return answer;
        }
        self.costs.tested = None;
        self.has_sector_answers |= self.costs.is_by_sectors();
        let mut path = [from; LOOKAHEADS[0]];
        let mut traced = self.trace(map, from, &mut path);
        let refined = traced
            .filter(|_| self.refines)
            .and_then(|known| self.refine(map, from, known, &mut path));
        traced = refined.or(traced);
        // A waypoint short of the crossing could lead back, since not every cell tries for one.
        let mut nearest = 0;
        if let (Some(weights), Some((_, known))) = (&map.clearance.weights, traced)
            && let Some((across, better)) =
                self.cross_nearby((map, weights), from, known, &mut path)
        {
            (nearest, traced) = (across, Some(better));
        }
        self.has_refused |= traced.is_none();
        let (leg, cost) = match traced {
            None if self.costs.is_shut_in(map, from) => {
                (NextLeg::Unreachable, from.octile(self.goal))
            }
            None => (
                NextLeg::Unreachable,
                *self.highest_cost.get_or_insert_with(|| self.costs.highest()),
            ),
            Some((0, cost)) => (NextLeg::Beside, cost),
            Some((length, cost)) => {
                (NextLeg::Via(path[waypoint(map, from, &path[..length]).max(nearest)]), cost)
            }
        };
        let (low, high) = self.askers.unwrap_or((from, from));
        self.askers = Some((
            Cell { x: low.x.min(from.x), y: low.y.min(from.y) },
            Cell { x: high.x.max(from.x), y: high.y.max(from.y) },
        ));
        let ends = [from, path[traced.map_or(0, |(length, _)| length.saturating_sub(1))]];
        let answer = Answer {
            leg,
            searched_cells: (cost / STRAIGHT) as u32,
            is_refined: refined.is_some(),
            is_near: ends.iter().any(|&cell| self.is_near(map, cell)),
        };
        self.answers.insert(from, answer);
        answer
    }

    /// Puts an exact path in the place of a short one through portals, if it is better. Gives the length
    /// and the cost of the better, or `None` if it did not search.
    fn refine(
        &mut self,
        Map { clearance, size, .. }: Map<'_>,
        from: Cell,
        known @ (_, cost): (usize, i32),
        path: &mut [Cell],
    ) -> Option<(usize, i32)> {
        let goal = self.goal;
        short_route::may_improve(from, goal, cost).then(|| {
            short_route::improve(clearance, (from, goal), size, cost).map_or(
                known,
                |(cells, cost)| {
                    let length = cells.len().min(path.len());
                    path[..length].copy_from_slice(&cells[..length]);
                    (length, cost)
                },
            )
        })
    }

    /// Whether the ground has weights, and the field around the goal covers a cell.
    #[inline]
    fn is_near(&self, map: Map<'_>, cell: Cell) -> bool {
        map.clearance.weights.is_some() && overlap(NearCosts::square(self.goal), (cell, cell))
    }

    /// Fills in the next cells from the field around the goal, unless portals have a cheaper way. Gives
    /// their number and the route's cost.
    fn trace_near(&mut self, map: Map<'_>, from: Cell, path: &mut [Cell]) -> Option<(usize, i32)> {
        let ground = (map.clearance, map.clearance.weights.as_deref()?, map.size);
        self.near.cover(ground, (self.goal, &self.costs.ends), from, map.level());
        let cost = self.near.cost(from)?;
        if cost > SURE_COST && self.best_exit(map, from).is_some_and(|(other, _)| other < cost) {
            return None;
        }
        Some((self.near.trace(from, path), cost))
    }

    /// Puts a path that leaves the sector in a straight line in the place of a dearer one through a
    /// portal. On heavy ground even a few cells along the edge can be much of a short route. Gives the
    /// place in the path of the first cell across, and the path's length and cost.
    fn cross_nearby(
        &mut self,
        (map, weights): (Map<'_>, &Weights),
        from: Cell,
        known: i32,
        path: &mut [Cell],
    ) -> Option<(usize, (usize, i32))> {
        // The trace from a cell that is near has had the field cover it.
        if known > SHORT_ROUTE_CELLS * weights.at(from) || self.near.cost(from).is_some() {
            return None;
        }
        let crossings = STEPS.iter().filter_map(|&(dx, dy)| {
            let along = |steps: usize| from.offset(dx * steps as i32, dy * steps as i32);
            let steps = (1..=MAX_CROSSING)
                .find(|&steps| SectorId::of(along(steps)) != SectorId::of(from))?;
            let across =
                Some(along(steps)).filter(|&to| map.clearance.is_straight(from, to, map.size))?;
            let walk = weights.line_cost(from, across);
            Some((walk + self.best_exit(map, across)?.0, steps, (dx, dy)))
        });
        let (cost, steps, (dx, dy)) = crossings.min().filter(|&(cost, ..)| cost < known)?;
        let (straight, rest) = path.split_at_mut(steps);
        (1..)
            .zip(&mut *straight)
            .for_each(|(step, cell)| *cell = from.offset(dx * step, dy * step));
        let (length, _) = self.trace(map, straight[steps - 1], rest)?;
        Some((steps - 1, (steps + length, cost)))
    }

    #[cfg(test)]
    pub(super) fn cross_every_tile(&mut self, map: Map<'_>) {
        self.costs.cross_every_tile(map);
    }

    /// Fills in the next cells on the way to the goal, and gives their number and the route's cost.
    fn trace(&mut self, map: Map<'_>, mut cell: Cell, path: &mut [Cell]) -> Option<(usize, i32)> {
        let (mut length, mut whole_cost) = (0, None);
        while length < path.len() {
            if self.is_near(map, cell)
                && let Some((more, cost)) = self.trace_near(map, cell, &mut path[length..])
            {
                return Some((length + more, whole_cost.unwrap_or(cost)));
            }
            // The best ways from a cell of a best way have been found with it.
            let (cost, exit) = match whole_cost {
                Some(_) => self.best_known_exit(map, cell)?,
                None => self.best_exit(map, cell)?,
            };
            whole_cost.get_or_insert(cost);
            let (fields, field, step) = match exit {
                Exit::Portal { sector, portal, step } => (&sector.fields, portal, Some(step)),
                Exit::End => {
                    let end = self.ends.iter().find(|end| end.sector == SectorId::of(cell));
                    (&end?.field, 0, None)
                }
            };
            while let Some(next) = fields.next(field, cell).filter(|_| length < path.len()) {
                (cell, path[length]) = (next, next);
                length += 1;
            }
            let Some((dx, dy)) = step.filter(|_| length < path.len()) else { break };
            cell = cell.offset(dx, dy);
            path[length] = cell;
            length += 1;
        }
        Some((length, whole_cost?))
    }

    fn best_exit<'a>(&mut self, map: Map<'a>, cell: Cell) -> Option<(i32, Exit<'a>)> {
        let mut effort = Effort::default();
        loop {
            let best = self.best_known_exit(map, cell);
            if !self.costs.advance(map, (cell, best.as_ref().map(|&(cost, _)| cost)), &mut effort) {
                return best;
            }
        }
    }

    /// The way to the ends in a sector, if it has any.
    fn end_field(&mut self, map: Map<'_>, sector: SectorId) -> Option<&FlowFields> {
        let place = self.ends.iter().position(|end| end.sector == sector).or_else(|| {
            let cells = self.costs.ends_in(sector)?;
            let field =
                FlowFields::toward_any(&map.sector(sector).leaf().walkable, cells, map.level());
            self.ends.push(End { sector, field });
            Some(self.ends.len() - 1)
        })?;
        Some(&self.ends[place].field)
    }

    /// Of equals, it is the end, or else the first portal.
    fn best_known_exit<'a>(&mut self, map: Map<'a>, cell: Cell) -> Option<(i32, Exit<'a>)> {
        let (id, spot) = (SectorId::of(cell), spot(cell));
        let to_end = self.end_field(map, id).map_or(FAR, |field| field.cost(0, spot));
        let Exits { sector, rim, costs } = self.costs.exits(map, id)?;
        let by_portal = |(portal, &cost): (usize, &i32)| {
            ((sector.fields.cost(portal, spot) + cost).min(FAR) + THRESHOLD, portal)
        };
        match costs.iter().enumerate().map(by_portal).min_by_key(|&(cost, _)| cost) {
            Some((cost, portal)) if cost < to_end => {
                Some((cost, Exit::Portal { sector, portal, step: sector.step(rim, portal) }))
            }
            _ => (to_end < FAR).then_some((to_end, Exit::End)),
        }
    }
}

/// The place of the farthest of some cells of a path that can be walked to straight, for no more than the
/// path costs.
#[inline]
fn waypoint(Map { clearance, size, .. }: Map<'_>, from: Cell, path: &[Cell]) -> usize {
    let ahead = LOOKAHEADS.iter().map(|&steps| steps.min(path.len()) - 1);
    let mut in_sight = ahead.filter(|&place| clearance.is_straight(from, path[place], size));
    let Some(weights) = clearance.weights.as_deref() else {
        return in_sight.next().unwrap_or(0);
    };
    let (mut costs, mut last) = ([0; LOOKAHEADS[0]], (from, weights.at(from), 0));
    for (cost, &cell) in costs.iter_mut().zip(path) {
        let ((before, weight_before, so_far), weight) = (last, weights.at(cell));
        *cost = so_far + step_cost(weight_before, weight, before.x != cell.x && before.y != cell.y);
        last = (cell, weight, *cost);
    }
    in_sight.find(|&place| weights.line_cost(from, path[place]) <= costs[place]).unwrap_or(0)
}
