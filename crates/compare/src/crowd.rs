//! A step of two mixed teams, at one agent in 2 m², each making for a goal of its own: on instep
//! and on dodgy_2d.
//!
//! dodgy_2d does more work: it solves for velocities that will not collide, where instep pushes
//! bodies apart once they touch. It has no index, so it is given a grid here. instep also finds
//! each agent's nearest rival within 8 m, checks its way against the map, and uses no floats.

use std::borrow::Cow;

use dodgy_2d::{Agent, AvoidanceOptions, Vec2 as Point};
use instep::space::{Body, Lookout, Mover, Space, Terrain};
use instep::{Draws, Fx, Game, Random, Setup, Sim, Spawner, Text, Vec2, fx};

use crate::race::{AGENTS, Row, Target, race, tick, timed};

/// The side of the square that the agents start in, and the open ground around it.
const SIDE: i32 = (2 * AGENTS).isqrt() as i32;
const MARGIN: i32 = 32;
const RADIUS: Fx = fx!(0.5);
/// Metres in a tick.
const SPEED: Fx = fx!(0.15);
const GOAL_DISTANCE: Fx = fx!(30);
const NEIGHBOURS: usize = 10;
/// At this density, about that many are this near.
const CELL: f32 = 2.5;
/// How many ticks ahead dodgy_2d looks.
const HORIZON: f32 = 10.0;
const CHECKED_TICKS: u32 = 16;

#[instep::command("nothing")]
struct Nothing;

/// Each agent's place and goal.
fn agents() -> impl Iterator<Item = (Vec2, Vec2)> {
    let mut draws = Draws::seeded(3);
    (0..AGENTS).map(move |_| {
        let [x, y] =
            [(); 2].map(|()| draws.between(Fx::from_int(MARGIN), Fx::from_int(MARGIN + SIDE)));
        (Vec2::new(x, y), Vec2::new(x, y) + draws.angle().direction() * GOAL_DISTANCE)
    })
}

fn point(at: Vec2) -> Point {
    Point::new(at.x.to_f64() as f32, at.y.to_f64() as f32)
}

fn on_instep() -> Sim<Nothing> {
    fn muster(mut spawner: Spawner) {
        for ((at, goal), team) in agents().zip([0, 1].into_iter().cycle()) {
            let mut mover = Mover::new(SPEED);
            mover.go_to(goal);
            spawner.spawn((Body::new(at, RADIUS, team), mover, Lookout::new(8)));
        }
    }
    let side = (SIDE + 2 * MARGIN) as u16;
    let map = Text::new("map", Terrain::from_fn(side, side, |_| true).to_string()).unwrap();
    let game = Game::builder("crowd").module(Space::new("map")).on_start(muster).build().unwrap();
    game.start(Setup::seeded(0).with_text("map", &map)).unwrap()
}

/// Agents sorted by cell, so that neighbours are near in memory too.
#[derive(Default)]
struct Grid {
    starts: Vec<u32>,
    /// Each agent, with its number.
    sorted: Vec<(Agent, usize)>,
}

impl Grid {
    const WIDTH: usize = ((SIDE + 2 * MARGIN) as f32 / CELL) as usize + 1;

    fn cell(at: Point) -> usize {
        let [x, y] = [at.x, at.y].map(|axis| ((axis / CELL) as usize).clamp(1, Grid::WIDTH - 2));
        y * Grid::WIDTH + x
    }

    fn sort(&mut self, agents: &[Agent]) {
        self.starts.clear();
        self.starts.resize(Grid::WIDTH * Grid::WIDTH + 1, 0);
        agents.iter().for_each(|agent| self.starts[Grid::cell(agent.position)] += 1);
        (1..self.starts.len()).for_each(|cell| self.starts[cell] += self.starts[cell - 1]);
        self.sorted.resize(agents.len(), (agents[0].clone(), 0));
        for (number, agent) in agents.iter().enumerate() {
            let start = &mut self.starts[Grid::cell(agent.position)];
            *start -= 1;
            self.sorted[*start as usize] = (agent.clone(), number);
        }
    }

