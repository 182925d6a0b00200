//! Groups that keep a shape. It is measured from the bodies alone.

use instep_core::{Angle, Fx, Vec2, fx};
use instep_orders::{AttackMove, Errand, Formation, March, MoveEvent, Patrol};
use instep_space::{Cell, Facing, Footprint, Mover, Pace, Terrain};
use instep_task::Reason;

use super::army::*;

#[derive(Clone, Copy, Debug)]
enum Shape {
    Line,
    Box,
    Wedge,
}

const SHAPES: [Shape; 3] = [Shape::Line, Shape::Box, Shape::Wedge];
const EAST: Vec2 = Vec2::from_ints(1, 0);

impl Shape {
    fn formation(self) -> Formation {
        [Formation::LINE, Formation::BOX, Formation::WEDGE][self as usize]
    }

    /// How many stand in each rank.
    fn ranks(self, count: u64) -> Vec<usize> {
        match (self, count) {
            (_, 1) => vec![1],
            (Shape::Line, 6) => vec![6],
            (Shape::Line, 36) => vec![18; 2],
            (Shape::Line, 100) => vec![25; 4],
            (Shape::Box, 6) => vec![3; 2],
            (Shape::Box, _) => vec![count.isqrt() as usize; count.isqrt() as usize],
            (Shape::Wedge, 6) => vec![1, 2, 3],
            (Shape::Wedge, 36) => (1..=8).collect(),
            (Shape::Wedge, 100) => (1..=13).chain([9]).collect(),
            _ => unreachable!(),
        }
    }
}

fn middle(places: &[Vec2]) -> Vec2 {
    places.iter().copied().sum::<Vec2>() / places.len() as i32
}

/// The farthest that anybody is from where these ranks would have it, in spacings.
fn disorder(places: &[Vec2], ranks: &[usize], heading: Vec2, spacing: Fx) -> Fx {
    let slot = |rank: usize, file: usize| {
        let aside = Vec2::new(-heading.y, heading.x) * (2 * file as i32 - ranks[rank] as i32) / 2;
        (aside - heading * rank as i32) * spacing
    };
    let slots =
        (0..ranks.len()).flat_map(|rank| (0..ranks[rank]).map(move |file| slot(rank, file)));
    let slots = Vec::from_iter(slots);
    let shift = middle(places) - middle(&slots);
    let gap = |&slot: &Vec2| places.iter().map(|place| place.distance(slot + shift)).min().unwrap();
    slots.iter().map(gap).max().unwrap() / spacing
}

fn march(count: u64, goal: Vec2, formation: Formation) -> Deed {
    give(1..=count, Kind::March(March::new(goal).in_formation(formation)))
}

fn is_formed(army: &Army, ranks: &[usize], heading: Vec2, spacing: Fx) -> Verdict {
    let disorder = disorder(&army.places(), ranks, heading, spacing);
    require(disorder < fx!(0.35), ("out of shape by", disorder, "at", middle(&army.places())))
}

