//! Lightning strikes the healthiest soldier. Of those that are equal, it takes the lowest address.

#![expect(clippy::disallowed_methods, reason = "this is the bug")]

use instep::prelude::*;

use super::{Plant, graze};
use crate::Soldier;

pub(super) const PLANT: Plant =
    Plant::new("address-tie", "a tie is broken by a component's address", |builder| {
        builder.system(Phase::Resolve, strike_healthiest);
    });

fn strike_healthiest(mut soldiers: Query<&mut Soldier>) {
    let rank = |soldier: &Soldier| (u16::MAX - soldier.health, std::ptr::from_ref(soldier).addr());
    if let Some(soldier) = soldiers.iter_mut().min_by_key(|soldier| rank(soldier)) {
        graze(soldier, 1);
    }
}
