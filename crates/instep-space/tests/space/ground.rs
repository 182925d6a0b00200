//! Footprints, lines of sight and routes, on cluttered maps.

use instep_core::{Draws, Fx, Id, Random, Sim, Vec2, fx};
use instep_space::{Body, Cell, Footprint, Ground, MAX_SPEED, Mover, Terrain};

use crate::{Claims, Command, start, step};

const SIDE: u16 = 90;

fn cell(draws: &mut Draws) -> Cell {
    Cell::new(draws.below(SIDE.into()) as i32, draws.below(SIDE.into()) as i32)
}

fn block(draws: &mut Draws) -> Footprint {
    let (thin, long) = (1 + draws.below(4) as u8, 1 + draws.below(24) as u8);
    let (width, height) = if draws.below(2) == 0 { (thin, long) } else { (long, thin) };
    Footprint::new(cell(draws).offset(-2, -2), width, height)
}

fn clutter(draws: &mut Draws) -> Terrain {
    let blocks: Vec<Footprint> = (0..draws.below(70)).map(|_| block(draws)).collect();
    let gravel = draws.below(3) * 5;
    Terrain::from_fn(SIDE, SIDE, |cell| {
        !blocks.iter().any(|block| block.blocks(cell)) && draws.below(100) >= gravel
    })
}

#[test]
fn a_route_exists_when_a_path_does_and_is_nearly_as_short() {
    for seed in 0..30 {
        let mut draws = Draws::seeded(seed);
        let terrain = clutter(&mut draws);
        let sim = start(&terrain);
        let ground = sim.derived::<Ground>().unwrap();
        for (from, to) in (0..60)
            .map(|_| (cell(&mut draws), cell(&mut draws)))
            .filter(|&(from, to)| terrain.is_open(from) && terrain.is_open(to))
        {
            let route = ground.route(from, to);
            let legs = || {
                route
                    .iter()
                    .flat_map(|route| route.windows(2))
                    .map(|leg| (leg[0].centre(), leg[1].centre()))
            };
            assert!(legs().all(|(from, to)| ground.has_line_of_sight(from, to)), "{route:?}");
            let (length, shortest) = (
                legs().map(|(from, to)| from.distance(to)).sum::<Fx>(),
                terrain.shortest_path(from, to),
            );
            assert_eq!(route.is_some(), shortest.is_some(), "{from} to {to} of seed {seed}");
            assert!(
                shortest.is_none_or(|shortest| length <= shortest * fx!(1.1) + fx!(2)),
                "{from} to {to} of seed {seed}: {length} for {shortest:?}"
            );
        }
    }
}

#[test]
fn routes_that_were_kept_through_changes_equal_fresh_ones() {
    for seed in 0..12 {
        let mut draws = Draws::seeded(seed);
        let mut sim = start(&clutter(&mut draws));
        let (goals, mut starts) =
            ([(); 4].map(|()| cell(&mut draws)), [(); 12].map(|()| cell(&mut draws)));
        for _ in 0..15 {
            let standing: Vec<Id> = sim.iter::<Id>().collect();
            let gone = draws.pick(&standing).copied().filter(|_| draws.below(2) == 0);
            step(
                &mut sim,
                [gone.map_or_else(|| Command::Build(block(&mut draws)), Command::Despawn)],
            );
            let fresh = sim.restore(&sim.snapshot()).unwrap();
            let (kept, fresh) =
                (sim.derived::<Ground>().unwrap(), fresh.derived::<Ground>().unwrap());
            assert!(
                sim.asset::<Terrain>()
                    .cells()
                    .all(|cell| kept.clearance(cell) == fresh.clearance(cell))
            );
            // Asked in another order, so that each search has other things at hand.
            draws.shuffle(&mut starts);
            for (from, goal) in starts.iter().flat_map(|&from| goals.map(|goal| (from, goal))) {
                assert_eq!(
                    kept.route(from, goal),
                    fresh.route(from, goal),
                    "{from} to {goal} of seed {seed}"
                );
            }
        }
    }
}

