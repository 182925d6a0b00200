//! What waits to be sent on a link, and the pieces that have come in on one.

use std::collections::VecDeque;
use std::sync::Arc;

use instep_core::State;
use instep_core::engine::encode;

use crate::Farewell;
use crate::limits::PIECE_BYTES;
use crate::protocol::{Parcel, Piece};

/// One of a link's two streams of messages.
///
/// A transport promises that, until the link ends, each lane's messages arrive whole, once and in
/// order. It promises no order between the lanes, so one stream can carry both. It should take a
/// message only when it has room for it, and send `Live` ahead of `Bulk`.
///
/// A transport can carry [datagrams](crate::Client::poll_datagram) as well.
#[doc(alias("Channel", "Stream"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// Commands, ticks and hashes.
    Live,
    /// Pieces of Setups and snapshots.
    Bulk,
}

#[derive(Default)]
pub(crate) struct Outbox {
    live: VecDeque<Vec<u8>>,
    live_bytes: usize,
    /// Each with the number of its bytes that have gone.
    parcels: VecDeque<(Parcel, Arc<[u8]>, usize)>,
}

impl Outbox {
    pub(crate) fn push(&mut self, message: &impl State) {
        let bytes = encode(message);
        self.live_bytes += bytes.capacity() + size_of::<Vec<u8>>();
        self.live.push_back(bytes);
    }

    pub(crate) fn pop(&mut self) -> Option<Vec<u8>> {
        let bytes = self.live.pop_front()?;
        self.live_bytes -= bytes.capacity() + size_of::<Vec<u8>>();
        Some(bytes)
    }

    /// The memory that the live messages take.
    pub(crate) fn live_bytes(&self) -> usize {
        self.live_bytes
    }

    pub(crate) fn parcels(&self) -> usize {
        self.parcels.len()
    }

    /// The pieces that its parcels have left.
    pub(crate) fn pieces(&self) -> usize {
        self.parcels.iter().map(|(_, bytes, sent)| (bytes.len() - sent).div_ceil(PIECE_BYTES)).sum()
    }

    pub(crate) fn push_parcel(&mut self, parcel: Parcel, bytes: Arc<[u8]>) {
        self.parcels.push_back((parcel, bytes, 0));
    }

    pub(crate) fn cancel_snapshots(&mut self) {
        self.parcels.retain(|(parcel, ..)| !matches!(parcel, Parcel::Snapshot { .. }));
    }

    pub(crate) fn pop_piece(&mut self) -> Option<Piece> {
        let (parcel, bytes, sent) = self.parcels.front_mut()?;
        let end = bytes.len().min(*sent + PIECE_BYTES);
        let total_bytes = bytes.len() as u32;
        let piece = Piece { parcel: *parcel, total_bytes, bytes: bytes[*sent..end].to_vec() };
        *sent = end;
        if end == bytes.len() {
            self.parcels.pop_front();
        }
        Some(piece)
    }
}

/// The parcel that is coming in. It grows only as bytes arrive.
#[derive(Default)]
pub(crate) struct Assembly(Option<Piece>);

impl Assembly {
    /// Gives the parcel once it is whole. A piece of another parcel ends the one before.
    pub(crate) fn add(&mut self, piece: Piece, most: u32) -> Result<Option<Vec<u8>>, Farewell> {
        if piece.total_bytes > most {
            let total = piece.total_bytes;
            return Err(Farewell::limit(format!(
                "a parcel has {total} bytes; the limit is {most}"
            )));
        }
        let so_far = match self.0.take() {
            Some(mut so_far) if so_far.parcel == piece.parcel => {
                so_far.bytes.extend(piece.bytes);
                so_far
            }
            _ => piece,
        };
        match so_far.bytes.len().cmp(&(so_far.total_bytes as usize)) {
            std::cmp::Ordering::Less => {
                self.0 = Some(so_far);
                Ok(None)
            }
            std::cmp::Ordering::Equal => Ok(Some(so_far.bytes)),
            std::cmp::Ordering::Greater => Err(Farewell::protocol("a parcel outgrew its length")),
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |piece| piece.bytes.len())
    }

    /// The share of the parcel that has come.
    pub(crate) fn progress(&self) -> f32 {
        self.0.as_ref().map_or(0.0, |piece| piece.bytes.len() as f32 / piece.total_bytes as f32)
    }
}
