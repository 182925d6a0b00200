//! A volley shakes one more unit loose. It is meant to be one in all, and is one for each worker.

#![expect(clippy::disallowed_types, clippy::disallowed_methods, reason = "this is the bug")]

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use instep::breakables::Breaker;
use instep::prelude::*;

use super::Plant;
use super::catapult::{bombard, knock_down, volley};
use crate::Wall;

pub(super) const PLANT: Plant = Plant::new(
    "per-worker-batch",
    "knock-on breaks are applied once for each worker's batch",
    |builder| {
        builder.system(Phase::Resolve, bombard).system(Phase::Resolve, knock_on);
    },
);

fn knock_on(mut shaken: Query<Id, With<Wall>>, mut walls: Breaker<Wall>, now: Now) {
    let Some(number) = volley(*now) else { return };
    let batches = Mutex::new(HashMap::new());
    shaken.for_each(|wall| {
        let mut batches = batches.lock().expect("no one panics with it");
        let first: &mut Id = batches.entry(std::thread::current().id()).or_insert(wall);
        *first = wall.min(*first);
    });
    let firsts =
        BTreeSet::from_iter(batches.into_inner().expect("no one panics with it").into_values());
    firsts.into_iter().for_each(|wall| knock_down(&mut walls, wall, number + 1));
}
