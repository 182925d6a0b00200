//! Getting past firm bodies, idle agents and those who come the other way, or saying that it cannot.

use instep_core::{Angle, Fx, RulesVersion, Vec2, fx};
use instep_space::{Cell, Terrain};

use super::yard::{NEWEST, PACE, Yard, ensure, game, pairs, setup, sweep, ticks};
use crate::game::at;

/// Radii and speeds.
const WALKERS: [(Fx, Fx); 6] = [
    (fx!(0.4), PACE),
    (fx!(0.2), fx!(0.05)),
    (fx!(0.5), fx!(0.6)),
    (fx!(0.3), fx!(2)),
    (fx!(0.9), fx!(0.1)),
    (fx!(1.5), fx!(0.3)),
];

/// Two halls, with a passage from column 30 and row 20.
fn halls(length: i16, width: i16) -> Terrain {
    Terrain::from_fn(80, 44, |cell| {
        !(30..30 + length).contains(&cell.x) || (20..20 + width).contains(&cell.y)
    })
}

/// The width of the narrowest passage that a body fits.
fn least_width(radius: Fx) -> i16 {
    if radius > Fx::HALF { 3 } else { 1 }
}

#[test]
fn a_walker_goes_round_a_row_or_a_cup_of_firm_bodies() {
    let rows = [(fx!(1.5), 2, 0), (fx!(0.4), 21, 0), (fx!(0.8), 8, 4)];
    let cases = pairs(pairs(WALKERS, rows), [fx!(0), fx!(0.3), fx!(-1.1)]);
    sweep(cases, |version, (((radius, speed), (firm, count, depth)), aside)| {
        let mut yard = Yard::new(version, &Terrain::from_fn(50, 44, |_| true));
        let spot = |back: i32, along: i32| {
            Vec2::new(
                fx!(25) - firm * 2 * back,
                fx!(22) + aside / 3 + firm * (2 * along + 1 - count),
            )
        };
        let arms = pairs(1..=depth, [0, count - 1]);
        let discs: Vec<Vec2> = pairs([0], 0..count)
            .into_iter()
            .chain(arms)
            .map(|(back, along)| spot(back, along))
            .collect();
        discs.iter().for_each(|&disc| _ = yard.firm(disc, firm));
        let (walker, goal) =
            (yard.agent(Vec2::new(fx!(8), fx!(22) + aside), radius, speed), at(40, 22));
        yard.run(5);
        yard.march(&[walker], goal);
        let mut was = yard.place(walker);
        yard.watch_until_ended(&[walker], true, ticks(55, speed) + 40, |yard| {
            let (from, to) = (std::mem::replace(&mut was, yard.place(walker)), yard.place(walker));
            let is_inside = |point: Vec2| discs.iter().any(|disc| disc.is_within(point, firm));
            ensure(!is_inside(to) && !is_inside((from + to) / 2), || {
                format!("it walks through one at {to}")
            })
        })?;
        ensure(yard.place(walker).is_within(goal, fx!(0.125)), || "it stops short".to_owned())
    });
}

#[test]
fn a_squad_takes_another_door_when_a_firm_body_plugs_the_first() {
    sweep(pairs(WALKERS, [1, 12]), |version, ((radius, speed), count)| {
        let width = least_width(radius);
        let is_door = |y| (20..20 + width).contains(&y) || (36..36 + width).contains(&y);
        let mut yard =
            Yard::new(version, &Terrain::from_fn(60, 44, |cell| cell.x != 30 || is_door(cell.y)));
        let half = Fx::from_int(width.into()) / 2;
        yard.firm(Vec2::new(fx!(30.5), fx!(20) + half), half);
        let squad = yard.squad(at(10, 16), (count, 4), radius, speed);
        yard.march(&squad, at(45, 20));
        yard.watch_until_ended(&squad, true, ticks(100, speed) + 300, |yard| {
            let is_in_plug =
                |&agent: &_| Cell::of(yard.place(agent)).x == 30 && yard.place(agent).y < fx!(30);
            ensure(!squad.iter().any(is_in_plug), || "one walks through the plug".to_owned())
        })
    });
}

#[test]
fn a_gap_between_firm_bodies_that_is_the_only_way_is_found() {
    for (gap, shift) in pairs([fx!(0.85), fx!(1), fx!(1.4)], [fx!(0), fx!(0.25), fx!(0.5)]) {
        let mut yard = Yard::new(NEWEST, &halls(1, 6));
        for side in [-1, 1] {
            yard.firm(
                Vec2::new(fx!(30.5), fx!(23) + shift + (gap / 2 + fx!(1.5)) * side),
                fx!(1.5),
            );
        }
        let walker = yard.agent(at(20, 23), fx!(0.4), PACE);
        yard.march(&[walker], at(40, 23));
        assert_eq!(yard.arrive(&[walker], 300), Ok(()), "{gap} and {shift}");
    }
}

