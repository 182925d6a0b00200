//! Weighted routes, against Dijkstra's search over every cell.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use instep_core::{Draws, Fx, Random, Text, fx};
use instep_space::{Body, Cell, Footprint, Ground, MAX_MAP_SIDE, Terrain};

use super::country::{Command, Country, SPEED, at, field, game, setup};

const MOVERS: [(&str, Fx); 4] =
    [("walker", fx!(0.4)), ("walker", fx!(1)), ("cart", fx!(0.5)), ("cart", fx!(1.5))];

fn seeds() -> u64 {
    std::env::var("INSTEP_SEEDS").map_or(6, |count| count.parse().unwrap())
}

/// Each ratio is a time over the least, with its case.
#[track_caller]
fn assert_within(most: f64, mut ratios: Vec<(f64, String)>) {
    ratios.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (count, worst) = (ratios.len(), ratios[0].0);
    let mean = ratios.iter().map(|(ratio, _)| ratio).sum::<f64>() / count as f64;
    println!("{count} cases: {mean:.3} of the least time on average, {worst:.3} at worst");
    let over = ratios.partition_point(|(ratio, _)| *ratio > most);
    let cases = ratios[..over.min(12)].iter().map(|(ratio, case)| format!("{ratio:.3} {case}\n"));
    assert!(over == 0, "{over} are too slow:\n{}", cases.collect::<String>());
}

/// The time to cross each cell, where a body has room. It asks the ground only what each cell is. Its cells
/// are counted from `origin` on the map.
struct Oracle {
    shape: Terrain,
    times: Vec<Option<f64>>,
}

impl Oracle {
    fn new((terrain, origin): (&Terrain, Cell), ground: &Ground, is_large: bool) -> Oracle {
        let reach = i32::from(is_large);
        let time = |cell: Cell| {
            let cell = cell.offset(origin.x.into(), origin.y.into());
            let mut around = cell.offset(-reach, -reach).through(cell.offset(reach, reach));
            around.all(|cell| ground.is_open(cell)).then(|| 1.0 / ground.speed_at(cell).to_f64())
        };
        Oracle { shape: terrain.clone(), times: terrain.cells().map(time).collect() }
    }

    fn time(&self, cell: Cell) -> Option<f64> {
        self.times[self.shape.index(cell)?]
    }

    /// The least time from each cell to a goal, by steps to the eight neighbours that cut no corner.
    fn least_times(&self, goal: Cell) -> Vec<f64> {
        let mut least = vec![f64::INFINITY; self.times.len()];
        // The bits of positive floats are in the floats' order.
        let mut frontier = BinaryHeap::from([Reverse((0, goal))]);
        least[self.shape.index(goal).unwrap()] = 0.0;
        while let Some(Reverse((bits, cell))) = frontier.pop() {
            if f64::from_bits(bits) > least[self.shape.index(cell).unwrap()] {
                continue;
            }
            for next in cell.offset(-1, -1).through(cell.offset(1, 1)) {
                let corners = [next, cell, Cell { x: next.x, ..cell }, Cell { y: next.y, ..cell }];
                let [Some(there), Some(here), Some(_), Some(_)] =
                    corners.map(|cell| self.time(cell))
                else {
                    continue;
                };
                let time = f64::from_bits(bits) + distance(cell, next) * (here + there) / 2.0;
                let known = &mut least[self.shape.index(next).unwrap()];
                if time < *known {
                    *known = time;
                    frontier.push(Reverse((time.to_bits(), next)));
                }
            }
        }
        least
    }

    /// The time along a straight leg, in small steps. It is infinite if the leg crosses a blocked cell.
    fn leg_time(&self, from: Cell, to: Cell) -> f64 {
        let steps = 32 * i32::from(from.x.abs_diff(to.x).max(from.y.abs_diff(to.y))).max(1);
        let time_at = |step: i32| {
            let share = (f64::from(step) + 0.5) / f64::from(steps);
            let along = |a: i16, b: i16| (f64::from(a) + 0.5 + f64::from(b - a) * share) as i32;
            self.time(Cell::new(along(from.x, to.x), along(from.y, to.y))).unwrap_or(f64::INFINITY)
        };
        (0..steps).map(time_at).sum::<f64>() * distance(from, to) / f64::from(steps)
    }
}

fn distance(a: Cell, b: Cell) -> f64 {
    f64::from(a.x - b.x).hypot(f64::from(a.y - b.y))
}

