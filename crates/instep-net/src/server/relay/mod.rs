//! How a server that does not simulate finds each tick's hash, snapshots and the outcome. It asks
//! the players, and where they lack a strict majority of at least two, its referee.

mod difference_votes;
mod hash_votes;
mod referee;
mod snapshot_votes;

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

pub(super) use difference_votes::DifferenceVote;
use hash_votes::Vote;
use instep_core::{Error, Outcome, Snapshot, StateHash, Tick, View};
use referee::{Packed, Referee, Ruling};
use snapshot_votes::{SnapshotVotes, Verdict};

use super::connection::{Connections, running_players};
use super::simulator::Culprit;
use super::snapshot_requests::SnapshotRequests;
use super::{Link, ServerConfig};
use crate::sim_factory::SimFactory;
use crate::tick_log::{KEYFRAME_TICKS, TickLog};

/// A keyframe is due when the ticks since the last take this part of their limit.
const CATCH_UP_PARTS: u64 = 4;
/// With two players, one desync or lost link leaves no majority. So a keyframe is taken this often,
/// which is then as far as the referee has to catch up.
const DUEL_KEYFRAME_TICKS: u32 = 1200;
/// After this many suppliers have failed in a row, the referee makes the keyframe.
const MAX_BAD_SUPPLIERS: u32 = 3;

/// What the rest of the server must act on. The log has been brought up to date.
pub(super) enum Finding {
    /// A trusted state, which is in the log as a keyframe.
    Keyframe(Snapshot),
    /// The referee has voided commands in a tick that peers may have been sent.
    Voided(Tick, Vec<Culprit>),
    FalseSnapshot(Link),
    /// The players gave different hashes for this tick, and none had a majority.
    Tie(Tick),
    /// A majority's hash of this tick was wrong.
    WrongMajority(Tick),
    Fault(Error),
}

pub(super) struct Relay {
    referee: Referee,
    snapshots: SnapshotVotes,
    /// The last tick that the vote could not decide.
    undecided: Option<Tick>,
    /// Once a majority has been shown wrong, the referee decides everything.
    trusts_players: bool,
    /// The tick whose state the referee is to give.
    refereed_state: Option<Tick>,
    /// The last tick before a dispute whose state the players were asked for.
    shortcut: Option<Tick>,
    /// The state that the referee has just shown a peer to have wrong, until that peer is checked.
    disputed: Option<Arc<Snapshot>>,
    bad_suppliers: u32,
    supplied_at: Option<Tick>,
    /// The latest tick at which a player says that the game had its outcome.
    decided_at: Option<Tick>,
    outcome: Option<Outcome>,
    findings: Vec<Finding>,
}

impl Relay {
    pub(super) fn new(view: &View, factory: SimFactory, uses_threads: bool) -> Relay {
        Relay {
            referee: Referee::new(factory, uses_threads),
            snapshots: SnapshotVotes::new(view.setup().fingerprint(), uses_threads),
            undecided: None,
            trusts_players: true,
            refereed_state: None,
            shortcut: None,
            disputed: None,
            bad_suppliers: 0,
            supplied_at: None,
            decided_at: None,
            outcome: view.outcome().cloned(),
            findings: Vec::new(),
        }
    }

    pub(super) fn outcome(&self) -> Option<&Outcome> {
        self.outcome.as_ref()
    }

    pub(super) fn refereed_ticks(&self) -> u64 {
        self.referee.ticks_run()
    }

    /// Whether a background job is running.
    pub(super) fn is_busy(&self) -> bool {
        self.referee.is_busy() || self.snapshots.is_checking()
    }

    /// Whether a player's word of an outcome is yet to be checked against a trusted state.
    pub(super) fn awaits_outcome(&self, log: &TickLog) -> bool {
        self.outcome.is_none() && self.decided_at > Some(log.newest_keyframe().tick)
    }

    /// The tick of the keyframe that it is getting.
    pub(super) fn awaited_keyframe(&self) -> Option<Tick> {
        self.snapshots.tick().or(self.refereed_state)
    }

    /// The oldest tick that the log must keep for it.
    pub(super) fn oldest_needed(&self) -> Option<Tick> {
        self.awaited_keyframe().into_iter().chain(self.referee.batch_start()).min()
    }

