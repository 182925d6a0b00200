//! What space charges the work meter: all that a file can make costly, and the same on every machine.

use instep_core::{
    Derived, Draws, Fx, Game, GameBuilder, Id, Phase, Query, Random, RunOptions, Setup, Sim,
    Spawner, Text, Vec2, VectorLevel, fx,
};
use instep_space::{Body, Cell, Crowd, Footprint, Ground, Lookout, Mover, Plots, Space, Terrain};

use crate::Command;

const LIMIT: u64 = 200_000;

fn yard() -> GameBuilder<Command> {
    Game::builder("yard").module(Space::new("map"))
}

fn start(game: GameBuilder<Command>, terrain: &Terrain, options: RunOptions) -> Sim<Command> {
    let setup = Setup::seeded(1).with_text("map", &Text::new("map", terrain.to_string()).unwrap());
    game.build().unwrap().with_options(options).start(setup).unwrap()
}

/// Whether the limit stops one of the first ticks.
fn is_stopped(game: GameBuilder<Command>, terrain: &Terrain) -> bool {
    let mut sim = start(game, terrain, RunOptions::default().with_max_tick_work(LIMIT));
    let error = (0..3).find_map(|_| sim.step(&[]).err());
    error.inspect(|error| assert!(error.to_string().contains("units of work"), "{error}")).is_some()
}

fn open() -> Terrain {
    Terrain::from_fn(256, 256, |_| true)
}

/// 1,024 bodies, 8 m apart.
fn scatter(mut spawner: Spawner) {
    for number in 0..1024 {
        spawner.spawn(Body::new(Cell::new(number % 32 * 8, number / 32 * 8).centre(), fx!(0.4), 0));
    }
}

#[test]
fn a_query_is_charged_for_how_far_it_reaches() {
    fn stopped<const REACH: i32>() -> [bool; 3] {
        let within = |crowd: Derived<Crowd>, all: Query<&Body>| {
            all.iter().for_each(|body| _ = crowd.within(body.at(), Fx::from_int(REACH), |_| false))
        };
        let nearest = |crowd: Derived<Crowd>, all: Query<&Body>| {
            all.iter().for_each(|body| _ = crowd.nearest(body.at(), Fx::from_int(REACH), |_| false))
        };
        let sight = |ground: Derived<Ground>| {
            let to = Vec2::from_ints(REACH, 1);
            (0..1024).for_each(|_| assert!(ground.has_line_of_sight(Vec2::ZERO, to)))
        };
        let game = || yard().on_start(scatter);
        [
            game().system(Phase::Think, within),
            game().system(Phase::Think, nearest),
            game().system(Phase::Think, sight),
        ]
        .map(|game| is_stopped(game, &open()))
    }
    assert_eq!([stopped::<3>(), stopped::<250>()], [[false; 3], [true; 3]]);
}

#[test]
fn a_search_for_open_ground_is_charged() {
    let search = |ground: Derived<Ground>| {
        (0..10).for_each(|_| _ = ground.nearest_open(Vec2::from_ints(128, 128), 255))
    };
    let walled = Terrain::from_fn(256, 256, |cell| cell.x == 0);
    let stopped = [open(), walled].map(|map| is_stopped(yard().system(Phase::Think, search), &map));
    assert_eq!(stopped, [false, true]);
}

#[test]
fn pushes_and_looks_are_charged_for_how_dense_the_crowd_is() {
    fn work<const SPACING_CM: i32, const SIGHT: u8>() -> u64 {
        let pack = |mut spawner: Spawner| {
            for number in 0..4096 {
                let at = Vec2::from_ints(number % 64, number / 64) * SPACING_CM / 100;
                spawner.spawn((Body::new(at, fx!(1.5), number as u8 % 2), Lookout::new(SIGHT)));
            }
        };
        let options = RunOptions::default().with_max_tick_work(u64::MAX - 1);
        let mut sim = start(yard().on_start(pack), &open(), options);
        sim.step(&[]).unwrap();
        sim.work()
    }
    let [sparse, pushing, looking] = [work::<400, 0>(), work::<30, 0>(), work::<30, 8>()];
    assert!(pushing > 3 * sparse && looking > 2 * pushing, "{sparse}, {pushing}, {looking}");
}

#[test]
fn routes_are_charged_for_each_goal_and_not_for_each_agent() {
    fn stopped<const GOALS: i32>() -> bool {
        let divided = Terrain::from_fn(256, 256, |cell| cell.x != 128 || cell.y == 0);
        let send = |mut spawner: Spawner| {
            for number in 0..250 {
                let mut mover = Mover::new(fx!(0.2));
                mover.go_to(Cell::new(200, number % GOALS).centre());
                spawner.spawn((Body::new(Cell::new(50, number).centre(), fx!(0.4), 0), mover));
            }
        };
        is_stopped(yard().on_start(send), &divided)
    }
    assert_eq!([stopped::<1>(), stopped::<250>()], [false, true]);
}