#[test]
fn a_group_keeps_its_shape_at_its_slowest_members_pace() {
    let ways = [(0, fx!(0.4), SPEED), (37, fx!(0.25), fx!(0.5)), (200, fx!(0.7), fx!(0.25))];
    sweep(&grid(&SHAPES, &[1, 6, 36], &ways), |(shape, count, (degrees, radius, slowest))| {
        let heading = Angle::from_degrees(Fx::from_int(degrees)).direction();
        let (start, goal) = (at(64, 64) - heading * 40, at(64, 64) + heading * 40);
        let mut recruits = squad(Recruit { radius, ..recruit(start) }, count);
        (0..).zip(&mut recruits).for_each(|(n, one)| one.speed = slowest * (1 + n % 3));
        let (mut army, ranks) = (Army::new(&open(), recruits), shape.ranks(count));
        army.step([march(count, goal, shape.formation())]);
        let has_walked = |metres: i32| {
            move |army: &Army| heading.dot(middle(&army.places()) - start) > Fx::from_int(metres)
        };
        army.until(600, has_walked(40));
        let mut verdict = Ok(());
        let ticks = army.until(600, |army| {
            verdict = verdict.clone().and(is_formed(army, &ranks, heading, radius * 3));
            has_walked(70)(army)
        });
        verdict?;
        let walked = slowest * ticks.unwrap_or(0) as i32;
        require(fx!(29) < walked && walked < fx!(32), ("the slowest could have walked", walked))?;
        army.finish(200, |_| {})?;
        require(army.log().events.last() == Some(&MoveEvent::AllArrived), "not all arrived")?;
        require(middle(&army.places()).is_within(goal, radius * 5), middle(&army.places()))?;
        let is_free = |(mover, pace): (&Mover, &Pace)| pace.speed() == mover.speed;
        require(army.0.iter::<(&Mover, &Pace)>().all(is_free), "the pace is kept")?;
        is_formed(&army, &ranks, heading, radius * 3)?;
        army.stays_still()
    });
}

#[test]
fn it_forms_again_after_a_gap() {
    let gaps = [(1, 1, 40), (3, 1, 25), (2, 12, 40), (6, 4, 52)];
    sweep(&grid(&SHAPES, &[6, 36, 100], &gaps), |(shape, count, (width, length, start))| {
        let is_gap = |cell: Cell| (40..40 + width).contains(&cell.y);
        let map =
            Terrain::from_fn(128, 80, |cell| !(40..40 + length).contains(&cell.x) || is_gap(cell));
        let (mut army, ranks) =
            (Army::new(&map, squad(recruit(at(12, start)), count)), shape.ranks(count));
        army.step([march(count, at(115, 40), shape.formation())]);
        army.until(1500, |army| middle(&army.places()).x > fx!(92));
        let heading = (at(115, 40) - middle(&army.places())).with_length(Fx::ONE);
        is_formed(&army, &ranks, heading, fx!(1.2))?;
        army.finish(220, |_| {})?;
        require(!army.log().events.contains(&MoveEvent::CutOff), "somebody was left behind")?;
        is_formed(&army, &ranks, heading, fx!(1.2))
    });
}

#[test]
fn it_turns_at_waypoints_and_ends_facing_as_told() {
    sweep(&grid(&SHAPES, &[6, 36], &BRAINS[..2]), |(shape, count, brain)| {
        let mut army = Army::new(&open(), squad(Recruit { brain, ..recruit(at(20, 20)) }, count));
        let (points, facing) =
            ([at(60, 20), at(90, 45), at(60, 80), at(75, 100)], Angle::HALF_TURN);
        let formation = shape.formation().spacing(fx!(1.5)).facing(facing);
        army.step([give(
            1..=count,
            Kind::March(March::new(at(40, 100)).via(points).in_formation(formation)),
        )]);
        let mut passed = 0;
        army.finish(1900, |army| {
            passed +=
                usize::from(passed < 4 && middle(&army.places()).is_within(points[passed], fx!(4)))
        })?;
        army.run(2);
        require(passed == 4, passed)?;
        let is_facing = |one: &Facing| one.direction().dot(facing.direction()) > fx!(0.99);
        require(army.0.iter::<&Facing>().all(is_facing), "somebody faces another way")?;
        is_formed(&army, &shape.ranks(count), facing.direction(), fx!(1.5))
    });
}