    /// Frees the referee's Sim and thread.
    pub(super) fn stop(&mut self) {
        self.referee.stop();
    }

    /// Whether it got a keyframe so lately that a spectator should make do with that one.
    pub(super) fn has_recent_keyframe(&self, head: Tick) -> bool {
        self.supplied_at.is_some_and(|tick| head.since(tick) < KEYFRAME_TICKS)
    }

    pub(super) fn disputed_state(&self, tick: Tick) -> Option<Arc<Snapshot>> {
        self.disputed.clone().filter(|state| state.tick() == tick)
    }

    /// The players who have the right hash at a tick, with the likeliest to answer well first.
    fn agreeing(
        &self,
        now: Duration,
        (tick, hash): (Tick, StateHash),
        connections: &Connections,
    ) -> impl Iterator<Item = Link> {
        let agrees = move |link: &Link| {
            let progress = &connections[link].progress;
            progress.verified() >= tick || progress.report(tick).is_some_and(|(own, _)| own == hash)
        };
        self.snapshots.ranked_players(now, connections).into_iter().filter(agrees)
    }

    /// A player to ask for the right state at a tick, for evidence.
    pub(super) fn witness(
        &self,
        now: Duration,
        right: (Tick, StateHash),
        connections: &Connections,
    ) -> Option<Link> {
        // Of those with the best record the last, since the first is about to supply the repair.
        let players = self.agreeing(now, right, connections);
        players.take(3).max_by_key(|link| Reverse(self.snapshots.failures(connections[link].role)))
    }

    /// Starts on getting the players' difference from a wrong state at a tick, if they can be believed.
    pub(super) fn open_difference_vote(
        &self,
        now: Duration,
        right: (Tick, StateHash),
        (connections, requests): (&mut Connections, &mut SnapshotRequests),
    ) -> Option<DifferenceVote> {
        let supplier = self.agreeing(now, right, connections).next();
        let supplier = supplier.filter(|_| self.trusts_players)?;
        DifferenceVote::open(now, (right.0, supplier), connections, requests)
    }

    /// Notes who has an outcome, and counts the votes on the first tick that has no hash. Says
    /// whether that gave it one.
    pub(super) fn count_votes(
        &mut self,
        now: Duration,
        log: &mut TickLog,
        connections: &Connections,
        absent: usize,
        patience: Duration,
    ) -> bool {
        let claims = running_players(connections)
            .map(|(_, player)| player.progress.confirmed(player.progress.claims.decided_at));
        self.decided_at = claims.fold(self.decided_at, Option::max);
        let tick = log.agreed() + 1;
        if self.undecided == Some(tick) {
            return false;
        }
        match hash_votes::count(now, tick, connections, absent, patience) {
            Vote::Open => return false,
            Vote::Agreed(hash) if self.trusts_players => {
                log.settle(hash);
                return true;
            }
            Vote::Undecided { is_split: true } => self.findings.push(Finding::Tie(tick)),
            Vote::Agreed(_) | Vote::Undecided { .. } => {}
        }
        self.undecided = Some(tick);
        false
    }

    /// Has the referee decide the ticks that have no hash, for when nobody is left to vote.
    pub(super) fn referee_the_rest(&mut self, log: &TickLog) {
        if log.agreed() < log.head() {
            self.undecided = Some(log.agreed() + 1);
        }
    }