#[test]
fn routes_follow_firm_bodies_as_they_go_and_on_a_peer_that_joins() {
    for joins_at in [1, 3, 4, 5, 40, 61] {
        let mut yard = Yard::new(NEWEST, &Terrain::from_fn(50, 44, |_| true));
        let row: Vec<_> = (0..12).map(|index| yard.firm(at(25, 10 + 2 * index), Fx::ONE)).collect();
        let squad = yard.squad(at(10, 20), (9, 3), fx!(0.4), PACE);
        yard.march(&squad, at(40, 21));
        yard.run(joins_at);
        let hashes = [yard.restored(), yard].map(|mut yard| {
            yard.run(61 - joins_at);
            row[6..9].iter().for_each(|&body| yard.despawn(body));
            assert_eq!(yard.arrive(&squad, 220), Ok(()));
            yard.sim.hash()
        });
        assert_eq!(hashes[0], hashes[1], "{joins_at}");
    }
}

#[test]
fn groups_that_meet_head_on_in_a_passage_get_through() {
    let usual = pairs([(fx!(0.4), PACE, 60)], [(20, 1), (20, 2), (3, 1)]);
    let others = [(fx!(0.5), fx!(0.1), 25), (fx!(0.25), fx!(0.4), 40), (fx!(0.45), fx!(0.05), 1)];
    let large = [(fx!(0.8), fx!(0.2), 20), (fx!(1.5), fx!(0.15), 8)];
    let cases =
        [usual, pairs(others, [(12, 1), (20, 2)]), pairs(large, [(20, 3), (8, 4)])].concat();
    sweep(cases, |version, ((radius, speed, count), (length, width))| {
        let mut yard = Yard::new(version, &halls(length, width));
        let [west, east] =
            [14, 58].map(|x| yard.squad(at(x, 16), (count, 4.max(count / 8)), radius, speed));
        yard.march(&west, at(68, 20));
        yard.march(&east, at(12, 20));
        // Each may take as long as three bodies need to walk their own length.
        yard.arrive(&[west, east].concat(), ticks(90 + (radius * 6 * count).ceil(), speed))?;
        yard.come_to_rest(200)
    });
}

#[test]
fn a_jam_that_was_saved_under_version_1_clears_after_an_upgrade() {
    let terrain = halls(20, 1);
    let mut yard = Yard::new(RulesVersion::FIRST, &terrain);
    let [west, east] = [14, 58].map(|x| yard.squad(at(x, 16), (60, 7), fx!(0.4), PACE));
    yard.march(&west, at(68, 20));
    yard.march(&east, at(12, 20));
    let both = [west, east].concat();
    assert!(yard.arrive(&both, 1500).is_err());
    yard.sim = game().upgrade(&yard.sim.snapshot(), setup(NEWEST, &terrain)).unwrap();
    assert_eq!(yard.arrive(&both, 1500), Ok(()));
}

#[test]
fn versions_that_do_not_go_together_are_refused_by_name() {
    for (old, needy) in [("instep", "space"), ("space", "orders"), ("orders", "space")] {
        let mixed = setup(NEWEST, &halls(1, 1)).with_version(old, RulesVersion::FIRST);
        let message = game().start(mixed).map(|_| ()).unwrap_err().to_string();
        assert!([old, needy].iter().all(|key| message.contains(&format!("`{key}`"))), "{message}");
    }
}

#[test]
fn idle_agents_of_any_size_make_way() {
    let idlers = [
        (fx!(1.5), 1, 3),
        (fx!(1.5), 3, 3),
        (fx!(0.9), 4, 3),
        (fx!(0.5), 12, 1),
        (fx!(0.3), 20, 1),
    ];
    let fits =
        |&((radius, _), (_, _, width)): &((Fx, Fx), (Fx, i32, i16))| width >= least_width(radius);
    sweep(
        pairs(WALKERS, idlers).into_iter().filter(fits).collect(),
        |version, ((radius, speed), (idler, count, width))| {
            let mut yard = Yard::new(version, &halls(14, width));
            let middle = fx!(20) + Fx::from_int(width.into()) / 2;
            yard.squad(Vec2::new(fx!(31), middle), (count, count), idler, PACE);
            let walker = yard.agent(Vec2::new(fx!(22), middle), radius, speed);
            yard.march(&[walker], at(60, 30));
            yard.arrive(&[walker], ticks(80, speed) + 100)?;
            yard.come_to_rest(200)
        },
    );
}

#[test]
fn a_walker_whose_order_is_repeated_still_gets_past_idle_agents() {
    sweep(
        pairs([(fx!(1.5), 3, 3), (fx!(0.5), 12, 1)], [1, 6]),
        |version, ((idler, count, width), period)| {
            let mut yard = Yard::new(version, &halls(14, width));
            let middle = fx!(20) + Fx::from_int(width.into()) / 2;
            yard.squad(Vec2::new(fx!(31), middle), (count, count), idler, PACE);
            let walker = yard.agent(Vec2::new(fx!(22), middle), fx!(0.4), PACE);
            for _ in 0..(ticks(80, PACE) + 100) / period {
                yard.march(&[walker], at(60, 30));
                yard.run(period);
            }
            ensure(yard.place(walker).is_within(at(60, 30), Fx::ONE), || {
                yard.place(walker).to_string()
            })
        },
    );
}