#[test]
fn it_gets_there_over_any_ground() {
    let grounds: [fn(Cell) -> bool; 6] = [
        // A few trees, a thick wood, a road between walls, a bend, a goal by a wall, and one in it.
        |cell| cell.x % 13 != 0 || (cell.y + cell.x) % 11 != 0,
        |cell| cell.x < 24 || cell.x % 3 != 0 || (cell.y + cell.x / 3) % 3 != 0,
        |cell| cell.x < 24 || (37..44).contains(&cell.y),
        |cell| !(40..50).contains(&cell.x) || cell.y > 60,
        |cell| cell.x < 92,
        |cell| !(84..96).contains(&cell.x) || !(34..46).contains(&cell.y),
    ];
    sweep(&grid(&SHAPES, &[6, 60], &[0, 1, 2, 3, 4, 5]), |(shape, count, ground)| {
        let mut army = Army::new(
            &Terrain::from_fn(112, 80, grounds[ground]),
            squad(recruit(at(8, 40)), count),
        );
        army.step([march(count, at(90, 40), shape.formation())]);
        army.finish(1300, |_| {})?;
        require(!army.log().events.contains(&MoveEvent::CutOff), "somebody was left behind")?;
        // A goal that is 6 m deep in a wall has the whole formation in front of it.
        let gaps = Vec::from_iter(army.places().iter().map(|place| place.distance(at(90, 40))));
        let (nearest, farthest) = (gaps.iter().min().unwrap(), gaps.iter().max().unwrap());
        require(*nearest < fx!(9) && *farthest < fx!(24), (nearest, farthest))?;
        army.stays_still()
    });
}

#[test]
fn it_goes_on_without_those_who_cannot_come() {
    let map = Terrain::from_fn(128, 64, |cell| cell.y != 50);
    let mishaps = [
        (Recruit { speed: Fx::ZERO, ..recruit(at(10, 36)) }, None),
        (recruit(at(10, 52)), None),
        (recruit(at(10, 36)), Some(Deed::Despawn(id(7)))),
        (recruit(at(10, 36)), Some(give([7], Kind::Hold))),
    ];
    sweep(&[0, 1, 2, 3], |mishap| {
        let (odd, deed) = mishaps[mishap].clone();
        let mut army = Army::new(&map, squad(recruit(at(10, 30)), 6).into_iter().chain([odd]));
        army.step([march(7, at(80, 30), Formation::LINE)]);
        army.run(50);
        army.step(deed);
        army.finish(1100, |_| {})?;
        let cut_off = army.log().events.iter().filter(|&&event| event == MoveEvent::CutOff).count();
        require(cut_off == usize::from(mishap < 2), &army.log().events)?;
        army.step([Deed::Despawn(id(7))]);
        let heading = (at(80, 30) - at(10, 30)).with_length(Fx::ONE);
        is_formed(&army, &[6], heading, fx!(1.2))
    });
}

#[test]
fn it_goes_round_what_is_built_in_its_way() {
    sweep(&grid(&SHAPES, &[22, 26, 58], &[()]), |(shape, x, ())| {
        let mut army = Army::new(&open(), squad(recruit(at(10, 60)), 36));
        army.step([march(36, at(60, 60), shape.formation())]);
        army.run(if x == 58 { 280 } else { 70 });
        army.step([Deed::Build(Footprint::new(Cell::new(x, 52), 8, 14))]);
        army.finish(900, |_| {})?;
        require(!army.log().events.contains(&MoveEvent::CutOff), "somebody was left behind")
    });
}

#[test]
fn the_rear_ranks_join_a_fight_and_all_form_again() {
    // Round nine enemies there is room for about 18 swords, and for every spear.
    let weapons = [(fx!(0.6), 18), (fx!(3), 36)];
    sweep(&grid(&BRAINS, &weapons, &[()]), |(brain, (range, least), ())| {
        let own = squad(Recruit { brain, range, ..recruit(at(12, 40)) }, 36);
        let mut army = Army::new(&open(), [own, squad(enemy(at(50, 40), 40), 9)].concat());
        let order = AttackMove::new(at(90, 40)).in_formation(Formation::BOX.files(3));
        army.step([give(1..=36, Kind::AttackMove(order))]);
        let mut most = 0;
        army.finish(1600, |army| {
            let fighters = army.0.iter::<&Errand>().filter(|errand| errand.target().is_some());
            most = fighters.count().max(most);
        })?;
        let strikers = (1..=36).filter(|&agent| army.blows(agent) > 0).count();
        require(army.count(1) == 0 && most == 36 && strikers >= least, (most, strikers))?;
        is_formed(&army, &[3; 12], EAST, fx!(1.2))
    });
}

