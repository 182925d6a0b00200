//! Every link, from its hello to its farewell, and what the host is told of it.

use std::time::Duration;

use instep_core::{Error, Input, Player, Presence, Tick};
use instep_replay::Build;

use super::connection::{Connection, Connections, Received, holder, running_players};
use super::differences::{Differences, Finding, Source};
use super::evidence::{Collector, Finished};
use super::handshake::Handshakes;
use super::previews::Previews;
use super::progress::{Mismatch, Need, Progress};
use super::repair::{self, Repairs};
use super::seats::Seats;
use super::simulator::Culprit;
use super::snapshot_requests::SnapshotRequests;
use super::timeline::Timeline;
use super::totals::Totals;
use super::{Link, PeerStats, ServerConfig, ServerEvent};
use crate::farewell::tidy;
use crate::limits::EventQueue;
use crate::protocol::{FAULTED, Parcel, ToClient, UNTIMED, tidy_build};
use crate::{Farewell, Lane, MAX_CLIENT_MESSAGE_BYTES, Reason, Role};

pub(super) struct Peers {
    pub(super) connections: Connections,
    pub(super) seats: Seats,
    pub(super) previews: Previews,
    pub(super) requests: SnapshotRequests,
    pub(super) events: EventQueue<ServerEvent>,
    /// Of the connections that have ended.
    pub(super) departed: Totals,
    config: ServerConfig,
    now: Duration,
    is_admitting: bool,
    handshakes: Handshakes,
    repairs: Repairs,
    differences: Differences,
    evidence: Collector,
}

impl Peers {
    pub(super) fn new(seats: Seats, timeline: &Timeline, config: &ServerConfig) -> Peers {
        let (view, factory) = (timeline.sim(), timeline.simulator().factory().clone());
        let build = Build::of(&config.program, &config.version, view);
        Peers {
            connections: Connections::new(),
            seats,
            previews: Previews::default(),
            requests: SnapshotRequests::new(config.counters_from, config.limits.upload_bytes),
            events: EventQueue::new(),
            departed: Totals::default(),
            config: config.clone(),
            now: Duration::ZERO,
            is_admitting: true,
            handshakes: Handshakes::new(view, timeline.identity(), build.clone()),
            repairs: Repairs::default(),
            differences: Differences::default(),
            evidence: Collector::new(view, build, factory, config),
        }
    }

    pub(super) fn repairs(&self) -> &Repairs {
        &self.repairs
    }

    pub(super) fn evidence(&self) -> &Collector {
        &self.evidence
    }

    /// Whether a background job is running.
    pub(super) fn is_busy(&self) -> bool {
        self.evidence.is_busy() || self.differences.is_busy()
    }

    pub(super) fn links(&self) -> Vec<Link> {
        self.connections.keys().copied().collect()
    }

    pub(super) fn is_open(&self, link: Link) -> bool {
        self.connections.contains_key(&link)
            || self.handshakes.is_waiting(link)
            || self.handshakes.is_closing(link)
    }

    /// Whether any peer predicts, and so waits for the disk to confirm its events.
    pub(super) fn has_predictors(&self) -> bool {
        self.connections.values().any(|peer| peer.fast_path.is_predicting())
    }

    pub(super) fn has_voters(&self) -> bool {
        running_players(&self.connections).next().is_some()
    }

    /// The seats that the game takes to be there and that have no connection, as after a restart.
    pub(super) fn absent_seats(&self) -> Vec<u8> {
        self.seats.present().filter(|&seat| holder(&self.connections, seat).is_none()).collect()
    }

    /// The oldest tick that a peer or its evidence still needs.
    pub(super) fn oldest_needed(&self) -> Option<Tick> {
        let progress = self.connections.values().map(|peer| &peer.progress);
        let verified = progress.filter(|it| !it.is_waiting()).map(Progress::verified);
        verified.chain(self.evidence.oldest_needed()).chain(self.differences.oldest_needed()).min()
    }

    pub(super) fn stats(&self, timeline: &Timeline) -> impl Iterator<Item = PeerStats> {
        self.connections.iter().map(|(&link, peer)| {
            let queued = peer.role.seat().map_or(0, |seat| self.seats.queued_bytes(seat));
            peer.stats(link, timeline.horizon(peer.role), queued + self.requests.held_bytes(link))
        })
    }

    pub(super) fn set_time(&mut self, now: Duration) {
        self.now = now;
    }

