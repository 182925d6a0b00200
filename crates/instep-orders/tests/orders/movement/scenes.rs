//! Whole scenes from a seed: a map, firm bodies, squads of every size and speed, orders and buildings.
//!
//! `INSTEP_SEEDS=1000` tries that many seeds.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use instep_core::{Draws, Fx, Id, Random, RulesVersion, Vec2, fx};
use instep_space::{Body, Cell, Footprint, Terrain};

use super::yard::{Verdict, Yard, ensure, sweep, ticks};

const SIDE: i32 = 48;
/// Orders are given, and buildings placed, before this tick.
const BUSY_TICKS: i32 = 300;

/// The test's own idea of the ground.
struct Plan {
    terrain: Terrain,
    built: BTreeSet<Cell>,
    firm: Vec<(Vec2, Fx)>,
}

impl Plan {
    fn is_open(&self, cell: Cell) -> bool {
        self.terrain.is_open(cell) && !self.built.contains(&cell)
    }

    /// Whether a body has room in a cell, well clear of every firm body.
    fn is_free(&self, cell: Cell) -> bool {
        let is_covered =
            |&(at, radius): &(Vec2, Fx)| at.is_within(cell.centre(), radius + Fx::HALF);
        self.is_open(cell) && !self.firm.iter().any(is_covered)
    }
}

/// Whether a test holds in every cell that a body at this one needs.
fn fits(cell: Cell, radius: Fx, is_open: impl Fn(Cell) -> bool) -> bool {
    let reach = i32::from(radius > Fx::HALF);
    cell.offset(-reach, -reach).through(cell.offset(reach, reach)).all(is_open)
}

/// The straight steps from a cell to each that it leads to, up to a limit.
fn flood(from: Cell, most: i32, is_open: impl Fn(Cell) -> bool) -> BTreeMap<Cell, i32> {
    let (mut steps, mut queue) = (BTreeMap::from([(from, 0)]), VecDeque::from([(from, 0)]));
    while let Some((cell, count)) = queue.pop_front().filter(|&(_, count)| count < most) {
        for next in [(1, 0), (-1, 0), (0, 1), (0, -1)].map(|(dx, dy)| cell.offset(dx, dy)) {
            if !steps.contains_key(&next) && is_open(next) {
                steps.insert(next, count + 1);
                queue.push_back((next, count + 1));
            }
        }
    }
    steps
}

fn any_cell(draws: &mut Draws) -> Cell {
    Cell::new(draws.below(SIDE as u32) as i32, draws.below(SIDE as u32) as i32)
}

fn any_point(draws: &mut Draws) -> Vec2 {
    any_cell(draws).corner()
        + Vec2::new(draws.between(Fx::ZERO, fx!(0.99)), draws.between(Fx::ZERO, fx!(0.99)))
}

fn any_block(draws: &mut Draws) -> Footprint {
    Footprint::new(any_cell(draws), 1 + draws.below(6) as u8, 1 + draws.below(6) as u8)
}

/// Blocks, pillars, and walls right across with doors in them.
fn any_terrain(draws: &mut Draws) -> Terrain {
    let mut blocked = BTreeSet::new();
    (0..draws.below(16)).for_each(|_| blocked.extend(any_block(draws).blocked()));
    (0..draws.below(4).pow(4)).for_each(|_| _ = blocked.insert(any_cell(draws)));
    for _ in 0..draws.below(4) {
        let (first, thickness, is_upright) =
            (any_cell(draws).x, 1 + draws.below(3).pow(3) as i16, draws.below(2) == 0);
        let doors = Vec::from_iter(
            (0..=draws.below(3)).map(|_| (any_cell(draws).x, 1 + draws.below(4) as i16)),
        );
        let wall =
            Cell { x: first, y: 0 }.through(Cell { x: first + thickness - 1, y: SIDE as i16 });
        let wall =
            wall.filter(|cell| !doors.iter().any(|&(y, width)| (y..y + width).contains(&cell.y)));
        blocked
            .extend(wall.map(|cell| if is_upright { cell } else { Cell { x: cell.y, y: cell.x } }));
    }
    Terrain::from_fn(SIDE as u16, SIDE as u16, |cell| !blocked.contains(&cell))
}

struct Agent {
    id: Id,
    radius: Fx,
    speed: Fx,
    at: Vec2,
    march: Option<March>,
}

#[derive(Clone, Copy)]
struct March {
    goal: Vec2,
    /// The square metres that its squad covers.
    area: Fx,
    /// By when it must have ended. It is worked out once the last building stands.
    deadline: i32,
}

impl Agent {
    /// It may have gone only as far as its speed allows, through open cells. If it was built over, it
    /// may be lifted, but not over terrain.
    fn check_step(&self, to: Vec2, plan: &Plan) -> Verdict {
        let (from, end) = (Cell::of(self.at), Cell::of(to));
        let reached = match fits(from, self.radius, |cell| plan.is_open(cell)) {
            _ if from == end => return Ok(()),
            true => flood(from, (self.speed + Fx::HALF).ceil() * 2, |cell| {
                fits(cell, self.radius, |cell| plan.is_open(cell))
            }),
            false => flood(from, 4 * SIDE, |cell| plan.terrain.is_open(cell)),
        };
        ensure(reached.contains_key(&end), || format!("{} went from {} to {to}", self.id, self.at))
    }

