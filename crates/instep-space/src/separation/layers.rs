//! Pushes in a match with fliers, which push only each other.

use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashSet;
use instep_core::{Asset, Derived, Id, Query, Refresh, Workers};

use super::Pushes;
use crate::crowd::{Columns, Members};
use crate::{Crowd, MoverClass, Surfaces};

/// A layer's bodies are indexed in jobs of this many.
const JOB_ROWS: usize = 4096;

/// The bodies that are at one height, with an index of their own.
#[derive(Default)]
struct Layer {
    members: Members,
    /// Where each is in the whole crowd.
    slots: Vec<usize>,
    crowd: Crowd,
    pushes: Pushes,
}

/// The ground and the air. While nobody flies, there are none.
#[derive(Default)]
pub(crate) struct Layers(Vec<Layer>);

pub(crate) fn solve_layers(
    mut layers: Refresh<'_, Layers>,
    (crowd, surfaces): (Derived<'_, Crowd>, Asset<'_, Surfaces>),
    mut classes: Query<'_, &MoverClass>,
    workers: Workers<'_>,
) {
    let mut fliers = HashSet::<Id>::default();
    for chunk in classes.chunks() {
        let (ids, classes) = chunk.into_columns();
        let flying = ids.iter().zip(classes).filter(|(_, class)| surfaces.flies(class));
        fliers.extend(flying.map(|(&id, _)| id));
    }
    if fliers.is_empty() {
        return layers.0.clear();
    }
    layers.0.resize_with(2, Layer::default);
    for Layer { members, slots, .. } in &mut layers.0 {
        members.ids.clear();
        members.bodies.clear();
        slots.clear();
    }
    for (slot, (&id, &body)) in crowd.members.ids.iter().zip(&crowd.members.bodies).enumerate() {
        let Layer { members, slots, .. } = &mut layers.0[usize::from(fliers.contains(&id))];
        members.ids.push(id);
        members.bodies.push(body);
        slots.push(slot);
    }
    for layer in &mut layers.0 {
        let Members { ids, bodies } = &layer.members;
        let jobs: Vec<Columns<'_>> = ids.chunks(JOB_ROWS).zip(bodies.chunks(JOB_ROWS)).collect();
        layer.crowd.index(&jobs, crowd.limits, workers);
        layer.crowd.meter = crowd.meter.clone();
        layer.pushes.solve(&layer.crowd, workers);
    }
}

pub(crate) fn gather_pushes(
    mut pushes: Refresh<'_, Pushes>,
    (crowd, layers): (Derived<'_, Crowd>, Derived<'_, Layers>),
    workers: Workers<'_>,
) {
    if layers.0.is_empty() {
        return pushes.solve(&crowd, workers);
    }
    pushes.0.resize_with(crowd.members.ids.len(), AtomicU64::default);
    for layer in &layers.0 {
        for (&slot, push) in layer.slots.iter().zip(&layer.pushes.0) {
            *pushes.0[slot].get_mut() = push.load(Ordering::Relaxed);
        }
    }
}
