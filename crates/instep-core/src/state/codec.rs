//! Writing and reading the bytes of state.
//!
//! A value has exactly one encoding, and a reader accepts no other, so equal bytes mean equal
//! values. `docs/formats.md` has the layout.

use xxhash_rust::xxh3::Xxh3Default;

use crate::hash::SHORT_BYTES;
use crate::schema::shape::{Shape, Shaper};
use crate::{RulesVersion, State};

/// Where encoded bytes go.
pub trait Sink: Sized {
    /// The rules version to encode under.
    fn version(&self) -> RulesVersion;

    /// Appends bytes.
    fn put(&mut self, bytes: &[u8]);

    /// Appends the first `length` of some bytes. Where all can be written and the rest taken back,
    /// that is quicker than a copy whose length varies.
    #[inline(always)]
    fn put_first<const N: usize>(&mut self, bytes: &[u8; N], length: usize) {
        self.put(&bytes[..length]);
    }

    /// Appends each of some values.
    #[inline(always)]
    fn put_each<T: State>(&mut self, items: &[T]) {
        for item in items {
            item.encode(self);
        }
    }

    /// Appends padding.
    fn zeros(&mut self, count: usize);

    /// Notes that `place` holds something that this rules version cannot encode.
    fn too_new(&mut self, place: &'static str);

    /// Appends the length of a list.
    #[inline]
    fn count(&mut self, count: usize) {
        let count = u32::try_from(count).expect("a list in state holds fewer than 2^32 items");
        self.put(&count.to_le_bytes());
    }
}

/// A sink that writes to `B`: a growing `Vec`, or a slice of exactly the right length.
pub struct Writer<B> {
    bytes: B,
    version: RulesVersion,
    too_new: Option<&'static str>,
}

impl<B> Writer<B> {
    /// A writer that encodes under `version`.
    #[inline(always)]
    pub fn new(bytes: B, version: RulesVersion) -> Writer<B> {
        Writer { bytes, version, too_new: None }
    }

    /// Ends the writing.
    ///
    /// # Errors
    /// If something was left out, because it is newer than the rules.
    #[inline(always)]
    pub fn finish(self) -> Result<(), TooNew> {
        TooNew::at(self.too_new, self.version)
    }
}

/// A field or variant was used under rules that lack it.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("`{place}` is in use, but rules version {version} does not have it")]
pub struct TooNew {
    place: &'static str,
    version: RulesVersion,
}

impl TooNew {
    #[inline(always)]
    pub(crate) fn at(place: Option<&'static str>, version: RulesVersion) -> Result<(), TooNew> {
        place.map_or(Ok(()), |place| Err(TooNew { place, version }))
    }
}

impl Sink for Writer<&mut Vec<u8>> {
    #[inline(always)]
    fn version(&self) -> RulesVersion {
        self.version
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline(always)]
    fn put_first<const N: usize>(&mut self, bytes: &[u8; N], length: usize) {
        let end = self.bytes.len() + length;
        self.bytes.extend_from_slice(bytes);
        self.bytes.truncate(end);
    }

    // Written into a slice, an item is plain stores. Here, each field would check for room.
    #[inline]
    fn put_each<T: State>(&mut self, items: &[T]) {
        let Some(size @ 1..) = T::size(self.version) else {
            return items.iter().for_each(|item| item.encode(self));
        };
        let start = self.bytes.len();
        self.zeros(size * items.len());
        for (item, slot) in items.iter().zip(self.bytes[start..].chunks_exact_mut(size)) {
            let mut out = Writer::new(slot, self.version);
            item.encode(&mut out);
            if let Some(place) = out.too_new {
                self.too_new = Some(place);
            }
        }
    }

    #[inline(always)]
    fn zeros(&mut self, count: usize) {
        self.bytes.resize(self.bytes.len() + count, 0);
    }

    fn too_new(&mut self, place: &'static str) {
        self.too_new = Some(place);
    }
}

impl Writer<&mut [u8]> {
    #[inline(always)]
    fn advance(&mut self, count: usize) -> &mut [u8] {
        let (next, rest) = std::mem::take(&mut self.bytes).split_at_mut(count);
        self.bytes = rest;
        next
    }
}

impl Sink for Writer<&mut [u8]> {
    #[inline(always)]
    fn version(&self) -> RulesVersion {
        self.version
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.advance(bytes.len()).copy_from_slice(bytes);
    }