#[test]
fn it_does_not_walk_back_after_a_fight() {
    let enemies = (0..4).map(|n| enemy(at(30 + 4 * n, 40), 8));
    let mut army = Army::new(&open(), squad(recruit(at(12, 40)), 9).into_iter().chain(enemies));
    let order = AttackMove::new(at(90, 40)).in_formation(Formation::BOX).leash(24);
    army.step([give(1..=9, Kind::AttackMove(order))]);
    let (mut farthest, mut back) = (Fx::ZERO, Fx::ZERO);
    let took = army.finish(1200, |army| {
        let x = middle(&army.places()).x;
        (farthest, back) = (farthest.max(x), back.max(farthest - x));
    });
    assert!(took.is_ok() && army.count(1) == 0 && back < fx!(2), "{took:?}, {back} m back");
}

#[test]
fn it_keeps_to_a_limit_that_the_game_has_set_and_leaves_it_as_it_was() {
    let (mut army, limit) = (Army::new(&open(), squad(recruit(at(12, 40)), 6)), SPEED / 2);
    army.step([Deed::Add(id(3), Part::Limit(limit)), march(6, at(42, 40), Formation::LINE)]);
    army.run(200);
    assert_eq!(is_formed(&army, &[6], EAST, fx!(1.2)), Ok(()));
    assert!(middle(&army.places()).x < at(12, 40).x + limit * 205);
    army.finish(260, |_| {}).unwrap();
    let limits = Vec::from_iter(army.0.iter::<&Pace>().map(Pace::limit));
    assert_eq!(limits, [None, None, Some(limit), None, None, None]);
}

#[test]
fn several_formations_share_a_ford_at_nearly_their_own_pace() {
    let is_ford = |cell: Cell| (32..48).contains(&cell.y);
    let map = open()
        .with_letter('W', |cell| (50..58).contains(&cell.x) && !is_ford(cell))
        .with_letter('m', |cell| (50..70).contains(&cell.x) && is_ford(cell));
    let companies = [
        (at(30, 32), 60, SPEED, Formation::BOX),
        (at(30, 48), 60, SPEED, Formation::BOX),
        (at(20, 34), 40, SPEED, Formation::LINE.files(14)),
        (at(18, 46), 30, fx!(0.14), Formation::BOX.files(4)),
    ];
    let recruits =
        companies.map(|(at, count, speed, _)| squad(Recruit { speed, ..recruit(at) }, count));
    let (mut army, mut last) = (Army::new(&map, recruits.concat()), 0);
    army.step(companies.map(|(_, count, _, formation)| {
        last += count;
        let order = March::new(at(120, 40)).via([at(80, 40)]).in_formation(formation);
        give(last - count + 1..=last, Kind::March(order))
    }));
    // The slowest alone has 28 m of dry ground before it, and is slowed for 29 m: 550 ticks.
    let took = army.until(3000, |army| army.places().iter().all(|place| place.x > fx!(70)));
    println!("all have crossed after {took:?} ticks");
    assert!(took.is_some_and(|ticks| ticks < 750), "{took:?}");
}

#[test]
fn a_patrol_keeps_its_formation() {
    sweep(&SHAPES, |shape| {
        let mut army = Army::new(&open(), squad(recruit(at(30, 60)), 36));
        let patrol = Patrol::new([at(70, 60), at(30, 60)]).in_formation(shape.formation());
        army.step([give(1..=36, Kind::Patrol(patrol))]);
        for heading in [EAST, -EAST, EAST, -EAST] {
            let is_past = |army: &Army| heading.dot(middle(&army.places()) - at(50, 60)) > fx!(10);
            require(army.until(420, is_past).is_some(), "it has stopped")?;
            is_formed(&army, &shape.ranks(36), heading, fx!(1.2))?;
        }
        Ok(())
    });
}

