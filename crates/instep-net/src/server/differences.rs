//! Repairs by difference: from a peer's sums to the parts that it lacks.
//!
//! Both sides use the state of the first wrong tick, so the fault has had no time to spread. Whatever
//! goes wrong on the way, the peer gets a whole snapshot instead. So false sums harm only their sender.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::task::Poll;
use std::time::Duration;

use instep_core::{Snapshot, Tick};

use super::background_job::Job;
use super::connection::Connections;
use super::history::Rebuild;
use super::relay::DifferenceVote;
use super::snapshot_requests::SnapshotRequests;
use super::{Link, ServerConfig};
use crate::difference::Difference;
use crate::protocol::Digest;

/// Where the right state of the first wrong tick comes from.
pub(super) enum Source {
    Known(Arc<Snapshot>),
    History(Rebuild),
    Players(DifferenceVote),
}

/// What the rest of the server must act on.
pub(super) enum Finding {
    /// The right state of a tick, for the evidence.
    State(Arc<Snapshot>),
    /// Its digest, by a majority of a relay's players.
    Digest(Tick, Digest),
    /// The difference to send to a peer.
    Ready(Link, Tick, Arc<[u8]>),
    /// The peer will not be repaired by difference at this tick. With the request for its evidence.
    Failed(Link, (Tick, Option<u32>)),
}

type Packed = (Digest, Arc<[u8]>);

enum Stage {
    /// It waits for the sums, for its source, or for its turn.
    Waiting,
    Rebuilding(Job<Option<Snapshot>>),
    Packing(Job<Option<Packed>>),
    /// In a relay, it waits for the players' digests.
    Packed(Packed),
    Sent,
    Failed,
}

struct Attempt {
    tick: Tick,
    /// The peer's, for as long as nothing else has been done about its state.
    epoch: u32,
    began_at: Duration,
    /// The request for the peer's side of the evidence, which it answers last.
    evidence: Option<u32>,
    sums: Option<Vec<u32>>,
    /// None once the difference is sent.
    source: Option<Source>,
    stage: Stage,
}

#[derive(Default)]
pub(super) struct Differences {
    attempts: BTreeMap<Link, Attempt>,
    /// The last state that was rebuilt. Peers that share a fault go wrong in the same tick.
    rebuilt: Weak<Snapshot>,
}

impl Differences {
    /// Whether a background job is running. One runs at a time, which bounds their memory.
    pub(super) fn is_busy(&self) -> bool {
        let has_job = |it: &Attempt| matches!(it.stage, Stage::Rebuilding(_) | Stage::Packing(_));
        self.attempts.values().any(has_job)
    }

    /// The oldest tick that the log must keep for them.
    pub(super) fn oldest_needed(&self) -> Option<Tick> {
        self.attempts.values().map(|attempt| attempt.tick).min()
    }

    pub(super) fn open(
        &mut self,
        now: Duration,
        (link, epoch): (Link, u32),
        (tick, evidence): (Tick, Option<u32>),
        source: Source,
    ) {
        let (source, stage) = (Some(source), Stage::Waiting);
        let attempt = Attempt { tick, epoch, began_at: now, evidence, sums: None, source, stage };
        self.attempts.insert(link, attempt);
    }

    /// A peer with no sums no longer has the state of that tick.
    pub(super) fn take_sums(&mut self, link: Link, tick: Tick, sums: Vec<u32>) {
        let is_awaited = |it: &&mut Attempt| it.tick == tick && it.sums.is_none();
        if let Some(attempt) = self.attempts.get_mut(&link).filter(is_awaited) {
            if sums.is_empty() {
                attempt.stage = Stage::Failed;
            }
            attempt.sums = Some(sums);
        }
    }

    /// Takes a peer's word that its difference did not give the right digest.
    pub(super) fn take_unfit(&mut self, link: Link) {
        self.attempts.entry(link).and_modify(|attempt| attempt.stage = Stage::Failed);
    }

    /// Ends a peer's attempt. Says whether it had been sent its difference.
    pub(super) fn close(&mut self, link: Link, requests: &mut SnapshotRequests) -> bool {
        let Some(mut attempt) = self.attempts.remove(&link) else { return false };
        attempt.release_source(requests);
        matches!(attempt.stage, Stage::Sent)
    }