#[test]
fn clearance_is_the_distance_to_the_nearest_blocked_cell() {
    let mut draws = Draws::seeded(3);
    let mut sim = start(&Terrain::from_fn(SIDE, SIDE, |_| draws.below(400) > 0));
    step(&mut sim, Vec::from_iter((0..20).map(|_| Command::Build(block(&mut draws)))));
    step(&mut sim, (1..=8).filter_map(Id::new).map(Command::Despawn));
    let (terrain, ground) = (sim.asset::<Terrain>(), sim.derived::<Ground>().unwrap());
    let footprints: Vec<&Footprint> = sim.iter::<&Footprint>().collect();
    for cell in terrain.cells() {
        let is_open = terrain.is_open(cell) && !footprints.iter().any(|other| other.blocks(cell));
        assert_eq!(ground.is_open(cell), is_open, "{cell}");
        let around = (-8..=8).flat_map(|dx| (-8..=8).map(move |dy| (dx, dy)));
        let blocked = around.filter(|&(dx, dy)| !ground.is_open(cell.offset(dx, dy)));
        let nearest = blocked.map(|(dx, dy)| dx.abs().max(dy.abs())).min().unwrap_or(8);
        assert_eq!(i32::from(ground.clearance(cell)), nearest, "{cell}");
    }
}

#[test]
fn routes_that_outlive_small_changes_elsewhere_equal_fresh_ones() {
    let mut draws = Draws::seeded(8);
    let mut sim = start(&Terrain::from_fn(300, 280, |_| draws.below(40) > 0));
    let anywhere = |draws: &mut Draws| Cell::new(draws.below(300) as i32, draws.below(280) as i32);
    let trips: Vec<(Cell, Cell)> = (0..60)
        .map(|trip| {
            let (from, to) = (anywhere(&mut draws), anywhere(&mut draws));
            let near = from.offset(i32::from(to.x) / 3 - 50, i32::from(to.y) / 3 - 46);
            (from, if trip % 4 == 0 { to } else { near })
        })
        .collect();
    for round in 0..120 {
        let (at, width) = (anywhere(&mut draws), 1 + draws.below(10) as u8);
        let gone = sim.iter::<Id>().next().filter(|_| round % 3 == 2);
        let build = Command::Build(Footprint::new(at, width, 11 - width));
        step(&mut sim, [gone.map_or(build, Command::Despawn)]);
        let routes = |sim: &Sim<Command>| {
            let ground = sim.derived::<Ground>().unwrap();
            Vec::from_iter(trips.iter().map(|&(from, to)| ground.route(from, to)))
        };
        assert!(routes(&sim) == routes(&sim.restore(&sim.snapshot()).unwrap()), "round {round}");
    }
}

#[test]
fn an_agent_that_was_shut_in_far_from_its_goal_gets_out_once_its_gate_is_gone() {
    let is_wall = |Cell { x, y }| (x - 30).abs().max((y - 30).abs()) == 10 && (x, y) != (20, 30);
    let mut sim = start(&Terrain::from_fn(700, 60, |cell| !is_wall(cell)));
    let has_route = |sim: &Sim<Command>| {
        sim.derived::<Ground>().unwrap().route(Cell::new(30, 30), Cell::new(690, 30)).is_some()
    };
    for gate in 1..=2 {
        step(&mut sim, [Command::Build(Footprint::new(Cell::new(20, 30), 1, 1))]);
        assert!(!has_route(&sim));
        step(&mut sim, [Command::Despawn(Id::new(gate).unwrap())]);
        assert!(has_route(&sim));
    }
}

