//! Snapshots and digests that peers have been asked for.

use std::collections::BTreeMap;
use std::task::Poll;
use std::time::Duration;

use instep_core::Tick;

use super::{Link, Server};
use crate::limits::PIECE_BYTES;
use crate::protocol::{Parcel, Piece, ToClient};
use crate::{Farewell, Role};

/// How long a peer has for its answer's first piece, and for each further one.
const PATIENCE: Duration = Duration::from_secs(4);
/// How long it has for the whole.
const MAX_WAIT: Duration = Duration::from_secs(30);

struct Ask {
    link: Link,
    /// The tick whose state is wanted.
    tick: Tick,
    asked_at: Duration,
    heard_at: Duration,
    /// Ready with none if there will be no answer.
    answer: Poll<Option<Vec<u8>>>,
}

pub(super) struct Asks {
    next: u32,
    open: BTreeMap<u32, Ask>,
}

impl Asks {
    pub(super) fn new(first_number: u32) -> Asks {
        Asks { next: first_number, open: BTreeMap::new() }
    }

    fn pending(&mut self, link: Link, ask: u32) -> Option<&mut Ask> {
        self.open.get_mut(&ask).filter(|ask| ask.link == link && ask.answer.is_pending())
    }

    pub(super) fn answer(&mut self, link: Link, ask: u32, answer: Option<Vec<u8>>) {
        if let Some(ask) = self.pending(link, ask) {
            ask.answer = Poll::Ready(answer);
        }
    }

    /// A peer that is behind cannot answer yet, and each tick that it gains shows that it will.
    pub(super) fn note_report(&mut self, link: Link, tick: Tick, now: Duration) {
        let ahead = self.open.values_mut().filter(|ask| ask.link == link && ask.tick >= tick);
        ahead.for_each(|ask| ask.heard_at = now);
    }

    pub(super) fn is_pending(&self, ask: u32) -> bool {
        self.open.get(&ask).is_some_and(|ask| ask.answer.is_pending())
    }

    pub(super) fn has_failed(&self, ask: u32) -> bool {
        self.open.get(&ask).is_none_or(|ask| ask.answer == Poll::Ready(None))
    }

    /// Closes an ask, and gives its answer if that has come.
    pub(super) fn take(&mut self, ask: u32) -> Option<Vec<u8>> {
        match self.open.remove(&ask)?.answer {
            Poll::Ready(answer) => answer,
            Poll::Pending => None,
        }
    }
}

impl Server {
    /// Makes ready for an answer from a peer, and gives the number that it is to come under.
    pub(super) fn expect_answer(&mut self, link: Link, tick: Tick) -> u32 {
        let (number, now) = (self.asks.next, self.now);
        self.asks.next = number.wrapping_add(1);
        let ask = Ask { link, tick, asked_at: now, heard_at: now, answer: Poll::Pending };
        self.asks.open.insert(number, ask);
        if let Some(member) = self.members.get_mut(&link) {
            member.replies += 1;
            member.upload_room += u64::from(self.config.limits.upload_bytes) + PIECE_BYTES as u64;
        }
        number
    }

    pub(super) fn ask(&mut self, link: Link, tick: Tick, is_for_digest: bool) -> u32 {
        let ask = self.expect_answer(link, tick);
        self.send(link, &ToClient::Ask { ask, tick, is_for_digest });
        ask
    }

    pub(super) fn take_piece(&mut self, link: Link, piece: Piece) -> Result<(), Farewell> {
        let Some(member) = self.members.get_mut(&link) else { return Ok(()) };
        let room = member.upload_room.checked_sub(piece.bytes.len().max(PIECE_BYTES) as u64);
        let (Some(room), Parcel::Answer { ask }) = (room, piece.parcel) else {
            return Err(Farewell::limit("it sent a snapshot that was not asked for"));
        };
        member.upload_room = room;
        // Its answers come in turn, so progress with one excuses the others. A crumb is no progress.
        let is_full = piece.bytes.len() >= PIECE_BYTES;
        let own = self.asks.open.values_mut().filter(|ask| ask.link == link && is_full);
        own.for_each(|ask| ask.heard_at = self.now);
        if self.asks.pending(link, ask).is_none() {
            member.upload = Default::default();
        } else if let Some(whole) = member.upload.add(piece, self.config.limits.upload_bytes)? {
            self.asks.answer(link, ask, Some(whole));
        }
        Ok(())
    }

    pub(super) fn tend_asks(&mut self) {
        for ask in self.asks.open.values_mut().filter(|ask| ask.answer.is_pending()) {
            let is_late = self.now - ask.heard_at > PATIENCE || self.now - ask.asked_at > MAX_WAIT;
            if is_late || !self.members.contains_key(&ask.link) {
                ask.answer = Poll::Ready(None);
            }
        }
    }

    /// How often a member's seat has given no sound snapshot.
    pub(super) fn let_downs(&self, link: Link) -> u32 {
        match self.members[&link].role {
            Role::Player(seat) => self.seats[usize::from(seat)].let_downs,
            Role::Spectator => u32::MAX,
        }
    }

    /// The running players, with the likeliest to answer well and soon first.
    pub(super) fn reliable_players(&self) -> Vec<Link> {
        let mut players: Vec<_> =
            self.members.iter().filter(|(_, member)| member.is_running_player()).collect();
        players.sort_by_key(|(link, player)| {
            let seconds_silent = (self.now - player.heard_at).as_secs();
            (
                self.let_downs(**link),
                seconds_silent,
                !player.is_caught_up,
                player.round_trip.unwrap_or(Duration::MAX),
            )
        });
        players.into_iter().map(|(&link, _)| link).collect()
    }
}
