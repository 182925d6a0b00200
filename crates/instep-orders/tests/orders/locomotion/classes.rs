//! Walkers, carts, boats and birds, on ground that changes.

use instep_core::{Angle, Form, Fx, Id, RunOptions, Tone, VectorLevel, fx};
use instep_orders::{Weapon, WeaponArc};
use instep_space::{Body, Cell, Facing, Footprint, Lookout, Pace, Terrain};

use super::country::{Command, Country, SPEED, at, field, game};

/// A river in columns 20 to 29.
fn valley(width: u16) -> Terrain {
    field(width, 60).with_water(|cell| (20..30).contains(&cell.x))
}

fn squad(country: &mut Country, class: &str, (x, y): (i32, i32), count: i32) -> Vec<Id> {
    (0..count).map(|index| country.agent(class, at(x + index % 5, y + index / 5))).collect()
}

#[test]
fn each_class_has_its_own_speed_on_each_surface() {
    for (class, letter, factor) in [
        ("walker", '.', fx!(1)),
        ("walker", '=', fx!(1.5)),
        ("walker", 'm', fx!(0.5)),
        ("cart", '=', fx!(2)),
        ("cart", '.', fx!(0.7)),
        ("boat", 'W', fx!(1)),
        ("bird", 'b', fx!(1)),
        ("bird", '@', fx!(1)),
    ] {
        let mut country = Country::new(&field(60, 9).with_letter(letter, |_| true));
        let agent = country.agent(class, at(4, 4));
        country.tell([Command::March(vec![agent], at(55, 4))]);
        country.run(5);
        let before = country.place(agent);
        country.run(50);
        let error = country.place(agent).x - before.x - SPEED * factor * 50;
        assert!(error.abs() < fx!(0.01), "a {class} on {letter} is off by {error}");
    }
}

#[test]
fn a_boat_that_is_sent_onto_land_stops_at_the_shore() {
    for (goal, radius) in [33, 55, 150].into_iter().flat_map(|x| [(x, fx!(0.4)), (x, fx!(1))]) {
        // The pond is nearer to each goal, and is not joined to the river.
        let terrain = valley(160).with_water(|cell| (36..41).contains(&cell.x) && cell.y > 35);
        let mut country = Country::new(&terrain);
        let boat = country.body("boat", Body::new(at(22, 5), radius, 0), SPEED);
        country.tell([Command::March(vec![boat], at(goal, 40))]);
        country.arrive(&[boat], 500, |country| {
            assert!(terrain.is_water(Cell::of(country.place(boat))))
        });
        let place = country.place(boat);
        assert!(place.is_within(at(29, 40), fx!(1.5)), "sent to {goal}, it is at {place}");
    }
}

#[test]
fn one_order_settles_every_class_on_its_own_ground() {
    for goal in [at(18, 45), at(24, 45), at(1, 58)] {
        let terrain = valley(60)
            .with_letter('m', |cell| (14..17).contains(&cell.x) && cell.y > 40)
            .with_letter('@', |cell| cell.y == 30 && (4..20).contains(&cell.x));
        let mut country = Country::new(&terrain);
        let camps = [("walker", (2, 2)), ("cart", (10, 2)), ("boat", (22, 2)), ("bird", (40, 2))];
        let squads = camps.map(|(class, camp)| (class, squad(&mut country, class, camp, 15)));
        let all: Vec<Id> = squads.iter().flat_map(|(_, squad)| squad.clone()).collect();
        country.march(&all, goal, 1500);
        for (class, squad) in squads {
            let reach = if class == "boat" { 26 } else { 15 };
            for place in squad.iter().map(|&agent| country.place(agent)) {
                assert!(country.ground(class).is_open(Cell::of(place)), "a {class} at {place}");
                assert!(
                    place.is_within(goal, Fx::from_int(reach)),
                    "a {class} at {place}, for {goal}"
                );
            }
        }
    }
}

