//! Answering a relay's requests for a snapshot, its digest, or its difference from another peer's.

use instep_core::Tick;
use instep_replay::wire::pack_snapshot;

use super::repair::answer;
use super::verified::Verified;
use crate::difference::Difference;
use crate::outbox::Outbox;
use crate::protocol::{ToServer, digest};

pub(super) enum Wanted {
    Snapshot,
    Digest,
    /// The parts that do not have these sums.
    Difference(Vec<u32>),
}

struct Request {
    ask: u32,
    tick: Tick,
    wanted: Wanted,
}

#[derive(Default)]
pub(super) struct SnapshotRequests(Vec<Request>);

impl SnapshotRequests {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn push(&mut self, ask: u32, tick: Tick, wanted: Wanted) {
        self.0.push(Request { ask, tick, wanted });
    }

    /// Answers those whose tick has been reached, or will not be.
    pub(super) fn answer(&mut self, verified: &Verified, is_running: bool, outbox: &mut Outbox) {
        let now = verified.peer().tick();
        let is_ripe = |request: &mut Request| request.tick <= now || !is_running;
        for Request { ask, tick, wanted } in self.0.extract_if(.., is_ripe) {
            let kept = verified.kept_at_or_after(tick).filter(|state| state.tick() == tick);
            let is_present = kept.is_none() && tick == now && is_running;
            let present = is_present.then(|| verified.peer().snapshot());
            match (kept.or(present.as_ref()), wanted) {
                (None, _) => answer(ask, None, outbox),
                (Some(state), Wanted::Snapshot) => answer(ask, Some(pack_snapshot(state)), outbox),
                (Some(state), Wanted::Digest) => {
                    outbox.push(&ToServer::Digest { ask, digest: digest(state) });
                }
                (Some(state), Wanted::Difference(sums)) => {
                    answer(ask, Difference::from_sums(state, &sums).map(|it| it.pack()), outbox);
                }
            }
        }
    }
}