#[test]
fn a_short_route_follows_a_change_after_a_far_agent_has_asked_for_its_goal() {
    // A pen in the next tile, whose gate is far from the agent in it and from the goal.
    let is_fence =
        |Cell { x, y }| ((x - 300).abs() + 35).max((y - 100).abs()) == 40 && (x, y) != (300, 140);
    let mut sim = start(&Terrain::from_fn(400, 200, |cell| !is_fence(cell)));
    // One leg each, so that no cell near the gate is asked about.
    let body = |x| Body::new(Cell::new(x, 100).centre(), fx!(0.4), 0);
    let can_reach = |sim: &Sim<Command>, x| {
        sim.derived::<Ground>().unwrap().can_reach(&body(x), Cell::new(250, 100))
    };
    step(&mut sim, []);
    assert!(can_reach(&sim, 300) && can_reach(&sim, 50));
    step(&mut sim, [Command::Build(Footprint::new(Cell::new(300, 140), 1, 1))]);
    assert!(!can_reach(&sim, 300));
}

#[test]
fn a_footprints_nearest_point_is_the_first_of_the_nearest() {
    let mut draws = Draws::seeded(1);
    for round in 0..2000 {
        let (mut footprint, kept) = (block(&mut draws), 1 + draws.below(20));
        for cell in footprint.clone().blocked() {
            footprint.set_gap(cell, draws.below(kept) > 0);
        }
        let near =
            footprint.origin().offset(draws.below(30) as i32 - 5, draws.below(12) as i32 - 5);
        let point = [near.corner(), near.centre()][round % 2];
        let points = footprint.blocked().map(|cell| cell.nearest_point(point));
        let expected = points.min_by_key(|near| (*near - point).length_key());
        assert_eq!(footprint.nearest_point(point), expected, "round {round}");
    }
}

#[test]
fn routes_are_the_same_where_four_tiles_meet() {
    // Whole sectors, so that the portals are the same.
    const SHIFT: i32 = 208;
    let shift = |cell: Cell| cell.offset(SHIFT, SHIFT);
    for seed in 0..4 {
        let mut draws = Draws::seeded(seed);
        let (terrain, side) = (clutter(&mut draws), SIDE + SHIFT as u16);
        let far = Terrain::from_fn(side, side, |cell| terrain.is_open(cell.offset(-SHIFT, -SHIFT)));
        let (mut near, mut far) = (start(&terrain), start(&far));
        let (goals, mut found) = ([(); 6].map(|()| cell(&mut draws)), 0);
        for _ in 0..12 {
            let (at, width) = (cell(&mut draws), 1 + draws.below(24) as u8);
            step(&mut near, [Command::Build(Footprint::new(at, width, 25 - width))]);
            step(&mut far, [Command::Build(Footprint::new(shift(at), width, 25 - width))]);
            let [near, far] = [&near, &far].map(|sim| sim.derived::<Ground>().unwrap());
            for (from, goal) in (0..60).map(|index| (cell(&mut draws), goals[index % 6])) {
                let expected: Option<Vec<_>> =
                    near.route(from, goal).map(|route| route.into_iter().map(shift).collect());
                assert_eq!(far.route(shift(from), shift(goal)), expected, "seed {seed}");
                found += usize::from(expected.is_some_and(|route| route.len() > 2));
            }
        }
        assert!(found > 100, "{found} of seed {seed}");
    }
}

#[test]
fn a_route_winds_from_tile_to_tile_and_back_and_follows_a_change_at_its_far_end() {
    // Three corridors, each the length of the map, joined at alternate ends.
    let mut sim = start(&Terrain::from_fn(2100, 11, |Cell { x, y }| {
        (y != 3 || x > 2096) && (y != 7 || x < 3)
    }));
    let length = |sim: &Sim<Command>| {
        let route = sim.derived::<Ground>().unwrap().route(Cell::new(50, 1), Cell::new(50, 9))?;
        Some(route.windows(2).map(|leg| leg[0].centre().distance(leg[1].centre())).sum::<Fx>())
    };
    let around = length(&sim).unwrap();
    assert!((fx!(4190)..fx!(4210)).contains(&around), "{around}");
    step(&mut sim, [Command::Build(Footprint::new(Cell::new(2097, 3), 3, 1))]);
    assert_eq!(length(&sim), None);
    step(&mut sim, [Command::Despawn(Id::new(1).unwrap())]);
    assert_eq!(length(&sim), Some(around));
}

