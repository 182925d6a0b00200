//! Pushes in a match with fliers, which push only each other.

use foldhash::HashSet;
use instep_core::{Asset, Derived, Id, Query, Refresh, Workers};

use super::Pushes;
use crate::{Crowd, MoverClass, Surfaces};

pub(crate) fn solve_layers(
    mut pushes: Refresh<'_, Pushes>,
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
    let flies = || Vec::from_iter(crowd.members.ids.iter().map(|id| fliers.contains(id)));
    pushes.solve(&crowd, &if fliers.is_empty() { Vec::new() } else { flies() }, workers);
}
