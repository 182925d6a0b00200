//! Mud and wounds slow a soldier. The cached speed follows the wounds, but not the mud.

use std::collections::BTreeMap;

use instep::prelude::*;
use instep::space::{Body, Mover};

use super::Plant;
use crate::Soldier;
use crate::kinds::Kinds;

pub(super) const PLANT: Plant = Plant::new(
    "stale-cache",
    "a cached speed follows one of its sources and not the other",
    |builder| {
        builder.derived::<Speeds, _>(Phase::Sense, cache_speeds).system(Phase::Sense, set_speeds);
    },
);

const MUD_STRIPE_METRES: i32 = 8;

/// Each soldier's speed, and the health that it was worked out for.
#[derive(Default)]
struct Speeds(BTreeMap<Id, (u16, Fx)>);

fn cache_speeds(
    mut speeds: Refresh<Speeds>,
    soldiers: Query<(Id, &Soldier, &Body)>,
    kinds: Asset<Kinds>,
) {
    let speed = |(id, soldier, body): (Id, &Soldier, &Body)| {
        let kind = &kinds[soldier.kind];
        let is_muddy = body.at().x.floor() / MUD_STRIPE_METRES % 2 == 1;
        let fresh =
            kind.speed * (10 - i32::from(is_muddy) - i32::from(soldier.health < kind.health)) / 10;
        let cached = speeds.0.get(&id).copied().filter(|&(health, _)| health == soldier.health);
        (id, cached.unwrap_or((soldier.health, fresh)))
    };
    speeds.0 = soldiers.iter().map(speed).collect();
}

fn set_speeds(speeds: Derived<Speeds>, mut movers: Query<(Id, &mut Mover)>) {
    movers.for_each(|(id, mover)| {
        mover.speed = speeds.0.get(&id).map_or(mover.speed, |&(_, speed)| speed)
    });
}