    pub(super) fn tend(
        &mut self,
        now: Duration,
        (connections, requests): (&mut Connections, &mut SnapshotRequests),
        config: &ServerConfig,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for link in self.attempts.keys().copied().collect::<Vec<_>>() {
            let is_its_turn = !self.is_busy();
            let Some(attempt) = self.attempts.get_mut(&link) else { continue };
            attempt.evidence.iter().for_each(|&request| requests.postpone(now, request));
            let is_late =
                attempt.source.is_some() && now - attempt.began_at > config.limits.silence;
            let epoch = connections.get(&link).map(|peer| peer.progress.epoch());
            if is_late || epoch != Some(attempt.epoch) {
                attempt.stage = Stage::Failed;
            }
            if let Some(state) = self.rebuilt.upgrade().filter(|it| it.tick() == attempt.tick)
                && let (Stage::Waiting, Some(Source::History(_))) =
                    (&attempt.stage, &attempt.source)
            {
                findings.push(attempt.know(state));
            }
            if is_its_turn {
                attempt.start_job(now, (connections, requests), config.uses_threads);
            }
            if let Some(state) = attempt.poll_job() {
                self.rebuilt = Arc::downgrade(&state);
                findings.push(attempt.know(state));
                attempt.start_job(now, (connections, requests), config.uses_threads);
            }
            findings.extend(attempt.release(link, requests));
            if let Stage::Failed = attempt.stage {
                findings.push(Finding::Failed(link, (attempt.tick, attempt.evidence)));
                self.close(link, requests);
            }
        }
        findings
    }
}

impl Attempt {
    fn know(&mut self, state: Arc<Snapshot>) -> Finding {
        self.source = Some(Source::Known(Arc::clone(&state)));
        Finding::State(state)
    }

    fn start_job(
        &mut self,
        now: Duration,
        (connections, requests): (&mut Connections, &mut SnapshotRequests),
        uses_threads: bool,
    ) {
        let (Stage::Waiting, Some(source)) = (&self.stage, &mut self.source) else { return };
        let pack = |difference: Difference| (difference.digest, difference.pack().into());
        self.stage = match (source, &self.sums) {
            (Source::History(rebuild), _) => Stage::Rebuilding(rebuild.clone().start(uses_threads)),
            (_, None) => return,
            (Source::Known(state), Some(sums)) => {
                let (state, sums) = (Arc::clone(state), sums.clone());
                let work = move || Difference::from_sums(&state, &sums).map(pack);
                Stage::Packing(Job::whole(uses_threads, work))
            }
            (Source::Players(vote), Some(sums)) => {
                let answer = vote.poll_supplier(now, sums, connections, requests);
                let Poll::Ready(supplied) = answer else { return };
                // It is packed anew, so that the peer is sent nothing that does not parse.
                let work = move || Difference::unpack(&supplied?).map(pack);
                Stage::Packing(Job::whole(uses_threads, work))
            }
        };
    }

    /// Gives the right state, if that is what the job has just made.
    fn poll_job(&mut self) -> Option<Arc<Snapshot>> {
        match &mut self.stage {
            Stage::Rebuilding(job) => {
                let Poll::Ready(state) = job.poll().map(Option::flatten) else { return None };
                self.stage = if state.is_some() { Stage::Waiting } else { Stage::Failed };
                state.map(Arc::new)
            }
            Stage::Packing(job) => {
                let Poll::Ready(packed) = job.poll().map(Option::flatten) else { return None };
                self.stage = packed.map_or(Stage::Failed, Stage::Packed);
                None
            }
            _ => None,
        }
    }

    /// Gives up a packed difference for sending, once it can be trusted.
    fn release(&mut self, link: Link, requests: &mut SnapshotRequests) -> Vec<Finding> {
        let Stage::Packed((digest, packed)) = &self.stage else { return Vec::new() };
        let mut findings = Vec::new();
        if let Some(Source::Players(vote)) = &self.source {
            match vote.count(digest, requests) {
                Poll::Ready(true) => findings.push(Finding::Digest(self.tick, *digest)),
                Poll::Ready(false) => {
                    self.stage = Stage::Failed;
                    return findings;
                }
                Poll::Pending => return findings,
            }
        }
        findings.push(Finding::Ready(link, self.tick, Arc::clone(packed)));
        self.stage = Stage::Sent;
        self.release_source(requests);
        findings
    }

    fn release_source(&mut self, requests: &mut SnapshotRequests) {
        if let Some(Source::Players(vote)) = self.source.take() {
            vote.close(requests);
        }
    }
}