    pub(super) fn connect(&mut self) -> Link {
        let link = self.handshakes.open(self.now);
        self.expire_handshakes();
        link
    }

    pub(super) fn disconnect(&mut self, link: Link) {
        self.dismiss(link, Farewell::new(Reason::Lost, "the connection was lost"));
        self.handshakes.take_farewell(link);
    }

    pub(super) fn expire_handshakes(&mut self) {
        self.handshakes.forget_old_farewells(self.now);
        while let Some((link, farewell)) = self.handshakes.expired(self.now, &self.config) {
            self.dismiss(link, farewell);
        }
    }

    pub(super) fn dismiss(&mut self, link: Link, farewell: Farewell) {
        let peer = self.connections.remove(&link);
        self.departed = self.departed + peer.as_ref().map(Connection::totals).unwrap_or_default();
        let role = peer.map(|peer| peer.role);
        if role.is_none() && !self.handshakes.stop_waiting(link) {
            return;
        }
        if let Some(Role::Player(seat)) = role {
            let has_left = farewell.reason == Reason::Left;
            self.seats.depart(seat, if has_left { Presence::Left } else { Presence::Dropped });
        }
        match (role, farewell.reason) {
            (Some(role), Reason::Finished | Reason::Left) => {
                tracing::info!(%link, "{role} has gone: {farewell}");
            }
            (Some(role), _) => tracing::warn!(%link, "{role} was dropped: {farewell}"),
            (None, _) => tracing::info!(%link, "a connection was refused: {farewell}"),
        }
        self.requests.forget_link(link);
        self.repairs.forget_link(link);
        self.differences.close(link, &mut self.requests);
        self.handshakes.close(self.now, link, farewell.clone(), &self.config);
        self.events.push(ServerEvent::Left { link, role, farewell });
    }

    pub(super) fn send(&mut self, link: Link, message: &ToClient) {
        let Some(peer) = self.connections.get_mut(&link) else { return };
        peer.send(message);
        let checked = peer.check_unread(&self.config.limits);
        checked.unwrap_or_else(|farewell| self.dismiss(link, farewell));
    }

    pub(super) fn broadcast(&mut self, message: &ToClient) {
        self.links().into_iter().for_each(|link| self.send(link, message));
    }

    pub(super) fn poll_transmit(
        &mut self,
        link: Link,
        lane: Lane,
        timeline: &Timeline,
    ) -> Option<Vec<u8>> {
        let Some(peer) = self.connections.get_mut(&link) else {
            return (lane == Lane::Live).then(|| self.handshakes.take_farewell(link))?;
        };
        let horizon = timeline.horizon(peer.role);
        peer.poll_transmit(lane, timeline.log(), horizon, self.config.mode, &self.previews)
    }

    pub(super) fn poll_datagram(&mut self, link: Link, timeline: &Timeline) -> Option<Vec<u8>> {
        let (peer, time) = (self.connections.get_mut(&link)?, (self.now, timeline.clock.period()));
        let accepted = peer.role.seat().map_or(0, |seat| self.seats.next_command(seat));
        peer.poll_datagram(time, (timeline.log(), self.config.mode), &self.previews, accepted)
    }

    /// When a datagram is next to be repeated.
    pub(super) fn next_repeat(&self) -> Option<Duration> {
        self.connections.values().filter_map(|peer| peer.fast_path.next_repeat(self.now)).min()
    }

    pub(super) fn accept_from_host(&mut self, input: Input, head: Tick) -> Result<(), Error> {
        self.seats.accept_from_host(input.clone())?;
        if self.is_forwarding() {
            self.previews.push(head + 1, &input, &self.config.limits);
        }
        Ok(())
    }

    pub(super) fn accept_for_seat(
        &mut self,
        seat: u8,
        input: Input,
        head: Tick,
    ) -> Result<(), Error> {
        if seat >= self.config.seats || holder(&self.connections, seat).is_some() {
            return Err(Error::Invalid(format!("seat {seat} is no free seat of the match")));
        }
        let (first, command) = (self.seats.next_command(seat), (UNTIMED, input.bytes().to_vec()));
        let accepted = self.accept((seat, first), vec![command], head);
        accepted.map(drop).map_err(|why| Error::Invalid(why.text))
    }

    fn is_forwarding(&self) -> bool {
        self.config.forwards_commands
            && self.connections.values().any(|peer| peer.previewed_seat().is_some())
    }

