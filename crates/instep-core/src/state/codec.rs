//! Whole values to bytes, and back.
//!
//! A value has exactly one encoding, and a reader accepts no other, so equal bytes mean equal
//! values. `docs/formats.md` has the layout.

use super::reader::{Malformed, Reader};
use super::row_names::RowNumbers;
use super::shape::{Shape, Shaper};
use super::traits::{Sink, State};
use super::writer::{TooNew, Writer};
use crate::Error;
use crate::observer::digest_bytes;
use crate::versions::Versions;

/// The hash pads a value whose length varies to this. If it is longer, its xxh3 stands for it.
pub const SHORT_BYTES: usize = 32;

/// The encoding of a component whose schema is made at run time, such as a tree's memory.
///
/// It must write all of the value, in the layout that its shape describes.
pub trait Codec<T>: Send + Sync + 'static {
    /// The length of every value's encoding, if all have the same.
    fn size(&self, version: Versions) -> Option<usize>;

    /// The layout and the names of the fields.
    fn shape(&self, shaper: Shaper<'_>) -> Shape;

    /// Writes a value.
    fn encode(&self, value: &T, out: &mut impl Sink);

    /// For a type whose length varies: writes a value's encoding and then zeros, if that fits and is
    /// quick to make, and says whether it did. It only speeds up the hash.
    #[inline(always)]
    fn encode_padded(&self, _: &T, _: &mut [u8; SHORT_BYTES]) -> bool {
        false
    }

    /// For a value that is not [padded](Codec::encode_padded): the bytes that it counts for toward the limit
    /// on a state's size, beyond its encoding. It is for parts that take far more memory than bytes.
    #[inline(always)]
    fn overhead(&self, _: &T) -> u64 {
        0
    }

    /// Asks for what a value holds on the heap, which is about to be encoded.
    fn prefetch(&self, value: &T);

    /// Reads a value.
    fn decode(&self, from: &mut Reader<'_>) -> Result<T, Malformed>;
}

/// The codec that a type's declaration gives it.
pub(crate) struct Declared;

impl<T: State> Codec<T> for Declared {
    #[inline(always)]
    fn size(&self, version: Versions) -> Option<usize> {
        T::size(version)
    }

    fn shape(&self, shaper: Shaper<'_>) -> Shape {
        T::shape(shaper)
    }

    #[inline(always)]
    fn encode(&self, value: &T, out: &mut impl Sink) {
        value.encode(out);
    }

    #[inline(always)]
    fn prefetch(&self, value: &T) {
        value.prefetch();
    }

    #[inline(always)]
    fn decode(&self, from: &mut Reader<'_>) -> Result<T, Malformed> {
        T::decode(from)
    }
}

/// Appends the encoding of `value`.
pub(crate) fn append<T: State>(
    value: &T,
    version: Versions,
    bytes: &mut Vec<u8>,
) -> Result<(), TooNew> {
    let mut out = Writer::new(bytes, version);
    value.encode(&mut out);
    out.finish()
}

/// Reads a value that fills the reader.
pub(crate) fn read<T: State>(mut from: Reader<'_>) -> Result<T, Malformed> {
    let value = T::decode(&mut from)?;
    from.finish().map(|()| value)
}

/// The error for a value at `place` that could not be decoded.
pub(crate) fn refusal(place: String, cause: Malformed, numbers: &RowNumbers) -> Error {
    let Malformed::DroppedRow { table, row } = cause else { return Error::corrupt(place, cause) };
    let (table, _) = &numbers.tables[usize::from(table)];
    let (row, table) = (&table.rows[usize::from(row)], &table.title);
    Error::Incompatible(format!(
        "{place} uses the row `{row}` of the table of `{table}`, and the new Setup has no such row. \
         Keep the row for as long as saves use it"
    ))
}

/// The encoding of a value that no rules version changes: part of a file, or of a message.
pub fn encode<T: State>(value: &T) -> Vec<u8> {
    encode_under(value, Versions::FILES)
}

/// As [`encode`], for a file of an earlier format.
pub fn encode_under<T: State>(value: &T, version: Versions) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = append(value, version, &mut bytes);
    bytes
}

/// Reads what [`encode`] wrote. Time and memory stay in proportion to the bytes.
///
/// # Errors
/// If the bytes are not exactly one such value.
pub fn decode<T: State>(bytes: &[u8]) -> Result<T, Malformed> {
    decode_under(bytes, Versions::FILES)
}

/// Reads what [`encode_under`] wrote.
///
/// # Errors
/// As for [`decode`].
pub fn decode_under<T: State>(bytes: &[u8], version: Versions) -> Result<T, Malformed> {
    read(Reader::of_file(bytes, version))
}

/// A digest of all that a value holds, for an [`Observer`](crate::observer::Observer).
#[inline(never)]
pub fn digest<T: State>(value: &T) -> u64 {
    digest_bytes(&encode_under(value, Versions::ALL))
}

/// Whether a value that the rules do not have yet still holds its default.
#[inline]
pub fn is_default<T: State + Default>(value: &T) -> bool {
    T::is_same(value, &T::default())
}
