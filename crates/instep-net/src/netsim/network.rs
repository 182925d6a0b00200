//! The server's half of a simulation, and the wires: all that does not depend on the game's type.

use std::collections::BTreeMap;
use std::time::Duration;

use instep_core::{Draws, Random, Tick};

use super::repair_traffic::RepairTraffic;
use super::wire::{Wire, share};
use super::{Desync, Plan, QUANTUM, VoidCommand};
use crate::client::Session;
use crate::{ClientStatus, Lane, Link, Server, ServerEvent, ServerStatus};

const LANES: [Lane; 2] = [Lane::Live, Lane::Bulk];
/// How long a client without a link waits before it tries again.
const REDIAL: Duration = Duration::from_millis(500);

/// Gives what is sent in place of a message.
type Tamper = Box<dyn FnMut(Vec<u8>) -> Vec<Vec<u8>>>;

/// One peer's way to the server.
pub(super) struct Line {
    draws: Draws,
    pub(super) round_trip: Duration,
    pub(super) connection: Option<Connection>,
    /// None while it is to stay away.
    pub(super) dial_at: Option<Duration>,
    blocked_until: Duration,
    pub(super) tamper: Option<Tamper>,
    pub(super) is_deaf: bool,
    /// Down on each lane, and up.
    pub(super) bytes: [u64; 3],
    repair_traffic: RepairTraffic,
}

pub(super) struct Connection {
    pub(super) link: Link,
    up: Wire,
    down: Wire,
}

pub(super) struct Network {
    pub(super) now: Duration,
    pub(super) server: Server,
    pub(super) lines: Vec<Line>,
    desyncs: Vec<Desync>,
    pub(super) void_commands: Vec<VoidCommand>,
    pub(super) stalled_ticks: u32,
    /// What the server has told its host, other than evidence.
    pub(super) events: Vec<ServerEvent>,
    owners: BTreeMap<Link, usize>,
    /// When the server's next tick is due.
    promised: Option<Duration>,
    has_datagrams: bool,
}

impl Network {
    pub(super) fn new(server: Server, plan: &Plan) -> Network {
        let (least, most) = plan.conditions.round_trip.clone().into_inner();
        let line = |peer: usize| {
            let mut draws = Draws::seeded(plan.seed).keyed(peer as u64);
            Line {
                round_trip: least + (most - least).mul_f64(share(&mut draws)),
                draws,
                connection: None,
                dial_at: None,
                blocked_until: Duration::ZERO,
                tamper: None,
                is_deaf: false,
                bytes: [0; 3],
                repair_traffic: RepairTraffic::default(),
            }
        };
        Network {
            now: Duration::ZERO,
            server,
            lines: (0..plan.peers()).map(line).collect(),
            desyncs: Vec::new(),
            void_commands: Vec::new(),
            stalled_ticks: 0,
            events: Vec::new(),
            owners: BTreeMap::new(),
            promised: None,
            has_datagrams: plan.conditions.has_datagrams,
        }
    }

    pub(super) fn partition(&mut self, peer: usize, span: Duration) {
        let line = &mut self.lines[peer];
        line.blocked_until = self.now + span;
        if let Some(Connection { up, down, .. }) = &mut line.connection {
            (up.blocked_until, down.blocked_until) = (line.blocked_until, line.blocked_until);
        }
    }

    pub(super) fn replace_server(&mut self, server: Server) {
        (self.server, self.promised) = (server, None);
        self.owners.clear();
        self.lines.iter_mut().for_each(|line| line.connection = None);
    }

    /// Carries the messages that have reached the server.
    pub(super) fn deliver_up(&mut self) {
        for connection in self.lines.iter_mut().filter_map(|line| line.connection.as_mut()) {
            while let Some(message) = connection.up.receive(self.now) {
                self.server.receive(self.now, connection.link, &message);
            }
        }
    }

    /// Puts on the wires what the server has for them, and sees whether a tick was held up.
    pub(super) fn send_down(&mut self, has_ticked: bool) {
        let mut is_held = false;
        for line in &mut self.lines {
            let Some(Connection { link, down, .. }) = &mut line.connection else { continue };
            for lane in LANES {
                while down.has_room(self.now, lane)
                    && let Some(message) = self.server.poll_transmit(*link, lane)
                {
                    line.bytes[lane as usize] += message.len() as u64;
                    line.repair_traffic.note_down(self.now, &message);
                    down.send(self.now, lane, message);
                }
                if lane == Lane::Live
                    && self.has_datagrams
                    && let Some(datagram) = self.server.poll_datagram(*link)
                {
                    line.bytes[lane as usize] += datagram.len() as u64;
                    down.send_datagram(self.now, datagram);
                }
            }
            is_held |= down.has_room(self.now, Lane::Live) && self.server.is_holding_back(*link);
        }
        if has_ticked {
            let is_late = self.promised.is_some_and(|due| self.now >= due + QUANTUM);
            self.stalled_ticks += u32::from(is_late || is_held);
            self.promised = Some(self.now + self.server.period());
        }
        if self.server.is_paused() || self.server.status() != ServerStatus::Playing {
            self.promised = None;
        }
    }

