//! The match itself: its ticks, their hashes and keyframes, and their way into the replay.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use instep_core::{AnySim, Error, Input, Outcome, Player, Tick, View};

use super::clock::Clock;
use super::connection::Connections;
use super::differences::Source;
use super::entropy::Entropy;
use super::fates::Refusals;
use super::history::History;
use super::keyframes::KeyframePacker;
use super::relay::{Finding, Relay};
use super::replay_writer::{AnyRecorder, Extent, ReplayWriter, Syncing, Waiter};
use super::seats::Seats;
use super::simulator::{Culprit, Simulator, Untried};
use super::snapshot_requests::SnapshotRequests;
use super::{Link, Mode, ServerConfig, repair};
use crate::Role;
use crate::protocol::{MatchIdentity, PastCommands};
use crate::tick_log::{Entry, TickLog};

/// In a relay a void command costs every peer a restore, so one seat can cause that only so often.
const ROLLBACK_SPACING_TICKS: u32 = 100;

/// What the peers or the host must hear of. The log and the replay are up to date.
pub(super) enum Incident {
    Voided(Culprit),
    /// Peers that were sent this tick ran other commands than it now has.
    Amended(Tick),
    FalseSnapshot(Link),
    /// The match cannot go on.
    Fault(Error),
}

pub(super) struct Timeline {
    pub(super) clock: Clock,
    log: TickLog,
    /// A relay's stays at its first tick, and only describes the match.
    simulator: Simulator,
    packer: KeyframePacker,
    /// A relay's is stopped.
    pub(super) history: History,
    relay: Option<Relay>,
    /// Ticks that a resumed replay holds without their hashes, to be run before any others.
    carried: VecDeque<Vec<Input>>,
    refusals: Refusals,
    entropy: Entropy,
    identity: MatchIdentity,
    replay: ReplayWriter,
    incidents: VecDeque<Incident>,
}

impl Timeline {
    /// A match with no `identity` gets a new one.
    pub(super) fn new(
        simulator: Simulator,
        log: TickLog,
        carried: VecDeque<Vec<Input>>,
        identity: Option<MatchIdentity>,
        config: &ServerConfig,
    ) -> Timeline {
        let view = simulator.view();
        let entropy = Entropy::new(config, view.setup());
        let mut history = History::new();
        if config.mode == Mode::Relay || !config.repairs_by_difference {
            history.stop();
        }
        Timeline {
            history,
            clock: Clock::new(view.setup(), &log, config.spectator_delay),
            relay: (config.mode == Mode::Relay)
                .then(|| Relay::new(view, simulator.factory().clone(), config.uses_threads)),
            log,
            simulator,
            packer: KeyframePacker::default(),
            carried,
            refusals: Refusals::default(),
            identity: identity.unwrap_or_else(|| entropy.identity()),
            entropy,
            replay: ReplayWriter::default(),
            incidents: VecDeque::new(),
        }
    }

    pub(super) fn log(&self) -> &TickLog {
        &self.log
    }

    pub(super) fn simulator(&self) -> &Simulator {
        &self.simulator
    }

    /// In a relay it is at its first tick.
    pub(super) fn sim(&self) -> &AnySim {
        self.simulator.sim()
    }

    /// The present state. A relay has none.
    pub(super) fn view(&self) -> Option<&View> {
        self.relay.is_none().then(|| self.simulator.view())
    }

    pub(super) fn relay(&self) -> Option<&Relay> {
        self.relay.as_ref()
    }

    pub(super) fn identity(&self) -> MatchIdentity {
        self.identity
    }

    pub(super) fn outcome(&self) -> Option<&Outcome> {
        self.relay().map_or_else(|| self.sim().outcome(), Relay::outcome)
    }

    pub(super) fn upcoming_salt(&self) -> Option<(Tick, u64)> {
        self.entropy.upcoming_salt(self.log.head())
    }

    /// The newest tick that a peer in this role may have.
    pub(super) fn horizon(&self, role: Role) -> Tick {
        self.clock.horizon(role, &self.log)
    }

    /// The oldest keyframe that a peer in this role should be given now.
    pub(super) fn oldest_fresh_tick(&self, role: Role) -> Tick {
        let has_recent = |relay: &Relay| relay.has_recent_keyframe(self.log.head());
        let is_sparing = role == Role::Spectator && self.relay().is_some_and(has_recent);
        repair::oldest_fresh_tick(self.horizon(role), !self.clock.delay(role).is_zero(), is_sparing)
    }

