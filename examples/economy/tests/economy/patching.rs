//! Old replays and saves go on working after a patch.

use std::io::Cursor;

use economy::commands::Command;
use economy::rules;
use economy::v1::Shot;
use economy::weapons::{Armed, WeaponKind};
use instep::orders::Weapon;
use instep::physics::Projectile;
use instep::prelude::*;
use instep::replay::{Playback, Replay};
use instep::space::Body;
use instep::vision::Sight;
use instep::{Error, Table};

use crate::{bots, start};

/// Keep a replay from each of your releases, and a patch that changes old matches fails here.
#[test]
fn a_released_replay_still_verifies() {
    let verifier = instep::replay::Verifier::new(&economy::rules::game().unwrap());
    let found = verifier.verify(&include_bytes!("../released.replay")[..]);
    assert_eq!(found.verdict(), instep::replay::Verdict::Verified, "{:?}", found.error);
}

fn weapons(view: &View) -> Vec<&str> {
    let table = view.asset::<Table<WeaponKind>>();
    view.iter::<&Armed>().map(|armed| table.name(armed.weapon)).collect()
}

/// Upgrades to the built-in scenario with these of its weapons, in this order.
fn upgrade(old: &Sim<Command>, rows: &[usize]) -> Result<Sim<Command>, Error> {
    let parts = Vec::from_iter(include_str!("../../assets/scenario.toml").split("[[weapon]]"));
    let kept = String::from_iter(rows.iter().flat_map(|&row| ["[[weapon]]", parts[1 + row]]));
    let scenario = Text::new("scenario.toml", format!("{}{kept}", parts[0]))?;
    rules::game()?.upgrade(&old.snapshot(), rules::setup(1)?.with_text("scenario.toml", &scenario))
}

#[test]
fn soldiers_keep_their_weapons_when_the_table_is_reordered_and_a_dropped_one_is_refused() {
    let mut sim = start(1);
    while !["bow", "crossbow"].iter().all(|name| weapons(&sim).contains(name)) {
        sim.step(&bots(&sim)).unwrap();
        assert!(sim.outcome().is_none());
    }
    assert_eq!(weapons(&upgrade(&sim, &[1, 0]).unwrap()), weapons(&sim));
    let refusal = upgrade(&sim, &[0]).unwrap_err().to_string();
    assert!(refusal.contains("`crossbow`"), "{refusal}");
}

#[test]
fn the_soldiers_of_a_released_save_are_armed_after_an_upgrade() {
    let replay = Replay::open(Cursor::new(include_bytes!("../released.replay"))).unwrap();
    let old = Playback::at(&rules::game().unwrap(), replay, Tick::new(1500)).unwrap();
    assert!(old.count::<Weapon>() > 0 && weapons(&old).is_empty());
    let mut new = upgrade(&old, &[0, 1]).unwrap();
    new.step(&[]).unwrap();
    assert_eq!(new.count::<Armed>(), new.count::<Weapon>());
}

#[test]
fn a_released_save_gains_sight_and_keeps_its_shots_in_the_air() {
    let replay = Replay::open(Cursor::new(include_bytes!("../released.replay"))).unwrap();
    let first = Playback::at(&rules::game().unwrap(), replay, Tick::new(0)).unwrap();
    let mut old = rules::game().unwrap().restore(&first.snapshot()).unwrap();
    while old.count::<Shot>() == 0 {
        assert!(old.step(&bots(&old)).unwrap().tick < Tick::new(2400));
    }
    let mut new = upgrade(&old, &[0, 1]).unwrap();
    assert_eq!((new.count::<Shot>(), new.count::<Projectile>()), (0, old.count::<Shot>()));
    new.step(&[]).unwrap();
    let survivors = Vec::from_iter(old.iter::<(Id, &Body)>().filter(|&(id, _)| new.contains(id)));
    assert!(survivors.len() > 6 && survivors.iter().all(|&(id, _)| new.get::<Sight>(id).is_some()));
}