    #[inline(always)]
    fn zeros(&mut self, count: usize) {
        self.advance(count).fill(0);
    }

    #[inline(always)]
    fn too_new(&mut self, place: &'static str) {
        self.too_new = Some(place);
    }
}

/// A run of bytes this long is quicker to hash where it lies than to copy first.
const STREAMED_RUN_BYTES: usize = 2048;

/// A sink that appends one value's encoding to a `Vec`, unless it has a long run of bytes. Then it
/// gives the encoding's xxh3 instead, and copies no such run.
pub(crate) struct Digester<'a> {
    held: Writer<&'a mut Vec<u8>>,
    /// Where the bytes that are not yet in `stream` start.
    start: usize,
    stream: Option<Box<Xxh3Default>>,
}

impl<'a> Digester<'a> {
    #[inline(always)]
    pub(crate) fn new(bytes: &'a mut Vec<u8>, version: RulesVersion) -> Digester<'a> {
        Digester { start: bytes.len(), held: Writer::new(bytes, version), stream: None }
    }

    #[inline(never)]
    fn stream(&mut self, run: &[u8]) -> &Xxh3Default {
        let stream = self.stream.get_or_insert_with(|| Box::new(Xxh3Default::new()));
        stream.update(&self.held.bytes[self.start..]);
        self.held.bytes.truncate(self.start);
        stream.update(run);
        stream
    }

    #[inline(always)]
    pub(crate) fn finish(&mut self) -> Result<Option<u64>, TooNew> {
        let digest = self.stream.is_some().then(|| self.stream(&[]).digest());
        TooNew::at(self.held.too_new, self.held.version).map(|()| digest)
    }
}

impl Sink for Digester<'_> {
    #[inline]
    fn version(&self) -> RulesVersion {
        self.held.version
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        if bytes.len() < STREAMED_RUN_BYTES {
            self.held.put(bytes);
        } else {
            self.stream(bytes);
        }
    }

    #[inline(always)]
    fn put_first<const N: usize>(&mut self, bytes: &[u8; N], length: usize) {
        self.held.put_first(bytes, length);
    }

    #[inline]
    fn put_each<T: State>(&mut self, items: &[T]) {
        self.held.put_each(items);
    }

    #[inline]
    fn zeros(&mut self, count: usize) {
        self.held.zeros(count);
    }

    fn too_new(&mut self, place: &'static str) {
        self.held.too_new(place);
    }
}

/// Why bytes are not a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message is the documentation")]
pub enum Malformed {
    #[error("it ends in the middle of a value")]
    Short,
    #[error("bytes are left over after the value")]
    Long,
    #[error("a flag or an enum has an unknown value")]
    Variant,
    #[error("padding is not zero")]
    Padding,
    #[error("a number is outside its range")]
    Range,
    #[error("a map has more than {MAX_MAP_ENTRIES} entries")]
    Crowded,
    #[error("text is not UTF-8")]
    Text,
    #[error("keys are out of order or repeated")]
    Order,
}

/// Reads encoded bytes.
pub struct Reader<'a> {
    bytes: &'a [u8],
    version: RulesVersion,
    /// The most entries in one map or set.
    pub(crate) max_entries: u32,
}

/// The most entries in a map of a file's or a message's own. In memory an entry takes ten times its
/// bytes, and those may have been compressed.
pub const MAX_MAP_ENTRIES: u32 = 1 << 16;

impl<'a> Reader<'a> {
    /// A reader that decodes under `version`.
    #[inline(always)]
    pub fn new(bytes: &'a [u8], version: RulesVersion) -> Reader<'a> {
        Reader { bytes, version, max_entries: u32::MAX }
    }

    /// A reader of bytes whose layout no rules version changes.
    pub(crate) fn plain(bytes: &'a [u8]) -> Reader<'a> {
        Reader::new(bytes, RulesVersion::FIRST)
    }

    /// The rules version to decode under.
    #[inline(always)]
    pub fn version(&self) -> RulesVersion {
        self.version
    }

    /// The bytes not yet read.
    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.bytes
    }

    /// The next `count` bytes.
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Malformed> {
        self.bytes.split_off(..count).ok_or(Malformed::Short)
    }

    /// The next `N` bytes.
    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (next, rest) = self.bytes.split_first_chunk().ok_or(Malformed::Short)?;
        self.bytes = rest;
        Ok(*next)
    }

