//! Marches by way of points, and patrols.

use instep_core::{Fx, Vec2, fx};
use instep_orders::{March, MoveEvent, MoveTo, Patrol};
use instep_space::Terrain;
use instep_task::Reason;

use super::army::*;

/// How many of the points, in order and round again, an agent has come near to.
fn note(passed: &mut usize, points: &[Vec2], place: Vec2, near: Fx) {
    *passed += usize::from(place.is_within(points[*passed % points.len()], near));
}

#[test]
fn every_agent_passes_every_waypoint_in_order() {
    // The second is in a wall, and the goal is back at the start.
    let map = Terrain::from_fn(64, 64, |cell| cell.x != 40 || cell.y > 44);
    let points = [at(30, 10), at(40, 30), at(54, 12), at(30, 54), at(10, 12)];
    let builds = [(fx!(0.4), SPEED), (fx!(0.2), fx!(1.1)), (fx!(0.9), fx!(0.3))];
    sweep(&grid(&[1, 7, 40], &builds, &BRAINS[..2]), |(count, (radius, speed), brain)| {
        let mut army =
            Army::new(&map, squad(Recruit { radius, speed, brain, ..recruit(at(10, 12)) }, count));
        army.step([give(1..=count, Kind::March(MoveTo::new(points[4]).via(points[..4].to_vec())))]);
        let near = Fx::from_int(count as i32).sqrt() * radius * fx!(1.3) + fx!(2.5);
        let mut passed = vec![0; count as usize];
        army.finish(2500, |army| {
            passed.iter_mut().zip(army.places()).for_each(|(n, at)| note(n, &points, at, near))
        })?;
        require(passed.iter().all(|&passed| passed >= 5), passed)?;
        let mut events = vec![MoveEvent::Arrived; count as usize];
        events.push(MoveEvent::AllArrived);
        require(army.log().events == events, &army.log().events)?;
        army.stays_still()
    });
}

#[test]
fn a_lone_agent_keeps_to_its_lane_and_does_not_pause() {
    let points = Vec::from_iter((1..=40).map(|n| at(4 + (n + 1) / 2 * 5, 10 + n / 2 % 2 * 8)));
    let mut army = Army::new(&open(), [recruit(at(4, 10))]);
    army.step([give([1], Kind::March(March::new(at(110, 10)).via(points.clone())))]);
    let (mut passed, mut last) = (0, at(4, 10));
    let watch = |army: &Army| {
        note(&mut passed, &points, army.place(1), fx!(1.5));
        assert!(passed == 40 || !army.place(1).is_within(last, SPEED / 2), "it pauses at {last}");
        last = army.place(1);
    };
    army.finish(2000, watch).unwrap();
    assert!(passed == 40 && army.place(1).is_within(at(110, 10), fx!(0.2)), "{passed}");
}

#[test]
fn a_waypoint_that_cannot_be_reached_is_reported() {
    let map = Terrain::from_fn(64, 64, |cell| cell.x != 40);
    for (waypoint, events) in [(at(50, 5), vec![MoveEvent::CutOff]), (at(-3, 5), vec![])] {
        let mut army = Army::new(&map, [recruit(at(5, 5))]);
        army.step([give([1], Kind::March(March::new(at(20, 20)).via([at(9, 5), waypoint])))]);
        army.run(60);
        assert_eq!((&army.log().ends, &army.log().events), (&vec![Reason::Unreachable], &events));
    }
}

#[test]
fn idle_agents_on_a_waypoint_hold_nobody_up() {
    sweep(&[fx!(0.4), fx!(1.4)], |radius| {
        let idlers = squad(Recruit { radius, ..recruit(at(30, 30)) }, 9);
        let mut army = Army::new(&open(), [recruit(at(10, 30))].into_iter().chain(idlers));
        army.step([give([1], Kind::March(March::new(at(30, 50)).via([at(30, 30)])))]);
        army.finish(700, |_| {}).map(drop)
    });
}

#[test]
fn a_patrol_goes_round_and_takes_up_its_round_after_a_fight() {
    let rounds: [&[Vec2]; 2] = [&[at(40, 20)], &[at(40, 20), at(40, 44), at(20, 20)]];
    sweep(&grid(&[0, 1], &[1, 20], &BRAINS), |(round, count, brain)| {
        let mut army = Army::new(&open(), squad(Recruit { brain, ..recruit(at(20, 20)) }, count));
        army.step([give(1..=count, Kind::Patrol(Patrol::new(rounds[round].to_vec())))]);
        let points = if round == 0 { &[at(40, 20), at(20, 20)] } else { rounds[round] };
        let mut passed = vec![0; count as usize];
        for tick in 0..1300 {
            army.step((tick == 170).then(|| Deed::Spawn(enemy(at(30, 25), 4))));
            passed.iter_mut().zip(army.places()).for_each(|(n, at)| note(n, points, at, fx!(4.5)));
        }
        require(army.count(1) == 0 && army.log().ends.is_empty(), "the enemy lives")?;
        require(passed.iter().all(|&passed| passed >= 6), passed)
    });
}

#[test]
fn a_patrol_that_goes_nowhere_stands_guard() {
    sweep(&grid(&[0, 1, 2], &[1, 9], &[()]), |(points, count, ())| {
        let mut army = Army::new(&open(), squad(recruit(at(20, 20)), count));
        army.step([give(1..=count, Kind::Patrol(Patrol::new(vec![at(21, 20); points])))]);
        army.run(60);
        army.step([Deed::Spawn(enemy(at(27, 20), 3))]);
        army.run(250);
        let is_back = army.places().iter().all(|place| place.is_within(at(21, 20), fx!(3.5)));
        require(army.count(1) == 0 && is_back && army.log().ends.is_empty(), army.places())?;
        army.stays_still()
    });
}

#[test]
fn orders_queue_and_stop_empties_the_queue() {
    let mut army = Army::new(&open(), [recruit(at(5, 5))]);
    let later = |kind| Deed::Queue(vec![id(1)], kind);
    let march = |x, y| Kind::March(March::new(at(x, y)));
    army.step([
        give([1], Kind::MoveTo(MoveTo::new(at(9, 5)))),
        later(march(9, 9)),
        later(march(90, 9)),
    ]);
    army.step([later(Kind::Hold)]);
    army.finish(100, |_| {}).unwrap();
    assert!(army.place(1).is_within(at(9, 9), fx!(0.3)));
    army.run(20);
    let before = army.place(1);
    army.step([give([1], Kind::Stop)]);
    assert_eq!(
        army.log().ends,
        [Reason::Done, Reason::Superseded, Reason::Superseded, Reason::Done]
    );
    army.run(20);
    assert!(army.place(1) == before && before.x > fx!(11));
}
