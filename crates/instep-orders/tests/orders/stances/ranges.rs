//! Weapons that outrange a lookout, towers, and fliers as targets.

use instep_core::{Angle, Fx, Id, fx};
use instep_orders::{AttackMove, Guard, Patrol, Stance, Weapon, WeaponTargets};
use instep_space::{Body, Cell, Footprint, Lookout, Terrain};

use super::army::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Duty {
    Tower,
    /// A tower in a building of its own.
    Keep,
    Stance,
    Hold,
    AttackMove,
    Patrol,
    Guard,
}

const STILL: [Duty; 4] = [Duty::Tower, Duty::Keep, Duty::Stance, Duty::Hold];
const MOVING: [Duty; 3] = [Duty::AttackMove, Duty::Patrol, Duty::Guard];

fn bow(range: i32) -> Weapon {
    Weapon::new(Fx::from_int(range), 6, 18)
}

/// The entity 1 has the duty, at (30, 30). The entity 2 is a friend behind it.
fn on_duty(duty: Duty, weapon: Weapon, map: &Terrain, has_fog: bool) -> Army {
    let mut army = Army::with_fog(map, [], has_fog);
    let first = match duty {
        Duty::Tower | Duty::Keep => {
            Deed::Post(Body::new(at(30, 30), fx!(0.4), 0), weapon, Stance::Hold)
        }
        _ => Deed::Spawn(recruit(at(30, 30))),
    };
    army.step([first, Deed::Spawn(recruit(at(28, 30))), Deed::Add(id(1), Part::Weapon(weapon))]);
    army.step(match duty {
        Duty::Tower => None,
        Duty::Keep => Some(Deed::Add(id(1), Part::Walls(Footprint::new(Cell::new(29, 29), 3, 3)))),
        Duty::Stance => Some(Deed::Add(id(1), Part::Stance(Stance::Hold))),
        Duty::Hold => Some(give([1], Kind::Hold)),
        Duty::AttackMove => Some(give([1], Kind::AttackMove(AttackMove::new(at(120, 30))))),
        Duty::Patrol => Some(give([1], Kind::Patrol(Patrol::new([at(120, 30)])))),
        Duty::Guard => Some(give([1], Kind::Guard(Guard::new(id(2))))),
    });
    army
}

/// Spawns an enemy that no blow kills, and gives its number.
fn meet(army: &mut Army, (x, y): (i32, i32), team: u8) -> u64 {
    army.step([Deed::Spawn(Recruit { team, ..enemy(at(x, y), u16::MAX) })]);
    army.0.iter::<(Id, &Body)>().last().unwrap().0.get()
}

#[test]
fn a_weapon_strikes_as_far_as_its_range_and_no_farther() {
    let cases = grid(&[&STILL[..], &MOVING].concat(), &[(16, 12), (16, 16), (60, 58)], &[()]);
    try_all(&cases, |(duty, (range, metres), ())| {
        let mut army = on_duty(duty, bow(range), &open(), false);
        if STILL.contains(&duty) {
            meet(&mut army, (30, 32 + range), 1);
            require(!army.run_until(30, |army| army.blows(1) > 0), "it strikes out of range")?;
        }
        meet(&mut army, (30 + metres, 30), 1);
        army.run(70);
        let has_stood = army.place(1).is_within(at(30, 30), fx!(1.7));
        require(army.blows(1) == 3 && has_stood, (army.blows(1), army.place(1)))
    });
}

#[test]
fn a_lookout_tells_how_far_off_a_far_enemy_is() {
    let mut army = on_duty(Duty::Hold, bow(40), &open(), false);
    meet(&mut army, (55, 30), 1);
    army.run(9);
    let lookout = army.0.get::<Lookout>(id(1)).unwrap();
    assert_eq!(
        [8, 24, 25].map(|m| lookout.has_rival_within(Fx::from_int(m))),
        [false, false, true]
    );
}

#[test]
fn a_wall_stops_all_but_a_lobbed_weapon() {
    let map = Terrain::from_fn(64, 64, |cell| cell.x != 34);
    try_all(&grid(&STILL, &[36, 42], &[false, true]), |(duty, x, is_lobbed)| {
        let weapon = if is_lobbed { bow(16).lobbed() } else { bow(16) };
        let mut army = on_duty(duty, weapon, &map, false);
        meet(&mut army, (x, 30), 1);
        require(army.run_until(30, |army| army.blows(1) > 0) == is_lobbed, "behind the wall")?;
        meet(&mut army, (30, 45), 1);
        require(army.run_until(30, |army| army.blows(1) > 0), "it overlooks one in the open")
    });
}

#[test]
fn nobody_strikes_an_ally_or_what_fog_hides() {
    try_all(&STILL, |duty| {
        let mut army = on_duty(duty, bow(16), &open(), true);
        army.step([Deed::Ally(0, 2), Deed::Equip(id(2), 4)]);
        meet(&mut army, (27, 32), 2);
        let far_ally = meet(&mut army, (40, 34), 2);
        meet(&mut army, (42, 30), 1);
        require(!army.run_until(40, |army| army.blows(1) > 0), "it strikes blind")?;
        army.step([Deed::Equip(id(far_ally), 8)]);
        require(army.run_until(30, |army| army.blows(1) > 0), "it does not use a spotter")?;
        army.step([Deed::Equip(id(far_ally), 0)]);
        let before = army.blows(1);
        require(!army.run_until(40, |army| army.blows(1) > before), "it goes on in the fog")
    });
}