    /// The next byte.
    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8, Malformed> {
        self.array().map(|[byte]| byte)
    }

    /// Passes over padding.
    #[inline(always)]
    pub fn zeros(&mut self, count: usize) -> Result<(), Malformed> {
        let any = self.take(count)?.iter().fold(0, |any, byte| any | byte);
        if any == 0 { Ok(()) } else { Err(Malformed::Padding) }
    }

    /// The length of a list. Every item takes a byte or more, so it is at most the bytes left.
    #[inline]
    pub fn count(&mut self) -> Result<usize, Malformed> {
        let count = u32::from_le_bytes(self.array()?) as usize;
        if count <= self.bytes.len() { Ok(count) } else { Err(Malformed::Short) }
    }

    /// Bytes that are preceded by their length.
    pub fn counted(&mut self) -> Result<&'a [u8], Malformed> {
        let count = self.count()?;
        self.take(count)
    }

    /// Checks that nothing is left.
    pub fn finish(self) -> Result<(), Malformed> {
        if self.bytes.is_empty() { Ok(()) } else { Err(Malformed::Long) }
    }
}

/// The encoding of a component whose schema is made at run time, such as a tree's memory.
///
/// It must write all of the value, in the layout that its shape describes.
pub trait Codec<T>: Send + Sync + 'static {
    /// The length of every value's encoding, if all have the same.
    fn size(&self, version: RulesVersion) -> Option<usize>;

    /// The layout and the names of the fields.
    fn shape(&self, shaper: Shaper<'_>) -> Shape;

    /// Writes a value.
    fn encode(&self, value: &T, out: &mut impl Sink);

    /// For a type whose length varies: a value's encoding and then zeros, if that fits and is
    /// quick to make. It only speeds up the hash.
    #[inline(always)]
    fn padded(&self, _: &T) -> Option<[u8; SHORT_BYTES]> {
        None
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
    fn size(&self, version: RulesVersion) -> Option<usize> {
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
    version: RulesVersion,
    bytes: &mut Vec<u8>,
) -> Result<(), TooNew> {
    let mut out = Writer::new(bytes, version);
    value.encode(&mut out);
    out.finish()
}

/// Reads a value that fills `bytes`.
pub(crate) fn read<T: State>(bytes: &[u8], version: RulesVersion) -> Result<T, Malformed> {
    let mut from = Reader::new(bytes, version);
    let value = T::decode(&mut from)?;
    from.finish().map(|()| value)
}

/// The encoding of a value that no rules version changes: part of a file, or of a message.
pub fn encode<T: State>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = append(value, RulesVersion::FIRST, &mut bytes);
    bytes
}

/// Reads what [`encode`] wrote. Time and memory stay in proportion to the bytes.
///
/// # Errors
/// If the bytes are not exactly one such value.
pub fn decode<T: State>(bytes: &[u8]) -> Result<T, Malformed> {
    let mut from = Reader { max_entries: MAX_MAP_ENTRIES, ..Reader::plain(bytes) };
    let value = T::decode(&mut from)?;
    from.finish().map(|()| value)
}

/// The zeros that follow one variant of an enum, so that every variant is as long as the widest.
#[inline(always)]
pub fn padding(whole: Option<usize>, variant: impl FnOnce() -> Option<usize>) -> usize {
    whole.zip(variant()).map_or(0, |(whole, variant)| whole - 1 - variant)
}

/// Whether a value that the rules do not have yet still holds its default.
pub fn is_default<T: State + Default>(value: &T) -> bool {
    let encode = |value: &T| {
        let mut bytes = Vec::new();
        append(value, RulesVersion::new(u32::MAX), &mut bytes).map(|()| bytes).ok()
    };
    encode(value) == encode(&T::default())
}
