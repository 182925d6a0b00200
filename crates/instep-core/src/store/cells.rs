//! One table's values of one component, encoded for the hash or for a snapshot.

use std::ops::Range;

use bevy_ecs::change_detection::Tick as ChangeTick;

use super::stored::Stored;
use crate::Component;
use crate::hash::{BATCH_ROWS, Slots};
use crate::prefetch::{prefetch, prefetch_run};
use crate::snapshot::body::Encoded;
use crate::state::codec::{Codec, SHORT_BYTES};
use crate::state::word_writer::WordWriter;
use crate::state::writer::{Digester, TooNew, Writer};
use crate::versions::{NEWEST_CORE, Versions};

/// What a value holds on the heap is asked for this many rows before it is hashed.
const HEAPS_AHEAD: usize = 8;
/// A snapshot reads the rows out of order, and asks for each this far ahead.
const GATHERED_AHEAD: usize = 24;

/// A component's values in one table.
pub(crate) trait Cells: Sync {
    /// Writes at most a batch of values for the hash.
    fn fill(&self, rows: Range<usize>, slots: Slots<'_>, spool: &mut Spool) -> Result<(), TooNew>;

    fn encode(&self, rows: &[u32]) -> Encoded;

    /// When each value was last written by itself, and not with its whole column.
    fn written(&self) -> &[ChangeTick];
}

/// Room to encode one batch's values whose length varies.
#[derive(Default)]
pub(crate) struct Spool {
    bytes: Vec<u8>,
    /// Each value's place in the batch, and its end in `bytes`.
    ends: Vec<(usize, usize)>,
    /// The length of all values so far, where one that varies counts as at least `SHORT_BYTES`.
    pub(crate) hashed_bytes: u64,
}

impl Spool {
    /// With room for a usual batch, since growing step by step would copy it several times.
    fn open(&mut self) {
        self.bytes.clear();
        self.bytes.reserve(BATCH_ROWS * 4 * SHORT_BYTES);
        self.ends.reserve(BATCH_ROWS);
    }

    /// All are encoded before any is read: reading bytes just after storing them stalls.
    fn empty_into(&mut self, slots: &mut Slots<'_>) {
        let mut start = 0;
        self.bytes.extend([0; SHORT_BYTES]);
        for (row, end) in self.ends.drain(..) {
            slots.varying_at(row).put(&self.bytes[start..], end - start);
            self.hashed_bytes += (end - start).saturating_sub(SHORT_BYTES) as u64;
            start = end;
        }
    }
}

pub(super) struct Encoding<C> {
    pub(super) codec: C,
    pub(super) version: Versions,
}

impl<C> Encoding<C> {
    /// The size of a value and its versions, if the compiler can know where each field goes. With the
    /// core's version a constant, it can for most types.
    #[inline(always)]
    pub(super) fn known_layout<T>(&self) -> Option<(usize, Versions)>
    where
        C: Codec<T>,
    {
        let [first, last, own] = [Versions::FIRST, Versions::ALL, self.version]
            .map(|version| Versions { core: NEWEST_CORE, ..version });
        let size = self.codec.size(first)?;
        (self.codec.size(last) == Some(size) && self.version == own).then_some((size, own))
    }
}

pub(super) struct Values<'w, T: Component, C> {
    pub(super) encoding: &'w Encoding<C>,
    pub(super) values: &'w [Stored<T>],
    pub(super) written: &'w [ChangeTick],
}

/// Writes the values that their codec gives padded, and has a bit for each of the others. It is
/// kept apart, so that its loop stays in registers.
#[inline(never)]
fn fill_padded<T: Component>(
    codec: &impl Codec<T>,
    values: &[Stored<T>],
    slots: &mut Slots<'_>,
) -> u64 {
    const { assert!(BATCH_ROWS <= u64::BITS as usize) };
    let mut left = 0;
    for (row, (value, slot)) in values.iter().zip(slots.varying()).enumerate() {
        prefetch(std::slice::from_ref(value), BATCH_ROWS);
        if !codec.encode_padded(&value.0, slot.short()) {
            std::hint::cold_path();
            left |= 1 << row;
        }
    }
    left
}