    /// A seat's commands up to a tick that is in the log.
    pub(super) fn past_commands(&self, seats: &Seats, seat: u8, tick: Tick) -> PastCommands {
        let logged = self.log.entries(tick, self.log.head());
        let later = logged.iter().flat_map(|entry| entry.inputs.iter());
        let later = later.chain(self.carried.iter().flatten());
        let count = later.filter(|input| input.sender() == Player::new(seat)).count();
        let next = seats.first_unscheduled(seat).wrapping_sub(count as u32);
        PastCommands { next, fates: self.refusals.fates(&self.log, seat, tick) }
    }

    /// Whether a background job is running.
    pub(super) fn is_busy(&self) -> bool {
        self.packer.is_busy() || self.relay().is_some_and(Relay::is_busy)
    }

    /// Whether every tick has its hash, and the outcome is known if there is one.
    pub(super) fn is_settled(&self) -> bool {
        self.log.agreed() == self.log.head()
            && self.relay().is_none_or(|relay| !relay.awaits_outcome(&self.log))
    }

    /// The last tick that a power cut would not lose.
    pub(super) fn durable_tick(&self) -> Tick {
        self.replay.durable_tick()
    }

    pub(super) fn poll_incident(&mut self) -> Option<Incident> {
        self.incidents.pop_front()
    }

    pub(super) fn record(&mut self, recorder: AnyRecorder, syncing: Syncing) -> Result<(), Error> {
        self.replay = ReplayWriter::new(recorder, syncing, self.identity, &self.log)?;
        Ok(())
    }

    pub(super) fn mark(&mut self, tick: Tick, kind: &str, text: &str) {
        self.replay.mark(tick, kind, text);
    }

    /// Takes the ticks of a resumed match to have been due when the host first says the time.
    pub(super) fn date_past_ticks(&mut self, now: Duration) {
        self.log.date(now);
    }

    pub(super) fn release_ticks_to_spectators(&mut self, now: Duration) {
        self.clock.release_ticks(now, &self.log);
    }

    pub(super) fn tend_history(&mut self, connections: &Connections, config: &ServerConfig) {
        let placed = connections.values().filter(|peer| !peer.progress.is_waiting());
        let present = (self.simulator.sim(), self.log.newest_keyframe());
        self.history.tend(present, placed.map(|peer| peer.progress.verified() + 1), config);
    }

    /// How the server itself can get the state of a recent tick, if it can.
    pub(super) fn own_source(&self, tick: Tick) -> Option<Source> {
        match &self.relay {
            Some(relay) => relay.disputed_state(tick).map(Source::Known),
            None => self.history.rebuild(tick, &self.log).map(Source::History),
        }
    }

    /// Makes the next tick if it is due, and says whether it did.
    pub(super) fn tick_if_due(
        &mut self,
        now: Duration,
        is_playing: bool,
        seats: &mut Seats,
        config: &ServerConfig,
    ) -> bool {
        let to_catch_up = self.log.weight_after(self.log.newest_keyframe().tick);
        let may_tick = is_playing
            && self.replay.has_room(&self.log)
            && (self.relay.is_none() || to_catch_up <= config.limits.catch_up_bytes);
        let Some(due) = self.clock.take_tick(now, may_tick) else { return false };
        let tick = self.log.head() + 1;
        let (inputs, untried): (Arc<[Input]>, _) = match self.carried.pop_front() {
            Some(inputs) => (inputs.into(), Untried::Void),
            None => {
                let salt = self.entropy.salt_at(tick);
                (seats.gather(tick, salt, &config.limits).into(), Untried::Defer)
            }
        };
        if self.relay.is_some() {
            self.replay.announce(&inputs);
            self.log.push(Entry { inputs, hash: None, due });
            return true;
        }
        match self.simulator.run(Arc::clone(&inputs), untried) {
            Ok(ran) => {
                seats.put_back(ran.deferred);
                self.refusals.note(self.simulator.view());
                self.replay.record(&ran.inputs, self.simulator.view());
                self.log.push(Entry { inputs: ran.inputs, hash: Some(ran.hash), due });
                self.history.note_tick(tick);
                self.note_voids(ran.culprits, seats, tick);
                true
            }
            Err(fault) => {
                // With these inputs, the replay faults again. A carried tick's are there already.
                if untried == Untried::Defer {
                    self.replay.announce(&inputs);
                }
                self.note_fault(fault);
                false
            }
        }
    }

    /// A seat that keeps causing faults has its commands wait until `earliest` at least.
    fn note_voids(&mut self, culprits: Vec<Culprit>, seats: &mut Seats, earliest: Tick) {
        for culprit in culprits {
            self.mark(culprit.tick, "void", &culprit.to_string());
            seats.charge_fault(culprit.seat, self.log.head(), culprit.cost_ticks, earliest);
            self.packer.expect_faults();
            self.incidents.push_back(Incident::Voided(culprit));
        }
    }