/// Blots of mud, bog, water and wall, with roads of every width and slope over them.
fn countryside(draws: &mut Draws, (width, height): (u16, u16)) -> Terrain {
    let mut terrain = field(width, height);
    let anywhere = |draws: &mut Draws| {
        Cell::new(draws.below(width.into()) as i32, draws.below(height.into()) as i32)
    };
    let mut letters = vec!['.'; usize::from(width) * usize::from(height)];
    let mut blot = |middle: Cell, (across, down): (i32, i32), is_round: bool, letter: char| {
        for cell in middle.offset(-across, -down).through(middle.offset(across, down)) {
            let is_inside = !is_round || distance(cell, middle) <= f64::from(across.min(down));
            terrain.index(cell).filter(|_| is_inside).inspect(|&index| letters[index] = letter);
        }
    };
    let largest = *draws.pick(&[3, 8, 20]).unwrap();
    for _ in 0..u32::from(width) * u32::from(height) / (3 * largest * largest) {
        let letter = *draws.pick(&['m', 'm', 'm', 'b', 'W', '@']).unwrap();
        let sides = (draws.below(largest) as i32, draws.below(largest) as i32);
        blot(anywhere(draws), sides, draws.below(2) == 0, letter);
    }
    for _ in 0..(width + height) / 30 {
        let (from, to, half_width) = (anywhere(draws), anywhere(draws), draws.below(2) as i32);
        let to = if draws.below(2) == 0 { Cell { x: from.x, ..to } } else { to };
        let steps = distance(from, to) as i32 + 1;
        for step in 0..steps {
            let along = |a: i16, b: i16| i32::from(b - a) * step / steps;
            blot(
                from.offset(along(from.x, to.x), along(from.y, to.y)),
                (half_width, half_width),
                false,
                '=',
            );
        }
    }
    for letter in ['m', 'b', 'W', '@', '='] {
        let mut cells = letters.iter();
        terrain = terrain.with_letter(letter, |_| cells.next() == Some(&letter));
    }
    terrain
}

/// Cells at the map's corners, on its edges, on the corners of sectors, and anywhere.
fn any_cell(draws: &mut Draws, terrain: &Terrain, margin: i32) -> Cell {
    let [x, y] = [terrain.width(), terrain.height()].map(|side| {
        let anywhere = draws.below(side.into()) as i32;
        let choices = [
            margin,
            i32::from(side) - 1 - margin,
            anywhere & !15,
            anywhere | 15,
            anywhere,
            anywhere,
        ];
        *draws.pick(&choices).unwrap()
    });
    Cell::new(x, y)
}

/// Tries routes to some goals in a part of the map, and gives each one's time over the least, with the case.
fn try_routes(
    country: &Country,
    part @ (terrain, origin): (&Terrain, Cell),
    draws: &mut Draws,
    (movers, goals): (&[(&str, Fx)], usize),
) -> Vec<(f64, String)> {
    let (mut ratios, twin) = (Vec::new(), country.restored());
    let on_map = |cell: Cell| cell.offset(origin.x.into(), origin.y.into());
    for &(class, radius) in movers {
        let (ground, is_large) = (country.ground(class), radius > Fx::HALF);
        let oracle = Oracle::new(part, ground, is_large);
        let tries = (0..50).map(|_| any_cell(draws, terrain, is_large.into()));
        for goal in Vec::from_iter(tries.filter(|&goal| oracle.time(goal).is_some()).take(goals)) {
            let least = oracle.least_times(goal);
            for turn in 0..60 {
                let span = [4, 16, 40, 0][turn % 4];
                let [dx, dy] = [(); 2].map(|()| draws.below(2 * span + 1) as i32 - span as i32);
                let from = if span == 0 {
                    any_cell(draws, terrain, is_large.into())
                } else {
                    goal.offset(dx, dy)
                };
                if from == goal || oracle.time(from).is_none() {
                    continue;
                }
                let (body, least) = (
                    Body::new(on_map(from).centre(), radius, 0),
                    least[terrain.index(from).unwrap()],
                );
                let route_on = |ground: &Ground| {
                    let cells = ground.route_for(&body, on_map(goal))?.into_iter();
                    Some(Vec::from_iter(
                        cells.map(|at| Cell { x: at.x - origin.x, y: at.y - origin.y }),
                    ))
                };
                let route = route_on(ground);
                let case = format!("a {class} of {radius} m from {from} to {goal}: {route:?}");
                assert_eq!(route.is_some(), least.is_finite(), "{case}");
                let Some(route) = route else { continue };
                assert_eq!((route[0], route[route.len() - 1]), (from, goal), "{case}");
                if turn % 7 == 0 {
                    // The twin has been asked other things.
                    assert_eq!(route_on(twin.ground(class)).as_ref(), Some(&route), "{case}");
                }
                let time: f64 = route.windows(2).map(|leg| oracle.leg_time(leg[0], leg[1])).sum();
                ratios.push((time / least, case));
            }
        }
    }
    ratios
}

