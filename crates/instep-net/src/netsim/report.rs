//! What came of a simulated session.

use std::collections::BTreeSet;
use std::io::Cursor;
use std::ops::RangeInclusive;
use std::time::Duration;

use instep_core::{Error, Input, Outcome, StateHash, Tick};
use instep_replay::Replay;

use crate::{ClientStats, Farewell, FieldPath, Reason, ResponseTimes, Role};

/// What came of a simulated session.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The last tick that has a hash.
    pub tick: Tick,
    /// That hash, as the server has it.
    pub hash: StateHash,
    /// The fault that ended the match, if one did.
    pub fault: Option<Error>,
    /// The game's outcome, as the server has it.
    pub outcome: Option<Outcome>,
    /// Each peer, by number.
    pub peers: Vec<PeerReport>,
    /// Each field that a drill damaged.
    pub corruptions: Vec<Corruption>,
    /// Each desync that the server found.
    pub desyncs: Vec<Desync>,
    /// Each command that panicked.
    pub void_commands: Vec<VoidCommand>,
    /// The number of finished repairs.
    pub resyncs: u32,
    /// Ticks that the server made late, or kept from a peer who was playing and had room for them.
    pub stalled_ticks: u32,
    /// What became of the players' commands.
    pub commands: Commands,
    /// How soon they showed to their givers.
    pub response_times: ResponseTimes,
    /// The replay file.
    pub replay: Vec<u8>,
}

/// How one peer ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PeerReport {
    /// Its role.
    pub role: Role,
    /// Its round trip.
    pub round_trip: Duration,
    /// Its last tick and hash, if its process lived to the end and had joined.
    pub state: Option<(Tick, StateHash)>,
    /// Why its part ended. None if it crashed or was cut off, and never came back.
    pub farewell: Option<Farewell>,
    /// Ticks that came too late for its buffer.
    pub late_ticks: u32,
    /// How its client was doing at the end, if it had one.
    pub stats: ClientStats,
    /// The time that its work took, if it was slow or timed.
    pub busy: Duration,
    /// The bytes that the server sent it on the live lane, and in datagrams.
    pub live_bytes: u64,
    /// The same on the bulk lane.
    pub bulk_bytes: u64,
    /// The bytes that it sent.
    pub sent_bytes: u64,
}

/// A field that a drill damaged.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Corruption {
    /// On which peer.
    pub peer: usize,
    /// At which tick.
    pub tick: Tick,
    /// Which field.
    pub damage: FieldPath,
}

/// A desync that the server found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Desync {
    /// Which peer.
    pub peer: usize,
    /// The first tick that differed.
    pub tick: Tick,
    /// The time from when the peer ran that tick until it had restored the right state.
    pub restored_in: Option<Duration>,
    /// The time from when the peer ran that tick until it had caught up again.
    pub repaired_in: Option<Duration>,
    /// Whether the peer was sent only the parts of the state that differed.
    pub is_by_difference: bool,
    /// All that was sent for the repair and its evidence, in both directions. In a relay that includes
    /// what the other peers were asked for meanwhile.
    pub repair_bytes: u64,
    /// The evidence file.
    pub evidence: Option<Vec<u8>>,
    /// From when the peer ran that tick, until it had caught up and the evidence was made.
    pub(super) span: RangeInclusive<Duration>,
}

impl Desync {
    /// Makes its span cover a moment.
    pub(super) fn cover(&mut self, moment: Duration) {
        self.span = moment.min(*self.span.start())..=moment.max(*self.span.end());
    }
}

/// A command that panicked, and that its tick ran without.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VoidCommand {
    /// Whose it was.
    pub seat: u8,
    /// Its tick.
    pub tick: Tick,
    /// The panic.
    pub fault: Error,
    /// The evidence file.
    pub evidence: Option<Vec<u8>>,
}

/// What became of the players' commands, by the replay.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Commands {
    /// All that were given.
    pub given: u64,
    /// Those in the replay, void or not.
    pub run: u64,
    /// Those that the server had not yet recorded when the match ended, from players still in it.
    pub unfinished: u64,
    /// The seats whose commands did not run once each and in order. A process that crashes may lose
    /// only the commands that the server had not yet recorded.
    pub wronged_seats: Vec<u8>,
}

