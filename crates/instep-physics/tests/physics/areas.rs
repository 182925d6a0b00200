//! Who enters and leaves an area.

use instep_core::{Angle, Draws, Fx, Random, Vec2, fx};
use instep_physics::{Area, Occupants, Shape, Teams};
use instep_space::{Body, Facing};
use instep_vision::Vision;

use crate::game::{Command, Field, at, id, seeds, soldier};
use crate::oracle::{outside, real, steps};

/// The tick, whether it entered, and the body.
fn crossings(field: &Field) -> Vec<(u32, bool, u64)> {
    field.log().crossings.iter().map(|&(tick, is_in, _, body)| (tick, is_in, body.get())).collect()
}

fn yard() -> Area {
    Area::fixed(Shape::between(at(10.0, 10.0), at(14.0, 14.0)))
}

#[test]
fn a_body_enters_and_leaves_once() {
    let walkers = [0, 1].map(|team| Command::Drift(soldier(7.0, 12.0, team), at(1.0, 0.0)));
    let mut field =
        Field::open(walkers.into_iter().chain([Command::Area(yard().noticing(Teams::Only(1)))]));
    field.wait(4);
    assert_eq!(field.0.get::<Occupants>(id(3)).unwrap().ids(), [id(2)]);
    field.wait(10);
    assert_eq!(crossings(&field), [(3, true, 2), (8, false, 2)]);
}

#[test]
fn everyone_who_entered_leaves_however_it_ends() {
    let elsewhere = Area::fixed(Shape::circle(at(40.0, 40.0), Fx::ONE));
    for (ending, tick) in [
        (Command::Despawn(id(1)), 2),
        (Command::DespawnLate(id(1)), 3),
        (Command::Despawn(id(2)), 2),
        (Command::DespawnLate(id(2)), 3),
        (Command::SetArea(id(2), None), 2),
        (Command::SetArea(id(2), Some(elsewhere)), 2),
    ] {
        let mut field =
            Field::open([Command::Stand(soldier(12.0, 12.0, 0)), Command::Area(yard())]);
        field.step([ending.clone()]);
        field.0 = field.0.restore(&field.0.snapshot()).unwrap();
        field.wait(3);
        assert_eq!(crossings(&field), [(1, true, 1), (tick, false, 1)], "{ending:?}");
    }
}

#[test]
fn a_carried_area_goes_with_its_body_and_leaves_that_out() {
    let aura = Shape::circle(Vec2::ZERO, fx!(2));
    let others = [soldier(15.0, 11.0, 0), soldier(15.0, 9.0, 1)].map(Command::Stand);
    let mut field = Field::open(
        [Command::Drift(soldier(10.0, 10.0, 0), at(1.0, 0.0))].into_iter().chain(others),
    );
    field.step([
        Command::SetArea(id(1), Some(Area::carried(aura).noticing(Teams::Allies))),
        Command::Area(Area::carried_by(id(1), aura).noticing(Teams::Enemies)),
    ]);
    field.wait(3);
    field.step([Command::Despawn(id(1))]);
    let (own, other) = ((id(1), id(2)), (id(4), id(3)));
    let expected = [(3, true, own), (3, true, other), (6, false, own), (6, false, other)];
    assert_eq!(
        field.log().crossings,
        expected.map(|(tick, is_in, ids)| (tick, is_in, ids.0, ids.1))
    );
}

#[test]
fn a_carried_area_counts_an_allied_team_as_allies() {
    let bodies = [0, 0, 1, 2].map(|team| Command::Stand(soldier(10.0, 10.0, team)));
    let mut field = Field::allied(Vision::new(), bodies);
    let aura = Area::carried_by(id(1), Shape::circle(Vec2::ZERO, fx!(2)));
    field.step([Teams::Allies, Teams::Enemies].map(|teams| Command::Area(aura.noticing(teams))));
    let inside = |number| field.0.get::<Occupants>(id(number)).unwrap().ids();
    assert_eq!((inside(5), inside(6)), (&[id(2), id(4)][..], &[id(3)][..]));
}

#[test]
fn a_carried_area_turns_with_its_body() {
    let places = [(10.0, 10.0), (14.0, 10.0), (10.0, 14.0)];
    let mut field = Field::open(places.map(|(x, y)| Command::Stand(soldier(x, y, 0))));
    let ahead = Shape::cone(at(1.0, 0.0), fx!(5), Angle::ZERO, Angle::from_degrees(fx!(10)));
    field.step([Command::SetArea(id(1), Some(Area::carried(ahead)))]);
    field.step([Command::Face(id(1), Facing::new(Angle::QUARTER_TURN))]);
    assert_eq!(crossings(&field), [(2, true, 2), (3, false, 2), (3, true, 3)]);
}

#[test]
fn no_speed_skips_an_area() {
    let mut passed_through = 0;
    for seed in seeds(30) {
        let mut draws = Draws::seeded(seed);
        let (centre, angle) = (at(30.0, 30.0), draws.angle());
        let mut length = || draws.between(Fx::ZERO, fx!(1.5));
        let shape = match seed % 3 {
            0 => Shape::circle(centre, length()),
            1 => Shape::Box { centre, half_size: Vec2::new(length(), length() / 9), angle },
            _ => {
                Shape::cone(centre, length(), angle, Angle::from_bits(draws.angle().to_bits() / 2))
            }
        };
        let ways = Vec::from_iter((0..60).map(|_| {
            let [from, step] =
                [3, 4].map(|most| draws.angle().direction() * draws.between(Fx::ONE, most.into()));
            (Body::new(centre + from, draws.between(Fx::ZERO, fx!(0.3)), 0), step)
        }));
        let drifters = ways.iter().map(|&(body, step)| Command::Drift(body, step));
        let field = Field::open(drifters.chain([Command::Area(Area::fixed(shape))]));
        let inside = field.0.get::<Occupants>(id(61)).unwrap();
        for (number, (body, step)) in (1..).zip(ways) {
            let gap = |part| {
                outside(shape, real(body.at() + step * part / 1024)) - steps(body.radius()) as f64
            };
            let least = (0..=1024).map(gap).fold(f64::MAX, f64::min);
            // The samples are up to 256 steps apart.
            if least.abs() > 200.0 {
                assert_eq!(inside.contains(id(number)), least < 0.0, "seed {seed}, body {number}");
                passed_through += u32::from(least < 0.0 && gap(0) > 0.0 && gap(1024) > 0.0);
            }
        }
    }
    assert!(passed_through > 20, "only {passed_through} went right through");
}
