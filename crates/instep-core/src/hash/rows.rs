//! Entities encoded as rows of one length, a batch at a time, which is what the hash reads.

use xxhash_rust::xxh3::xxh3_64;

use super::stripes::STRIPE_BYTES;
use crate::state::codec::SHORT_BYTES;

/// A value whose length varies takes this much of a row. The last byte is 1 if a digest stands for it.
const VARYING_BYTES: usize = SHORT_BYTES + 1;

/// A component's part of a row.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) start: usize,
    /// None if the length of its encoding varies.
    pub(super) size: Option<usize>,
}

/// Where things are in the rows of one table.
pub(super) struct Layout {
    pub(super) slots: Vec<Slot>,
    pub(super) id_start: usize,
    /// A row's length, in whole stripes. Zeros follow the `Id`.
    pub(super) stride: usize,
}

impl Layout {
    pub(super) fn new(sizes: impl Iterator<Item = Option<usize>>) -> Layout {
        let mut end = 0;
        let slot = |size: Option<usize>| {
            let start = end;
            end += size.unwrap_or(VARYING_BYTES);
            Slot { start, size }
        };
        let slots = sizes.map(slot).collect();
        let stride = (end + size_of::<u64>()).next_multiple_of(STRIPE_BYTES);
        Layout { slots, id_start: end, stride }
    }
}

/// One component's part of each row of a batch.
pub(crate) struct Slots<'a> {
    pub(super) rows: &'a mut [u8],
    pub(super) start: usize,
    pub(super) stride: usize,
}

impl Slots<'_> {
    /// The slots of a component whose encoding has a fixed length. `size` may be up to eight bytes more than
    /// that, since the later components and the `Id` are written afterwards.
    #[inline(always)]
    pub(crate) fn fixed(&mut self, size: usize) -> impl Iterator<Item = &mut [u8]> {
        let start = self.start;
        assert!(size <= self.stride && start <= self.stride - size);
        self.rows.chunks_exact_mut(self.stride).map(move |row| &mut row[start..][..size])
    }

    /// The slots of a component whose length varies.
    #[inline(always)]
    pub(crate) fn varying(&mut self) -> impl Iterator<Item = Varying<'_>> {
        self.fixed(VARYING_BYTES).map(Varying)
    }

    /// One of those.
    #[inline(always)]
    pub(crate) fn varying_at(&mut self, row: usize) -> Varying<'_> {
        Varying(&mut self.rows[row * self.stride + self.start..][..VARYING_BYTES])
    }
}

/// The slot of one value whose length varies.
pub(crate) struct Varying<'a>(&'a mut [u8]);

impl<'a> Varying<'a> {
    /// The room for a short encoding, and the zeros after it.
    #[inline(always)]
    pub(crate) fn short(self) -> &'a mut [u8; SHORT_BYTES] {
        self.0[SHORT_BYTES] = 0;
        self.0.first_chunk_mut().expect("a slot has room for it")
    }

    /// Takes the xxh3 of a long encoding.
    #[inline(always)]
    pub(crate) fn put_digest(self, digest: u64) {
        self.0[..SHORT_BYTES].fill(0);
        self.0[..size_of::<u64>()].copy_from_slice(&digest.to_le_bytes());
        self.0[SHORT_BYTES] = 1;
    }

    /// Takes the encoding that is the first `length` of some bytes.
    #[inline]
    pub(crate) fn put(self, bytes: &[u8], length: usize) {
        /// Masking what follows a value is quicker than a copy whose length varies.
        const MASKS: [[u8; SHORT_BYTES]; 2] = [[0xFF; SHORT_BYTES], [0; SHORT_BYTES]];
        if length > SHORT_BYTES {
            return self.put_digest(xxh3_64(&bytes[..length]));
        }
        let (slot, mask) = (self.short(), &MASKS.as_flattened()[SHORT_BYTES - length..]);
        let Some(bytes) = bytes.first_chunk::<SHORT_BYTES>() else {
            slot.fill(0);
            return slot[..length].copy_from_slice(&bytes[..length]);
        };
        let halves = bytes.as_chunks().0.iter().zip(mask[..SHORT_BYTES].as_chunks().0);
        for (slot, (&bytes, &mask)) in slot.as_chunks_mut().0.iter_mut().zip(halves) {
            *slot = (u128::from_ne_bytes(bytes) & u128::from_ne_bytes(mask)).to_ne_bytes();
        }
    }
}
