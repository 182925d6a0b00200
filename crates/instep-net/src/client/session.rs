//! What a client holds, and its link's coming and going.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use instep_core::engine::encode;
use instep_core::{Error, Fingerprint, RulesVersion, Setup, StateHash, Tick, View};
use instep_replay::Build;

use super::commands::Commands;
use super::history::History;
use super::playout::Playout;
use super::witness::Witness;
use super::{ClientConfig, ClientEvent, ClientStats, ClientStatus, FieldPath};
use crate::limits::MAX_EVENTS;
use crate::log::Log;
use crate::outbox::{Assembly, Outbox};
use crate::protocol::{Frame, Hello, Standing, ToServer, Welcome};
use crate::{Farewell, Lane, MAX_SIDE_MESSAGE_BYTES, PROTOCOL, Reason};

/// So many fingerprints fit a hello.
const MAX_KNOWN_ASSETS: usize = 4096;

type Drill = Arc<dyn Fn(&View) -> Option<FieldPath> + Send + Sync>;

/// What lasts as long as one connection.
#[derive(Default)]
pub(super) struct Connection {
    pub(super) heard_at: Duration,
    pub(super) is_welcomed: bool,
    pub(super) epoch: u32,
    /// Whether the state is the one that the frames follow from.
    pub(super) is_running: bool,
    /// The tick of the snapshot that is on its way.
    pub(super) awaited: Option<Tick>,
    /// The next frame to come; none while frames are of no use.
    pub(super) expected: Option<Tick>,
    /// Frames up to here were late through no fault of the network.
    pub(super) backlog: Tick,
    pub(super) is_level: bool,
    pub(super) frames: VecDeque<Frame>,
    pub(super) frame_bytes: usize,
    pub(super) playout: Playout,
    /// When the last frame that was run was due, by our clock.
    pub(super) last_run_at: Duration,
    pub(super) download: Assembly,
    pub(super) setup: Option<Vec<u8>>,
    pub(super) snapshot: Option<(u32, Vec<u8>)>,
    /// Each ask's number and tick, and whether it is for a digest.
    pub(super) asks: Vec<(u32, Tick, bool)>,
    /// The ask for this side of a desync.
    pub(super) summons: Option<u32>,
    /// What the server was last told, in this epoch, of when the match was over.
    pub(super) declared: Option<Tick>,
    /// How many more times it may be told: once, and once for each ping.
    pub(super) declarations_left: u32,
}

impl Connection {
    /// Runs no more ticks on the present state.
    pub(super) fn halt(&mut self) {
        (self.is_running, self.is_level, self.awaited, self.expected) = (false, false, None, None);
        self.frames.clear();
        self.frame_bytes = 0;
    }
}

pub(crate) struct Session {
    pub(super) config: ClientConfig,
    pub(super) hello: Hello,
    pub(super) connection: Option<Connection>,
    pub(super) outbox: Outbox,
    pub(super) welcome: Option<Welcome>,
    pub(super) farewell: Option<Farewell>,
    pub(super) setup: Option<Setup>,
    /// The ticks that it has run, each with its own hash.
    pub(super) log: Option<Log>,
    /// The last tick that is known to be right.
    pub(super) settled: Tick,
    /// Whether its state is known to be wrong.
    pub(super) has_diverged: bool,
    /// A relay's word of a desync, until the next step: the tick, and its right hash.
    pub(super) verdict: Option<(Tick, StateHash)>,
    pub(super) fault: Option<String>,
    pub(super) history: History,
    pub(super) witness: Option<Witness>,
    pub(super) commands: Commands,
    pub(super) drills: Vec<(Tick, Drill)>,
    pub(super) events: VecDeque<ClientEvent>,
    pub(super) period: Duration,
    pub(super) is_paused: bool,
    pub(super) round_trip: Duration,
    pub(super) late_ticks: u32,
    pub(super) resyncs: u32,
    /// The tick at which the host said that the match was over.
    pub(super) over_at: Option<Tick>,
}

impl Session {
    pub(super) fn new(
        config: ClientConfig,
        game: &str,
        versions: BTreeMap<String, (RulesVersion, RulesVersion)>,
        build: Build,
    ) -> Session {
        let assets = config.assets.iter().take(MAX_KNOWN_ASSETS);
        let hello = Hello {
            protocol: PROTOCOL,
            pass: config.pass.clone(),
            game: game.to_owned(),
            versions,
            build,
            assets: assets.map(|bytes| Fingerprint::of(bytes)).collect(),
            setup: None,
            standing: None,
        };
        Session {
            config,
            hello,
            connection: None,
            outbox: Outbox::default(),
            welcome: None,
            farewell: None,
            setup: None,
            log: None,
            settled: Tick::default(),
            has_diverged: false,
            verdict: None,
            fault: None,
            history: History::default(),
            witness: None,
            commands: Commands::default(),
            drills: Vec::new(),
            events: VecDeque::new(),
            period: Duration::ZERO,
            is_paused: false,
            round_trip: Duration::ZERO,
            late_ticks: 0,
            resyncs: 0,
            over_at: None,
        }
    }

