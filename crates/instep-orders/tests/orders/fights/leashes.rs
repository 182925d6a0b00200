//! How far a soldier can be lured, and what it will not stop for.

use instep_core::{Angle, Fx, Id, Vec2, fx};
use instep_orders::{ChaseAttack, Errand, Weapon};
use instep_space::{Body, Cell, Terrain};
use instep_task::Reason::{Done, TargetLost, Unreachable};

use super::arena::Deed::{Chase, Despawn, Plant, Spawn};
use super::arena::{Arena, Brain, Fighter, SPEED, chase, fighter, grid, id, march, require, sweep};

const BRAINS: [Brain; 2] = [Brain::Soldier, Brain::Hunter];
/// The leash, and what the post's cell and the last steps add.
const FARTHEST: Fx = fx!(13.5);

fn open() -> Terrain {
    Terrain::from_fn(160, 160, |_| true)
}

#[test]
fn bait_lures_a_guard_no_farther_than_its_leash() {
    let speeds = [[SPEED, SPEED], [SPEED, fx!(0.08)], [fx!(0.4), fx!(0.3)]];
    sweep(&grid(&BRAINS, &speeds, &[0, 100, 225]), |rules, (brain, [speed, baits], degrees)| {
        let (post, way) =
            (Cell::new(80, 80).centre(), Angle::from_degrees(Fx::from_int(degrees)).direction());
        let (bait, far) = (post + way * 3, post + way * 70);
        let mut arena = Arena::new(
            rules,
            &open(),
            [
                Spawn(Fighter { brain, speed, ..fighter(post.x, post.y, 0) }),
                Spawn(Fighter { speed: baits, ..fighter(bait.x, bait.y, 1) }),
                march(2, far.x, far.y),
            ],
        );
        let strays = |arena: &Arena| !arena.place(1).is_within(post, FARTHEST);
        require(!arena.run_until(400, strays), arena.place(1))?;
        require(!arena.place(1).is_within(post, fx!(8)), "it never gave chase")?;
        // It still fights whoever comes within its leash.
        let (inside, before) = (post + way * 7, arena.blows().len());
        arena.step([Despawn(id(2)), Spawn(fighter(inside.x, inside.y, 1))]);
        require(arena.run_until(80, |arena| arena.blows().len() > before), "it has given up")
    });
}

#[test]
fn bait_lures_a_marcher_no_farther_than_its_leash_from_its_way() {
    sweep(&grid(&BRAINS, &[50, 90, 140], &[SPEED, fx!(0.1)]), |rules, (brain, degrees, speed)| {
        let (start, way) =
            (Cell::new(60, 20).centre(), Angle::from_degrees(Fx::from_int(degrees)).direction());
        let (bait, far) = (start + way * 3, start + way * 70);
        let mut arena = Arena::new(
            rules,
            &open(),
            [
                Spawn(Fighter { brain, ..fighter(start.x, start.y, 0) }),
                Spawn(Fighter { speed, ..fighter(bait.x, bait.y, 1) }),
                march(2, far.x, far.y),
                march(1, fx!(140.5), start.y),
            ],
        );
        let strays = |arena: &Arena| arena.place(1).y > start.y + FARTHEST + Fx::ONE;
        require(!arena.run_until(900, strays), arena.place(1))?;
        require(arena.place(1).is_within(Vec2::new(fx!(140.5), start.y), Fx::ONE), arena.place(1))
    });
}

#[test]
fn an_interrupted_order_keeps_its_leash() {
    sweep(&[10, 25, 40], |rules, ticks| {
        let mut arena = Arena::new(
            rules,
            &open(),
            [
                Spawn(Fighter { brain: Brain::Soldier, ..fighter(fx!(10.5), fx!(10.5), 0) }),
                Spawn(fighter(fx!(90.5), fx!(10.5), 1)),
                Chase(id(1), ChaseAttack::new(id(2)).leash(10)),
            ],
        );
        arena.run(ticks);
        let beside = arena.place(1) + Vec2::from_ints(1, 1);
        arena.step([Spawn(fighter(beside.x, beside.y, 1))]);
        arena.run(20);
        arena.step([Despawn(id(4))]);
        arena.run(100);
        require(arena.ends() == [TargetLost] && arena.place(1).x < fx!(21.5), arena.place(1))
    });
}

fn target(arena: &Arena) -> Option<Id> {
    arena.0.get::<Errand>(id(1))?.target()
}

