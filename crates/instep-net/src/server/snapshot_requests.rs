//! Snapshots, digests and differences that peers have been asked for.

use std::collections::BTreeMap;
use std::task::Poll;
use std::time::Duration;

use instep_core::Tick;

use super::Link;
use super::connection::Connection;
use crate::Farewell;
use crate::limits::PIECE_BYTES;
use crate::outbox::Assembly;
use crate::protocol::{Parcel, Piece, ToClient};

/// How long a peer has for its answer's first piece, and for each further one.
const PATIENCE: Duration = Duration::from_secs(4);
/// How long it has for the whole.
const MAX_WAIT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted<'a> {
    Snapshot,
    Digest,
    /// The parts that do not have these sums.
    Difference(&'a [u32]),
}

struct Request {
    link: Link,
    /// The tick whose state is wanted.
    tick: Tick,
    asked_at: Duration,
    heard_at: Duration,
    /// Ready with none if there will be no answer.
    answer: Poll<Option<Vec<u8>>>,
}

#[derive(Default)]
struct Upload {
    /// The bytes that the peer has been given cause to send.
    room: u64,
    assembly: Assembly,
}

pub(super) struct SnapshotRequests {
    next: u32,
    open: BTreeMap<u32, Request>,
    uploads: BTreeMap<Link, Upload>,
    most_bytes: u32,
}

impl SnapshotRequests {
    pub(super) fn new(first_number: u32, most_bytes: u32) -> SnapshotRequests {
        let (open, uploads) = (BTreeMap::new(), BTreeMap::new());
        SnapshotRequests { next: first_number, open, uploads, most_bytes }
    }

    /// Makes ready for an answer from a peer, and gives the number that it is to come under.
    pub(super) fn expect(&mut self, now: Duration, link: Link, tick: Tick, wanted: Wanted) -> u32 {
        let number = self.next;
        self.next = number.wrapping_add(1);
        let request = Request { link, tick, asked_at: now, heard_at: now, answer: Poll::Pending };
        self.open.insert(number, request);
        if wanted != Wanted::Digest {
            self.uploads.entry(link).or_default().room +=
                u64::from(self.most_bytes) + PIECE_BYTES as u64;
        }
        number
    }

    pub(super) fn send(
        &mut self,
        now: Duration,
        (link, peer): (Link, &mut Connection),
        tick: Tick,
        wanted: Wanted,
    ) -> u32 {
        let ask = self.expect(now, link, tick, wanted);
        peer.send(&match wanted {
            Wanted::Difference(sums) => ToClient::AskDifference { ask, tick, sums: sums.to_vec() },
            _ => ToClient::Ask { ask, tick, is_for_digest: wanted == Wanted::Digest },
        });
        ask
    }

    /// Starts a request's time again, since the peer cannot answer yet.
    pub(super) fn postpone(&mut self, now: Duration, number: u32) {
        self.open.entry(number).and_modify(|it| (it.asked_at, it.heard_at) = (now, now));
    }

    fn pending(&mut self, link: Link, number: u32) -> Option<&mut Request> {
        let request = self.open.get_mut(&number)?;
        (request.link == link && request.answer.is_pending()).then_some(request)
    }

    pub(super) fn take_answer(&mut self, link: Link, number: u32, answer: Option<Vec<u8>>) {
        if let Some(request) = self.pending(link, number) {
            request.answer = Poll::Ready(answer);
        }
    }

    pub(super) fn take_piece(
        &mut self,
        now: Duration,
        link: Link,
        piece: Piece,
    ) -> Result<(), Farewell> {
        let unasked = || Farewell::limit("it sent a snapshot that was not asked for");
        let Parcel::Answer { ask } = piece.parcel else { return Err(unasked()) };
        let is_wanted = self.pending(link, ask).is_some();
        let upload = self.uploads.get_mut(&link).ok_or_else(unasked)?;
        let cost = piece.bytes.len().max(PIECE_BYTES) as u64;
        upload.room = upload.room.checked_sub(cost).ok_or_else(unasked)?;
        // Its answers come in turn, so progress with one excuses the others. A crumb is no progress.
        if piece.bytes.len() >= PIECE_BYTES {
            let own = self.open.values_mut().filter(|request| request.link == link);
            own.for_each(|request| request.heard_at = now);
        }
        if !is_wanted {
            upload.assembly = Assembly::default();
        } else if let Some(whole) = upload.assembly.add(piece, self.most_bytes)? {
            self.take_answer(link, ask, Some(whole));
        }
        Ok(())
    }

    /// A peer that is behind cannot answer yet, and each tick that it gains shows that it will.
    pub(super) fn note_report(&mut self, now: Duration, link: Link, tick: Tick) {
        let ahead = self.open.values_mut().filter(|it| it.link == link && it.tick >= tick);
        ahead.for_each(|request| request.heard_at = now);
    }

    /// Gives up on the answers that are late.
    pub(super) fn expire(&mut self, now: Duration) {
        self.give_up(|request| {
            now - request.heard_at > PATIENCE || now - request.asked_at > MAX_WAIT
        });
    }

    pub(super) fn forget_link(&mut self, link: Link) {
        self.uploads.remove(&link);
        self.give_up(|request| request.link == link);
    }

    fn give_up(&mut self, is_lost: impl Fn(&Request) -> bool) {
        let lost = self.open.values_mut().filter(|it| it.answer.is_pending() && is_lost(it));
        lost.for_each(|request| request.answer = Poll::Ready(None));
    }

    /// Ready with none if there will be no answer.
    pub(super) fn answer(&self, number: u32) -> Poll<Option<&[u8]>> {
        match self.open.get(&number).map(|request| &request.answer) {
            Some(Poll::Pending) => Poll::Pending,
            Some(Poll::Ready(answer)) => Poll::Ready(answer.as_deref()),
            None => Poll::Ready(None),
        }
    }

    /// Closes a request, and gives its answer if that has come.
    pub(super) fn close(&mut self, number: u32) -> Option<Vec<u8>> {
        match self.open.remove(&number)?.answer {
            Poll::Ready(answer) => answer,
            Poll::Pending => None,
        }
    }

    /// The memory that a peer's unfinished upload takes.
    pub(super) fn held_bytes(&self, link: Link) -> usize {
        self.uploads.get(&link).map_or(0, |upload| upload.assembly.bytes())
    }
}