    fn note_fault(&mut self, fault: Error) {
        self.mark(self.log.agreed() + 1, "fault", &fault.to_string());
        self.incidents.push_back(Incident::Fault(fault));
    }

    /// Says whether a relay's vote has given one more tick its hash.
    pub(super) fn count_votes(
        &mut self,
        now: Duration,
        connections: &Connections,
        absent: usize,
        patience: Duration,
    ) -> bool {
        let relay = self.relay.as_mut();
        relay.is_some_and(|it| it.count_votes(now, &mut self.log, connections, absent, patience))
    }

    /// Has a relay's referee decide the ticks that have no hash, for when nobody is left to vote.
    pub(super) fn referee_the_rest(&mut self) {
        self.relay.iter_mut().for_each(|relay| relay.referee_the_rest(&self.log));
    }

    /// Gets the keyframes that are due or that peers wait for, and lets a relay's referee work.
    pub(super) fn tend_keyframes(
        &mut self,
        now: Duration,
        peers: (&mut Connections, &mut SnapshotRequests),
        seats: &mut Seats,
        config: &ServerConfig,
    ) {
        let wanted = peers.0.values().filter_map(|peer| peer.progress.awaited()).max();
        let Some(relay) = &mut self.relay else {
            // A fault has left half a tick.
            if self.sim().fault().is_some() {
                return;
            }
            let (view, newest) = (self.simulator.view(), self.log.newest_keyframe().tick);
            if let Some(keyframe) = self.packer.tend(view, newest, wanted, config.uses_threads) {
                self.simulator.rebase(keyframe.clone());
                self.log.add_keyframe(keyframe);
            }
            return;
        };
        for finding in relay.tend(now, wanted, &mut self.log, peers, config) {
            let mut warn = |tick: Tick, kind, text| {
                tracing::warn!(tick = tick.get(), "{text}");
                self.mark(tick, kind, text);
            };
            match finding {
                Finding::Tie(tick) => {
                    warn(tick, "tie", "no hash has a majority: the relay decides")
                }
                Finding::WrongMajority(tick) => {
                    warn(
                        tick,
                        "overruled",
                        "the majority was wrong: the relay decides from here on",
                    );
                }
                Finding::Keyframe(snapshot) => self.replay.store_keyframe(&self.log, &snapshot),
                Finding::FalseSnapshot(link) => {
                    self.incidents.push_back(Incident::FalseSnapshot(link))
                }
                Finding::Voided(tick, culprits) => {
                    self.incidents.push_back(Incident::Amended(tick));
                    self.note_voids(culprits, seats, self.log.head() + ROLLBACK_SPACING_TICKS);
                }
                Finding::Fault(fault) => self.note_fault(fault),
            }
        }
    }

    /// Writes a relay's hashes, syncs if that is due, and tells the seats which commands are durable.
    /// It fails once, when recording has stopped.
    pub(super) fn tend_replay(
        &mut self,
        now: Duration,
        waiter: Waiter,
        seats: &mut Seats,
        config: &ServerConfig,
    ) -> Result<(), Error> {
        self.replay.confirm(&self.log, self.relay.as_ref().and_then(Relay::awaited_keyframe));
        let written = Extent { tick: self.log.head(), commands: seats.scheduled() };
        let durable = self.replay.tend_sync(now, written, waiter, config.uses_threads);
        seats.set_durable(&durable.commands);
        self.replay.take_failure().map_or(Ok(()), Err)
    }

    /// Forgets the ticks that nobody needs. The peers need those after `needed`.
    pub(super) fn trim(&mut self, needed: Option<Tick>, config: &ServerConfig) {
        let returning = self.horizon(Role::Spectator).get();
        let returning = Tick::new(returning.saturating_sub(repair::MAX_CONTINUED_TICKS));
        let needs = [needed, self.relay().and_then(Relay::oldest_needed), self.replay.confirmed()];
        let oldest = needs.into_iter().flatten().fold(self.log.agreed().min(returning), Tick::min);
        self.log.thin(oldest, config.limits.lead_up_bytes);
    }

    /// Makes the replay whole and durable, and stops all background work.
    pub(super) fn finish(&mut self, has_faulted: bool) {
        let last = (self.relay.is_none() && !has_faulted).then(|| self.simulator.view());
        let outcome = self.outcome().cloned();
        self.replay.finish(&self.log, last, outcome.as_ref());
        self.packer = KeyframePacker::default();
        self.history.stop();
        self.relay.iter_mut().for_each(Relay::stop);
    }
}