#[test]
fn a_chaser_turns_on_a_rival_within_reach_though_the_bait_is_nearer() {
    let cases = grid(&[fx!(1.2), fx!(1.5)], &[fx!(1.7), fx!(1.9)], &[0, 3, 6]);
    sweep(&cases, |rules, (radius, lead, ticks)| {
        let mut arena = Arena::new(
            rules,
            &open(),
            [
                Spawn(Fighter { brain: Brain::Soldier, ..fighter(fx!(10.5), fx!(10.5), 0) }),
                Spawn(Fighter { radius: fx!(0.1), ..fighter(fx!(10.5) + lead, fx!(10.5), 1) }),
            ],
        );
        arena.run_until(8, |arena| target(arena).is_some());
        arena.step([march(2, fx!(150), fx!(10.5))]);
        arena.run(10 + ticks);
        // It keeps level with the soldier, just within reach.
        let beside = arena.place(1) + Vec2::new(Fx::ZERO, radius + fx!(0.9));
        let apart = arena.place(1).distance(arena.place(2));
        let giant = Fighter { radius, ..fighter(beside.x, beside.y, 1) };
        arena.step([Spawn(giant), march(4, fx!(150), beside.y)]);
        require(arena.run_until(10, |arena| target(arena) == Some(id(4))), apart)
    });
}

#[test]
fn rivals_that_cannot_be_reached_hold_no_marcher_up() {
    // How the far bank can be reached, and how far apart the rivals on it stand.
    sweep(
        &grid(&BRAINS, &["not at all", "by a far bridge", "by a crack"], &[3, 11, 70]),
        |rules, (brain, way, apart)| {
            let radius = if way == "by a crack" { fx!(0.9) } else { fx!(0.4) };
            let map = Terrain::from_fn(120, 30, |cell| {
                way != "by a crack" || cell.y != 12 || cell.x % 3 == 0
            })
            .with_water(|cell| {
                way != "by a crack"
                    && (12..14).contains(&cell.y)
                    && (way == "not at all" || cell.x < 115)
            });
            let soldier = Spawn(Fighter { brain, radius, ..fighter(fx!(4.5), fx!(10.5), 0) });
            let rivals = (15..80)
                .step_by(apart)
                .map(|x| Spawn(fighter(Fx::from_int(x) + Fx::HALF, fx!(15.5), 1)));
            let mut arena = Arena::new(rules, &map, [soldier].into_iter().chain(rivals));
            arena.step([march(1, fx!(64.5), fx!(10.5))]);
            // It is a walk of 375 ticks.
            arena.run(410);
            require(arena.ends() == [Done], arena.place(1))
        },
    );
}

#[test]
fn a_rival_that_cannot_be_reached_does_not_mask_one_that_can() {
    sweep(
        &grid(&[fx!(0.6), fx!(1.5)], &[fx!(5), fx!(7)], &[0, 20]),
        |rules, (range, away, later)| {
            let map =
                Terrain::from_fn(40, 30, |_| true).with_water(|cell| (12..14).contains(&cell.y));
            let weapon = Weapon::new(range, 6, 18);
            let mut arena = Arena::new(
                rules,
                &map,
                [
                    Spawn(Fighter {
                        brain: Brain::Soldier,
                        weapon,
                        ..fighter(fx!(10.5), fx!(11.5), 0)
                    }),
                    Spawn(fighter(fx!(10.5), fx!(14.6), 1)),
                ],
            );
            arena.run(later);
            arena.step([Spawn(fighter(fx!(10.5), fx!(11.5) - away, 1))]);
            arena.run(80);
            require(arena.blows().first().is_some_and(|blow| blow.target == id(3)), arena.place(1))
        },
    );
}

#[test]
fn a_soldier_goes_round_a_pond_that_its_leash_allows() {
    sweep(&grid(&BRAINS, &[2, 4], &[1, 3]), |rules, (brain, half, width)| {
        let map = Terrain::from_fn(40, 30, |_| true)
            .with_water(|cell| (12..12 + width).contains(&cell.y) && (cell.x - 20).abs() <= half);
        let mut arena = Arena::new(
            rules,
            &map,
            [
                Spawn(Fighter { brain, ..fighter(fx!(20.5), fx!(11.5), 0) }),
                Spawn(fighter(fx!(20.5), fx!(15.6), 1)),
            ],
        );
        require(arena.run_until(150, |arena| !arena.blows().is_empty()), arena.place(1))
    });
}