    /// Queues those of a peer's commands that are its seat's next. Says how many of them came late.
    fn accept(
        &mut self,
        (seat, first): (u8, u32),
        commands: Vec<(Tick, Vec<u8>)>,
        head: Tick,
    ) -> Result<u64, Farewell> {
        // A command that panics would end the other players' predictions.
        let is_forwarding = self.is_forwarding() && !self.seats.has_faults(seat);
        let (limits, mut late) = (&self.config.limits, 0);
        // Those after a gap seem to have come long ago, so they wait for the live lane.
        let known = self.seats.next_command(seat).wrapping_sub(first) as usize;
        for (named, bytes) in commands.into_iter().skip(known) {
            let input = Input::from_bytes(Player::new(seat), bytes);
            let ahead = named.since(head).min(limits.early_ticks).max(1);
            let (awaited, copy) = (head + ahead, is_forwarding.then(|| input.clone()));
            let tick = self.seats.accept(seat, awaited, input, limits)?;
            copy.iter().for_each(|input| self.previews.push(tick, input, limits));
            late += u64::from(named != UNTIMED && named <= head);
        }
        Ok(late)
    }

    pub(super) fn receive(&mut self, link: Link, message: &[u8], timeline: &Timeline) {
        let handled = if message.len() > MAX_CLIENT_MESSAGE_BYTES {
            Err(Farewell::limit(format!("a message is past {MAX_CLIENT_MESSAGE_BYTES} bytes")))
        } else if self.handshakes.is_waiting(link) {
            self.admit(link, message, timeline)
        } else {
            self.route(link, message, timeline)
        };
        handled.unwrap_or_else(|farewell| self.dismiss(link, farewell));
    }

    fn admit(&mut self, link: Link, message: &[u8], timeline: &Timeline) -> Result<(), Farewell> {
        let (role, hello) = self.handshakes.check_hello(message, timeline.sim(), &self.config)?;
        if !self.is_admitting {
            return Err(Farewell::new(Reason::Refused, "the match is over"));
        }
        let spectators = self.connections.values().filter(|peer| peer.role == role).count();
        self.handshakes.count_join(self.now, role, spectators, &self.config)?;
        if let Some(first) = role.seat().and_then(|seat| holder(&self.connections, seat)) {
            self.dismiss(first, Farewell::new(Reason::Replaced, "its ticket was used again"));
        }
        self.handshakes.stop_waiting(link);

        let parcel = self.handshakes.setup_parcel(timeline.sim(), &hello);
        let standing = hello.standing.filter(|_| parcel.is_none());
        let (log, epoch, head) =
            (timeline.log(), self.config.counters_from, timeline.horizon(role));
        let is_state_scarce =
            timeline.relay().is_some() && running_players(&self.connections).count() < 2;
        let from = standing.and_then(|it| repair::continue_from(it, log, head, is_state_scarce));
        let progress = match from.zip(standing) {
            Some((from, standing)) => Progress::continuing(self.now, epoch, from, standing.tick),
            None => Progress::new(self.now, epoch, timeline.oldest_fresh_tick(role)),
        };
        let next_command = role.seat().map_or(0, |seat| self.seats.next_command(seat));
        let mut peer =
            Connection::new(self.now, role, tidy_build(hello.build), progress, next_command);
        tracing::info!(%link, "{role} has connected, with {}", peer.build);

        let has_lost_ticks = standing.is_some_and(|it| repair::has_lost_ticks(it, log));
        let greetings = [
            Some(self.handshakes.welcome(role, next_command, has_lost_ticks, &self.config)),
            Some(timeline.clock.pace()),
            role.seat().and_then(|seat| self.seats.take_receipt(seat, true)),
            from.map(|from| ToClient::Continue { epoch, from, head }),
        ];
        greetings.iter().flatten().for_each(|message| peer.send(message));
        parcel.into_iter().for_each(|parcel| peer.send_parcel(Parcel::Setup, parcel));
        self.connections.insert(link, peer);
        if from.is_some() {
            self.note_restored(link, role, Need::Join, log.head());
        }
        Ok(())
    }

