//! The message that feeds a tracker with no Sim.

use instep::engine::{Reader, Writer};
use instep::{Error, RulesVersion, State, Tick};

use crate::ring::Ring;
use crate::{Breakable, Generation};

/// A numbered message about one breakable, for [`Tracker::receive`](crate::Tracker::receive).
///
/// The sender's numbers must rise, across its resyncs too. It says by its own means which
/// breakable is meant.
#[instep::state]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Update {
    pub(super) number: u64,
    pub(super) tick: Tick,
    pub(super) generation: Generation,
    pub(super) ring: Ring,
    pub(super) levels: Option<Vec<u8>>,
}

impl Update {
    /// The generation, the ring and every level, as they are once `tick` has ended. It puts a
    /// tracker right whatever came before.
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
        let mut bytes = Vec::new();
        self.encode(&mut Writer::new(&mut bytes, RulesVersion::FIRST));
        bytes
    }

    /// Reads what [`Update::to_bytes`] wrote. It takes memory in proportion to `bytes`.
    ///
    /// # Errors
    /// If the bytes are not one whole update.
    pub fn from_bytes(bytes: &[u8]) -> Result<Update, Error> {
        let mut from = Reader::new(bytes, RulesVersion::FIRST);
        let update = Update::decode(&mut from).and_then(|update| from.finish().map(|()| update));
        update.map_err(|cause| Error::Corrupt {
            place: "a breakable's update".to_owned(),
            cause: cause.to_string(),
        })
    }
}