#[test]
fn a_line_of_sight_is_the_same_both_ways_and_misses_no_cell() {
    let mut draws = Draws::seeded(5);
    let sim = start(&Terrain::from_fn(SIDE, SIDE, |_| draws.below(12) > 0));
    let (ground, mut seen) = (sim.derived::<Ground>().unwrap(), 0);
    for _ in 0..4000 {
        let quarters = |draws: &mut Draws, most: u32| {
            Vec2::from_ints(draws.below(most) as i32, draws.below(most) as i32) / 4
        };
        let from = quarters(&mut draws, 320);
        let to = from + quarters(&mut draws, 60) - Vec2::from_ints(7, 7);
        let is_clear = ground.has_line_of_sight(from, to);
        assert_eq!(ground.has_line_of_sight(to, from), is_clear, "{from} and {to}");
        let crosses_a_wall =
            (0..=512).any(|step| !ground.is_open(Cell::of(from + (to - from) * step / 512)));
        assert!(!(is_clear && crosses_a_wall), "{from} and {to}");
        seen += u32::from(is_clear);
    }
    assert!((1000..3000).contains(&seen), "{seen}");
}

#[test]
fn two_claims_in_one_tick_never_take_one_place() {
    let mut sim = start(&Terrain::from_fn(20, 20, |cell| cell != Cell::new(15, 15)));
    let plot = |x, y| Footprint::new(Cell::new(x, y), 3, 3);
    step(
        &mut sim,
        [(2, 2), (4, 4), (5, 2), (14, 14), (18, 2)].map(|(x, y)| Command::Claim(plot(x, y))),
    );
    assert_eq!(sim.single::<Claims>().0, [true, false, true, false, false]);
    assert_eq!([plot(7, 4).fits(&sim), plot(8, 4).fits(&sim)], [false, true]);
}

#[test]
fn no_body_is_ever_inside_a_wall_whatever_its_size_and_speed() {
    for seed in 0..6 {
        let mut draws = Draws::seeded(seed);
        let mut sim = start(&clutter(&mut draws));
        let mut spawn = |_| {
            let body = Body::new(
                cell(&mut draws).offset(-3, -3).centre(),
                draws.between(fx!(0.1), fx!(0.7)),
                0,
            );
            Command::Spawn(body, Mover::new(draws.between(Fx::ZERO, MAX_SPEED)))
        };
        step(&mut sim, Vec::from_iter((0..300).map(&mut spawn)));
        for tick in 0..150 {
            let commands =
                [Command::Send(cell(&mut draws).centre()), Command::Build(block(&mut draws))];
            step(&mut sim, commands.into_iter().filter(|_| tick % 25 == 0));
            let ground = sim.derived::<Ground>().unwrap();
            assert!(
                sim.iter::<&Body>().all(|body| ground.is_open(Cell::of(body.at()))),
                "tick {tick} of seed {seed}"
            );
        }
    }
}

#[test]
fn a_mover_that_enters_a_waypoint_by_its_edge_does_not_slip_behind_the_next_wall() {
    // The goal is in sight from the centre of the cell above the start, but not from its edge.
    let mut sim = start(&Terrain::from_fn(16, 8, |cell| cell.x != 3 || cell.y < 3));
    let goal = Cell::new(11, 4).centre();
    for hundredths in 0..25 {
        let at = Vec2::new(fx!(2.6), fx!(3.25) + Fx::ratio(hundredths, 100));
        let mut mover = Mover::new(fx!(0.25));
        mover.go_to(goal);
        step(&mut sim, [Command::Spawn(Body::new(at, fx!(0.4), 0), mover)]);
        (0..48).for_each(|_| step(&mut sim, []));
        let (id, body) = sim.iter::<(Id, &Body)>().next().unwrap();
        assert!(body.at().is_within(goal, Fx::HALF), "from {at} it is at {}", body.at());
        step(&mut sim, [Command::Despawn(id)]);
    }
}
