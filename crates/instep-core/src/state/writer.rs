//! Sinks: where the bytes of state go.

use xxhash_rust::xxh3::Xxh3Default;

use super::traits::{Sink, State};
use crate::versions::Versions;

/// A sink that writes to `B`: a growing `Vec`, or a slice of exactly the right length.
pub struct Writer<B> {
    bytes: B,
    version: Versions,
    too_new: Option<&'static str>,
}

impl<B> Writer<B> {
    /// A writer that encodes under `version`.
    #[inline(always)]
    pub fn new(bytes: B, version: Versions) -> Writer<B> {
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
#[error("`{place}` is in use, but rules version {} does not have it", version.module)]
pub struct TooNew {
    place: &'static str,
    version: Versions,
}

impl TooNew {
    #[inline(always)]
    pub(crate) fn at(place: Option<&'static str>, version: Versions) -> Result<(), TooNew> {
        place.map_or(Ok(()), |place| Err(TooNew { place, version }))
    }
}

impl Sink for Writer<&mut Vec<u8>> {
    #[inline(always)]
    fn version(&self) -> Versions {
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
        let Some(size @ 1..) = T::size(self.version).filter(|_| !items.is_empty()) else {
            return items.iter().for_each(|item| item.encode(self));
        };
        let start = self.bytes.len();
        pad(self.bytes, size * items.len());
        for (item, slot) in items.iter().zip(self.bytes[start..].chunks_exact_mut(size)) {
            let mut out = Writer::new(slot, self.version);
            item.encode(&mut out);
            if let Some(place) = out.too_new {
                self.too_new = Some(place);
            }
        }
    }

    // The count is mostly a small constant, and then this is a plain store.
    #[inline(always)]
    fn zeros(&mut self, count: usize) {
        match [0; 16].get(..count) {
            Some(zeros) => self.put(zeros),
            None => pad(self.bytes, count),
        }
    }

    fn too_new(&mut self, place: &'static str) {
        self.too_new = Some(place);
    }
}

fn pad(bytes: &mut Vec<u8>, count: usize) {
    bytes.resize(bytes.len() + count, 0);
}

impl Writer<&mut [u8]> {
    #[inline(always)]
    pub(super) fn room(&self) -> usize {
        self.bytes.len()
    }

    #[inline(always)]
    fn advance(&mut self, count: usize) -> &mut [u8] {
        let (next, rest) = std::mem::take(&mut self.bytes).split_at_mut(count);
        self.bytes = rest;
        next
    }
}

impl Sink for Writer<&mut [u8]> {
    #[inline(always)]
    fn version(&self) -> Versions {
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
    /// How many bytes are in `stream`.
    pub(crate) streamed: usize,
}

impl<'a> Digester<'a> {
    #[inline(always)]
    pub(crate) fn new(bytes: &'a mut Vec<u8>, version: Versions) -> Digester<'a> {
        Digester {
            start: bytes.len(),
            held: Writer::new(bytes, version),
            stream: None,
            streamed: 0,
        }
    }

    #[inline(never)]
    fn stream(&mut self, run: &[u8]) -> &Xxh3Default {
        let stream = self.stream.get_or_insert_with(|| Box::new(Xxh3Default::new()));
        self.streamed += self.held.bytes.len() - self.start + run.len();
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
    fn version(&self) -> Versions {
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

    #[inline(always)]
    fn zeros(&mut self, count: usize) {
        self.held.zeros(count);
    }

    fn too_new(&mut self, place: &'static str) {
        self.held.too_new(place);
    }
}

/// A sink that only counts.
struct Counter(u64);

impl Sink for Counter {
    #[inline(always)]
    fn version(&self) -> Versions {
        Versions::ALL
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.zeros(bytes.len());
    }

    #[inline(always)]
    fn zeros(&mut self, count: usize) {
        self.0 += count as u64;
    }

    fn too_new(&mut self, _: &'static str) {}
}

/// The length of a value's encoding, with every field that it has.
#[inline]
pub fn encoded_len<T: State>(value: &T) -> u64 {
    let mut counter = Counter(0);
    match T::size(Versions::ALL) {
        Some(size) => counter.zeros(size),
        None => value.encode(&mut counter),
    }
    counter.0
}