    /// Puts the others in the nine cells around an agent in `near`, each with its squared distance.
    fn around<'a>(&'a self, (agent, number): &(Agent, usize), near: &mut Vec<(f32, &'a Agent)>) {
        near.clear();
        let cell = Grid::cell(agent.position);
        for middle in [cell - Grid::WIDTH, cell, cell + Grid::WIDTH] {
            let row =
                &self.sorted[self.starts[middle - 1] as usize..self.starts[middle + 2] as usize];
            let others = row.iter().filter(|(_, other)| other != number);
            near.extend(
                others.map(|(other, _)| (other.position.distance_squared(agent.position), other)),
            );
        }
    }
}

struct Dodgy {
    agents: Vec<Agent>,
    goals: Vec<Point>,
    grid: Grid,
}

fn agent_at(position: Point) -> Agent {
    let radius = RADIUS.to_f64() as f32;
    Agent { position, velocity: Point::ZERO, radius, avoidance_responsibility: 1.0 }
}

impl Dodgy {
    fn new() -> Dodgy {
        let (agents, goals) = agents().map(|(at, goal)| (agent_at(point(at)), point(goal))).unzip();
        Dodgy { agents, goals, grid: Grid::default() }
    }

    fn step(&mut self) {
        let options = AvoidanceOptions {
            obstacle_margin: 0.0,
            time_horizon: HORIZON,
            obstacle_time_horizon: HORIZON,
        };
        let (speed, mut near, mut neighbours) = (SPEED.to_f64() as f32, Vec::new(), Vec::new());
        self.grid.sort(&self.agents);
        for entry @ (agent, number) in &self.grid.sorted {
            self.grid.around(entry, &mut near);
            if near.len() > NEIGHBOURS {
                near.select_nth_unstable_by_key(NEIGHBOURS, |(distance, _)| distance.to_bits());
            }
            neighbours.clear();
            neighbours.extend(near.iter().take(NEIGHBOURS).map(|(_, other)| Cow::Borrowed(*other)));
            let wanted = (self.goals[*number] - agent.position).clamp_length_max(speed);
            let velocity =
                agent.compute_avoiding_velocity(&neighbours, &[], wanted, speed, 1.0, &options);
            self.agents[*number] =
                Agent { position: agent.position + velocity, velocity, ..*agent };
        }
    }
}

/// How far the agents are from their goals, on average, and how many are within a radius of another.
fn measure(places: impl Iterator<Item = Point>) -> (f64, usize) {
    let (all, mut grid, mut near) =
        (places.map(agent_at).collect::<Vec<_>>(), Grid::default(), Vec::new());
    grid.sort(&all);
    let is_crushed = |entry: &&(Agent, usize)| {
        grid.around(entry, &mut near);
        near.iter().any(|(distance, other)| *distance < other.radius * other.radius)
    };
    let distance =
        |(agent, (_, goal)): (&Agent, _)| f64::from(agent.position.distance(point(goal)));
    let total: f64 = all.iter().zip(agents()).map(distance).sum();
    (total / f64::from(AGENTS), grid.sorted.iter().filter(is_crushed).count())
}

pub fn compare() -> Vec<Row> {
    let (mut sim, mut dodgy) = (on_instep(), Dodgy::new());
    let (distance, crushed) = measure(agents().map(|(at, _)| point(at)));
    for _ in 0..CHECKED_TICKS {
        tick(&mut sim);
        dodgy.step();
    }
    let ours = measure(sim.iter::<&Body>().map(|body| point(body.at())));
    let theirs = measure(dodgy.agents.iter().map(|agent| agent.position));
    // The two move differently, but both must get on, and both must part their agents. Agents that
    // ignored each other would stay as crushed as they began.
    for (name, (left, still_crushed)) in [("instep", ours), ("dodgy_2d", theirs)] {
        let walked = distance - left;
        eprintln!(
            "{name}: {walked:.2} m in {CHECKED_TICKS} ticks, and {still_crushed} crushed, from {crushed}"
        );
        assert!(walked > f64::from(CHECKED_TICKS) * SPEED.to_f64() / 4.0);
        assert!(still_crushed < crushed / 2);
    }
    let seeing = sim.iter::<&Lookout>().filter(|lookout| lookout.rival().is_some()).count();
    assert!(seeing > AGENTS as usize * 99 / 100, "{seeing}");

    let [ours, theirs] = race(15, [&mut || tick(&mut sim).0, &mut || timed(|| dodgy.step())]);
    let against = "dodgy_2d on a grid, with 10 neighbours";
    vec![Row { what: "The crowd step", against, ours, theirs, target: Target::Faster(20.0) }]
}
