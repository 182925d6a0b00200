//! Settling round awkward goals, and staying at rest.

use instep_core::{Draws, Fx, Random, Vec2, fx};
use instep_space::{Cell, Terrain};

use super::yard::{NEWEST, PACE, Yard, ensure, pairs, sweep, ticks};
use crate::game::at;

/// Open ground, with a bent dead end at the top left and a small room at the bottom left.
fn town() -> Terrain {
    Terrain::from_fn(70, 60, |Cell { x, y }| match y {
        0..14 => {
            x >= 20 || (9..12).contains(&y) && x >= 4 || (4..7).contains(&x) && (2..12).contains(&y)
        }
        46.. => {
            x >= 12
                || (2..9).contains(&x) && (50..57).contains(&y)
                || x >= 9 && (52..55).contains(&y)
        }
        _ => true,
    })
}

#[test]
fn a_group_settles_round_any_goal_without_a_jam() {
    let goals = [(0, 30), (69, 0), (0, 14), (5, 2), (5, 53), (20, 5)];
    let squads = [
        (94, fx!(0.4), PACE),
        (30, fx!(0.5), fx!(0.3)),
        (150, fx!(0.25), fx!(0.1)),
        (10, fx!(1), PACE),
    ];
    sweep(pairs(goals, squads), |version, ((x, y), (count, radius, speed))| {
        let terrain = town();
        let mut yard = Yard::new(version, &terrain);
        let squad = yard.squad(at(38, 26), (count, 10), radius, speed);
        yard.march(&squad, at(x, y));
        let way = terrain.shortest_path(Cell::new(48, 34), Cell::new(x, y)).unwrap().ceil();
        let (mut before, mut jammed) = (Vec::new(), 0);
        yard.watch_until_ended(
            &squad,
            true,
            ticks(way + 30 + (radius * count).ceil(), speed),
            |yard| {
                let old = std::mem::replace(&mut before, yard.places());
                let marchers = old
                    .iter()
                    .zip(&before)
                    .zip(&squad)
                    .filter(|(_, agent)| yard.end(**agent).is_none());
                let moves =
                    Vec::from_iter(marchers.map(|((old, new), _)| !old.is_within(*new, speed / 2)));
                // Even in a queue at a door, those at the front are walking.
                jammed +=
                    i32::from(10 * moves.iter().filter(|&&moves| moves).count() < moves.len());
                ensure(jammed < 40, || "nine in ten have stood for two seconds".to_owned())
            },
        )?;
        yard.come_to_rest(200)?;
        // A disc's worth of ground for each, in a strip that is three cells wide.
        let spread = radius * radius * 2 * count + fx!(4);
        let places = yard.places();
        for (index, &place) in places.iter().enumerate() {
            let walk = terrain.shortest_path(Cell::of(place), Cell::new(x, y));
            ensure(walk.is_some_and(|walk| walk < spread), || format!("one stopped at {place}"))?;
            let is_piled = places[..index].iter().any(|other| other.is_within(place, radius));
            ensure(!is_piled, || format!("two are piled at {place}"))?;
        }
        Ok(())
    });
}

#[test]
fn a_garrison_comes_to_a_full_stop_however_it_is_packed() {
    sweep(
        pairs(0..8, [(3, 6), (4, 30), (6, 60), (9, 130), (1, 6)]),
        |version, (seed, (side, count))| {
            let mut draws = Draws::seeded(seed);
            let pillar = Cell::new(draws.below(9) as i32, draws.below(9) as i32);
            let is_room = |cell: Cell| (1..=side).contains(&cell.x) && (1..=side).contains(&cell.y);
            let mut yard = Yard::new(
                version,
                &Terrain::from_fn(12, 12, |cell| is_room(cell) && (cell != pillar || side == 1)),
            );
            for _ in 0..count {
                let [x, y] =
                    [(); 2].map(|()| draws.between(Fx::ONE, Fx::from_int(i32::from(side) + 1)));
                yard.agent(Vec2::new(x, y), draws.between(fx!(0.25), Fx::HALF), PACE);
            }
            yard.come_to_rest(600)
        },
    );
}

#[test]
fn a_group_takes_the_same_places_though_a_mover_must_round_its_goal() {
    let places = |goal: Vec2| {
        let mut yard = Yard::new(NEWEST, &Terrain::from_fn(60, 60, |_| true));
        let squad = yard.squad(at(5, 25), (40, 5), fx!(0.4), PACE);
        yard.march(&squad, goal);
        yard.arrive(&squad, 500).unwrap();
        yard.places()
    };
    let [rounded, exact] = [at(40, 30) + Vec2::new(Fx::DELTA, Fx::DELTA), at(40, 30)].map(places);
    assert!(rounded.iter().zip(exact).all(|(place, other)| place.is_within(other, fx!(0.25))));
}