    fn check_end(
        &self,
        March { goal, area, .. }: March,
        has_arrived: bool,
        plan: &Plan,
    ) -> Verdict {
        let (here, there) = (Cell::of(self.at), Cell::of(goal));
        let has_room = |cell| fits(cell, self.radius, |cell| plan.is_free(cell));
        let is_true = if has_arrived {
            // Its squad can stretch along a passage. A goal that is no place for it stands for all
            // the ground around it that is no place either.
            let goals = flood(there, if has_room(there) { 0 } else { SIDE }, |cell| {
                !has_room(cell) && plan.terrain.contains(cell)
            });
            let near = flood(here, 6 + (self.radius * 3 + area).ceil(), |cell| {
                plan.is_open(cell) || goals.contains_key(&cell)
            });
            near.keys().any(|cell| goals.contains_key(cell))
        } else {
            !has_room(here) || !flood(here, SIDE * SIDE, has_room).contains_key(&there)
        };
        ensure(is_true, || {
            format!("{} at {} was sent to {goal}, and arrived: {has_arrived}", self.id, self.at)
        })
    }

    /// Twice the time for the farthest walk there is, and for the whole crowd to file past it.
    fn allowance(&self, crowd_ticks: i32, plan: &Plan) -> i32 {
        let has_room = |cell| fits(cell, self.radius, |cell| plan.is_open(cell));
        let farthest =
            flood(Cell::of(self.at), SIDE * SIDE, has_room).into_values().max().unwrap_or(0);
        2 * (ticks(farthest + 8, self.speed) + crowd_ticks) + 400
    }
}

fn play(version: RulesVersion, seed: u64) -> Verdict {
    let mut draws = Draws::seeded(seed);
    let mut plan =
        Plan { terrain: any_terrain(&mut draws), built: BTreeSet::new(), firm: Vec::new() };
    let mut yard = Yard::new(version, &plan.terrain);
    for _ in 0..draws.below(5) {
        let (first, radius, way) =
            (any_point(&mut draws), draws.between(fx!(0.3), fx!(1.5)), draws.angle().direction());
        let radius = Body::new(first, radius, 0).radius();
        plan.firm.extend(
            (0..=draws.below(4) as i32).map(|index| (first + way * radius * (2 * index), radius)),
        );
    }
    plan.firm.iter().for_each(|&(at, radius)| _ = yard.firm(at, radius));
    let mut squads: Vec<Vec<Agent>> = Vec::new();
    for _ in 0..2 + draws.below(5) {
        let (middle, largest) = (
            any_point(&mut draws),
            *draws.pick(&[fx!(0.3), Fx::HALF, Fx::HALF, fx!(1.5)]).unwrap(),
        );
        let fastest = *draws.pick(&[fx!(0.1), fx!(0.2), fx!(0.4), fx!(1.5)]).unwrap();
        let most = if largest > Fx::HALF { 8 } else { *draws.pick(&[1, 12, 50]).unwrap() };
        let mut squad = Vec::new();
        for _ in 0..=draws.below(most) {
            let at = middle + draws.angle().direction() * draws.between(Fx::ZERO, fx!(5));
            let radius = Body::new(at, draws.between(largest / 3, largest), 0).radius();
            let speed = draws.between(fastest / 2, fastest);
            if fits(Cell::of(at), radius, |cell| plan.is_free(cell)) {
                squad.push(Agent {
                    id: yard.agent(at, radius, speed),
                    radius,
                    speed,
                    at,
                    march: None,
                });
            }
        }
        squads.push(squad);
    }
    let crowd_ticks =
        squads.iter().flatten().map(|agent| (agent.radius * 2 / agent.speed).ceil()).sum();

    for tick in 0.. {
        if tick < BUSY_TICKS && draws.below(60) == 0 {
            let building = any_block(&mut draws);
            plan.built.extend(building.blocked());
            yard.build(building);
        }
        for squad in squads
            .iter_mut()
            .filter(|_| tick < BUSY_TICKS && draws.below(120) == 0)
            .collect::<Vec<_>>()
        {
            let (goal, area) = (
                any_point(&mut draws),
                squad.iter().map(|agent| agent.radius * agent.radius * 5).sum(),
            );
            yard.march(&Vec::from_iter(squad.iter().map(|agent| agent.id)), goal);
            squad
                .iter_mut()
                .for_each(|agent| agent.march = Some(March { goal, area, deadline: i32::MAX }));
        }
        // A peer that joins, at any tick, plays on alike.
        let joiner = (draws.below(100) == 0).then(|| yard.restored());
        yard.run(1);
        if let Some(mut joiner) = joiner {
            joiner.run(1);
            ensure(joiner.sim.hash() == yard.sim.hash(), || {
                format!("a joiner differs at tick {tick}")
            })?;
        }
        for agent in squads.iter_mut().flatten() {
            agent.check_step(yard.place(agent.id), &plan)?;
            agent.at = yard.place(agent.id);
            let Some(mut march) = agent.march.take() else { continue };
            if let Some(has_arrived) = yard.end(agent.id) {
                agent
                    .check_end(march, has_arrived, &plan)
                    .map_err(|fault| format!("at tick {tick}, {fault}"))?;
                continue;
            }
            if tick == BUSY_TICKS {
                march.deadline = tick + agent.allowance(crowd_ticks, &plan);
            }
            ensure(tick < march.deadline, || {
                format!("at tick {tick}, {} is at {} and not at {}", agent.id, agent.at, march.goal)
            })?;
            agent.march = Some(march);
        }
        if tick > BUSY_TICKS && squads.iter().flatten().all(|agent| agent.march.is_none()) {
            break;
        }
    }
    yard.come_to_rest(600)
}

#[test]
fn every_march_ends_in_time_for_a_true_reason_and_all_comes_to_rest() {
    let seeds = std::env::var("INSTEP_SEEDS").map_or(24, |seeds| seeds.parse().unwrap());
    // A body that crept to and fro by a millimetre, and one that kept slipping behind a pillar.
    sweep((0..seeds).chain([548, 696]).collect(), play);
}
