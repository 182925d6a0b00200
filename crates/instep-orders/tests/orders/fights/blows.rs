//! When a blow lands, and from where.

use instep_core::{Fx, Vec2, fx};
use instep_orders::Weapon;
use instep_space::{Cell, Footprint, Terrain};
use instep_task::Reason::Unreachable;

use super::arena::Deed::{Build, Despawn, Spawn};
use super::arena::{
    Arena, Brain, Fighter, Rules, SPEED, chase, fighter, grid, id, march, require, sweep,
};

fn has_struck(arena: &Arena) -> bool {
    !arena.blows().is_empty()
}

#[test]
fn a_faster_pursuer_lands_blows_on_one_who_walks_away() {
    let speeds = [[16, 32], [16, 20], [5, 7], [50, 80], [100, 200]]
        .map(|pair| pair.map(|centimetres| Fx::ratio(centimetres, 100)));
    let sizes =
        [[fx!(0.4), fx!(0.6)], [fx!(0.1), fx!(0.1)], [fx!(1.5), fx!(0.6)], [fx!(0.4), fx!(5)]];
    let map = Terrain::from_fn(400, 16, |_| true);
    sweep(&grid(&speeds, &sizes, &[6, 30]), |rules, ([slow, fast], [radius, range], windup)| {
        let weapon = Weapon::new(range, windup, 18);
        let ahead = fx!(5.5) + radius * 2 + range;
        let mut arena = Arena::new(
            rules,
            &map,
            [
                Spawn(Fighter { speed: fast, radius, weapon, ..fighter(fx!(5), fx!(8), 0) }),
                Spawn(Fighter { speed: slow, radius, ..fighter(ahead, fx!(8.2), 1) }),
            ],
        );
        arena.step([march(2, fx!(395), fx!(8)), chase(1, 2)]);
        arena.run(340);
        let most = radius * 2 + range + fast.max(fx!(0.5));
        require(arena.blows().iter().all(|blow| blow.from.is_within(blow.at, most)), "from afar")?;
        require(arena.blows().len() >= 3, arena.blows().len())
    });
}

#[test]
fn a_slower_pursuer_lands_none_once_it_is_left_behind() {
    let mut arena = Arena::new(
        Rules::Newest,
        &Terrain::from_fn(200, 9, |_| true),
        [
            Spawn(fighter(fx!(5), fx!(4), 0)),
            Spawn(Fighter { speed: SPEED * 2, ..fighter(fx!(6.3), fx!(4), 1) }),
        ],
    );
    arena.step([march(2, fx!(195), fx!(4)), chase(1, 2)]);
    assert!(!arena.run_until(300, has_struck));
}

#[test]
fn an_attacker_goes_to_the_nearest_place_that_it_can_strike_from() {
    // Whether there is a far bridge, and whether a boulder is in the way.
    let lands = [(false, false), (true, false), (true, true), (false, true)];
    let starts = [(10, 20), (3, 32), (-45, 20), (-50, 4)];
    let weapons =
        [(fx!(8), fx!(0.4)), (fx!(3.3), fx!(0.4)), (fx!(6), fx!(1.2)), (fx!(30), fx!(0.2))];
    sweep(
        &grid(&lands, &starts, &weapons),
        |rules, ((bridge, boulder), (x, y), (range, radius))| {
            let is_rock =
                |cell: Cell| boulder && (73..75).contains(&cell.x) && (17..24).contains(&cell.y);
            let map = Terrain::from_fn(100, 120, |cell| !is_rock(cell))
                .with_water(|cell| (80..82).contains(&cell.x) && !(bridge && cell.y > 112));
            let (start, weapon) = (Cell::new(60 + x, y).centre(), Weapon::new(range, 6, 18));
            let mut arena = Arena::new(
                rules,
                &map,
                [
                    Spawn(Fighter { weapon, radius, ..fighter(start.x, start.y, 0) }),
                    Spawn(fighter(fx!(83.5), fx!(20.5), 1)),
                ],
            );
            arena.step([chase(1, 2)]);
            // To be seen past the boulder, it may have to walk up to it.
            let out = if boulder { range.min(fx!(8)) } else { range };
            let walk = (start.distance(arena.place(2)) - out).max(Fx::ZERO) * fx!(1.15) + fx!(5);
            let has_struck = arena.run_until((walk / SPEED).ceil() as u32, has_struck);
            require(has_struck, (arena.place(1), arena.ends()))
        },
    );
}

