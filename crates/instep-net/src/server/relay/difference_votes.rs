//! A difference from one player, which is trusted once a majority have given the digest that it
//! leads to. The peer that it repairs checks that it does lead there.

use std::task::Poll;
use std::time::Duration;

use instep_core::Tick;

use super::hash_votes::majority;
use crate::protocol::Digest;
use crate::server::Link;
use crate::server::connection::{Connections, running_players};
use crate::server::snapshot_requests::{SnapshotRequests, Wanted};

pub(crate) struct DifferenceVote {
    tick: Tick,
    supplier: Link,
    /// The request for the difference, which waits for the sums.
    supply: Option<u32>,
    /// The requests to all players. The supplier's has it keep that state until the sums come.
    digests: Vec<u32>,
}

impl DifferenceVote {
    /// Asks the players for their digests. None if the supplier is alone.
    pub(crate) fn open(
        now: Duration,
        (tick, supplier): (Tick, Link),
        connections: &mut Connections,
        requests: &mut SnapshotRequests,
    ) -> Option<DifferenceVote> {
        let players: Vec<Link> = running_players(connections).map(|(link, _)| link).collect();
        if players.len() < 2 {
            return None;
        }
        let ask = |link: Link| {
            Some(requests.send(now, (link, connections.get_mut(&link)?), tick, Wanted::Digest))
        };
        let digests = players.into_iter().filter_map(ask).collect();
        Some(DifferenceVote { tick, supplier, supply: None, digests })
    }

    /// Passes a peer's sums on to the supplier, and gives its answer once that has come.
    pub(crate) fn poll_supplier(
        &mut self,
        now: Duration,
        sums: &[u32],
        connections: &mut Connections,
        requests: &mut SnapshotRequests,
    ) -> Poll<Option<Vec<u8>>> {
        let Some(supplier) = connections.get_mut(&self.supplier) else { return Poll::Ready(None) };
        let request = *self.supply.get_or_insert_with(|| {
            requests.send(now, (self.supplier, supplier), self.tick, Wanted::Difference(sums))
        });
        requests.answer(request).map(drop).map(|()| requests.close(request))
    }

    /// Whether a majority have the supplier's digest.
    pub(crate) fn count(&self, digest: &Digest, requests: &SnapshotRequests) -> Poll<bool> {
        let answers = self.digests.iter().map(|&request| requests.answer(request));
        let backers = answers.clone().filter(|it| *it == Poll::Ready(Some(digest))).count();
        let needed = majority(self.digests.len());
        if backers < needed && backers + answers.filter(Poll::is_pending).count() >= needed {
            return Poll::Pending;
        }
        Poll::Ready(backers >= needed)
    }

    pub(crate) fn close(self, requests: &mut SnapshotRequests) {
        self.digests.into_iter().chain(self.supply).for_each(|it| drop(requests.close(it)));
    }
}