#[test]
fn a_route_takes_at_most_a_tenth_longer_than_the_quickest_way() {
    let mut ratios = Vec::new();
    for seed in 0..seeds() {
        let mut draws = Draws::seeded(seed);
        // The long ones span two tiles.
        let shape =
            [(96, 96), (61, 83), (300, 40), (128, 128), (37, 290), (150, 110)][seed as usize % 6];
        let terrain = countryside(&mut draws, shape);
        let mut country = Country::new(&terrain);
        country.run(1);
        // The same goals again, so that the searches that outlive the changes are used.
        for round in 0..2 {
            let found = try_routes(
                &country,
                (&terrain, Cell::default()),
                &mut Draws::seeded(seed).keyed(1),
                (&MOVERS, 2),
            );
            ratios.extend(
                found
                    .into_iter()
                    .map(|(ratio, case)| (ratio, format!("seed {seed}, round {round}: {case}"))),
            );
            for surface in ["road", "water", "bog", "ground"] {
                let Cell { x, y } = any_cell(&mut draws, &terrain, -2);
                let [width, height] = [(); 2].map(|()| 1 + draws.below(24) as u8);
                country.lay(surface, (x.into(), y.into()), width, height);
            }
            country.tell([Command::Build(Footprint::new(any_cell(&mut draws, &terrain, 0), 5, 3))]);
        }
    }
    assert!(ratios.len() as u64 > 200 * seeds(), "too few routes exist: {}", ratios.len());
    assert_within(1.1, ratios);
}

#[test]
fn so_it_does_in_the_far_corner_of_the_largest_map_and_over_thousands_of_cells_of_bog() {
    let (side, mut draws) = (usize::from(MAX_MAP_SIDE), Draws::seeded(5));
    let corner = countryside(&mut draws, (100, 100));
    // Down the whole left edge, with a wall to go round in every 37 rows.
    let bog = field(12, MAX_MAP_SIDE)
        .with_letter('b', |_| true)
        .with_letter('@', |cell| cell.y % 37 == 20 && (cell.x + cell.y / 37 % 2 * 7) % 12 < 5);
    let [corner_text, bog_text] = [&corner, &bog].map(Terrain::to_string);
    let rights = std::iter::repeat_n("", side - 100).chain(corner_text.lines().skip(4));
    let rows = bog_text.lines().skip(4).zip(rights).map(|(left, right)| {
        format!("{left}{}{right}\n", "@".repeat(side - left.len() - right.len()))
    });
    let map = format!("type octile\nheight {side}\nwidth {side}\nmap\n{}", String::from_iter(rows));
    // Only the walker, since each class takes a while on such a map.
    let (surfaces, _) = super::country::SURFACES.split_once("[classes.cart]").unwrap();
    let setup = setup(&corner).with_text("map", &Text::new("map", map).unwrap());
    let setup = setup.with_text("surfaces", &Text::new("surfaces", surfaces).unwrap());
    let mut country = Country(game().start(setup).unwrap());
    country.run(1);

    let origin = Cell::new(side as i32 - 100, side as i32 - 100);
    let mut ratios = try_routes(&country, (&corner, origin), &mut draws, (&MOVERS[..2], 2));
    assert!(ratios.len() > 50, "too few routes exist: {}", ratios.len());

    let (ground, ends) =
        (country.ground("walker"), [Cell::new(0, 0), Cell::new(11, side as i32 - 1)]);
    let oracle = Oracle::new((&bog, Cell::default()), ground, false);
    let route = ground.route(ends[0], ends[1]).unwrap();
    let time: f64 = route.windows(2).map(|leg| oracle.leg_time(leg[0], leg[1])).sum();
    let least = oracle.least_times(ends[1])[0];
    assert!(least > 8.0 * 4095.0 && route.last() == Some(&ends[1]), "{least}");
    ratios.push((time / least, "through the bog".to_owned()));
    assert_within(1.1, ratios);
}

