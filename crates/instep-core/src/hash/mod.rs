//! The hash of all state.
//!
//! Each entity is hashed alone, and the hashes are summed, so neither storage order nor threads
//! can matter. `docs/formats.md` has the definition. `snapshot/hash.rs` fills the rows from encoded
//! bytes, and `store/hash.rs` from the live values.
//!
//! From the bottom up: `stripes`, `rows`, `v1`, this file.

mod rows;
mod stripes;
mod v1;

use std::ops::Range;

use fearless_simd::Level;
use xxhash_rust::xxh3::xxh3_64;

use self::rows::Layout;
pub(crate) use self::rows::Slots;
pub(crate) use self::stripes::BATCH_ROWS;
use self::stripes::{STRIPE_BYTES, Secret};
use crate::prefetch::prefetch_run;
use crate::schema::StateSchema;
use crate::{Fingerprint, Id, StateHash};

/// A batch has no more rows than fill so many bytes, which stay in the first-level cache.
const BATCH_BYTES: usize = 16 << 10;

/// Which hash a match's entities have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HashVersion {
    First,
    Newest,
}

impl HashVersion {
    /// A snapshot may lack its Setup, but only version 1 of the core has short fingerprints.
    pub(crate) fn of(setup: Fingerprint) -> HashVersion {
        if setup.is_short() { HashVersion::First } else { HashVersion::Newest }
    }
}

enum Function {
    Chain { start: u64 },
    Stripes(Secret),
}

/// Hashes the entities that have one set of components.
pub(crate) struct TableHasher {
    layout: Layout,
    function: Function,
}

impl TableHasher {
    pub(crate) fn new(
        schema: &StateSchema,
        components: impl Iterator<Item = u16> + Clone,
        version: HashVersion,
    ) -> TableHasher {
        let entries = components.map(|place| &schema.components[usize::from(place)]);
        let layout = Layout::new(entries.clone().map(|entry| entry.shape.size()));
        let keys = entries.map(|entry| entry.key.as_str());
        let function = match version {
            HashVersion::First => Function::Chain { start: v1::start(keys) },
            HashVersion::Newest => Function::Stripes(Secret::new(keys, layout.stride)),
        };
        TableHasher { layout, function }
    }

    /// The sum of some entities' hashes. `fill` is given a column's number and a range of `ids`, and
    /// writes those entities' values. `bytes` is empty, or as an earlier call on this hasher left it.
    pub(crate) fn sum(
        &self,
        ids: &[Id],
        (instructions, bytes): (Option<Level>, &mut Vec<u8>),
        fill: &mut dyn FnMut(usize, Range<usize>, Slots<'_>),
    ) -> u64 {
        let (layout @ Layout { stride, .. }, mut sum) = (&self.layout, 0u64);
        let batch = (BATCH_BYTES / stride).min(BATCH_ROWS).min(ids.len()).max(1);
        bytes.resize(bytes.len().max(batch * stride + STRIPE_BYTES), 0);
        for (first, ids) in (0..).step_by(batch).zip(ids.chunks(batch)) {
            let rows = &mut bytes[..ids.len() * stride];
            for (column, slot) in layout.slots.iter().enumerate() {
                let slots = Slots { rows, start: slot.start, stride: *stride };
                fill(column, first..first + ids.len(), slots);
            }
            put_ids(ids, Slots { rows, start: layout.id_start, stride: *stride });
            sum = sum.wrapping_add(match &self.function {
                Function::Chain { start } => v1::sum(*start, layout, bytes, ids.len()),
                Function::Stripes(secret) => secret.sum(rows, instructions),
            });
        }
        sum
    }
}

fn put_ids(ids: &[Id], mut slots: Slots<'_>) {
    prefetch_run(ids, BATCH_ROWS, BATCH_ROWS);
    for (id, slot) in ids.iter().zip(slots.fixed(size_of::<u64>())) {
        slot.copy_from_slice(&id.get().to_le_bytes());
    }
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
