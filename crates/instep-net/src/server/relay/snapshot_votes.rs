//! A snapshot from one player, which is trusted once a majority have given its digest.

use std::collections::BTreeMap;
use std::task::Poll;
use std::time::Duration;

use instep_core::{Fingerprint, Snapshot, StateHash, Tick};
use instep_replay::wire::unpack_snapshot;

use super::hash_votes::majority;
use super::referee::Packed;
use crate::Role;
use crate::protocol::Digest;
use crate::server::Link;
use crate::server::background_job::Job;
use crate::server::connection::{Connections, running_players};
use crate::server::snapshot_requests::{SnapshotRequests, Wanted};
use crate::tick_log::TickLog;

/// A player who was asked. Its seat bears the blame, even if the link is gone by then.
#[derive(Clone, Copy)]
struct Voter {
    link: Link,
    role: Role,
    epoch: u32,
    request: u32,
}

enum Supplied {
    Awaited,
    Checking(Job<Option<Packed>>),
    /// It has the right tick and hash, which a forger can arrange.
    Plausible(Packed),
}

struct Round {
    tick: Tick,
    supplier: Voter,
    others: Vec<Voter>,
    supplied: Supplied,
}

/// How a round ended.
pub(super) enum Verdict {
    Trusted(Packed),
    /// The supplier gave nothing, or something false. Another may do better.
    BadSupplier {
        liar: Option<Link>,
    },
    /// The state at this tick is for the referee to find.
    NoMajority(Tick),
}

pub(super) struct SnapshotVotes {
    setup: Fingerprint,
    uses_threads: bool,
    round: Option<Round>,
    /// The last round without a majority: the snapshot, and the digests, with the supplier's first.
    dispute: Option<(Snapshot, Vec<(Voter, Digest)>)>,
    /// How often each seat gave no true snapshot or digest. A new link does not clear it.
    failures: BTreeMap<Role, u32>,
}

impl SnapshotVotes {
    pub(super) fn new(setup: Fingerprint, uses_threads: bool) -> SnapshotVotes {
        SnapshotVotes { setup, uses_threads, round: None, dispute: None, failures: BTreeMap::new() }
    }

    /// The tick of the round that is open.
    pub(super) fn tick(&self) -> Option<Tick> {
        self.round.as_ref().map(|round| round.tick)
    }

    pub(super) fn is_checking(&self) -> bool {
        self.round.as_ref().is_some_and(|round| matches!(round.supplied, Supplied::Checking(_)))
    }

    pub(super) fn failures(&self, role: Role) -> u32 {
        self.failures.get(&role).copied().unwrap_or(0)
    }

    /// The running players, with the likeliest to answer well and soon first.
    pub(super) fn ranked_players(&self, now: Duration, connections: &Connections) -> Vec<Link> {
        let mut players: Vec<_> = running_players(connections).collect();
        players.sort_by_key(|(_, player)| {
            (
                self.failures(player.role),
                player.heartbeat.silence(now).as_secs(),
                !player.progress.is_caught_up(),
                player.heartbeat.round_trip().unwrap_or(Duration::MAX),
            )
        });
        players.into_iter().map(|(link, _)| link).collect()
    }

    /// Asks one player for the state at a tick, and the others for its digest. Says whether there
    /// are enough players for that.
    pub(super) fn open(
        &mut self,
        now: Duration,
        tick: Tick,
        connections: &mut Connections,
        requests: &mut SnapshotRequests,
    ) -> bool {
        let players = self.ranked_players(now, connections);
        let [supplier, others @ ..] = &players[..] else { return false };
        let mut ask = |link: Link, wanted| {
            let peer = connections.get_mut(&link).filter(|_| !others.is_empty())?;
            let (role, epoch) = (peer.role, peer.progress.epoch());
            Some(Voter {
                link,
                role,
                epoch,
                request: requests.send(now, (link, peer), tick, wanted),
            })
        };
        let Some(supplier) = ask(*supplier, Wanted::Snapshot) else { return false };
        let others = others.iter().filter_map(|&link| ask(link, Wanted::Digest)).collect();
        self.round = Some(Round { tick, supplier, others, supplied: Supplied::Awaited });
        true
    }

    /// Ends the open round, and blames nobody.
    pub(super) fn cancel(&mut self, requests: &mut SnapshotRequests) -> Option<Packed> {
        let Round { supplier, others, supplied, .. } = self.round.take()?;
        others.iter().chain([&supplier]).for_each(|voter| drop(requests.close(voter.request)));
        match supplied {
            Supplied::Plausible(packed) => Some(packed),
            _ => None,
        }
    }