#[test]
fn a_flier_crosses_everything_and_pushes_only_fliers() {
    let mut country = Country::new(&valley(60).with_letter('@', |cell| cell.x == 10));
    country.tell([Command::Build(Footprint::new(Cell::new(14, 0), 2, 60))]);
    country.tell([Command::Firm(Body::new(at(35, 20), fx!(1.5), 0))]);
    let walkers = squad(&mut country, "walker", (40, 19), 15);
    let bird = country.agent("bird", at(3, 20));
    country.run(20);
    let places =
        |country: &Country| Vec::from_iter(walkers.iter().map(|&agent| country.place(agent)));
    let before = places(&country);
    country.tell([Command::March(vec![bird], at(42, 20))]);
    let ticks =
        country.arrive(&[bird], 300, |country| assert_eq!(country.place(bird).y, fx!(20.5)));
    assert!(ticks < 255, "{ticks}");
    let other = country.agent("bird", country.place(bird));
    country.run(60);
    assert!(!country.place(bird).is_within(country.place(other), fx!(0.6)));
    assert_eq!(places(&country), before);
    // Once it has landed, it is one of the crowd.
    country.tell([Command::Class(bird, country.class("walker"))]);
    country.run(20);
    assert_ne!(places(&country), before);
}

#[test]
fn a_flier_sees_and_strikes_over_a_wall_and_a_boat_only_over_the_shore() {
    for (class, has_wall, strikes) in
        [("bird", true, true), ("boat", false, true), ("boat", true, false)]
    {
        let mut country =
            Country::new(&valley(60).with_letter('@', |cell| has_wall && cell.x == 30));
        let agent = country.agent(class, at(26, 20));
        let target = country.body("walker", Body::new(at(32, 20), fx!(0.4), 1), SPEED);
        country.run(8);
        assert_eq!(country.0.get::<Lookout>(agent).unwrap().rival().is_some(), strikes, "{class}");
        country.tell([
            Command::Arm(agent, Weapon::new(fx!(3), 2, 8), None),
            Command::Attack(agent, target),
        ]);
        country.run(100);
        assert_eq!(country.log().strikes.len() >= 5, strikes, "{class}");
        assert!(country.place(agent).x < fx!(30), "{class}");
    }
}

#[test]
fn a_slow_walker_in_a_bog_is_not_stuck_but_one_that_is_shut_in_is() {
    let terrain =
        field(40, 5).with_letter('b', |cell| cell.x < 9).with_letter('=', |cell| cell.x >= 9);
    let mut country = Country::new(&terrain);
    // It takes 400 ticks to cross a cell.
    let slow = country.body("walker", Body::new(at(4, 2), fx!(0.4), 0), fx!(0.02));
    assert!(country.march(&[slow], at(30, 2), 3000) > 2000);

    let mut country = Country::new(&field(40, 3).with_letter('m', |_| true));
    country.tell([Command::Firm(Body::new(at(10, 1), fx!(1.5), 0))]);
    let barred = country.agent("walker", at(4, 1));
    country.tell([Command::March(vec![barred], at(30, 1))]);
    country.run(900);
    assert_eq!(country.end(barred), Some(false));
}

#[test]
fn a_bridge_lets_walkers_over_and_stops_boats() {
    let mut country = Country::new(&valley(60));
    let (walker, boat) = (country.agent("walker", at(5, 10)), country.agent("boat", at(25, 5)));
    let hut = Footprint::new(Cell::new(24, 30), 2, 2);
    assert!(!hut.fits(&country.0));
    let bridge = country.lay("road", (20, 30), 10, 3);
    assert!(hut.fits(&country.0));
    country.tell([Command::March(vec![boat], at(25, 55))]);
    country.march(&[walker], at(50, 10), 600);
    assert_eq!(country.end(boat), Some(false));
    country.tell([Command::Despawn(bridge)]);
    country.march(&[boat], at(25, 55), 400);
    country.tell([Command::March(vec![walker], at(5, 10))]);
    country.run(20);
    assert_eq!(country.end(walker), Some(false));
}