    /// Goes on with the snapshots and the referee. A peer waits for a keyframe of `wanted` or later.
    pub(super) fn tend(
        &mut self,
        now: Duration,
        wanted: Option<Tick>,
        log: &mut TickLog,
        (connections, requests): (&mut Connections, &mut SnapshotRequests),
        config: &ServerConfig,
    ) -> Vec<Finding> {
        let is_undecided = self.undecided > Some(log.agreed());
        self.disputed = None;

        if self.awaited_keyframe().is_none()
            && self.is_keyframe_due(wanted, log, connections, config)
        {
            let asks_players = self.trusts_players && self.bad_suppliers < MAX_BAD_SUPPLIERS;
            if !(asks_players && self.snapshots.open(now, log.head(), connections, requests)) {
                self.refereed_state = Some(log.head());
            }
        }
        // The players still agree on the state before a dispute, which spares the referee the way.
        let is_far = log.agreed().since(self.referee.tick(log)) > KEYFRAME_TICKS;
        if is_undecided && is_far && !self.referee.is_busy() && self.shortcut != Some(log.agreed())
        {
            self.shortcut = Some(log.agreed());
            if self.trusts_players && self.snapshots.tick().is_none() {
                self.snapshots.open(now, log.agreed(), connections, requests);
            }
        }
        if let Some(verdict) = self.snapshots.poll(log, connections, requests) {
            self.take_verdict(verdict, log);
        }

        let reports =
            connections.values().filter_map(|peer| peer.progress.report(log.agreed() + 1));
        let reported = || reports.map(|(hash, _)| hash).collect();
        match self.refereed_state {
            _ if self.referee.is_busy() => {}
            Some(tick) => self.referee.start(log, (tick, true), reported()),
            None if is_undecided => self.referee.start(log, (log.head(), false), reported()),
            None => self.referee.release_if_overtaken(log),
        }
        if let Some(ruling) = self.referee.poll() {
            self.take_ruling(ruling, log, connections, requests);
        }
        std::mem::take(&mut self.findings)
    }

    fn is_keyframe_due(
        &self,
        wanted: Option<Tick>,
        log: &TickLog,
        connections: &Connections,
        config: &ServerConfig,
    ) -> bool {
        let newest = log.newest_keyframe().tick;
        let age = log.head().since(newest);
        wanted > Some(newest)
            || self.awaits_outcome(log)
            || log.weight_after(newest) > config.limits.catch_up_bytes / CATCH_UP_PARTS
            || (age >= KEYFRAME_TICKS && !config.spectator_delay.is_zero())
            || (age >= DUEL_KEYFRAME_TICKS && running_players(connections).count() == 2)
    }

    fn take_verdict(&mut self, verdict: Verdict, log: &mut TickLog) {
        match verdict {
            Verdict::Trusted(state) => self.trust(state, log),
            Verdict::BadSupplier { liar } => {
                self.bad_suppliers += 1;
                self.findings.extend(liar.map(Finding::FalseSnapshot));
            }
            Verdict::NoMajority(tick) => self.refereed_state = Some(tick),
        }
    }

    fn take_ruling(
        &mut self,
        ruling: Ruling,
        log: &mut TickLog,
        connections: &Connections,
        requests: &mut SnapshotRequests,
    ) {
        for (tick, mut ran) in ruling.ticks {
            if tick > log.agreed() {
                if !ran.culprits.is_empty() {
                    // No player has the state that follows from the tick as it is now.
                    self.snapshots.cancel(requests);
                    log.amend(ran.inputs);
                    self.findings.push(Finding::Voided(tick, ran.culprits));
                }
                log.settle(ran.hash);
            } else if let Some(culprit) = ran.culprits.pop() {
                // A majority ran a tick that this build cannot, and the replay has it so.
                return self.findings.push(Finding::Fault(culprit.fault));
            } else if self.trusts_players && log.hash(tick).is_some_and(|hash| hash != ran.hash) {
                self.trusts_players = false;
                self.snapshots.cancel(requests);
                self.findings.push(Finding::WrongMajority(tick));
            }
        }
        let is_right = |state: &Snapshot| log.hash(state.tick()) == Some(state.hash());
        self.disputed = ruling.disputed.filter(is_right).map(Arc::new);
        self.outcome = self.outcome.take().or(ruling.outcome);
        if let Some(state) = ruling.state {
            self.refereed_state.take_if(|tick| *tick <= state.keyframe.tick);
            if log.hash(state.keyframe.tick) == Some(state.keyframe.hash) {
                let liar = self.snapshots.settle_dispute(&state, connections);
                self.findings.extend(liar.map(Finding::FalseSnapshot));
                self.trust(state, log);
            }
        }
        self.findings.extend(ruling.fault.map(Finding::Fault));
    }

    fn trust(&mut self, Packed { snapshot, keyframe, .. }: Packed, log: &mut TickLog) {
        (self.bad_suppliers, self.supplied_at) = (0, Some(keyframe.tick));
        self.outcome = self.outcome.take().or_else(|| snapshot.outcome().cloned());
        log.add_keyframe(keyframe);
        self.findings.push(Finding::Keyframe(snapshot));
    }
}
