//! Thousands of agents: all must arrive, spread out, and come to rest.

use instep_core::{Fx, Vec2, fx};
use instep_space::{Body, Crowd, Terrain};
use instep_task::Reason::Done;

use crate::game::{Command, Field, at, ids};

/// A block of agents of three sizes and five speeds.
fn army(count: i32, left: i32, top: i32, columns: i32) -> impl Iterator<Item = Command> {
    (0..count).map(move |index| {
        let body = Body::new(
            at(left + index % columns, top + index / columns),
            fx!(0.3) + fx!(0.1) * (index % 3),
            0,
        );
        Command::Spawn(body, fx!(0.16) + fx!(0.02) * (index % 5))
    })
}

fn places(field: &Field) -> Vec<Vec2> {
    field.0.iter::<&Body>().map(|body| body.at()).collect()
}

/// Runs until the orders have ended. There may be no pile, and hardly any shuddering.
fn march<const N: usize>(field: &mut Field, orders: [Command; N], most_ticks: u32) {
    field.step(orders);
    let (mut steps, mut reversals) = (0, 0);
    while field.log().ends.len() < N && field.0.tick().get() < most_ticks {
        (0..47).for_each(|_| field.step([]));
        let [first, second, third] = [(); 3].map(|()| {
            field.step([]);
            places(field)
        });
        let is_reversal = |&agent: &usize| {
            (second[agent] - first[agent]).dot(third[agent] - second[agent])
                < fx!(-0.03) * fx!(0.03)
        };
        (steps, reversals) =
            (steps + first.len(), reversals + (0..first.len()).filter(is_reversal).count());
        // Packed without overlap, about 15 of the smallest would be within a metre of one.
        let crowd = field.0.derived::<Crowd>().unwrap();
        let thickest =
            third.iter().step_by(3).map(|&at| crowd.within(at, Fx::ONE, |_| true).len()).max();
        assert!(thickest <= Some(24), "{thickest:?} within a metre, at tick {}", field.0.tick());
    }
    assert_eq!(field.log().ends, [Done; N], "{} have arrived", field.log().moves.len());
    assert!(reversals * 100 < steps, "{reversals} of {steps} steps turned back by over 3 cm");
}

fn assert_comes_to_rest(field: &mut Field) {
    (0..600).for_each(|_| field.step([]));
    let before = places(field);
    field.step([]);
    assert_eq!(
        before.iter().zip(places(field)).filter(|(before, after)| *before != after).count(),
        0,
        "some still move"
    );
    let crowd = field.0.derived::<Crowd>().unwrap();
    for body in field.0.iter::<&Body>() {
        let near = crowd.within(body.at(), fx!(0.25), |_| true);
        assert!(near.len() == 1, "some are on top of others: {near:?}");
    }
}

#[test]
fn five_thousand_pass_a_gate_four_cells_wide() {
    let mut field = Field::new(&Terrain::from_fn(240, 120, |cell| {
        !(100..103).contains(&cell.x) || (58..62).contains(&cell.y)
    }));
    field.step(army(5000, 10, 24, 70));
    march(&mut field, [Command::Move(ids(1..=5000), at(170, 60))], 12_000);
    assert_comes_to_rest(&mut field);
    assert!(field.0.iter::<&Body>().all(|body| body.at().is_within(at(170, 60), fx!(42))));
}

#[test]
fn two_groups_of_two_thousand_swap_places() {
    let mut field = Field::new(&Terrain::from_fn(220, 120, |_| true));
    field.step(army(2000, 20, 38, 45).chain(army(2000, 155, 38, 45)));
    march(
        &mut field,
        [Command::Move(ids(1..=2000), at(177, 60)), Command::Move(ids(2001..=4000), at(42, 60))],
        5000,
    );
    assert_comes_to_rest(&mut field);
}

#[test]
fn a_heap_on_one_point_spreads_out() {
    for (count, radius) in [(400, fx!(0.4)), (390, fx!(0.3)), (200, fx!(0.5)), (50, fx!(1.5))] {
        let mut field = Field::new(&Terrain::from_fn(80, 80, |_| true));
        field.step((0..count).map(|_| Command::Spawn(Body::new(at(40, 40), radius, 0), Fx::ZERO)));
        assert_comes_to_rest(&mut field);
    }
}
