//! The rules, one at a time.

use economy::agents::{Health, Role, Worker};
use economy::buildings::{Building, Factory};
use economy::commands::{Command, Job};
use economy::jobs::Treasury;
use economy::mining::Mine;
use economy::rules::{self, Scenario};
use economy::shots::{Landed, Veteran};
use instep::breakables::{Breakable, Level};
use instep::physics::Projectile;
use instep::prelude::*;
use instep::space::{Body, Cell};
use instep::tasks::Task;
use instep::vision::Explored;
use instep::{Draws, Rejected};

use crate::{bots, start};

const US: Player = Player::new(0);

fn workers(view: &View, team: u8) -> Vec<Id> {
    let all = view.iter::<(Id, &Body, &Worker)>();
    all.filter(|(_, body, _)| body.team == team).map(|(id, ..)| id).collect()
}

fn send(agent: Id, goal: Vec2, is_queued: bool) -> (Player, Command) {
    (US, Command::Order { agents: vec![agent], job: Job::Move(goal), is_queued })
}

/// Where an agent is after each of the next ticks.
fn track(sim: &mut Sim<Command>, agent: Id, ticks: u32) -> Vec<Vec2> {
    let mut step = || sim.step(&[]).map(|_| sim.get::<Body>(agent).unwrap().at()).unwrap();
    (0..ticks).map(|_| step()).collect()
}

#[test]
fn the_teams_share_the_mine_to_its_last_coin() {
    let mut sim = start(1);
    let mine = sim.iter::<(Id, &Mine)>().next().unwrap().0;
    let orders = [0, 1].map(|team| {
        let agents = workers(&sim, team);
        (Player::new(team), Command::Order { agents, job: Job::Gather(mine), is_queued: false })
    });
    sim.step(&orders).unwrap();
    while sim.count::<Task>() > 0 {
        assert!(sim.step(&[]).unwrap().tick < Tick::new(4000));
    }
    let [ours, theirs] = sim.single::<Treasury>().mined;
    assert_eq!(ours + theirs, u32::from(sim.asset::<Scenario>().mine_gold));
    assert!(ours > 0 && theirs > 0 && !sim.contains(mine));
}

#[test]
fn a_building_is_paid_for_once_and_is_walked_round() {
    let (at, goal) = (Cell::new(10, 9), Vec2::new(fx!(15), fx!(10.5)));
    let footprint = Factory::footprint(at);
    let crosses = |commands: &[(Player, Command)]| {
        let mut sim = start(1);
        let worker = workers(&sim, 0)[0];
        sim.step(commands).unwrap();
        let orders = [send(worker, Vec2::new(fx!(8.5), goal.y), false), send(worker, goal, true)];
        sim.step(&orders).unwrap();
        let way = track(&mut sim, worker, 200);
        assert!(way[199].is_within(goal, Fx::HALF));
        (way.iter().any(|&at| footprint.blocks(Cell::of(at))), sim.single::<Treasury>().gold)
    };
    let build = Command::Build { building: Building::Factory, at };
    assert_eq!(crosses(&[]), (true, [60, 60]));
    assert_eq!(crosses(&[(US, build.clone()), (Player::new(1), build)]), (false, [10, 60]));
}

#[test]
fn a_queued_order_waits_for_the_one_before() {
    let mut sim = start(1);
    let (worker, goals) = (workers(&sim, 0)[0], [Vec2::from_ints(10, 2), Vec2::from_ints(10, 18)]);
    sim.step(&[send(worker, goals[0], false), send(worker, goals[1], true)]).unwrap();
    let way = track(&mut sim, worker, 250);
    let reached = goals.map(|goal| way.iter().position(|at| at.is_within(goal, Fx::HALF)).unwrap());
    assert!(reached[0] < reached[1]);
}

#[test]
fn a_factory_trains_in_turn_what_can_be_paid_for() {
    let mut sim = start(1);
    let factory = sim.iter::<(Id, &Factory)>().next().unwrap().0;
    let roles = [Role::Soldier, Role::Worker, Role::Soldier, Role::Soldier];
    sim.step(&roles.map(|role| (US, Command::Train { factory, role }))).unwrap();
    let mut counts = Vec::new();
    for _ in 0..4 {
        (0..60).for_each(|_| _ = sim.step(&[]).unwrap());
        counts.push((sim.count::<Body>(), sim.count::<Worker>()));
    }
    assert_eq!(counts, [(7, 6), (8, 7), (9, 7), (9, 7)]);
}

