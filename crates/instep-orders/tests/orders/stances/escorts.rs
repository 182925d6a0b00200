//! Follow and Guard.

use instep_core::{Fx, fx};
use instep_orders::{Follow, Guard, March, MoveEvent, MoveTo};
use instep_space::{Cell, Footprint, Terrain};
use instep_task::Reason;

use super::army::*;

#[test]
fn followers_keep_up_round_walls_and_rest_when_their_leader_does() {
    let map = Terrain::from_fn(64, 64, |cell| cell.x != 32 || (40..43).contains(&cell.y));
    sweep(&grid(&[1, 6, 40], &[SPEED, fx!(0.6)], &BRAINS[..2]), |(count, speed, brain)| {
        let followers = squad(Recruit { speed, brain, ..recruit(at(10, 10)) }, count);
        let mut army = Army::new(&map, [recruit(at(18, 10))].into_iter().chain(followers));
        let way = March::new(at(50, 10)).via([at(20, 50)]);
        army.step([
            give([1], Kind::March(way)),
            give(2..=count + 1, Kind::Follow(Follow::new(id(1)))),
        ]);
        // The walk alone takes 570 ticks.
        army.finish(750, |_| {})?;
        army.run(250);
        let near = fx!(3) + Fx::from_int(count as i32).sqrt();
        require(
            army.places().iter().all(|place| place.is_within(army.place(1), near)),
            army.places(),
        )?;
        require(army.place(1).is_within(at(50, 10), fx!(2)), "they have pushed their leader away")?;
        army.stays_still()?;
        army.step([Deed::Despawn(id(1))]);
        army.step([]);
        require(army.log().ends == [Reason::Done; 2], &army.log().ends)
    });
}

#[test]
fn a_follower_that_is_cut_off_says_so() {
    let map = Terrain::from_fn(64, 64, |cell| cell.x != 32);
    let mut army = Army::new(&map, [recruit(at(31, 10)), recruit(at(33, 10))]);
    army.step([give([1], Kind::Follow(Follow::new(id(2))))]);
    army.run(20);
    assert_eq!(
        (&army.log().ends, &army.log().events),
        (&vec![Reason::Unreachable], &vec![MoveEvent::CutOff])
    );
}

#[test]
fn guards_of_a_building_kill_raiders_and_come_back() {
    sweep(&grid(&[1, 8], &BRAINS, &[fx!(0.4), fx!(0.9)]), |(count, brain, radius)| {
        let mut army =
            Army::new(&open(), squad(Recruit { brain, radius, ..recruit(at(20, 30)) }, count));
        army.step([Deed::Build(Footprint::new(Cell::new(40, 28), 5, 5))]);
        army.step([give(1..=count, Kind::Guard(Guard::new(id(count + 1))))]);
        army.run(200);
        army.step([Deed::Spawn(enemy(at(32, 33), 4))]);
        army.run(300);
        let near = fx!(6.5) + Fx::from_int(count as i32).sqrt() * radius * 3;
        let is_back = army.places().iter().all(|place| place.is_within(at(42, 30), near));
        require(army.count(1) == 0 && is_back && army.log().ends.is_empty(), army.places())?;
        army.stays_still()
    });
}

#[test]
fn a_guard_leaves_a_fight_to_stay_with_its_leader() {
    let guard = Recruit { speed: fx!(0.25), ..recruit(at(10, 30)) };
    let mut army = Army::new(&open(), [guard, recruit(at(12, 30)), enemy(at(14, 34), u16::MAX)]);
    army.step([
        give([1], Kind::Guard(Guard::new(id(2)))),
        give([2], Kind::MoveTo(MoveTo::new(at(90, 30)))),
    ]);
    let strays = |army: &Army| !army.place(1).is_within(army.place(2), fx!(18));
    assert_eq!(army.until(600, strays), None);
    assert!(army.blows(1) > 1 && army.place(1).is_within(at(90, 30), fx!(3)));
}

#[test]
fn followers_queue_up_in_a_dead_end_and_come_to_rest() {
    let map = Terrain::from_fn(64, 32, |cell| cell.x < 20 || cell.y == 16 && cell.x < 56);
    let mut army =
        Army::new(&map, [recruit(at(50, 16))].into_iter().chain(squad(recruit(at(10, 16)), 25)));
    army.step([give(2..=26, Kind::Follow(Follow::new(id(1))))]);
    army.run(600);
    assert!(
        army.log().events.is_empty() && army.place(1).is_within(at(50, 16), fx!(3)),
        "{}",
        army.place(1)
    );
    assert!(army.places().iter().all(|place| place.x > fx!(24)), "{:?}", army.places());
    army.stays_still().unwrap();
}

#[test]
fn nobody_follows_an_enemy_into_the_fog() {
    let runner = Recruit { speed: fx!(0.4), ..enemy(at(16, 30), 1) };
    let mut army = Army::with_fog(&open(), [recruit(at(10, 30)), runner], true);
    army.step([Deed::Equip(id(1), 10)]);
    army.step([give([1], Kind::Follow(Follow::new(id(2))))]);
    army.run(40);
    assert!(army.log().ends.is_empty() && army.place(1).x > fx!(14));
    army.step([give([2], Kind::MoveTo(MoveTo::new(at(90, 30))))]);
    army.run(80);
    assert_eq!(army.log().ends, [Reason::TargetLost]);
}
