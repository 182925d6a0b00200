//! Being built over, and being sent onto blocked ground.

use instep_core::{Fx, Vec2, fx};
use instep_space::{Cell, Footprint, Terrain};

use super::yard::{NEWEST, PACE, Yard, ensure, pairs, sweep, ticks};
use crate::game::at;

#[test]
fn an_agent_that_is_built_over_stays_on_its_side_of_a_wall() {
    let agents = [
        (fx!(0.4), fx!(19.5)),
        (fx!(0.1), fx!(19.9)),
        (fx!(0.5), fx!(18.6)),
        (fx!(1.2), fx!(18.5)),
    ];
    // The last is many small buildings, which are all placed at once.
    let buildings = [(3, 1), (9, 1), (1, 7)];
    sweep(
        pairs(pairs(agents, buildings), [false, true]),
        |version, (((radius, x), (side, count)), is_terrain)| {
            // The wall has a door, which a large body does not fit.
            let is_wall = |cell: Cell| cell.x == 20 && cell.y != 30;
            let mut yard =
                Yard::new(version, &Terrain::from_fn(40, 40, |cell| !is_terrain || !is_wall(cell)));
            if !is_terrain {
                let mut wall = Footprint::new(Cell::new(20, 0), 1, 40);
                wall.set_gap(Cell::new(20, 30), true);
                yard.build(wall);
            }
            let row = if radius > Fx::HALF { 30 } else { 15 };
            let agent = yard.agent(Vec2::new(x, at(0, row).y), radius, PACE);
            yard.run(3);
            let corner = Cell::new(20 - side * count, row - side * count / 2);
            for (dx, dy) in pairs(0..count, 0..count) {
                yard.build(Footprint::new(
                    corner.offset(dx * side, dy * side),
                    side as u8,
                    side as u8,
                ));
            }
            yard.run(3);
            let place = yard.place(agent);
            let is_out = Footprint::new(corner, (side * count) as u8, (side * count) as u8)
                .index(Cell::of(place))
                .is_none();
            ensure(place.x < fx!(20) && is_out, || format!("it is at {place}"))
        },
    );
}

#[test]
fn an_agent_whose_whole_room_is_built_over_stays_there_until_the_building_goes() {
    let is_wall = |cell: Cell| cell.x.abs_diff(10).max(cell.y.abs_diff(10)) == 2;
    let mut yard = Yard::new(NEWEST, &Terrain::from_fn(20, 20, |cell| !is_wall(cell)));
    let agent = yard.agent(at(11, 10), fx!(0.4), PACE);
    let building = yard.build(Footprint::new(Cell::new(9, 9), 3, 3));
    yard.march(&[agent], at(9, 9));
    assert_eq!(yard.watch_until_ended(&[agent], false, 10, |_| Ok(())), Ok(()));
    assert_eq!(yard.place(agent), at(11, 10));
    yard.despawn(building);
    yard.march(&[agent], at(9, 9));
    assert_eq!(yard.arrive(&[agent], 40), Ok(()));
}

#[test]
fn an_order_onto_blocked_ground_ends_on_each_agents_own_side() {
    let walls =
        [(1, fx!(0.1)), (1, fx!(0.9)), (2, fx!(1.5)), (5, fx!(4.5)), (5, fx!(0.5)), (14, fx!(12))];
    let squads = [(1, fx!(0.4), 20), (1, fx!(1.2), 6), (20, fx!(0.3), 30)];
    sweep(
        pairs(pairs(walls, squads), [false, true]),
        |version, (((width, depth), (count, radius, row)), has_door)| {
            let is_open =
                |cell: Cell| !(30..30 + width).contains(&cell.x) || has_door && cell.y < 3;
            let mut yard = Yard::new(version, &Terrain::from_fn(70, 44, is_open));
            let [west, east] = [15, 55].map(|x| yard.squad(at(x, row), (count, 5), radius, PACE));
            let both = [&west[..], &east].concat();
            yard.march(&both, Vec2::new(fx!(30) + depth, fx!(20.5)));
            yard.arrive(&both, ticks(45, PACE))?;
            let spread = radius * (Fx::from_int(count).sqrt() * 2 + Fx::ONE) + Fx::HALF;
            for (agents, shore) in [(west, at(29, 20)), (east, at(30 + i32::from(width), 20))] {
                for place in agents.iter().map(|&agent| yard.place(agent)) {
                    let is_own_side = (place.x < fx!(30)) == (shore.x < fx!(30));
                    ensure(is_own_side && place.is_within(shore, spread), || {
                        format!("one is at {place}")
                    })?;
                }
            }
            Ok(())
        },
    );
}

#[test]
fn an_order_onto_a_building_or_a_firm_body_ends_beside_it_even_if_that_came_later() {
    sweep(pairs(pairs([0, 30], [false, true]), [1, 15]), |version, ((delay, is_firm), count)| {
        let mut yard = Yard::new(version, &Terrain::from_fn(50, 40, |_| true));
        let squad = yard.squad(at(5, 19), (count, 4), fx!(0.4), PACE);
        yard.run(1);
        yard.march(&squad, at(31, 20));
        yard.run(delay);
        _ = if is_firm {
            yard.firm(at(31, 20), fx!(1.5))
        } else {
            yard.build(Footprint::new(Cell::new(26, 14), 7, 13))
        };
        yard.arrive(&squad, ticks(35, PACE))?;
        let stray = squad
            .iter()
            .map(|&agent| yard.place(agent))
            .find(|place| !(fx!(20)..fx!(32)).contains(&place.x));
        ensure(stray.is_none(), || format!("one is at {stray:?}"))
    });
}
