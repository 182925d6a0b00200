//! Restores, scenes, odd numbers, and games that are put together wrongly.

use instep_core::{Angle, Fx, Game, Setup, Text, Tone, Vec2, fx};
use instep_orders::{
    AttackMove, Errands, Follow, Formation, Guard, March, Patrol, Stance, Stances, Weapon,
    task_module,
};
use instep_space::{Body, Locomotion, Space, Terrain};

use super::army::*;

/// Every kind of order is under way, and some agents are about to fight.
fn battle() -> Army {
    let map = Terrain::from_fn(48, 40, |cell| cell.x != 22 || (18..21).contains(&cell.y));
    let defender = Recruit { stance: Some(Stance::Defend { leash: 6 }), ..enemy(at(30, 20), 3) };
    let soldier =
        Recruit { brain: Brain::Soldier, health: 4, speed: fx!(0.3), ..recruit(at(14, 20)) };
    let others = Recruit { speed: fx!(0.3), ..recruit(at(8, 8)) };
    let mut army =
        Army::new(&map, [squad(soldier, 6), squad(others, 12), squad(defender, 5)].concat());
    let attack = AttackMove::new(at(40, 20)).via([at(16, 22)]).in_formation(Formation::WEDGE);
    let tower = Body::new(at(26, 30), fx!(1), 1);
    army.step([
        give(1..=9, Kind::AttackMove(attack)),
        give(10..=12, Kind::Patrol(Patrol::new([at(8, 20)]).in_formation(Formation::LINE))),
        give(13..=14, Kind::March(March::new(at(30, 30)).via([at(4, 14), at(15, 4)]))),
        give([15], Kind::Follow(Follow::new(id(13)))),
        give(16..=17, Kind::Guard(Guard::new(id(1)))),
        give([18, 19], Kind::Hold),
    ]);
    army.step([Deed::Post(tower, Weapon::new(fx!(12), 9, 60), Stance::Hold)]);
    army
}

#[test]
fn a_restore_in_any_tick_changes_nothing() {
    let (mut plain, mut restored) = (battle(), battle());
    for tick in 0..330 {
        if tick % 16 == 15 {
            // A prediction that went wrong.
            restored.step([give(
                1..=12,
                Kind::AttackMove(AttackMove::new(at(4, 30)).in_formation(Formation::BOX)),
            )]);
            restored.run(3);
            restored.0.copy_from(&plain.0).unwrap();
        } else {
            restored = Bout(restored.0.restore(&restored.0.snapshot()).unwrap());
        }
        plain.step([]);
        restored.step([]);
        assert_eq!(plain.0.hash(), restored.0.hash(), "tick {tick}");
    }
    assert!(plain.count(1) < 5 && !plain.log().ends.is_empty(), "{}", plain.count(1));
}

#[test]
fn a_scene_shows_the_way_and_the_slots() {
    let mut army = battle();
    army.run(5);
    let scene = army.0.scene_about(id(11));
    assert!(scene.figures().iter().filter(|figure| figure.tone == Tone::Hint).count() > 3);
    let panel = scene.panels().iter().find(|panel| panel.title == "Stance").unwrap();
    assert!(panel.facts.contains(&("point".into(), "1 of 2".into())), "{:?}", panel.facts);
}

#[test]
fn a_forged_formation_is_refused() {
    let mut army = battle();
    army.run(5);
    let mut snapshot = army.0.snapshot();
    snapshot.set(Some(id(24)), "instep.ranks.station.layout.count", "4000000000").unwrap();
    let error = army.0.restore(&snapshot).err().unwrap().to_string();
    assert!(error.contains("more slots than the task has agents"), "{error}");
}

#[test]
fn extreme_numbers_are_no_fault() {
    let far = Vec2::new(Fx::MAX, -Fx::MAX);
    let formations = [
        Formation::BOX.files(0).spacing(-Fx::MAX),
        Formation::LINE.files(u16::MAX).spacing(Fx::MAX),
        Formation::WEDGE.files(1).facing(Angle::HALF_TURN),
    ];
    let mut kinds = vec![
        Kind::March(March::new(far).via([-far])),
        Kind::Patrol(Patrol::new([far, -far]).leash(u16::MAX)),
        Kind::Follow(Follow::new(id(1)).distance(Fx::MAX)),
        Kind::Guard(Guard::new(id(2)).distance(-Fx::MAX).leash(u16::MAX)),
        Kind::Guard(Guard::new(id(9999))),
    ];
    for formation in formations {
        kinds.push(Kind::AttackMove(
            AttackMove::new(at(0, 0)).via([at(9, 9); 3]).in_formation(formation),
        ));
        kinds.push(Kind::Patrol(Patrol::new([]).in_formation(formation)));
    }
    let mut army = battle();
    army.step([Deed::Spawn(Recruit { speed: Fx::MAX, ..recruit(far) })]);
    army.step([Deed::Spawn(Recruit { speed: Fx::DELTA, ..recruit(at(3, 3)) })]);
    for kind in &kinds {
        army.step([give(1..=40, kind.clone()), give([], kind.clone())]);
        army.run(30);
    }
    army.step([give(1..=40, Kind::Stop)]);
    army.run(10);
    assert_eq!(army.log().ends.len(), 6 + 2 * kinds.len() + 1);
}

#[test]
fn a_game_that_lacks_a_part_is_told_which() {
    let map = Text::new("map", open().to_string()).unwrap();
    let base = || Game::<Deed>::builder("wrong");
    let space = || base().module(Locomotion::default()).module(Space::new("map"));
    let games = [
        (space().module(task_module()).module(Stances).module(Errands), "`Errands`"),
        (
            base().module(Space::new("map")).module(task_module()).module(Errands).module(Stances),
            "`Locomotion`",
        ),
    ];
    for (game, advice) in games {
        let started =
            game.build().and_then(|game| game.start(Setup::seeded(1).with_text("map", &map)));
        let error = started.err().unwrap().to_string();
        assert!(error.contains(advice), "{error}");
    }
}