#[test]
fn a_building_is_struck_across_water_and_a_spear_reaches_from_the_very_bank() {
    sweep(&grid(&[1, 2, 5], &[2, 12, 29], &[fx!(0.2), fx!(0.4)]), |rules, (width, y, radius)| {
        let map = Terrain::from_fn(40, 30, |_| true)
            .with_water(|cell| (20 - width..20).contains(&i32::from(cell.x)));
        let weapon = Weapon::new(Fx::from_int(width) + fx!(0.1), 6, 18);
        let mut arena = Arena::new(
            rules,
            &map,
            [
                Spawn(Fighter { weapon, radius, ..fighter(fx!(4.5), Fx::from_int(y), 0) }),
                Build(Footprint::new(Cell::new(20, 10), 4, 4)),
            ],
        );
        arena.step([chase(1, 2)]);
        require(arena.run_until(200, has_struck), (arena.place(1), arena.ends()))
    });
}

#[test]
fn a_wall_stops_a_blow_that_is_not_lobbed_and_water_stops_none() {
    let places = [[fx!(9.7), fx!(11.05)], [fx!(9.5), fx!(11.5)], [fx!(4), fx!(14)]];
    let cases = grid(&["wall", "building", "water"], &places, &[fx!(1.5), fx!(4), fx!(12)]);
    sweep(&cases, |rules, (barrier, [x, target_x], range)| {
        let map = Terrain::from_fn(30, 20, |cell| cell.x != 10 || barrier != "wall")
            .with_water(|cell| cell.x == 10 && barrier == "water");
        let height = if barrier == "building" { 20 } else { 0 };
        let weapon = Weapon::new(range.max(target_x - fx!(10)), 6, 18);
        for weapon in
            [weapon, weapon.lobbed()].into_iter().take(1 + usize::from(rules == Rules::Newest))
        {
            let mut arena = Arena::new(
                rules,
                &map,
                [
                    Spawn(Fighter { weapon, ..fighter(x, fx!(9.5), 0) }),
                    Spawn(fighter(target_x, fx!(9.7), 1)),
                    Build(Footprint::new(Cell::new(10, 0), 1, height)),
                ],
            );
            arena.step([chase(1, 2)]);
            let passes = barrier == "water" || weapon.is_lobbed();
            require(arena.run_until(100, has_struck) == passes, weapon)?;
            require(passes || arena.ends() == [Unreachable], arena.ends())?;
        }
        Ok(())
    });
}

#[test]
fn an_attacker_walks_round_a_wall_to_strike() {
    let cases = grid(&[fx!(0.6), fx!(3), fx!(9)], &[fx!(0.2), fx!(0.5), fx!(1.5)], &[12, 30]);
    sweep(&cases, |rules, (range, radius, end)| {
        let map = Terrain::from_fn(30, 40, |cell| cell.x != 10 || cell.y > end);
        let weapon = Weapon::new(range, 6, 18);
        let mut arena = Arena::new(
            rules,
            &map,
            [
                Spawn(Fighter { weapon, radius, ..fighter(fx!(8.5), fx!(6.5), 0) }),
                Spawn(fighter(fx!(11.4), fx!(6.5), 1)),
            ],
        );
        arena.step([chase(1, 2)]);
        require(arena.run_until(450, has_struck), (arena.place(1), arena.ends()))?;
        require(arena.blows()[0].from.x > fx!(10) || arena.blows()[0].from.y > fx!(13), "through")
    });
}