#[test]
fn an_attack_on_a_factory_needs_a_scout_to_have_seen_it() {
    let mut sim = start(1);
    let ours = workers(&sim, 0);
    let theirs = sim.iter::<(Id, &Factory)>().last().unwrap().0;
    let attack = [(
        US,
        Command::Order { agents: vec![ours[0]], job: Job::Attack(theirs), is_queued: false },
    )];
    sim.step(&attack).unwrap();
    assert!(track(&mut sim, ours[0], 100)[99].x < fx!(9));

    let (lookout, home) = (Vec2::from_ints(37, 10), Vec2::from_ints(9, 10));
    sim.step(&[send(ours[1], lookout, false), send(ours[1], home, true)]).unwrap();
    assert!(track(&mut sim, ours[1], 400)[399].is_within(home, Fx::ONE));
    assert!(sim.single::<Explored>().building(0, theirs).is_some());
    sim.step(&attack).unwrap();
    assert!(track(&mut sim, ours[0], 100)[99].x > fx!(20));
}

#[test]
fn nobody_orders_anothers_agents() {
    let mut sim = start(1);
    sim.step(&[send(workers(&sim, 1)[0], Vec2::from_ints(9, 9), false)]).unwrap();
    assert_eq!((sim.events::<Rejected>().len(), sim.count::<Task>()), (1, 0));
}

#[test]
fn in_a_match_of_bots_shots_fly_and_land_stakes_break_and_veterans_appear() {
    let mut sim = start(1);
    let mut seen = [false; 5];
    while sim.outcome().is_none() {
        assert!(sim.step(&bots(&sim)).unwrap().tick.get() <= sim.asset::<Scenario>().ticks);
        let mut stakes = sim.iter::<&Breakable>().flat_map(Breakable::levels);
        let mut factories = sim.iter::<(&Factory, &Health)>();
        let now = [
            sim.count::<Projectile>() > 0,
            sim.events::<Landed>().len() > 0,
            sim.count::<Veteran>() > 0,
            stakes.any(|(_, level)| level == Level(3)),
            factories.any(|(_, health)| health.0 < 100),
        ];
        seen = std::array::from_fn(|index| seen[index] || now[index]);
    }
    assert_eq!(seen, [true; 5]);
}

#[test]
fn no_command_faults_the_match() {
    let scenario = Text::new("rich", "mine_gold = 65535\nstart_gold = 65535\nticks = 1").unwrap();
    let setup = rules::setup(1).unwrap().with_text("scenario.toml", &scenario);
    let (mut sim, mut draws) = (rules::game().unwrap().start(setup).unwrap(), Draws::seeded(1));
    let sides = [i32::MIN, -32768, -1, 0, 5, 10, 20, 46, 32765, i32::MAX];
    for _ in 0..3000 {
        let [x, y] = [(); 2].map(|()| *draws.pick(&sides).unwrap());
        let target =
            *draws.pick(&Vec::from_iter(sim.iter::<Id>().chain(Id::new(u64::MAX)))).unwrap();
        let own = sim.iter::<(Id, &Body)>().filter(|(_, body)| body.team == 0).map(|(id, _)| id);
        let agents = Vec::from_iter(own.filter(|_| draws.below(3) == 0));
        let jobs = [Job::Move(Vec2::from_ints(x, y)), Job::Gather(target), Job::Attack(target)];
        let building = *draws.pick(&[Building::Factory, Building::Palisade]).unwrap();
        let commands = [
            Command::Order { agents, job: *draws.pick(&jobs).unwrap(), is_queued: x < 0 },
            Command::Build { building, at: Cell::new(x, y) },
            Command::Train {
                factory: target,
                role: if y < 0 { Role::Worker } else { Role::Soldier },
            },
        ];
        sim.step(&[(US, draws.pick(&commands).unwrap().clone())]).unwrap();
    }
    assert!(sim.count::<Factory>() > 2 && sim.count::<Body>() > 6);
}