    pub(super) fn take_events(&mut self) {
        let now = self.now;
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Evidence { is_of_command: true, role, tick, bytes, .. } => {
                    let is_its = |void: &&mut VoidCommand| {
                        (Some(void.seat), void.tick) == (role.seat(), tick)
                            && void.evidence.is_none()
                    };
                    if let Some(void) = self.void_commands.iter_mut().find(is_its) {
                        void.evidence = Some(bytes);
                    }
                    continue;
                }
                ServerEvent::CommandVoided { seat, tick, ref fault } => {
                    let fault = fault.clone();
                    self.void_commands.push(VoidCommand { seat, tick, fault, evidence: None });
                }
                ServerEvent::Evidence { link, tick, bytes, .. } => {
                    if let Some(desync) = self.desync(self.owners[&link], tick) {
                        desync.evidence = Some(bytes);
                        desync.cover(now);
                    }
                    continue;
                }
                ServerEvent::Desync { link, tick, .. } => self.desyncs.push(Desync {
                    peer: self.owners[&link],
                    tick,
                    restored_in: None,
                    repaired_in: None,
                    is_by_difference: false,
                    repair_bytes: 0,
                    evidence: None,
                    span: now..=now,
                }),
                ServerEvent::Repaired { link, is_by_difference, .. } => {
                    let peer = self.owners[&link];
                    if let Some(desync) = self.desyncs.iter_mut().rfind(|it| it.peer == peer) {
                        desync.is_by_difference = is_by_difference;
                        desync.cover(now);
                    }
                }
                _ => {}
            }
            self.events.push(event);
        }
    }

    /// Every desync, with the bytes of its repair.
    pub(super) fn desyncs(&self) -> Vec<Desync> {
        let count = |desync: &Desync| {
            let lines = self.lines.iter().enumerate();
            let bytes =
                lines.map(|(peer, it)| it.repair_traffic.bytes(&desync.span, peer == desync.peer));
            Desync { repair_bytes: bytes.sum(), ..desync.clone() }
        };
        self.desyncs.iter().map(count).collect()
    }

    pub(super) fn desync(&mut self, peer: usize, tick: Tick) -> Option<&mut Desync> {
        self.desyncs.iter_mut().rfind(|desync| (desync.peer, desync.tick) == (peer, tick))
    }

    /// Does a transport's part for a client, before it works.
    pub(super) fn deliver_down(&mut self, peer: usize, session: &mut Session, plan: &Plan) {
        let (now, line) = (self.now, &mut self.lines[peer]);
        if let Some(Connection { link, up, down }) = &mut line.connection {
            while !line.is_deaf
                && let Some(message) = down.receive(now)
            {
                session.receive(now, &message);
            }
            let is_closed = (!session.is_open()
                && (up.is_live_empty() || line.blocked_until > now))
                || (!self.server.is_open(*link)
                    && down.is_live_empty()
                    && line.blocked_until <= now);
            if !is_closed {
                return;
            }
            // Word of it does not cross a partition.
            if line.blocked_until <= now {
                self.server.disconnect(*link);
            }
            line.connection = None;
        }
        if session.is_open() {
            session.disconnect();
        }
        let is_wanted =
            session.status() == ClientStatus::Offline && self.server.status() != ServerStatus::Over;
        if is_wanted && line.dial_at.is_some_and(|at| at.max(line.blocked_until) <= now) {
            line.dial_at = Some(now + REDIAL);
            let mut wire = || Wire::new(Draws::seeded(line.draws.bits()), line.round_trip, plan);
            let (mut up, down, link) = (wire(), wire(), self.server.connect(now));
            // The transport's own handshake takes a round trip.
            up.blocked_until = now + line.round_trip;
            line.connection = Some(Connection { link, up, down });
            self.owners.insert(link, peer);
            session.connect(now);
        }
    }

    /// Does a transport's part for a client, after it has worked.
    pub(super) fn send_up(&mut self, peer: usize, session: &mut Session) {
        let line = &mut self.lines[peer];
        let Some(Connection { up, .. }) = &mut line.connection else { return };
        let mut tampered = |message| {
            let messages = match &mut line.tamper {
                Some(tamper) => tamper(message),
                None => vec![message],
            };
            line.bytes[2] += messages.iter().map(|message| message.len() as u64).sum::<u64>();
            messages.iter().for_each(|message| line.repair_traffic.note_up(self.now, message));
            messages.into_iter()
        };
        for lane in LANES {
            while up.has_room(self.now, lane)
                && let Some(message) = session.poll_transmit(lane)
            {
                tampered(message).for_each(|message| up.send(self.now, lane, message));
            }
            if lane == Lane::Live
                && self.has_datagrams
                && let Some(datagram) = session.poll_datagram(self.now)
            {
                tampered(datagram).for_each(|datagram| up.send_datagram(self.now, datagram));
            }
        }
    }
}
