//! The Setup and the snapshot that come from the server in pieces.

use instep_core::Tick;
use instep_replay::MAX_KEYFRAME_BYTES;

use crate::Farewell;
use crate::outbox::{Assembly, Outbox};
use crate::protocol::{Parcel, PastCommands, Piece, ToServer};
use crate::tick_log::InputsDigest;

/// A snapshot that the server has said it is sending.
pub(super) struct Awaited {
    pub(super) epoch: u32,
    pub(super) tick: Tick,
    pub(super) inputs: InputsDigest,
    pub(super) commands: PastCommands,
}

#[derive(Default)]
pub(super) struct Downloads {
    assembly: Assembly,
    setup: Option<Vec<u8>>,
    /// With its epoch. It travels on the other lane, so it can come before it is announced.
    snapshot: Option<(u32, Vec<u8>)>,
    awaited: Option<Awaited>,
}

impl Downloads {
    /// Each is acknowledged, since the server waits for a slow link only while it sees progress.
    pub(super) fn take_piece(&mut self, piece: Piece, outbox: &mut Outbox) -> Result<(), Farewell> {
        outbox.push(&ToServer::Fetched);
        let parcel = piece.parcel;
        match (self.assembly.add(piece, MAX_KEYFRAME_BYTES as u32)?, parcel) {
            (_, Parcel::Answer { .. }) => return Err(Farewell::out_of_turn("parcel")),
            (Some(whole), Parcel::Setup) => self.setup = Some(whole),
            (Some(whole), Parcel::Snapshot { epoch }) => self.snapshot = Some((epoch, whole)),
            (None, _) => {}
        }
        Ok(())
    }

    pub(super) fn expect(&mut self, awaited: Option<Awaited>) {
        self.awaited = awaited;
    }

    pub(super) fn take_setup(&mut self) -> Option<Vec<u8>> {
        self.setup.take()
    }

    pub(super) fn take_snapshot(&mut self) -> Option<(Awaited, Vec<u8>)> {
        let epoch = self.awaited.as_ref()?.epoch;
        let (_, packed) = self.snapshot.take_if(|(its, _)| *its == epoch)?;
        Some((self.awaited.take()?, packed))
    }

    /// The share of the present parcel that has come.
    pub(super) fn progress(&self) -> f32 {
        self.assembly.progress()
    }
}
