//! What a simulated session is to be like.

use std::ops::RangeInclusive;
use std::time::Duration;

use instep_core::{Error, Tick};
use instep_replay::Recording;

use crate::{ClientConfig, Keys, Role, ServerConfig};

/// The virtual clock moves in steps of this length. Each step is a frame for every client.
pub const QUANTUM: Duration = Duration::from_millis(5);
/// The most peers in one simulation.
pub const MAX_PEERS: usize = 1024;

/// What each peer's connection is like.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Conditions {
    /// Each peer's round trip is drawn from this. Default: 40 to 120 ms.
    pub round_trip: RangeInclusive<Duration>,
    /// Each packet takes up to this much longer. Default: 10 ms.
    pub jitter: Duration,
    /// The share of packets that are lost and sent again, up to 0.9. Default: none.
    pub loss: f64,
    /// The bandwidth in each direction. Default: 20 Mbit/s.
    pub bits_per_second: u64,
    /// Whether the transport carries datagrams, which clients that predict use. Default: yes.
    pub has_datagrams: bool,
}

impl Default for Conditions {
    fn default() -> Conditions {
        Conditions {
            round_trip: Duration::from_millis(40)..=Duration::from_millis(120),
            jitter: Duration::from_millis(10),
            loss: 0.0,
            bits_per_second: 20_000_000,
            has_datagrams: true,
        }
    }
}

/// Something that happens to a peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// The peer joins late. The match starts without it.
    Join,
    /// Its process crashes.
    Drop,
    /// Its connection is lost, and it keeps its state and its commands.
    Cut,
    /// It says goodbye, and its process ends.
    Leave,
    /// It connects again: in a new process, unless it was only cut off.
    Rejoin,
    /// The field that the drill names is damaged, when the peer runs this tick.
    Corrupt,
    /// Nothing gets through, either way, for this long.
    Partition(Duration),
    /// From now on, a tick and a restore take its processor this long. Until then they take no time.
    Slow {
        /// The time for a tick.
        tick: Duration,
        /// The time for a restore.
        restore: Duration,
    },
    /// From now on, its work takes as long as it really does on this machine. The run then no longer
    /// repeats from its seed.
    Timed,
}

/// A simulated session. Peers are numbered from 0: the players by seat, and then the spectators.
#[derive(Clone)]
#[non_exhaustive]
pub struct Plan {
    /// The server's config, which has the seats, the mode and the last tick.
    pub server: ServerConfig,
    /// Every client's config. Each gets its own pass.
    pub client: ClientConfig,
    /// The number of spectators. Default: none.
    pub spectators: u16,
    /// The network.
    pub conditions: Conditions,
    /// The seed of the network's random numbers, and of the server's salts. Default: 0.
    pub seed: u64,
    /// How to record the match. Default: as `Recording::new`.
    pub recording: Option<Recording>,
    /// What happens to which peer, when the server reaches which tick.
    pub script: Vec<(Tick, usize, Action)>,
}

pub(super) fn keys() -> Keys {
    Keys::new([0; 32])
}

impl Plan {
    /// A match of this many players up to this tick, in which nothing goes wrong.
    pub fn new(players: u8, last_tick: u32) -> Plan {
        let mut server = ServerConfig::new(&keys(), players);
        server.last_tick = Some(Tick::new(last_tick));
        Plan {
            server,
            client: ClientConfig::new(keys().pass(Role::Spectator)),
            spectators: 0,
            conditions: Conditions::default(),
            seed: 0,
            recording: None,
            script: Vec::new(),
        }
    }

    /// Adds an action for a peer to the script, for when the server reaches a tick.
    #[must_use]
    pub fn at(mut self, tick: u32, peer: usize, action: Action) -> Plan {
        self.script.push((Tick::new(tick), peer, action));
        self
    }

    pub(super) fn peers(&self) -> usize {
        usize::from(self.server.seats) + usize::from(self.spectators)
    }

    pub(super) fn role(&self, peer: usize) -> Role {
        u8::try_from(peer)
            .ok()
            .filter(|&seat| seat < self.server.seats)
            .map_or(Role::Spectator, Role::Player)
    }

    /// Checks that it can be carried out, as [`Netsim::new`](super::Netsim::new) does.
    ///
    /// # Errors
    /// If the script names a peer who is not there, or the conditions make no sense.
    pub fn check(&self) -> Result<(), Error> {
        let (peers, Conditions { round_trip, loss, bits_per_second, .. }) =
            (self.peers(), &self.conditions);
        let stranger = self.script.iter().find(|(_, peer, _)| *peer >= peers);
        let refusal = match stranger {
            Some((_, peer, _)) => {
                format!("there is no peer {peer}: the {peers} peers count from 0")
            }
            None if peers > MAX_PEERS => format!("there can be {MAX_PEERS} peers, not {peers}"),
            None if round_trip.is_empty() => {
                "the shortest round trip is longer than the longest".to_owned()
            }
            None if !(0.0..=0.9).contains(loss) => {
                format!("the loss is from 0 to 90%, not {}%", loss * 100.0)
            }
            None if *bits_per_second == 0 => "the network carries no bits".to_owned(),
            None => return Ok(()),
        };
        Err(Error::Invalid(refusal))
    }
}