#[test]
fn a_gate_that_shuts_in_mid_fight_stops_the_blows_until_it_opens() {
    sweep(&Vec::from_iter(30..54), |rules, ticks| {
        let map = Terrain::from_fn(30, 20, |cell| cell.x != 10 || cell.y == 9);
        let (weapon, brain) = (Weapon::new(fx!(3), 6, 18), Brain::Soldier);
        let mut arena = Arena::new(
            rules,
            &map,
            [
                Spawn(Fighter { weapon, brain, ..fighter(fx!(9.2), fx!(9.5), 0) }),
                Spawn(fighter(fx!(11.6), fx!(9.5), 1)),
            ],
        );
        arena.run(ticks);
        let before = arena.blows().len();
        arena.step([Build(Footprint::new(Cell::new(10, 9), 1, 1))]);
        arena.run(50);
        require(before > 0 && arena.blows().len() == before, arena.blows())?;
        arena.step([Despawn(id(3))]);
        require(arena.run_until(40, |arena| arena.blows().len() > before), "none afterwards")
    });
}

#[test]
fn repeating_an_order_neither_stops_nor_speeds_blows() {
    let timings = [(6, 18), (0, 5), (20, 1)];
    sweep(
        &grid(&[1, 2, 3, 5, 6, 7, 25], &timings, &[true, false]),
        |rules, (period, timing, is_body)| {
            let weapon = Weapon::new(fx!(0.6), timing.0, timing.1);
            let ticks_of_blows = |period: u32| {
                let mut arena = Arena::new(
                    rules,
                    &Terrain::from_fn(20, 20, |_| true),
                    [
                        Spawn(Fighter { weapon, ..fighter(fx!(9.4), fx!(9.5), 0) }),
                        if is_body {
                            Spawn(fighter(fx!(10.5), fx!(9.5), 1))
                        } else {
                            Build(Footprint::new(Cell::new(10, 8), 3, 3))
                        },
                    ],
                );
                (0..150).for_each(|tick| arena.step((tick % period == 0).then(|| chase(1, 2))));
                Vec::from_iter(arena.blows().iter().map(|blow| blow.tick))
            };
            let (once, repeated) = (ticks_of_blows(1000), ticks_of_blows(period));
            require(once.len() > 5 && once == repeated, repeated)
        },
    );
}

#[test]
fn a_new_target_needs_a_new_wind_up() {
    let mut arena = Arena::new(
        Rules::Newest,
        &Terrain::from_fn(20, 20, |_| true),
        [
            Spawn(fighter(fx!(9.5), fx!(9.5), 0)),
            Spawn(fighter(fx!(10.5), fx!(9.5), 1)),
            Spawn(fighter(fx!(8.5), fx!(9.5), 1)),
        ],
    );
    arena.step([chase(1, 2)]);
    arena.run(4);
    arena.step([chase(1, 3)]);
    arena.run(5);
    assert!(!has_struck(&arena));
    arena.run(1);
    assert_eq!(arena.blows()[0].target, id(3));
}

#[test]
fn a_chase_goes_on_across_an_upgrade_or_a_restore_in_any_tick() {
    let map = Terrain::from_fn(40, 30, |cell| cell.x != 19 || !(5..21).contains(&cell.y));
    let start = |rules| {
        let building = Build(Footprint::new(Cell::new(20, 8), 10, 10));
        let mut arena = Arena::new(rules, &map, [Spawn(fighter(fx!(15), fx!(12), 0)), building]);
        arena.step([chase(1, 2)]);
        arena
    };
    for ticks in (0..150).step_by(10) {
        let mut arena = start(Rules::First);
        arena.run(ticks);
        arena.upgrade();
        let before = arena.blows().len();
        assert!(arena.run_until(200, |arena| arena.blows().len() > before), "{ticks}");
    }
    let (mut plain, mut restored) = (start(Rules::Newest), start(Rules::Newest));
    for _ in 0..150 {
        restored.0 = restored.0.restore(&restored.0.snapshot()).unwrap();
        [&mut plain, &mut restored].into_iter().for_each(|arena| arena.step([]));
        assert_eq!(plain.0.hash(), restored.0.hash());
    }
    assert!(has_struck(&plain) && plain.place(1) != Vec2::from_ints(15, 12));
}