    fn route(&mut self, link: Link, message: &[u8], timeline: &Timeline) -> Result<(), Farewell> {
        let Some(peer) = self.connections.get_mut(&link) else { return Ok(()) };
        let (now, role, limits, log) = (self.now, peer.role, &self.config.limits, timeline.log());
        match peer.receive(now, message, log, limits)? {
            Some(Received::Commands { seat, first, commands }) => {
                let late = self.accept((seat, first), commands, log.head())?;
                self.connections.entry(link).and_modify(|peer| peer.late_commands += late);
            }
            Some(Received::SideMessage(bytes)) => {
                self.events.push(ServerEvent::Message { link, role, bytes });
            }
            Some(Received::Restored(need)) => self.note_restored(link, role, need, log.head()),
            Some(Received::Reported(tick)) => self.requests.note_report(now, link, tick),
            Some(Received::Piece(piece)) => self.requests.take_piece(now, link, piece)?,
            Some(Received::Answer { request, digest }) => {
                self.requests.take_answer(link, request, digest.map(Vec::from));
            }
            Some(Received::Sums(tick, sums)) => self.differences.take_sums(link, tick, sums),
            Some(Received::Unfit) => self.differences.take_unfit(link),
            None => {}
        }
        Ok(())
    }

    fn note_restored(&mut self, link: Link, role: Role, need: Need, head: Tick) {
        let is_by_difference = self.differences.close(link, &mut self.requests);
        match need {
            Need::Join => {
                role.seat().into_iter().for_each(|seat| self.seats.arrive(seat));
                tracing::info!(%link, tick = head.get(), "{role} has joined");
                self.events.push(ServerEvent::Joined { link, role });
            }
            Need::Repair => {
                let tick = self.connections[&link].progress.verified();
                self.repairs.finish();
                tracing::info!(%link, tick = tick.get(), is_by_difference, "{role} is repaired");
                self.events.push(ServerEvent::Repaired { link, role, tick, is_by_difference });
            }
            Need::Rollback => {}
        }
    }

    /// Checks a peer's hashes. At a wrong one it starts on the evidence and the repair, and gives
    /// the tick and what happened there.
    pub(super) fn check_reports(
        &mut self,
        link: Link,
        timeline: &Timeline,
    ) -> Option<(Tick, String)> {
        let peer = self.connections.get_mut(&link)?;
        let (role, mismatch) = (peer.role, peer.progress.check_reports(timeline.log()).err()?);
        let Mismatch { tick, right, reported } = mismatch;
        let text = format!("{role} has the hash {reported}, where {right} is right");
        tracing::warn!(%link, tick = tick.get(), "desync: {text}");
        self.events.push(ServerEvent::Desync { link, role, tick });
        let begun = self.begin_repair(link, mismatch, timeline);
        begun.unwrap_or_else(|farewell| self.dismiss(link, farewell));
        Some((tick, text))
    }

    /// It fails if the peer has been repaired too often.
    fn begin_repair(
        &mut self,
        link: Link,
        mismatch @ Mismatch { tick, right, reported }: Mismatch,
        timeline: &Timeline,
    ) -> Result<(), Farewell> {
        let Peers { connections, requests, evidence, config, .. } = self;
        let (now, relay, own) = (self.now, timeline.relay(), timeline.own_source(tick));
        let witness = relay
            .filter(|_| own.is_none() && !evidence.prefers_rebuild(tick, timeline.log()))
            .and_then(|relay| relay.witness(now, (tick, right), connections));
        let ask = evidence.open_desync(now, (link, mismatch), witness, connections, requests);
        if let Some(Source::Known(state)) = &own {
            evidence.note_state(state);
        }

        let Some(peer) = connections.get_mut(&link) else { return Ok(()) };
        let (role, period) = (peer.role, timeline.clock.period());
        let wait = self.repairs.count(now, (link, peer), (tick, period), config.limits.repairs)?;
        repair::give_up(now, peer, mismatch, ask);
        let epoch = peer.progress.epoch();
        let is_near = timeline.horizon(role).since(tick) <= repair::MAX_CONTINUED_TICKS;
        let may_differ = config.repairs_by_difference && is_near && reported != FAULTED;
        let mut vote = || {
            let relay = relay.filter(|_| self.repairs.may_ask_players(now, role))?;
            relay.open_difference_vote(now, (tick, right), (connections, requests))
        };
        let source = || own.or_else(|| vote().map(Source::Players));
        match (may_differ && wait.is_zero()).then(source).flatten() {
            Some(source) => self.differences.open(now, (link, epoch), (tick, ask), source),
            None => self.fall_back(link, (tick, ask), wait, timeline),
        }
        Ok(())
    }