    pub(crate) fn connect(&mut self, now: Duration) {
        if self.farewell.is_some() {
            return;
        }
        self.hang_up();
        self.connection =
            Some(Connection { heard_at: now, declarations_left: 1, ..Connection::default() });
        let standing = self.log.as_ref().filter(|_| !self.has_diverged).and_then(|log| {
            let (oldest, settled, tick) = (log.oldest(), self.settled, log.head());
            Some(Standing { oldest, settled, settled_hash: log.hash(settled)?, tick })
        });
        self.outbox.push(&ToServer::Hello(Hello { standing, ..self.hello.clone() }));
    }

    pub(crate) fn disconnect(&mut self) {
        self.lose(Farewell::new(Reason::Lost, "the connection was lost"));
    }

    pub(crate) fn is_open(&self) -> bool {
        self.connection.is_some() || self.outbox.live_bytes() > 0
    }

    pub(super) fn hang_up(&mut self) {
        (self.connection, self.outbox) = (None, Outbox::default());
        self.commands.disconnect();
    }

    /// Ends the link, and not the client's part.
    pub(super) fn lose(&mut self, why: Farewell) {
        if self.connection.is_some() {
            self.tell(ClientEvent::Disconnected(why));
        }
        self.hang_up();
    }

    /// Ends the client's part, and tells the server why.
    pub(crate) fn give_up(&mut self, why: Farewell) {
        if self.connection.take().is_some() {
            self.commands.send(&mut self.outbox);
            self.outbox.push(&ToServer::Goodbye(why.clone()));
        }
        self.commands.disconnect();
        self.farewell.get_or_insert(why);
    }

    pub(super) fn say(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if bytes.len() > MAX_SIDE_MESSAGE_BYTES || self.connection.is_none() {
            return Err(Error::Invalid(format!(
                "a side message needs a link, and is at most {MAX_SIDE_MESSAGE_BYTES} bytes"
            )));
        }
        self.outbox.push(&ToServer::Say(bytes.to_vec()));
        Ok(())
    }

    pub(super) fn declare_over(&mut self) {
        self.over_at.get_or_insert(self.log.as_ref().map(Log::head).unwrap_or_default());
    }

    fn send_declaration(&mut self) {
        if let Some(link) = self.connection.as_mut().filter(|link| link.is_running)
            && link.declared != self.over_at
            && link.declarations_left > 0
        {
            (link.declared, link.declarations_left) = (self.over_at, link.declarations_left - 1);
            self.outbox.push(&ToServer::Over { epoch: link.epoch, tick: self.over_at });
        }
    }

    pub(super) fn tell(&mut self, event: ClientEvent) {
        if self.events.len() >= MAX_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    pub(crate) fn status(&self) -> ClientStatus {
        match &self.connection {
            _ if self.farewell.is_some() => ClientStatus::Ended,
            None => ClientStatus::Offline,
            Some(Connection { is_running: false, .. }) => ClientStatus::Loading,
            Some(Connection { is_level: false, .. }) => ClientStatus::CatchingUp,
            Some(_) => ClientStatus::Playing,
        }
    }

    pub(super) fn stats(&self) -> ClientStats {
        let link = self.connection.as_ref();
        ClientStats {
            round_trip: self.round_trip,
            buffer: link.map(|link| link.playout.buffer()).unwrap_or_default(),
            ticks_in_hand: link.map_or(0, |link| link.frames.len()),
            late_ticks: self.late_ticks,
            unconfirmed_commands: self.commands.len(),
            loaded: link.map_or(0.0, |link| link.download.progress()),
            history_bytes: self.history.bytes(),
            resyncs: self.resyncs,
        }
    }

    pub(crate) fn poll_transmit(&mut self, lane: Lane) -> Option<Vec<u8>> {
        if lane == Lane::Live {
            self.commands.send(&mut self.outbox);
            self.send_declaration();
            return self.outbox.pop();
        }
        self.connection.as_ref()?;
        Some(encode(&ToServer::Piece(self.outbox.pop_piece()?)))
    }
}
