//! Headings, turn rates and weapons that must face their targets.

use instep_core::{Angle, Form, Fx, Id, Vec2, fx};
use instep_orders::{Weapon, WeaponArc};
use instep_space::{Body, Facing, Terrain};

use super::country::{Command, Country, SPEED, at, field};

fn degrees(whole: i32) -> Angle {
    Angle::from_degrees(Fx::from_int(whole))
}

fn heading(country: &Country, agent: Id) -> Angle {
    country.0.get::<Facing>(agent).unwrap().angle
}

#[test]
fn a_walker_faces_its_way_and_the_viewer_shows_it() {
    let mut country = Country::new(&field(30, 30));
    let agent = country.agent("walker", at(15, 20));
    country.tell([Command::Face(agent, Facing::default())]);
    country.march(&[agent], at(15, 5), 120);
    country.run(5);
    assert_eq!(heading(&country, agent), -Angle::QUARTER_TURN);
    let (place, scene) = (country.place(agent), country.0.scene_about(agent));
    let points_up = |form: &Form| matches!(form, Form::Outline(line) if line[0] == place && line[1].x == place.x && line[1].y < place.y);
    assert!(scene.figures().iter().any(|figure| points_up(&figure.form)));
    assert!(scene.panels().iter().flat_map(|panel| &panel.facts).any(|(_, fact)| fact == "-90.0°"));
}

#[test]
fn a_rider_keeps_to_its_turn_rate_goes_only_forward_and_arrives() {
    // The open, a goal just behind it, and a winding passage one cell wide.
    let passage = Terrain::from_fn(30, 30, |cell| {
        cell.y % 10 == 5 || cell.x == [25, 3, 25, 3][(cell.y as usize + 5) / 10]
    });
    let cases = [(field(30, 30), at(3, 20)), (field(30, 30), at(14, 5)), (passage, at(10, 25))];
    for (rate, speed) in
        [(fx!(0.4), SPEED), (fx!(3), fx!(0.5)), (fx!(10), SPEED), (fx!(45), fx!(1))]
    {
        for (terrain, goal) in &cases {
            let mut country = Country::new(terrain);
            let rider = country.body("walker", Body::new(at(15, 5), fx!(0.4), 0), speed);
            let facing = Facing::default().with_turn_rate(Angle::from_degrees(rate));
            country.tell([Command::Face(rider, facing), Command::March(vec![rider], *goal)]);
            let mut before = (country.place(rider), heading(&country, rider));
            country.arrive(&[rider], 4000, |country| {
                let (place, angle) =
                    std::mem::replace(&mut before, (country.place(rider), heading(country, rider)));
                assert!((before.1 - angle).to_degrees().abs() <= rate + fx!(0.001));
                let aside = Facing::new(before.1).direction().cross(before.0 - place);
                let is_by_wall =
                    country.ground("walker").clearance(instep_space::Cell::of(place)) < 2;
                assert!(
                    is_by_wall || aside.abs() < fx!(0.016),
                    "{aside} aside at {place}, at {rate}° a tick"
                );
            });
        }
    }
}

#[test]
fn a_troop_of_riders_settles() {
    let mut country =
        Country::new(&Terrain::from_fn(50, 40, |cell| cell.x != 25 || (18..21).contains(&cell.y)));
    let troop = Vec::from_iter(
        (0..40).map(|index| country.agent("walker", at(4 + index % 8, 4 + index / 8))),
    );
    let facing = Facing::new(Angle::HALF_TURN).with_turn_rate(degrees(6));
    country.tell(troop.iter().map(|&rider| Command::Face(rider, facing)));
    country.march(&troop, at(40, 8), 900);
}

#[test]
fn what_stands_turns_the_shorter_way_when_told_to() {
    let mut country = Country::new(&field(9, 9));
    let mover = country.agent("walker", at(2, 2));
    let tower = country.spawn(Command::Firm(Body::new(at(6, 6), fx!(0.5), 0)));
    let mut facing = Facing::new(degrees(10)).with_turn_rate(degrees(45));
    facing.turn_toward(Vec2::from_ints(0, -3));
    country.tell([mover, tower].map(|id| Command::Face(id, facing)));
    for expected in [-35, -80, -90, -90] {
        assert_eq!(
            [mover, tower].map(|id| heading(&country, id).to_degrees().round()),
            [expected; 2]
        );
        country.run(1);
    }
}

#[test]
fn a_weapon_with_an_arc_waits_for_the_turn() {
    for (arc, windup, is_repeated, first_blow) in [
        (None, 0, false, 0),
        (Some(32), 0, false, 29),
        (Some(32), 4, false, 33),
        (Some(32), 4, true, 33),
        (Some(180), 4, false, 4),
    ] {
        let mut country = Country::new(&field(20, 20));
        let agent = country.agent("walker", at(10, 10));
        let target = country.body("walker", Body::new(at(7, 10), fx!(0.4), 1), SPEED);
        let weapon = Weapon::new(fx!(5), windup, 10);
        country.tell([
            Command::Face(agent, Facing::default().with_turn_rate(degrees(5))),
            Command::Arm(agent, weapon, arc.map(|arc| WeaponArc(degrees(arc)))),
        ]);
        country.run(3);
        let start = country.0.tick() + 1;
        (0..80).for_each(|tick| {
            country.tell((tick == 0 || is_repeated).then_some(Command::Attack(agent, target)))
        });
        let blows = Vec::from_iter(country.log().strikes.iter().map(|tick| tick.since(start)));
        let expected = [first_blow, first_blow + 10 + u32::from(windup)];
        assert_eq!(blows.get(..2), Some(&expected[..]), "{arc:?}, {windup}, {is_repeated}");
        assert_eq!(heading(&country, agent), Angle::HALF_TURN);
    }
}

#[test]
fn a_rider_with_a_narrow_arc_strikes_one_who_walks_off() {
    let mut country = Country::new(&field(120, 60));
    let rider = country.body("walker", Body::new(at(12, 5), fx!(0.4), 0), SPEED * 2);
    let prey = country.body("walker", Body::new(at(5, 10), fx!(0.4), 1), SPEED);
    country.tell([
        Command::Face(rider, Facing::default().with_turn_rate(degrees(8))),
        Command::Arm(rider, Weapon::new(fx!(0.6), 6, 18), Some(WeaponArc(degrees(10)))),
        Command::March(vec![prey], at(115, 55)),
        Command::Attack(rider, prey),
    ]);
    country.run(500);
    assert!(country.log().strikes.len() >= 12, "{:?}", country.log().strikes);
}
