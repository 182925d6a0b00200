//! The hash of all state.
//!
//! Each entity is hashed alone, and the hashes are summed, so neither storage order nor threads
//! can matter. `docs/formats.md` has the definition. `snapshot/hash.rs` follows it over encoded
//! bytes; `store/hash.rs` gets the same number from the live values, without encoding them.

mod chain;

use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::chain::{Chain, Feeder};
use crate::StateHash;
use crate::schema::StateSchema;
use crate::state::codec::SHORT_BYTES;

/// Entities are hashed this many at a time, column by column, while the next are fetched.
pub(crate) const BATCH_ROWS: usize = 64;

/// Room to encode one batch's values whose length varies.
pub(crate) struct Spool {
    pub(crate) bytes: Vec<u8>,
    /// Each value's place in the batch, and its end in `bytes`.
    pub(crate) ends: Vec<(usize, usize)>,
    /// The length of all values so far, where one that varies counts as at least `SHORT_BYTES`.
    pub(crate) hashed_bytes: u64,
}

impl Spool {
    /// With room for a usual batch, since growing step by step would copy it several times.
    pub(crate) fn new() -> Spool {
        let bytes = Vec::with_capacity(BATCH_ROWS * 8 * SHORT_BYTES);
        Spool { bytes, ends: Vec::with_capacity(BATCH_ROWS), hashed_bytes: 0 }
    }

    /// All are encoded before any is hashed: reading bytes just after storing them stalls.
    pub(crate) fn empty_into(&mut self, chains: &mut [Chain]) {
        let mut start = 0;
        for (row, end) in self.ends.drain(..) {
            chains[row] = chains[row].varying(&self.bytes[start..], end - start);
            self.hashed_bytes += (end - start).saturating_sub(SHORT_BYTES) as u64;
            start = end;
        }
        self.bytes.clear();
    }
}

pub(crate) fn start(schema: &StateSchema, components: impl Iterator<Item = u16>) -> Chain {
    Chain::start(components.map(|place| schema.components[usize::from(place)].key.as_str()))
}

/// `digest` gives the xxh3 of a singleton's encoding, by its place.
pub(crate) fn combine(
    schema: &StateSchema,
    (entities, sum): (usize, u64),
    mut digest: impl FnMut(usize) -> u64,
) -> StateHash {
    let mut bytes = Vec::with_capacity(16 * (1 + schema.singletons.len()));
    let mut append = |words: [u64; 2]| bytes.extend(words.map(u64::to_le_bytes).as_flattened());
    append([entities as u64, sum]);
    for (place, entry) in schema.singletons.iter().enumerate() {
        append([xxh3_64(entry.key.as_bytes()), digest(place)]);
    }
    StateHash(xxh3_64(&bytes))
}
