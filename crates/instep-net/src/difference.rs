//! Sending a state to someone who has nearly the same one.
//!
//! The receiver sends a checksum of each part of its state, and gets the parts that differ. The
//! checksums only save bytes. What makes the result right is its BLAKE3 digest.

use instep_core::engine::{Reader, Versions, encode, extract_parts, replace_parts, sum_parts};
use instep_core::{MAX_STATE_TYPES, Snapshot, State};
use instep_replay::wire::{pack_snapshot, unpack_snapshot};

use crate::protocol::{Digest, digest};

/// A bucket of entities holds about this much state, so the sums are a 512th of the state at most.
const BUCKET_BYTES: u64 = 2048;
const MAX_BUCKETS: usize = 4096;
/// The most singletons and buckets.
pub const MAX_PARTS: usize = MAX_STATE_TYPES + MAX_BUCKETS;
/// No packed snapshot starts so: as its count of planes, this is more than a parcel has bytes.
const MAGIC: [u8; 4] = *b"DIFF";

/// The checksums of a state's parts.
pub fn sums(state: &Snapshot) -> Vec<u32> {
    let buckets = (state.state_bytes() / BUCKET_BYTES).clamp(1, MAX_BUCKETS as u64) as usize;
    sum_parts(state, state.singletons().count() + buckets).unwrap_or_default()
}

/// The parts in which a right and a wrong state differ, as one of the two has them.
pub struct Difference {
    /// The digest of the whole right state.
    pub digest: Digest,
    /// For each part, whether it is here.
    pub chosen: Vec<bool>,
    /// The chosen parts.
    pub parts: Snapshot,
}

impl Difference {
    /// The parts of `state` that do not have these sums. None if no state has that many sums.
    pub fn from_sums(state: &Snapshot, theirs: &[u32]) -> Option<Difference> {
        let ours = (theirs.len() <= MAX_PARTS).then(|| sum_parts(state, theirs.len()))??;
        let chosen: Vec<bool> = ours.iter().zip(theirs).map(|(a, b)| a != b).collect();
        Some(Difference { parts: extract_parts(state, &chosen)?, digest: digest(state), chosen })
    }

    /// The whole right state. None unless `wrong` has all the other parts right.
    pub fn mend(&self, wrong: &Snapshot) -> Option<Snapshot> {
        replace_parts(wrong, &self.parts, &self.chosen).filter(|whole| digest(whole) == self.digest)
    }

    /// The same parts, as the state that it has mended had them.
    pub fn reverse(self, wrong: &Snapshot) -> Option<Difference> {
        Some(Difference { parts: extract_parts(wrong, &self.chosen)?, ..self })
    }

    /// The whole wrong state, from a reversed difference. None unless `right` has the digest.
    pub fn unmend(&self, right: &Snapshot) -> Option<Snapshot> {
        (digest(right) == self.digest).then(|| replace_parts(right, &self.parts, &self.chosen))?
    }

    /// Its bytes, for a parcel.
    pub fn pack(&self) -> Vec<u8> {
        let byte = |bits: &[bool]| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit));
        let mut packed = encode(&(MAGIC, self.digest, self.chosen.len() as u16));
        packed.extend(self.chosen.chunks(8).map(byte));
        packed.extend(pack_snapshot(&self.parts));
        packed
    }

    /// Whether a parcel holds a difference, and not a whole snapshot.
    pub fn is_in(packed: &[u8]) -> bool {
        packed.starts_with(&MAGIC)
    }

    /// Reverses [`Difference::pack`]. What is packed may be hostile.
    pub fn unpack(packed: &[u8]) -> Option<Difference> {
        let mut from = Reader::new(packed.strip_prefix(&MAGIC)?, Versions::FILES);
        let (digest, count) = <(Digest, u16)>::decode(&mut from).ok()?;
        let count = Some(usize::from(count)).filter(|&count| count <= MAX_PARTS)?;
        let bits = from.take(count.div_ceil(8)).ok()?;
        let chosen = (0..count).map(|place| bits[place / 8] >> (place % 8) & 1 == 1).collect();
        Some(Difference { digest, chosen, parts: unpack_snapshot(from.rest()).ok()? })
    }
}
