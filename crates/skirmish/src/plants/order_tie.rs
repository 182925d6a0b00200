//! A tower shoots the nearest attacker, by whole metres. Of two that are equally near, the one that
//! the fast path meets first stays the target.

#![expect(clippy::disallowed_types, reason = "this is the bug")]

use std::sync::atomic::{AtomicU64, Ordering};

use instep::prelude::*;
use instep::space::Body;

use super::{Plant, graze};
use crate::{Keep, Soldier};

pub(super) const PLANT: Plant =
    Plant::new("order-tie", "storage order breaks a tie, through an atomic", |builder| {
        builder.system(Phase::Resolve, shoot_nearest);
    });

fn shoot_nearest(keeps: Query<&Keep>, mut soldiers: Query<(Id, &Body, &mut Soldier)>) {
    let Some(keep) = keeps.iter().next() else { return };
    let (least, target) = (AtomicU64::new(u64::MAX), AtomicU64::new(0));
    soldiers.for_each(|(id, body, _)| {
        let metres = (body.at() - keep.centre).length().floor() as u64;
        if body.team != keep.owner && metres < least.fetch_min(metres, Ordering::Relaxed) {
            target.store(id.get(), Ordering::Relaxed);
        }
    });
    if let Some((.., soldier)) = Id::new(target.into_inner()).and_then(|id| soldiers.get_mut(id)) {
        graze(soldier, 1);
    }
}