#[test]
fn a_rival_inside_a_ring_of_firm_bodies_holds_no_marcher_up() {
    // The bodies' radius and number, and the ring's radius.
    let rings = [(fx!(1.5), 8, fx!(3.4)), (fx!(0.7), 16, fx!(3.4)), (fx!(0.35), 14, fx!(1.3))];
    let cases = grid(&BRAINS, &rings, &[Fx::ZERO, fx!(0.04), SPEED]);
    sweep(&cases, |rules, (brain, (radius, count, size), speed)| {
        let centre = Cell::new(30, 14).centre();
        let ring = (0..count).map(|number| {
            let way = Angle::from_degrees(Fx::ratio(360 * number, count)).direction();
            Plant(Body::new(centre + way * size, radius, 0))
        });
        let weapon = Weapon::new(fx!(0.1), 6, 18);
        let soldier = Spawn(Fighter { brain, weapon, ..fighter(fx!(10.5), fx!(8.5), 0) });
        let rival = Spawn(Fighter { speed, radius: fx!(0.2), ..fighter(centre.x, centre.y, 1) });
        let mut arena = Arena::new(rules, &open(), [soldier, rival].into_iter().chain(ring));
        let goal = Vec2::new(fx!(50.5), fx!(8.5));
        arena.step([march(1, goal.x, goal.y)]);
        // It is a walk of 250 ticks. All the while, the rival paces from side to side.
        for turn in 0..20 {
            let aside = (size - radius - fx!(0.35)) * (turn % 2 * 2 - 1);
            arena.step([march(2, centre.x + aside, centre.y)]);
            arena.run(23);
        }
        require(arena.place(1).is_within(goal, Fx::ONE), arena.place(1))?;
        require(arena.blows().is_empty(), "it got in")
    });
}

#[test]
fn an_attack_on_a_rival_who_paces_behind_firm_bodies_ends() {
    sweep(
        &grid(&[fx!(3.4), fx!(6)], &[fx!(0.05), SPEED], &[11, 37]),
        |rules, (size, speed, ticks)| {
            let centre = Cell::new(30, 14).centre();
            let ring = (0..30).map(|number| {
                let way = Angle::from_degrees(Fx::from_int(12 * number)).direction();
                Plant(Body::new(centre + way * size, fx!(0.7), 0))
            });
            let pair = [
                fighter(fx!(10.5), fx!(8.5), 0),
                Fighter { speed, ..fighter(centre.x, centre.y, 1) },
            ];
            let mut arena = Arena::new(rules, &open(), pair.map(Spawn).into_iter().chain(ring));
            arena.step([chase(1, 2)]);
            for turn in 0..900 / ticks {
                arena.step([march(2, centre.x + (size - fx!(2.2)) * (turn % 2 * 2 - 1), centre.y)]);
                arena.run(ticks as u32 - 1);
            }
            require(arena.ends().contains(&Unreachable), arena.place(1))
        },
    );
}

#[test]
fn a_rival_behind_firm_bodies_does_not_mask_one_in_the_open() {
    sweep(&grid(&BRAINS, &[fx!(4), fx!(6)], &[200, 230]), |rules, (brain, away, later)| {
        let centre = Cell::new(30, 14).centre();
        let ring = (0..16).map(|number| {
            let way = Angle::from_degrees(Fx::ratio(360 * number, 16)).direction();
            Plant(Body::new(centre + way * fx!(2.4), fx!(0.5), 0))
        });
        let soldier = Spawn(Fighter { brain, ..fighter(fx!(24.5), centre.y, 0) });
        let deeds = [soldier, Spawn(fighter(centre.x, centre.y, 1))].into_iter().chain(ring);
        let mut arena = Arena::new(rules, &open(), deeds);
        arena.run(later);
        let here = arena.place(1);
        let there = here + (here - centre).with_length(away);
        arena.step([Spawn(fighter(there.x, there.y, 1))]);
        let has_struck = |arena: &Arena| {
            arena.blows().last().is_some_and(|blow| blow.at.is_within(there, Fx::HALF))
        };
        require(arena.run_until(100, has_struck), arena.place(1))
    });
}

#[test]
fn an_archer_does_not_make_for_a_place_inside_a_firm_body() {
    sweep(
        &grid(&[fx!(0.5), fx!(0.8)], &[fx!(3), fx!(3.5)], &[4, 22]),
        |rules, (plug, range, door)| {
            let map = Terrain::from_fn(40, 30, |cell| cell.x != 20 || [10, door].contains(&cell.y));
            let archer =
                Fighter { weapon: Weapon::new(range, 6, 18), ..fighter(fx!(10.5), fx!(10.5), 0) };
            let plug = Plant(Body::new(Cell::new(20, 10).centre(), plug, 0));
            let mut arena = Arena::new(
                rules,
                &map,
                [Spawn(archer), Spawn(fighter(fx!(23.5), fx!(12.5), 1)), plug],
            );
            arena.run(8);
            arena.step([chase(1, 2)]);
            let is_fair =
                |arena: &Arena| arena.blows().first().is_some_and(|blow| blow.from.x > fx!(21));
            require(arena.run_until(400, is_fair), arena.place(1))
        },
    );
}
