//! Thousands of agents: all must arrive, spread out, and come to rest.

use instep::{Fx, Vec2, fx};
use instep_space::{Body, Crowd, Terrain};
use instep_task::Reason::Done;

use crate::field::{Command, Field, at, ids};

/// A block of agents of three sizes and five speeds.
fn army(count: i32, left: i32, top: i32, columns: i32) -> impl Iterator<Item = Command> {
    (0..count).map(move |index| {
        let body = Body::new(at(left + index % columns, top + index / columns), fx!(0.3) + fx!(0.1) * (index % 3), 0);
        Command::Spawn(body, fx!(0.16) + fx!(0.02) * (index % 5))
    })
}

/// Runs until the orders have ended. At no time may there be a pile.
fn march<const N: usize>(field: &mut Field, orders: [Command; N], most_ticks: u32) {
    field.step(orders);
    for _ in 0..most_ticks / 50 {
        if field.log().ends.len() == N {
            break;
        }
        (0..50).for_each(|_| field.step([]));
        let crowd = field.0.derived::<Crowd>().unwrap();
        let thickest = field.0.iter::<&Body>().step_by(7).map(|body| crowd.within(body.at, Fx::ONE, |_| true).len()).max();
        if let Ok(dir) = std::env::var("DUMP") { std::fs::write(format!("{dir}/{N}-{:05}.txt", field.0.tick().get()), field.0.iter::<(instep::Id, &Body)>().map(|(id, b)| format!("{} {} {} {}\n", id.get(), b.at.x, b.at.y, b.radius())).collect::<String>()).unwrap(); eprintln!("{N} {} {} {thickest:?}", field.0.tick(), field.log().moves.len()); continue; }
        assert!(thickest <= Some(16), "{thickest:?} within a metre, at tick {}", field.0.tick());
    }
    assert_eq!(field.log().ends, [Done; N], "{} have arrived", field.log().moves.len());
}

fn assert_comes_to_rest(field: &mut Field) {
    let places = |field: &Field| field.0.iter::<&Body>().map(|body| body.at).collect::<Vec<Vec2>>();
    (0..600).for_each(|_| field.step([]));
    let before = places(field);
    field.step([]);
    assert_eq!(before.iter().zip(places(field)).filter(|(before, after)| *before != after).count(), 0, "some still move");
    let crowd = field.0.derived::<Crowd>().unwrap();
    assert!(field.0.iter::<&Body>().all(|body| crowd.within(body.at, fx!(0.25), |_| true).len() == 1), "some are on top of others");
}

#[test]
fn five_thousand_pass_a_gate_four_cells_wide() {
    let mut field = Field::new(&Terrain::from_fn(240, 120, |cell| !(100..103).contains(&cell.x) || (58..62).contains(&cell.y)));
    field.step(army(5000, 10, 24, 70));
    march(&mut field, [Command::Move(ids(1..=5000), at(170, 60))], 12_000);
    assert_comes_to_rest(&mut field);
    assert!(field.0.iter::<&Body>().all(|body| body.at.is_within(at(170, 60), fx!(48))));
}

#[test]
fn two_groups_of_two_thousand_swap_places() {
    let mut field = Field::new(&Terrain::from_fn(220, 120, |_| true));
    field.step(army(2000, 20, 38, 45).chain(army(2000, 155, 38, 45)));
    march(&mut field, [Command::Move(ids(1..=2000), at(177, 60)), Command::Move(ids(2001..=4000), at(42, 60))], 5000);
    assert_comes_to_rest(&mut field);
}

#[test]
fn a_heap_on_one_point_spreads_out() {
    let mut field = Field::new(&Terrain::from_fn(80, 80, |_| true));
    field.step((0..400).map(|_| Command::Spawn(Body::new(at(40, 40), fx!(0.4), 0), Fx::ZERO)));
    assert_comes_to_rest(&mut field);
}