    /// Has whole states travel, both for the repair and for the evidence.
    fn fall_back(
        &mut self,
        link: Link,
        (tick, ask): (Tick, Option<u32>),
        wait: Duration,
        timeline: &Timeline,
    ) {
        let Some(peer) = self.connections.get_mut(&link) else { return };
        repair::fall_back(self.now, peer, timeline.oldest_fresh_tick(peer.role), wait);
        ask.into_iter().for_each(|ask| peer.send(&ToClient::AskEvidence { ask, tick }));
    }

    fn tend_differences(&mut self, timeline: &Timeline) {
        let peers = (&mut self.connections, &mut self.requests);
        for finding in self.differences.tend(self.now, peers, &self.config) {
            match finding {
                Finding::State(state) => self.evidence.note_state(&state),
                Finding::Digest(tick, digest) => self.evidence.note_digest(tick, digest),
                Finding::Ready(link, tick, packed) => {
                    let Some(peer) = self.connections.get_mut(&link) else { continue };
                    let past = |seat, tick| timeline.past_commands(&self.seats, seat, tick);
                    let ticks = (timeline.log(), timeline.horizon(peer.role));
                    repair::send_state(self.now, peer, (tick, packed), ticks, past);
                }
                Finding::Failed(link, desync) => {
                    self.fall_back(link, desync, Duration::ZERO, timeline)
                }
            }
        }
    }

    /// Tells the host and the sender of a command that panicked, and starts on its evidence.
    pub(super) fn note_void(&mut self, culprit: Culprit, timeline: &Timeline) {
        let Culprit { seat, tick, ref fault, .. } = culprit;
        tracing::warn!("{}", tidy(&culprit.to_string()));
        self.events.push(ServerEvent::CommandVoided { seat, tick, fault: fault.clone() });
        let link = holder(&self.connections, seat).unwrap_or(Link::NONE);
        self.send(link, &ToClient::Voided { tick, fault: tidy(&fault.to_string()) });
        self.evidence.open_fault(link, culprit, timeline.log());
    }

    pub(super) fn roll_back(&mut self, tick: Tick) {
        self.connections.values_mut().for_each(|peer| repair::roll_back(self.now, peer, tick));
    }

    /// Sends each peer what it is due, drops those that are silent or behind, and goes on with the
    /// evidence.
    pub(super) fn tend(&mut self, timeline: &Timeline) {
        self.tend_differences(timeline);
        let (now, log, salt) = (self.now, timeline.log(), timeline.upcoming_salt());
        for link in self.links() {
            let Some(peer) = self.connections.get_mut(&link) else { continue };
            let delay = timeline.clock.delay(peer.role);
            let receipt = peer.role.seat().and_then(|seat| self.seats.take_receipt(seat, false));
            receipt.iter().for_each(|receipt| peer.send(receipt));
            peer.announce_salt(salt.filter(|_| delay.is_zero()));
            if timeline.relay().is_some() {
                peer.announce_verified();
            }
            peer.announce_durable(timeline.durable_tick());
            peer.progress.wake(now, timeline.oldest_fresh_tick(peer.role));
            let past_commands = |seat, tick| timeline.past_commands(&self.seats, seat, tick);
            let horizon = timeline.horizon(peer.role);
            repair::send_snapshot(now, peer, (log, horizon), past_commands);
            let tended = peer.tend(now, log, delay, &self.config.limits);
            tended.unwrap_or_else(|farewell| self.dismiss(link, farewell));
        }
        self.requests.expire(now);
        self.evidence.ask_again(now, &mut self.connections, &mut self.requests);
        let has_voters = self.has_voters();
        if let Some(file) = self.evidence.tend(log, &mut self.requests, has_voters) {
            self.keep_evidence(file);
        }
    }

    fn keep_evidence(&mut self, Finished { subject, bytes, has_peers_side }: Finished) {
        let (link, role, tick) = (subject.link, subject.role, subject.tick);
        let is_of_command = subject.is_of_command;
        self.events.push(ServerEvent::Evidence { link, role, tick, is_of_command, bytes });
        if has_peers_side {
            self.send(link, &ToClient::Kept { tick });
        }
    }

    /// Makes the last evidence from what has come, and dismisses every peer for good.
    pub(super) fn close(
        &mut self,
        timeline: &Timeline,
        farewell: impl Fn(&Connection) -> Farewell,
    ) {
        self.is_admitting = false;
        let files = self.evidence.finish(timeline.log(), &mut self.requests);
        files.into_iter().for_each(|file| self.keep_evidence(file));
        for link in self.links() {
            self.dismiss(link, farewell(&self.connections[&link]));
        }
    }
}
