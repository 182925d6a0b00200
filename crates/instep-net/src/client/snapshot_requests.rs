//! Answering the server's requests for a snapshot or its digest.

use instep_core::{Snapshot, Tick};
use instep_replay::wire::pack_snapshot;

use super::verified::Verified;
use crate::outbox::Outbox;
use crate::protocol::{Parcel, ToServer, digest};

struct Request {
    ask: u32,
    tick: Tick,
    is_for_digest: bool,
}

#[derive(Default)]
pub(super) struct SnapshotRequests {
    open: Vec<Request>,
    /// The request for this side of a desync.
    for_evidence: Option<u32>,
}

impl SnapshotRequests {
    pub(super) fn len(&self) -> usize {
        self.open.len()
    }

    pub(super) fn push(&mut self, ask: u32, tick: Tick, is_for_digest: bool) {
        self.open.push(Request { ask, tick, is_for_digest });
    }

    pub(super) fn set_for_evidence(&mut self, ask: Option<u32>) {
        self.for_evidence = ask;
    }

    pub(super) fn answer_for_evidence(&mut self, state: Option<&Snapshot>, outbox: &mut Outbox) {
        if let Some(ask) = self.for_evidence.take() {
            answer(outbox, ask, state, false);
        }
    }

    /// Answers those whose tick has been reached, or will not be.
    pub(super) fn answer(&mut self, verified: &Verified, is_running: bool, outbox: &mut Outbox) {
        let now = verified.peer().tick();
        let is_ripe = |request: &mut Request| request.tick <= now || !is_running;
        for Request { ask, tick, is_for_digest } in self.open.extract_if(.., is_ripe) {
            let kept = verified.kept_at_or_after(tick).filter(|state| state.tick() == tick);
            let is_present = kept.is_none() && tick == now && is_running;
            let present = is_present.then(|| verified.peer().snapshot());
            answer(outbox, ask, kept.or(present.as_ref()), is_for_digest);
        }
    }
}

fn answer(outbox: &mut Outbox, ask: u32, state: Option<&Snapshot>, is_for_digest: bool) {
    match state {
        None => outbox.push(&ToServer::Lack { ask }),
        Some(state) if is_for_digest => {
            outbox.push(&ToServer::Digest { ask, digest: digest(state) });
        }
        Some(state) => outbox.push_parcel(Parcel::Answer { ask }, pack_snapshot(state).into()),
    }
}