#[test]
fn a_giant_right_in_the_way_is_moved_and_not_walked_through() {
    sweep(
        pairs([fx!(0.3), fx!(0.4), fx!(0.5)], [fx!(0.05), fx!(0.08), PACE]),
        |version, (radius, speed)| {
            let mut yard = Yard::new(version, &halls(2, 3));
            let giant = yard.agent(at(30, 21), fx!(1.5), PACE);
            let walker = yard.agent(at(24, 21), radius, speed);
            yard.march(&[walker], at(45, 21));
            yard.watch_until_ended(&[walker], true, ticks(35, speed) + 40, |yard| {
                ensure(!yard.place(walker).is_within(yard.place(giant), fx!(0.9)), || {
                    "they merge".to_owned()
                })
            })
        },
    );
}

#[test]
fn one_whom_firm_bodies_shut_in_or_out_is_let_go() {
    sweep(
        pairs(pairs(WALKERS, [1, 10]), [false, true]),
        |version, (((radius, speed), count), is_inside)| {
            let mut yard = Yard::new(version, &Terrain::from_fn(70, 44, |_| true));
            for step in 0..40 {
                yard.firm(
                    at(22, 22) + Angle::from_degrees(Fx::from_int(9 * step)).direction() * 12,
                    Fx::ONE,
                );
            }
            let [from, goal] =
                if is_inside { [at(18, 18), at(55, 22)] } else { [at(50, 18), at(22, 22)] };
            let squad = yard.squad(from, (count, 3), radius, speed);
            yard.run(5);
            yard.march(&squad, goal);
            yard.watch_until_ended(
                &squad,
                false,
                ticks(60, speed) + 400 + 100 * count,
                |_| Ok(()),
            )?;
            yard.come_to_rest(200)
        },
    );
}

#[test]
fn one_who_cannot_walk_is_let_go() {
    sweep(vec![1, 3, 40], |version, distance| {
        let mut yard = Yard::new(version, &halls(1, 1));
        let agent = yard.agent(at(5, 5), fx!(0.4), Fx::ZERO);
        yard.march(&[agent], at(5 + distance, 5));
        yard.watch_until_ended(&[agent], false, 460, |_| Ok(()))
    });
}

#[test]
fn a_long_wait_in_a_queue_is_not_being_stuck() {
    let mut yard = Yard::new(NEWEST, &halls(3, 1));
    let army = yard.squad(at(4, 8), (600, 24), fx!(0.4), fx!(0.1));
    yard.march(&army, at(58, 20));
    assert_eq!(yard.arrive(&army, 9000), Ok(()));
    assert!(yard.sim.tick().get() > 1500, "the wait is too short to tell");
}

#[test]
fn a_squad_rounds_a_corner_sooner_than_under_version_1() {
    let terrain = Terrain::from_fn(70, 60, |cell| !(30..34).contains(&cell.x) || cell.y > 40);
    for (count, radius, speed) in
        [(94, fx!(0.4), PACE), (200, fx!(0.3), fx!(0.1)), (60, fx!(0.5), fx!(0.3))]
    {
        let [old, new] = [RulesVersion::FIRST, NEWEST].map(|version| {
            let mut yard = Yard::new(version, &terrain);
            let squad = yard.squad(at(12, 14), (count, 12), radius, speed);
            yard.march(&squad, at(50, 14));
            assert_eq!(yard.arrive(&squad, 2000), Ok(()));
            yard.sim.tick().get()
        });
        assert!(100 * new < 98 * old, "{count} take {new} ticks, against {old}");
    }
}

#[test]
fn a_squad_rounds_a_corner_several_abreast() {
    let squads = [(100, fx!(0.4), PACE), (60, fx!(0.5), fx!(0.3)), (200, fx!(0.3), fx!(0.12))];
    // The wall's thickness, and the goal's row.
    sweep(
        pairs(squads, [(1, 20), (8, 20), (8, 36)]),
        |version, ((count, radius, speed), (thick, y))| {
            let terrain =
                Terrain::from_fn(80, 70, |cell| !(40..40 + thick).contains(&cell.x) || cell.y > 45);
            let mut yard = Yard::new(version, &terrain);
            let squad = yard.squad(at(15, 15), (count, 10), radius, speed);
            yard.march(&squad, at(70, y));
            let has_rounded = |yard: &Yard| {
                yard.places().iter().filter(|at| at.x > Fx::from_int(41 + i32::from(thick))).count()
            };
            let (mut passing, all) = (0, count as usize);
            yard.watch_until_ended(&squad, true, ticks(120 + count / 2, speed), |yard| {
                passing += i32::from((1..all).contains(&has_rounded(yard)));
                Ok(())
            })?;
            let single_file = (radius * 2 * count / speed).ceil();
            ensure(passing < single_file / 2, || {
                format!("{passing} ticks; a file takes {single_file}")
            })
        },
    );
}