#[test]
fn a_tower_turns_to_its_enemy_takes_the_next_at_once_and_can_be_told_to_hold_fire() {
    let mut army = on_duty(Duty::Tower, bow(10), &open(), false);
    let [rate, arc] = [fx!(3), fx!(5)].map(Angle::from_degrees);
    army.step([Deed::Add(id(1), Part::Swivel(rate, arc))]);
    army.step([enemy(at(30, 36), 1), enemy(at(30, 38), 1)].map(Deed::Spawn));
    // A quarter turn takes 30 ticks.
    let first = army.until(60, |army| army.count(1) == 1);
    assert!(first.is_some_and(|ticks| ticks > 30), "{first:?}");
    assert_eq!(army.until(60, |army| army.count(1) == 0), Some(24));

    army.step([Deed::Add(id(1), Part::Stance(Stance::Passive))]);
    meet(&mut army, (30, 36), 1);
    assert!(!army.run_until(60, |army| army.blows(1) > 2));
}

#[test]
fn a_walker_with_only_a_weapon_and_a_stance_defends_itself() {
    let mut army = Army::new(&open(), [enemy(at(35, 30), 2)]);
    let (body, sword) = (Body::new(at(30, 30), fx!(0.4), 0), Weapon::new(fx!(0.6), 6, 18));
    army.step([Deed::Post(body, sword, Stance::Defend { leash: 9 }), Deed::Add(id(2), Part::Legs)]);
    army.run(160);
    assert!(army.count(1) == 0 && army.place(2).is_within(at(30, 30), fx!(0.2)));
}

#[test]
fn a_weapon_strikes_only_the_ground_or_the_air_that_it_is_for() {
    use WeaponTargets::{Air, All, Ground};
    // A range, what it is told, and whether its agent flies; whether it strikes a walker, and a flier.
    let weapons = [
        ((1, None, false), [true, false]),
        ((1, None, true), [true, true]),
        ((1, Some(All), false), [true, true]),
        ((2, None, false), [true, true]),
        ((12, Some(Ground), false), [true, false]),
        ((12, Some(Air), false), [false, true]),
    ];
    let duties = [Some(Duty::Tower), Some(Duty::Hold), Some(Duty::Guard), None];
    try_all(&grid(&weapons, &duties, &[false, true]), |((weapon, hits), duty, is_flier)| {
        let (range, targets, flies) = weapon;
        let mut army = on_duty(duty.unwrap_or(Duty::Stance), bow(range), &open(), false);
        let parts = [targets.map(Part::Targets), flies.then_some(Part::Wings)];
        let passive = duty.is_none().then_some(Part::Stance(Stance::Passive));
        army.step(parts.into_iter().chain([passive]).flatten().map(|part| Deed::Add(id(1), part)));
        let target = id(meet(&mut army, (31, 30), 1));
        let wings = is_flier.then_some(Deed::Add(target, Part::Wings));
        army.step(wings.into_iter().chain(duty.is_none().then_some(Deed::Attack(id(1), target))));
        let has_struck = army.run_until(24, |army| army.blows(1) > 0);
        require(has_struck == hits[usize::from(is_flier)], has_struck)?;
        let is_ordered = army.0.get::<instep_task::Orders>(id(1)).and_then(|it| it.ordered());
        require(duty.is_some() || is_ordered.is_some() == has_struck, "it keeps its order")
    });
}

#[test]
fn a_flier_overhead_hides_no_enemy_from_a_swordsman() {
    let mut army = on_duty(Duty::AttackMove, bow(1), &open(), false);
    let flier = meet(&mut army, (33, 31), 1);
    army.step([Deed::Add(id(flier), Part::Wings), Deed::Spawn(enemy(at(33, 24), 1))]);
    assert!(army.run_until(90, |army| army.count(1) == 1) && army.blows(1) == 1);
}

#[test]
fn an_enemy_in_a_building_of_its_own_is_struck_too() {
    let cases =
        [grid(&STILL, &[(16, 47)], &[false, true]), grid(&MOVING, &[(1, 37)], &[false, true])];
    try_all(&cases.concat(), |(duty, (range, x), has_fog)| {
        let mut army = on_duty(duty, bow(range), &open(), has_fog);
        army.step(has_fog.then_some(Deed::Equip(id(1), 20)));
        army.step([Deed::Post(Body::new(at(x, 34), fx!(0.4), 1), bow(0), Stance::Passive)]);
        let keep = army.0.iter::<(Id, &Body)>().last().unwrap().0;
        army.step([Deed::Add(keep, Part::Walls(Footprint::new(Cell::new(x - 2, 32), 5, 5)))]);
        require(army.run_until(120, |army| army.blows(1) > 2), army.place(1))
    });
}

#[test]
fn a_tower_strikes_a_flier_over_its_own_building() {
    let mut army = on_duty(Duty::Keep, bow(16), &open(), false);
    let flier = id(3);
    army.step([Deed::Spawn(enemy(at(31, 30), 2)), Deed::Add(flier, Part::Wings)]);
    assert!(army.run_until(50, |army| army.count(1) == 0));
}

#[test]
fn a_garrison_behind_a_wall_hides_nobody_in_the_open() {
    let map = Terrain::from_fn(64, 64, |cell| cell.x != 34);
    let mut army = on_duty(Duty::Hold, bow(20), &map, false);
    army.step(
        squad(enemy(at(40, 30), 1), 64).into_iter().chain([enemy(at(30, 49), 1)]).map(Deed::Spawn),
    );
    assert!(army.run_until(24, |army| army.count(1) == 64));
}
