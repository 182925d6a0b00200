//! The message that feeds a tracker with no Sim.

use instep_core::engine::{Reader, Versions, Writer};
use instep_core::{Error, State, Tick};

use crate::ring::Ring;
use crate::{Breakable, Generation};

/// The first byte. A receiver has no Sim and no handshake to tell it what the sender runs.
const FORMAT: u8 = 1;

/// A numbered message about one breakable, for [`Tracker::receive`](crate::Tracker::receive).
///
/// The sender's numbers must always increase, even after a resync. An update does not say which
/// breakable it is for, so send the `Id` with it.
#[instep_core::state]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Update {
    pub(super) number: u64,
    pub(super) tick: Tick,
    pub(super) generation: Generation,
    pub(super) ring: Ring,
    pub(super) levels: Option<Vec<u8>>,
}

impl Update {
    /// The generation, the ring and every level, as they are once `tick` has ended. It corrects
    /// a tracker, however many updates were lost.
    pub fn full(number: u64, tick: Tick, breakable: &Breakable) -> Update {
        Update { levels: Some(breakable.levels.clone()), ..Update::brief(number, tick, breakable) }
    }

    /// The generation and the ring alone, whatever the number of units. It is enough for a
    /// tracker that has missed no more raises than the ring holds.
    pub fn brief(number: u64, tick: Tick, breakable: &Breakable) -> Update {
        let ring = breakable.ring.clone();
        Update { number, tick, generation: breakable.generation, ring, levels: None }
    }

    /// The bytes to send.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![FORMAT];
        self.encode(&mut Writer::new(&mut bytes, Versions::FIRST));
        bytes
    }

    /// Reads what [`Update::to_bytes`] wrote. It takes memory in proportion to `bytes`.
    ///
    /// # Errors
    /// If the bytes are not one whole update, or are of a later format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Update, Error> {
        let mut from = Reader::new(bytes, Versions::FIRST);
        let damaged = |cause| Error::corrupt("a breakable's update", cause);
        match u8::decode(&mut from).map_err(damaged)? {
            FORMAT => {}
            other => {
                return Err(Error::Incompatible(format!(
                    "the update has format version {other}, and this build reads {FORMAT}"
                )));
            }
        }
        let update = Update::decode(&mut from).map_err(damaged)?;
        from.finish().map(|()| update).map_err(damaged)
    }
}
