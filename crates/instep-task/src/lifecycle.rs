//! The systems that start and end tasks.

use instep_core::{Emit, Id, Leaving, Query, SingleMut, With};

use crate::assignment::Assignments;
use crate::dispatch::{CallQueue, QueueCalls};
use crate::notice::Started;
use crate::request::{Request, Requests};
use crate::{Orders, Reason};

/// Releases the agents whose `Orders` the game has removed or replaced.
pub(crate) fn release_unordered(
    mut assignments: Assignments<'_>,
    holders: Query<'_, Id, With<Orders>>,
) {
    if !assignments.is_balanced() {
        assignments.reconcile(holders.iter());
    }
}

/// The one point at which starts and cancels take effect.
pub(crate) fn apply_requests(
    mut assignments: Assignments<'_>,
    mut requests: SingleMut<'_, Requests>,
    (mut started, mut queue_calls): (Emit<'_, Started>, Emit<'_, QueueCalls>),
) {
    for request in requests.0.drain(..) {
        if let Request::Start { task, .. } = request
            && let Some((id, task)) = assignments.tasks.get_mut(task)
        {
            started.send_from(id, Started { template: task.template, kind: task.kind });
        }
        assignments.apply(request);
    }
    assignments.expired().into_iter().for_each(|request| assignments.apply(request));
    queue_calls.send(QueueCalls);
}

/// Takes agents that are about to be despawned off their tasks, and frees the agents of a task
/// that the game despawns.
pub(crate) fn release_despawned(
    leaving: Leaving<'_>,
    mut assignments: Assignments<'_>,
    mut queue: SingleMut<'_, CallQueue>,
) {
    for id in leaving.iter() {
        assignments.remove_agent(id);
        assignments.end(id, Reason::Cancelled);
        if let Some((_, task)) = assignments.tasks.get_mut(id) {
            queue.orphan(id, task);
        }
    }
}
