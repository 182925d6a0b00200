//! A soldier slows down beside a wounded comrade. It reads that from a table that the other workers
//! are writing.

#![expect(clippy::disallowed_types, reason = "this is the bug")]

use std::collections::BTreeMap;
use std::sync::Mutex;

use instep::prelude::*;
use instep::space::Mover;

use super::Plant;
use crate::Soldier;
use crate::kinds::Kinds;

pub(super) const PLANT: Plant =
    Plant::new("racy-read", "the fast path reads what other workers are writing", |builder| {
        builder.system(Phase::Sense, keep_step);
    });

fn keep_step(mut soldiers: Query<(&Soldier, &mut Mover)>, kinds: Asset<Kinds>) {
    let is_last_wounded = Mutex::new(BTreeMap::new());
    soldiers.for_each(|(soldier, mover)| {
        let kind = &kinds[soldier.kind];
        let mut by_squad = is_last_wounded.lock().expect("no one panics with it");
        let is_held_up = by_squad.insert(soldier.squad, soldier.health < kind.health) == Some(true);
        mover.speed = if is_held_up { kind.speed * fx!(0.9) } else { kind.speed };
    });
}
