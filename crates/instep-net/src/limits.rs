//! What bounds the time and memory that a peer can take.

use std::collections::VecDeque;
use std::time::Duration;

/// The longest message from a client. A transport should refuse a longer one unread.
pub const MAX_CLIENT_MESSAGE_BYTES: usize = MAX_KNOWN_ASSETS * 32 + (16 << 10);
/// The longest message from a server.
pub const MAX_SERVER_MESSAGE_BYTES: usize = 512 << 10;
/// The longest side message, such as a line of chat.
pub const MAX_SIDE_MESSAGE_BYTES: usize = 4 << 10;
/// The longest datagram, in either direction. It fits one packet on any path that QUIC can use.
pub const MAX_DATAGRAM_BYTES: usize = 1100;

/// A hello, which is a client's longest message, lists this many fingerprints.
pub(crate) const MAX_KNOWN_ASSETS: usize = 4096;
/// A tick takes no further command once it holds this much.
pub(crate) const FULL_FRAME_BYTES: usize = 256 << 10;
/// Snapshots and Setups travel in pieces of this size, so live traffic waits for one at most.
pub(crate) const PIECE_BYTES: usize = 16 << 10;
/// What a peer says of itself or of a fault is cut to this length.
pub(crate) const MAX_TEXT_BYTES: usize = 2 << 10;
/// Events that the host has not taken. Past this, the oldest is forgotten.
const MAX_EVENTS: usize = 4096;

/// A server's limits. A peer that exceeds one is told why and disconnected, and the match goes on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The most commands of one seat in one tick. The rest wait for later ticks. Default: 256.
    pub commands_per_tick: u32,
    /// The most bytes of one seat's commands in a tick, on average. Default: 8 KiB.
    pub command_bytes_per_tick: u32,
    /// The most commands of one seat that can wait for a tick. A [`Client`](crate::Client) stays
    /// within half of this by itself. Default: 4,096.
    pub queued_commands: u32,
    /// The same limit in bytes. Default: 512 KiB.
    pub queued_command_bytes: u32,
    /// The most ticks that a command is held for the tick that it names. One that names a later tick
    /// runs after this many. Default: 256.
    pub early_ticks: u32,
    /// The most datagrams and timing probes from one peer in a second, on average over ten seconds.
    /// A [`Client`](crate::Client) sends 625 at most. Default: 1,000.
    pub datagrams_per_second: u32,
    /// The most bytes of messages that can wait for one peer to read them. Ticks and snapshots do
    /// not count. Default: 1 MiB.
    pub unread_bytes: usize,
    /// The most side messages from one peer in a second. Default: 32.
    pub side_messages_per_second: u32,
    /// The largest packed snapshot that a peer can upload. Default: 32 MiB.
    pub upload_bytes: u32,
    /// How often one seat can be joined in a minute. All spectators together get this many joins for
    /// each place in [`Limits::spectators`]. Default: 12.
    pub joins_per_minute: u32,
    /// How often a seat, or a spectator, can desync with less than five minutes between. Desyncs
    /// that each come within a second of a repair count as one, and have this limit among themselves:
    /// the third such repair waits 1 s, and each later one twice as long, up to 16 s. Default: 5.
    pub repairs: u32,
    /// The memory for the recent copies of the Sim that a server needs to repair by difference. A
    /// copy counts as four times the bytes of its state. Default: 512 MiB.
    pub history_bytes: u64,
    /// The most spectators at once. Default: 64.
    pub spectators: u32,
    /// The most connections that have not sent their hello yet. Past this, the oldest is closed.
    /// Default: 64.
    pub handshakes: usize,
    /// The most evidence files for one seat, or for all spectators together. Desyncs and commands
    /// that panic are counted apart. Default: 8.
    pub evidence_files: u32,
    /// The most bytes in all of a match's evidence files. Default: 1 GiB.
    pub evidence_bytes: u64,
    /// The memory for all ticks since the match began, so that the replay in an evidence file can
    /// start there too. Past this, that replay starts from a keyframe. A tick counts as 64 bytes
    /// plus its commands. Default: 16 MiB.
    pub lead_up_bytes: u64,
    /// The memory for the ticks since a relay's last trusted snapshot. The relay gets a new snapshot
    /// at a quarter of this. If the ticks reach all of it first, the clock waits. Default: 64 MiB.
    pub catch_up_bytes: u64,
    /// How long a peer can send nothing. Default: 10 s.
    pub silence: Duration,
    /// How long a peer can take to run a tick and report it. Default: 60 s.
    pub lag: Duration,
    /// How long a peer can take to fetch a snapshot and catch up. Past [`Limits::lag`], it must keep
    /// making progress, and the ticks that it lacks must fit [`Limits::catch_up_bytes`]. Default: 10 min.
    pub catch_up: Duration,
    /// How long a relay waits for a majority after a tick's first hash, before it simulates the
    /// tick itself. Default: 5 s.
    pub vote: Duration,
    /// How long a relay plays on after its last player has gone, before it ends the match. A pause
    /// starts the count again. Default: 30 s.
    pub abandonment: Duration,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            commands_per_tick: 256,
            command_bytes_per_tick: 8 << 10,
            queued_commands: 4096,
            queued_command_bytes: 512 << 10,
            early_ticks: 256,
            datagrams_per_second: 1000,
            unread_bytes: 1 << 20,
            side_messages_per_second: 32,
            upload_bytes: 32 << 20,
            joins_per_minute: 12,
            repairs: 5,
            history_bytes: 512 << 20,
            spectators: 64,
            handshakes: 64,
            evidence_files: 8,
            evidence_bytes: 1 << 30,
            lead_up_bytes: 16 << 20,
            catch_up_bytes: 64 << 20,
            silence: Duration::from_secs(10),
            lag: Duration::from_secs(60),
            catch_up: Duration::from_secs(600),
            vote: Duration::from_secs(5),
            abandonment: Duration::from_secs(30),
        }
    }
}

/// Lets something happen so many times in a span, all at once or spread out.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RateLimit {
    /// When all that has been used will have been earned back.
    whole_at: Duration,
}

impl RateLimit {
    pub(crate) fn take(&mut self, now: Duration, times: u32, span: Duration) -> bool {
        let Some(cost) = span.checked_div(times) else { return false };
        let whole_at = self.whole_at.max(now) + cost;
        let is_allowed = whole_at <= now + span;
        if is_allowed {
            self.whole_at = whole_at;
        }
        is_allowed
    }
}

/// Events that wait for the host.
pub(crate) struct EventQueue<T>(VecDeque<T>);

impl<T> EventQueue<T> {
    pub(crate) fn new() -> EventQueue<T> {
        EventQueue(VecDeque::new())
    }

    pub(crate) fn push(&mut self, event: T) {
        if self.0.len() >= MAX_EVENTS {
            self.0.pop_front();
        }
        self.0.push_back(event);
    }

    pub(crate) fn pop(&mut self) -> Option<T> {
        self.0.pop_front()
    }
}