#[test]
fn footprints_are_charged_for_their_size() {
    fn footprint(side: u8) -> Footprint {
        Footprint::new(Cell::new(0, 0), side, side)
    }
    fn stopped<const SIDE: u8>() -> [bool; 2] {
        let build = |mut spawner: Spawner| (0..2).for_each(|_| _ = spawner.spawn(footprint(SIDE)));
        let test = |plots: Plots| (0..4).for_each(|_| assert!(plots.is_free(&footprint(SIDE))));
        [
            is_stopped(yard().system(Phase::Input, build), &open()),
            is_stopped(yard().system(Phase::Input, test), &open()),
        ]
    }
    assert_eq!([stopped::<3>(), stopped::<255>()], [[false; 2], [true; 2]]);
}

/// Tiles grow with the square of their portals, and a grid of dots has the most.
#[test]
fn ground_whose_tiles_could_fill_the_memory_is_refused_before_any_is_built() {
    fn build_dots(mut spawner: Spawner) {
        for corner in Cell::new(0, 0).through(Cell::new(7, 7)) {
            let origin = Cell { x: corner.x * 254, y: corner.y * 254 };
            let mut dots = Footprint::new(origin, 254, 254);
            let cells = origin.through(origin.offset(253, 253));
            cells.for_each(|cell| dots.set_gap(cell, (cell.x | cell.y) % 2 == 1));
            spawner.spawn(dots);
        }
    }
    let refusal = |game: GameBuilder<Command>, is_open: fn(Cell) -> bool| {
        let map = Text::new("map", Terrain::from_fn(2048, 2048, is_open).to_string()).unwrap();
        let options = RunOptions::default().with_max_state_bytes(128 << 20);
        let game = game.build().unwrap().with_options(options);
        let stepped =
            game.start(Setup::seeded(1).with_text("map", &map)).and_then(|mut sim| sim.step(&[]));
        stepped.err().map(|error| error.to_string())
    };
    assert_eq!(refusal(yard(), |cell| cell.x % 40 > 5 || cell.y % 40 > 5), None);
    for refused in [
        refusal(yard(), |cell| (cell.x | cell.y) % 2 == 1),
        refusal(yard().on_start(build_dots), |_| true),
    ] {
        assert!(refused.as_ref().is_some_and(|it| it.contains("bytes of state")), "{refused:?}");
    }
}

#[test]
fn the_hosts_queries_between_ticks_are_free() {
    let options = RunOptions::default().with_max_tick_work(LIMIT);
    let mut sim = start(yard().on_start(scatter), &open(), options);
    sim.step(&[]).unwrap();
    let (work, crowd) = (sim.work(), sim.derived::<Crowd>().unwrap());
    (0..300).for_each(|_| assert_eq!(crowd.within(Vec2::ZERO, Fx::MAX, |_| true).len(), 1024));
    assert_eq!(sim.work(), work);
}

#[test]
fn the_count_is_the_same_on_any_threads_chunks_and_vectors_and_with_an_empty_cache() {
    // Four tiles of rooms, of which some are shut.
    let terrain = Terrain::from_fn(330, 300, |cell| {
        let piece = (cell.x / 6) as u64 * 100 + (cell.y / 6) as u64;
        cell.x % 23 != 0 && cell.y % 29 != 0 || Draws::seeded(1).keyed(piece).below(6) == 0
    });
    let army = |mut spawner: Spawner| {
        let mut draws = Draws::seeded(2);
        let mut place = || Cell::new(200 + draws.below(100) as i32, 200 + draws.below(90) as i32);
        let goals = [(); 20].map(|()| place().centre());
        for number in 0..2000 {
            let mut mover = Mover::new(fx!(0.5));
            mover.go_to(goals[number % 20]);
            let radius = if number % 7 == 0 { fx!(0.9) } else { fx!(0.4) };
            let body = Body::new(place().centre(), radius, (number % 2) as u8);
            spawner.spawn((body, mover, Lookout::new(6)));
        }
    };
    let ask = |crowd: Derived<Crowd>, mut all: Query<(Id, &Body)>| {
        all.for_each(|(id, body)| _ = crowd.nearest(body.at(), fx!(9), |other| other.id > id))
    };
    let counts = |options: RunOptions, is_restored: bool| {
        let game = yard().on_start(army).system(Phase::Think, ask);
        let mut sim = start(game, &terrain, options.with_max_tick_work(u64::MAX - 1));
        Vec::from_iter((0..40).map(|_| {
            if is_restored {
                sim = sim.restore(&sim.snapshot()).unwrap();
            }
            sim.step(&[]).unwrap();
            sim.work()
        }))
    };
    let (plain, small) = (RunOptions::default, 37.try_into().unwrap());
    let expected = counts(plain(), false);
    assert!(expected.iter().all(|&work| work > 20_000), "{expected:?}");
    assert_eq!(counts(plain().with_threads(3).unwrap().with_chunk_rows(small), false), expected);
    assert_eq!(counts(plain().with_vector(VectorLevel::Scalar), false), expected);
    assert_eq!(counts(plain().with_scrambled_rows(5), true), expected);
}