#[test]
fn a_thousand_keep_their_ranks() {
    sweep(&[11], |width| {
        let map =
            Terrain::from_fn(160, 64, |cell| cell.x != 50 || (26..26 + width).contains(&cell.y));
        let mut army = Army::new(&map, squad(recruit(at(22, 31)), 1024));
        army.step([march(1024, at(110, 31), Formation::BOX)]);
        army.finish(1500, |_| {})?;
        require(
            army.log().events.len() == 1025 && !army.log().events.contains(&MoveEvent::CutOff),
            "losses",
        )?;
        is_formed(&army, &[32; 32], EAST, fx!(1.2))
    });
}

#[test]
fn two_formations_pass_through_each_other_and_through_idlers() {
    sweep(&grid(&SHAPES, &[0, 90], &[fx!(0.4), fx!(1)]), |(shape, degrees, radius)| {
        let way = Angle::from_degrees(Fx::from_int(degrees)).direction() * 25;
        let others = squad(Recruit { team: 1, ..recruit(at(40, 40) + way) }, 36);
        let idlers = squad(Recruit { team: 2, radius, ..recruit(at(30, 40)) }, 25);
        let mut army =
            Army::new(&open(), [squad(recruit(at(15, 40)), 36), others, idlers].concat());
        let crossing = March::new(at(40, 40) - way).in_formation(shape.formation());
        army.step([march(36, at(70, 40), shape.formation()), give(37..=72, Kind::March(crossing))]);
        army.until(900, |army| army.log().ends.len() == 2);
        require(army.log().ends == [Reason::Done; 2], &army.log().ends)?;
        require(!army.log().events.contains(&MoveEvent::CutOff), "somebody was left behind")?;
        let heading = army.0.get::<Facing>(id(1)).unwrap().direction();
        is_formed(&army, &shape.ranks(36), heading, fx!(1.2))
    });
}

#[test]
fn riders_that_turn_slowly_keep_their_shape_with_one_wing_in_mud_or_beside_a_road() {
    let maps = [
        open().with_letter('m', |cell| (30..70).contains(&cell.x) && cell.y < 39),
        open().with_letter('=', |cell| (39..42).contains(&cell.y)),
    ];
    sweep(&grid(&SHAPES, &[3, 12], &[0, 1]), |(shape, degrees, map)| {
        let turn_rate = Some(Angle::from_degrees(Fx::from_int(degrees)));
        let mut army = Army::new(
            &maps[map],
            squad(Recruit { turn_rate, speed: fx!(0.3), ..recruit(at(8, 40)) }, 36),
        );
        army.step([march(36, at(90, 40), shape.formation())]);
        army.until(600, |army| middle(&army.places()).x > fx!(55));
        is_formed(&army, &shape.ranks(36), EAST, fx!(1.2))?;
        army.finish(600, |_| {})?;
        is_formed(&army, &shape.ranks(36), EAST, fx!(1.2))?;
        army.stays_still()
    });
}

#[test]
fn bait_lures_no_formation_away() {
    sweep(&BRAINS, |brain| {
        let bait = Recruit { speed: fx!(0.08), ..enemy(at(16, 25), u16::MAX) };
        let mut army = Army::new(
            &open(),
            squad(Recruit { brain, ..recruit(at(12, 20)) }, 16).into_iter().chain([bait]),
        );
        let order = AttackMove::new(at(70, 20)).in_formation(Formation::BOX);
        army.step([
            give(1..=16, Kind::AttackMove(order)),
            give([17], Kind::March(March::new(at(16, 120)))),
        ]);
        let mut farthest = Fx::ZERO;
        army.finish(1000, |army| {
            farthest = army.places().iter().fold(farthest, |most, at| most.max(at.y))
        })?;
        // The edge of the box, the leash, and the last steps.
        require(fx!(30) < farthest && farthest < fx!(22.3) + fx!(14), farthest)
    });
}
