//! Soldiers with new orders wait for a route, eight a tick, and run once they have it. The queue is
//! kept as derived data, so a restore loses those who were waiting.

use std::collections::{BTreeSet, VecDeque};

use instep::prelude::*;
use instep::space::Mover;

use super::Plant;
use crate::kinds::Kinds;
use crate::{Soldier, Squad};

pub(super) const PLANT: Plant =
    Plant::new("unsaved-queue", "work in flight is kept as derived data", |builder| {
        builder
            .derived::<Requests, _>(Phase::Sense, queue_requests)
            .system(Phase::Sense, serve_requests);
    });

const SERVED_A_TICK: usize = 8;

#[derive(Default)]
struct Requests {
    /// The orders that there were a tick ago; none before the first refresh.
    known: Option<BTreeSet<Id>>,
    waiting: VecDeque<Id>,
    served: Vec<Id>,
}

fn queue_requests(mut requests: Refresh<Requests>, squads: Query<&Squad>) {
    let Requests { known, waiting, served } = &mut *requests;
    let is_new = |squad: &&Squad| {
        squad.task.zip(known.as_ref()).is_some_and(|(task, known)| !known.contains(&task))
    };
    waiting.extend(squads.iter().filter(is_new).flat_map(|squad| &squad.members));
    *known = Some(squads.iter().filter_map(|squad| squad.task).collect());
    *served = waiting.drain(..waiting.len().min(SERVED_A_TICK)).collect();
}

fn serve_requests(
    requests: Derived<Requests>,
    mut soldiers: Query<(&Soldier, &mut Mover)>,
    kinds: Asset<Kinds>,
) {
    for &id in &requests.served {
        if let Some((soldier, mover)) = soldiers.get_mut(id) {
            mover.speed = kinds[soldier.kind].speed * fx!(1.25);
        }
    }
}