    pub(super) fn poll(
        &mut self,
        log: &TickLog,
        connections: &Connections,
        requests: &mut SnapshotRequests,
    ) -> Option<Verdict> {
        let round = self.round.as_mut()?;
        let (tick, supplier) = (round.tick, round.supplier);
        if let Supplied::Awaited = round.supplied {
            // Without the supplier's vote the tick might never get a hash, and an open round keeps
            // the referee from making the keyframe that would give the supplier its vote back.
            let has_lost_vote = connections.get(&supplier.link).is_none_or(|peer| {
                peer.progress.epoch() != supplier.epoch && log.hash(tick).is_none()
            });
            if has_lost_vote || requests.answer(supplier.request) == Poll::Ready(None) {
                return Some(self.reject_supplier(supplier, None, requests));
            }
            let hash = log.hash(tick).filter(|_| requests.answer(supplier.request).is_ready())?;
            let (packed, expected) = (requests.close(supplier.request)?, (tick, hash, self.setup));
            let job = Job::whole(self.uses_threads, move || check(&packed, expected));
            round.supplied = Supplied::Checking(job);
        }
        if let Supplied::Checking(job) = &mut round.supplied {
            match job.poll() {
                Poll::Pending => return None,
                Poll::Ready(Some(Some(packed))) => round.supplied = Supplied::Plausible(packed),
                Poll::Ready(checked) => {
                    let liar = checked.and_then(|_| has_lied(supplier, tick, connections));
                    return Some(self.reject_supplier(supplier, liar, requests));
                }
            }
        }
        self.count_digests(requests)
    }

    fn count_digests(&mut self, requests: &mut SnapshotRequests) -> Option<Verdict> {
        let Some(Round { tick, supplier, others, supplied: Supplied::Plausible(packed) }) =
            &self.round
        else {
            return None;
        };
        let (tick, supplier, needed) = (*tick, *supplier, majority(1 + others.len()));
        let (mut votes, mut silent, mut pending) = (vec![(supplier, packed.digest)], Vec::new(), 0);
        for &voter in others {
            match requests.answer(voter.request).map(|bytes| Digest::try_from(bytes?).ok()) {
                Poll::Ready(Some(digest)) => votes.push((voter, digest)),
                Poll::Ready(None) => silent.push(voter),
                Poll::Pending => pending += 1,
            }
        }
        let backers = |digest: &Digest| votes.iter().filter(|(_, other)| other == digest).count();
        match votes.iter().position(|(_, digest)| backers(digest) >= needed) {
            Some(0) => self.cancel(requests).map(Verdict::Trusted),
            // It need not have lied: a digest also covers the outcome, whose words a patch can change.
            Some(_) => Some(self.reject_supplier(supplier, None, requests)),
            None if pending > 0 => None,
            None => {
                silent.into_iter().for_each(|voter| self.blame(voter));
                self.dispute = self.cancel(requests).map(|packed| (packed.snapshot, votes));
                Some(Verdict::NoMajority(tick))
            }
        }
    }

    /// Blames those whose digest the referee has shown false. Gives the supplier, if it lied.
    pub(super) fn settle_dispute(
        &mut self,
        truth: &Packed,
        connections: &Connections,
    ) -> Option<Link> {
        let tick = truth.keyframe.tick;
        let (supplied, votes) = self.dispute.take().filter(|(state, _)| state.tick() == tick)?;
        let wrong = votes.iter().filter(|(_, digest)| *digest != truth.digest);
        wrong.for_each(|&(voter, _)| self.blame(voter));
        let &(supplier, _) = votes.first().filter(|_| !supplied.has_state_of(&truth.snapshot))?;
        has_lied(supplier, tick, connections)
    }

    fn reject_supplier(
        &mut self,
        supplier: Voter,
        liar: Option<Link>,
        requests: &mut SnapshotRequests,
    ) -> Verdict {
        tracing::info!("{} gave no sound snapshot", supplier.role);
        self.blame(supplier);
        self.cancel(requests);
        Verdict::BadSupplier { liar }
    }

    fn blame(&mut self, voter: Voter) {
        let failures = self.failures.entry(voter.role).or_default();
        *failures = failures.saturating_add(1);
    }
}

/// A supplier whose hash of that tick was wrong too is honestly wrong, and is being repaired.
fn has_lied(supplier: Voter, tick: Tick, connections: &Connections) -> Option<Link> {
    let progress = &connections.get(&supplier.link)?.progress;
    (progress.epoch() == supplier.epoch && progress.verified() >= tick).then_some(supplier.link)
}

fn check(packed: &[u8], expected: (Tick, StateHash, Fingerprint)) -> Option<Packed> {
    let snapshot = unpack_snapshot(packed).ok()?;
    let found = (snapshot.tick(), snapshot.hash(), snapshot.setup_fingerprint());
    // It is packed anew, so that nothing of the supplier's own making is passed on.
    (found == expected).then(|| Packed::of(snapshot))
}
