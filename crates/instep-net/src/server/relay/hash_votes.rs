//! The players' vote on a tick's hash. Nobody wins a tie: it goes to the referee.

use std::collections::BTreeMap;
use std::time::Duration;

use instep_core::{StateHash, Tick};

use crate::protocol::FAULTED;
use crate::server::connection::{Connections, running_players};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Vote {
    Open,
    Agreed(StateHash),
    /// There is no majority, and there will be none in time.
    Undecided {
        /// Whether the players gave different hashes, and not just too few.
        is_split: bool,
    },
}

/// The votes that make a strict majority of at least two.
pub(super) fn majority(voters: usize) -> usize {
    (voters / 2 + 1).max(2)
}

/// Counts the hashes of a tick. `absent` players are expected back after a restart. They count as
/// voters, so that the first players back do not decide alone.
pub(super) fn count(
    now: Duration,
    tick: Tick,
    connections: &Connections,
    absent: usize,
    patience: Duration,
) -> Vote {
    let players = running_players(connections).map(|(_, player)| &player.progress);
    let is_any_caught_up = players.clone().any(|player| player.is_caught_up());
    let voters = players.filter(|player| player.is_caught_up() || !is_any_caught_up);
    let votes = voters.clone().filter_map(|voter| voter.report(tick));
    let Some(opened_at) = votes.clone().map(|(_, at)| at).min() else { return Vote::Open };

    let mut tally = BTreeMap::<StateHash, usize>::new();
    votes.for_each(|(hash, _)| *tally.entry(hash).or_default() += 1);
    let voters = voters.count() + absent;
    let (to_come, is_split) = (voters - tally.values().sum::<usize>(), tally.len() > 1);
    // Only the referee can say which command a fault is due to, however many report it.
    tally.remove(&FAULTED);
    let leader = tally.into_iter().max_by_key(|&(_, votes)| votes);
    match leader.unwrap_or((FAULTED, 0)) {
        (hash, votes) if votes >= majority(voters) => Vote::Agreed(hash),
        (_, votes) if votes + to_come >= majority(voters) && now - opened_at < patience => {
            Vote::Open
        }
        _ => Vote::Undecided { is_split },
    }
}