impl PeerReport {
    /// Whether it finished, or went away as the script said. If not, the server disconnected it.
    pub fn is_content(&self) -> bool {
        matches!(self.reason(), None | Some(Reason::Finished | Reason::Left))
    }

    fn reason(&self) -> Option<Reason> {
        self.farewell.as_ref().map(|last| last.reason)
    }
}

impl Report {
    /// The peers that were in the match when it ended.
    pub fn finishers(&self) -> impl Iterator<Item = &PeerReport> {
        self.peers
            .iter()
            .filter(|peer| matches!(peer.reason(), Some(Reason::Finished | Reason::Stopped)))
    }

    /// The bytes of the largest repair, or 0.
    pub fn repair_bytes(&self) -> u64 {
        self.desyncs.iter().map(|desync| desync.repair_bytes).max().unwrap_or(0)
    }

    /// The time of the longest repair, until its peer had caught up, or 0.
    pub fn repair_time(&self) -> Duration {
        self.desyncs.iter().filter_map(|desync| desync.repaired_in).max().unwrap_or_default()
    }

    /// Whether any player was in the match when it ended.
    pub fn has_players(&self) -> bool {
        self.finishers().any(|peer| peer.role != Role::Spectator)
    }

    /// Whether a player stayed, all who stayed have the server's last hash, the server disconnected
    /// nobody, and every command ran as it should.
    pub fn is_in_agreement(&self) -> bool {
        self.fault.is_none()
            && self.has_players()
            && self.commands.wronged_seats.is_empty()
            && self.peers.iter().all(PeerReport::is_content)
            && self.finishers().all(|peer| peer.state == Some((self.tick, self.hash)))
    }
}

impl Commands {
    pub(super) fn count(&mut self, peer: &PeerReport, lives: &[Life], run: &[Vec<Input>]) {
        let Role::Player(seat) = peer.role else { return };
        let (run, last) = (&run[usize::from(seat)], lives.last());
        let last = last.filter(|_| peer.reason() == Some(Reason::Finished));
        self.given += lives.iter().map(|life| life.given.len() as u64).sum::<u64>();
        self.run += run.len() as u64;
        self.unfinished += last.map_or(0, |life| life.given.len() - life.confirmed) as u64;
        if !accounts_for(lives, run) {
            self.wronged_seats.push(seat);
        }
    }
}

/// The commands that one process gave, and how many of them it saw recorded.
#[derive(Default)]
pub(super) struct Life {
    pub(super) given: Vec<Input>,
    pub(super) confirmed: usize,
    /// Taken over from the client when the process ends.
    pub(super) response_times: ResponseTimes,
}

/// Whether `run` is a beginning of each life's commands in turn, with all that were confirmed.
fn accounts_for(lives: &[Life], run: &[Input]) -> bool {
    let ends = lives.iter().fold(BTreeSet::from([0]), |starts, life| {
        let ends = |start: usize| {
            let pairs = life.given.iter().zip(&run[start..]);
            let shared = pairs.take_while(|(given, ran)| given == ran || ran.is_void()).count();
            start + life.confirmed..=start + shared
        };
        starts.into_iter().flat_map(ends).collect()
    });
    ends.contains(&run.len())
}

/// Each seat's commands in a replay, with those that a relay had no hash for.
pub(super) fn commands_by_seat(replay: &[u8]) -> Result<Vec<Vec<Input>>, Error> {
    let mut replay = Replay::open(Cursor::new(replay))?;
    let (point, first) = (replay.resume_point()?, replay.first_tick());
    let mut seats = vec![Vec::new(); 256];
    let mut sort = |inputs: &[Input]| {
        for (seat, input) in inputs.iter().filter_map(|input| Some((input.sender().seat()?, input)))
        {
            seats[usize::from(seat)].push(input.clone());
        }
    };
    replay.frames_from(first).try_for_each(|frame| frame.map(|frame| sort(&frame.inputs)))?;
    point.announced().for_each(sort);
    Ok(seats)
}