/// Writes values of one size. Told apart from the rows, neighbouring fields are moved as one.
#[inline(never)]
fn fill_fixed<T: Component>(
    encoding @ Encoding { codec, version }: &Encoding<impl Codec<T>>,
    values: &[Stored<T>],
    mut slots: Slots<'_>,
) -> Result<(), TooNew> {
    if let Some((size, version)) = encoding.known_layout() {
        // Small values share lines, and a batch of them has few enough to ask for at once.
        let is_small = size_of::<T>() <= 16;
        if is_small {
            prefetch_run(values, BATCH_ROWS, BATCH_ROWS);
        }
        for (value, slot) in values.iter().zip(slots.fixed(size + WordWriter::OVERRUN)) {
            if !is_small {
                prefetch(std::slice::from_ref(value), BATCH_ROWS);
            }
            let mut out = WordWriter::new(slot, version);
            codec.encode(&value.0, &mut out);
            out.finish()?;
        }
        return Ok(());
    }
    let size = codec.size(*version).unwrap_or(0);
    for (value, slot) in values.iter().zip(slots.fixed(size)) {
        prefetch(std::slice::from_ref(value), BATCH_ROWS);
        let mut out = Writer::new(slot, *version);
        codec.encode(&value.0, &mut out);
        out.finish()?;
    }
    Ok(())
}

impl<T: Component, C: Codec<T>> Cells for Values<'_, T, C> {
    fn fill(
        &self,
        rows: Range<usize>,
        mut slots: Slots<'_>,
        spool: &mut Spool,
    ) -> Result<(), TooNew> {
        let (codec, version) = (&self.encoding.codec, self.encoding.version);
        let (first, values) = (rows.start, &self.values[rows]);
        // For most types this is a constant, and only one of the two loops is compiled.
        let size = codec.size(version);
        spool.hashed_bytes += size.unwrap_or(SHORT_BYTES) as u64 * values.len() as u64;
        if size.is_some() {
            return fill_fixed(self.encoding, values, slots);
        }
        let left = fill_padded(codec, values, &mut slots);
        if left == 0 {
            return Ok(());
        }
        spool.open();
        for row in (0..values.len()).filter(|row| left >> row & 1 == 1) {
            prefetch_run(self.values, first + row + 2 * HEAPS_AHEAD, 1);
            if let Some(later) = self.values.get(first + row + HEAPS_AHEAD) {
                codec.prefetch(&later.0);
            }
            spool.hashed_bytes += codec.overhead(&values[row].0);
            let mut out = Digester::new(&mut spool.bytes, version);
            codec.encode(&values[row].0, &mut out);
            match out.finish()? {
                Some(digest) => {
                    spool.hashed_bytes += (out.streamed - SHORT_BYTES) as u64;
                    slots.varying_at(row).put_digest(digest);
                }
                None => spool.ends.push((row, spool.bytes.len())),
            }
        }
        spool.empty_into(&mut slots);
        Ok(())
    }

    fn written(&self) -> &[ChangeTick] {
        self.written
    }

    // What the rules lack is left out here. The hash at the end of the tick reports it.
    fn encode(&self, rows: &[u32]) -> Encoded {
        let Encoding { codec, version } = self.encoding;
        let mut values = rows.iter().enumerate().map(|(place, &row)| {
            let later = rows.get(place + GATHERED_AHEAD).unwrap_or(&row);
            prefetch(self.values, *later as usize);
            &self.values[row as usize].0
        });
        if let Some((size @ 1.., version)) = self.encoding.known_layout() {
            let mut bytes = Vec::with_capacity(size * rows.len());
            // Zeroed a batch at a time, they are still in the cache when they are written.
            for batch in rows.chunks(BATCH_ROWS) {
                let start = bytes.len();
                bytes.resize(start + size * batch.len(), 0);
                for (slot, value) in bytes[start..].chunks_exact_mut(size).zip(&mut values) {
                    let mut out = WordWriter::new(slot, version);
                    codec.encode(value, &mut out);
                    let _ = out.finish();
                }
            }
            return Encoded::Fixed { size, bytes };
        }
        match codec.size(*version) {
            Some(0) => Encoded::Fixed { size: 0, bytes: Vec::new() },
            Some(size) => {
                let mut bytes = vec![0; size * rows.len()];
                for (value, slot) in values.zip(bytes.chunks_exact_mut(size)) {
                    codec.encode(value, &mut Writer::new(slot, *version));
                }
                Encoded::Fixed { size, bytes }
            }
            None => {
                let mut bytes = Vec::with_capacity(SHORT_BYTES * rows.len());
                let encode = |value| {
                    codec.encode(value, &mut Writer::new(&mut bytes, *version));
                    bytes.len()
                };
                let ends = values.map(encode).collect();
                Encoded::Varying { ends, bytes }
            }
        }
    }
}