#[test]
fn who_loses_its_ground_is_lifted_to_its_own_side_of_a_wall() {
    let mut country = Country::new(&valley(60).with_letter('@', |cell| cell.x == 10));
    let (walker, boat) = (country.agent("walker", at(9, 20)), country.agent("boat", at(21, 20)));
    let flood = country.lay("water", (3, 0), 8, 60);
    country.lay("ground", (20, 10), 4, 20);
    country.run(2);
    assert_eq!([walker, boat].map(|agent| Cell::of(country.place(agent)).x), [2, 24]);
    assert!(!country.ground("walker").has_line_of_sight(at(9, 5), at(11, 5)), "the wall stays");
    assert!(country.ground("boat").has_line_of_sight(at(1, 5), at(9, 5)));
    let is_flood =
        |figure: &&instep_core::Figure| figure.id == Some(flood) && figure.tone == Tone::Water;
    let scene = country.0.scene();
    let drawn = scene.figures().iter().filter(is_flood).map(|figure| match figure.form {
        Form::Block(low, high) => (high.x - low.x) * (high.y - low.y),
        _ => Fx::ZERO,
    });
    assert_eq!(drawn.sum::<Fx>(), Fx::from_int(7 * 60));
}

#[test]
fn a_restore_in_any_tick_and_any_options_give_the_same_match() {
    let terrain = valley(60)
        .with_letter('m', |cell| cell.x < 20 && cell.y % 9 < 3)
        .with_letter('=', |cell| cell.x == 12);
    let mut country = Country::new(&terrain);
    let mut all = Vec::new();
    for index in 0..80 {
        let (class, x) =
            [("walker", 2), ("cart", 8), ("boat", 22), ("bird", 4)][index as usize % 4];
        all.push(country.agent(class, at(x + index / 4 % 5, 3 + index / 20)));
    }
    country.tell([Command::Firm(Body::new(at(12, 22), fx!(1), 0))]);
    let facing = Facing::new(Angle::ZERO).with_turn_rate(Angle::from_degrees(fx!(7)));
    country.tell(all.iter().step_by(3).map(|&agent| Command::Face(agent, facing)));
    country.tell(all.iter().step_by(5).map(|&agent| Command::Pace(agent, Pace::default())));
    let arc = Some(WeaponArc(Angle::from_degrees(fx!(20))));
    let script = |country: &Country, tick: u32| match tick {
        0 => vec![Command::March(all.clone(), at(16, 40))],
        20 => vec![Command::Lay(country.patch("bog", (9, 12), 9, 9))],
        35 => vec![Command::Scale(all[5], 1, fx!(0.3), country.0.tick().get() + 30)],
        50 => vec![
            Command::Arm(all[0], Weapon::new(fx!(4), 3, 5), arc),
            Command::Attack(all[0], all[1]),
        ],
        70 => vec![Command::Lay(country.patch("water", (0, 24), 11, 4))],
        90 => vec![Command::Build(Footprint::new(Cell::new(13, 30), 12, 2))],
        110 => vec![Command::Class(all[3], country.class("cart"))],
        _ => Vec::new(),
    };
    let options = RunOptions::default()
        .with_vector(VectorLevel::Scalar)
        .with_chunk_rows(7.try_into().unwrap());
    let scrambled = game().with_options(options.with_scrambled_rows(5));
    let mut other = Country(scrambled.restore(&country.0.snapshot()).unwrap());
    let mut joiner = country.restored();
    for tick in 0..200 {
        joiner = joiner.restored();
        let commands = script(&country, tick);
        [&mut country, &mut other, &mut joiner]
            .into_iter()
            .for_each(|peer| peer.tell(commands.clone()));
        assert_eq!([other.0.hash(), joiner.0.hash()], [country.0.hash(); 2], "tick {tick}");
    }
    assert!(!country.log().strikes.is_empty());
}