#[test]
fn so_it_does_where_nearly_all_is_bog() {
    let mut ratios = Vec::new();
    for seed in 0..seeds().div_ceil(6) {
        let mut draws = Draws::seeded(seed);
        let dry = countryside(&mut draws, (96, 96));
        let text = dry.to_string().replace('.', "b");
        let mut country = Country(
            game().start(setup(&dry).with_text("map", &Text::new("map", text).unwrap())).unwrap(),
        );
        country.run(1);
        ratios.extend(try_routes(&country, (&dry, Cell::default()), &mut draws, (&MOVERS[..2], 2)));
    }
    assert_within(1.1, ratios);
}

#[test]
fn a_road_of_one_cell_is_followed_aslant_through_a_bog() {
    // Through the corners of sectors and of tiles, and beside them, in both directions.
    let roads: [fn(i32) -> Cell; 4] = [
        |n| Cell::new(n, n),
        |n| Cell::new(511 - n, n),
        |n| Cell::new(n - 9, n),
        |n| Cell::new(500 - n, n),
    ];
    for road in roads {
        let is_near =
            |cell: Cell| cell.x.min(cell.y) >= 176 && (cell.x - road(cell.y.into()).x).abs() < 12;
        // A way that keeps to dry ground beside the bog is a little slower.
        let terrain = Terrain::from_fn(340, 330, is_near)
            .with_letter('b', |cell| is_near(cell) && (cell.x - road(cell.y.into()).x).abs() < 4)
            .with_letter('=', |cell| is_near(cell) && cell == road(cell.y.into()));
        let mut country = Country::new(&terrain);
        country.run(1);
        for (from, goal) in [(road(190), road(320)), (road(320), road(190))] {
            let route = country.ground("walker").route(from, goal).unwrap();
            assert!(route.iter().all(|&cell| cell == road(cell.y.into())), "{route:?}");
        }
    }
}

#[test]
fn a_walker_goes_round_by_the_road_when_that_is_quicker() {
    let terrain = field(80, 40)
        .with_letter('m', |cell| (10..70).contains(&cell.x) && cell.y < 24)
        .with_letter('=', |cell| (24..27).contains(&cell.y));
    let mut country = Country::new(&terrain);
    let agent = country.agent("walker", at(4, 10));
    // Straight through would take 820 ticks.
    assert!(country.march(&[agent], at(75, 10), 600) < 490);
}

#[test]
fn a_change_that_is_undone_leaves_the_routes_as_they_were() {
    let mut country = Country::new(&field(90, 50).with_letter('m', |cell| cell.y < 20));
    country.run(1);
    let route =
        |country: &Country| country.ground("walker").route(Cell::new(3, 3), Cell::new(86, 3));
    let before = route(&country);
    let road = country.lay("road", (0, 3), 90, 1);
    assert!(route(&country).unwrap().iter().all(|cell| cell.y == 3));
    let flood = country.lay("water", (40, -5), 2, 200);
    assert_eq!(route(&country), None);
    country.tell([road, flood].map(Command::Despawn));
    assert_eq!(route(&country), before);
    assert!(before.unwrap().iter().any(|cell| cell.y >= 20));
}

#[test]
fn a_walk_takes_little_longer_than_the_quickest_way() {
    let mut ratios = Vec::new();
    for seed in 0..seeds() {
        let mut draws = Draws::seeded(seed);
        let terrain = countryside(&mut draws, (80, 80));
        let mut country = Country::new(&terrain);
        country.run(1);
        for (class, radius) in MOVERS {
            let oracle =
                Oracle::new((&terrain, Cell::default()), country.ground(class), radius > Fx::HALF);
            let cells = (0..50).map(|_| any_cell(&mut draws, &terrain, 1));
            let ends = Vec::from_iter(cells.filter(|&cell| oracle.time(cell).is_some()).take(2));
            let [from, goal] = ends[..] else { continue };
            let least = oracle.least_times(goal)[terrain.index(from).unwrap()] / SPEED.to_f64();
            if !(50.0..1500.0).contains(&least) {
                continue;
            }
            let agent = country.body(class, Body::new(from.centre(), radius, 0), SPEED);
            let ticks = country.march(&[agent], goal.centre(), 3000);
            country.tell([Command::Despawn(agent)]);
            let case =
                format!("seed {seed}: a {class} of {radius} m from {from} to {goal}, in {ticks}");
            ratios.push((f64::from(ticks) / least, case));
        }
    }
    assert!(ratios.len() as u64 > seeds(), "too few walks: {}", ratios.len());
    assert_within(1.1, ratios);
}
