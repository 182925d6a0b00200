//! A sink that gathers small fields into words before it stores them.
//!
//! Storing each field by itself is most of what the hash costs. Where a type lies in memory as it is
//! encoded, the compiler turns the words into plain copies.

use super::traits::{Sink, State};
use super::writer::{TooNew, Writer};
use crate::versions::Versions;

const WORD_BYTES: usize = size_of::<u64>();

/// Writes a value of a fixed size. It is quick only if the compiler can tell where each field goes.
pub(crate) struct WordWriter<'a> {
    out: Writer<&'a mut [u8]>,
    word: u64,
    /// How many bytes are in `word`.
    held: usize,
}

impl<'a> WordWriter<'a> {
    /// It is quickest with so many bytes after the value, which it may overwrite.
    pub(crate) const OVERRUN: usize = WORD_BYTES - 1;

    #[inline(always)]
    pub(crate) fn new(bytes: &'a mut [u8], version: Versions) -> WordWriter<'a> {
        WordWriter { out: Writer::new(bytes, version), word: 0, held: 0 }
    }

    #[inline(always)]
    fn flush(&mut self) {
        let (word, held) = (std::mem::take(&mut self.word), std::mem::take(&mut self.held));
        self.out.put(&word.to_le_bytes()[..held]);
    }

    /// As [`Writer::finish`].
    #[inline(always)]
    pub(crate) fn finish(mut self) -> Result<(), TooNew> {
        if self.held > 0 {
            let whole = self.held.next_power_of_two();
            self.held = if whole <= self.out.room() { whole } else { self.held };
            self.flush();
        }
        self.out.finish()
    }
}

impl Sink for WordWriter<'_> {
    #[inline(always)]
    fn version(&self) -> Versions {
        self.out.version()
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        if self.held + bytes.len() > WORD_BYTES {
            self.flush();
        }
        let mut word = [0; WORD_BYTES];
        let Some(room) = word.get_mut(..bytes.len()) else { return self.out.put(bytes) };
        room.copy_from_slice(bytes);
        self.word |= u64::from_le_bytes(word) << (8 * self.held);
        self.held += bytes.len();
        if self.held == WORD_BYTES {
            self.flush();
        }
    }

    // In a loop the compiler could not tell how full the word is.
    #[inline(always)]
    fn put_each<T: State>(&mut self, items: &[T]) {
        self.flush();
        self.out.put_each(items);
    }

    #[inline(always)]
    fn zeros(&mut self, count: usize) {
        if count > 0 {
            self.end_variant(count);
        }
    }

    // The word is then empty whichever variant it was, so the compiler knows where later fields go.
    #[inline(always)]
    fn end_variant(&mut self, padding: usize) {
        self.flush();
        self.out.zeros(padding);
    }

    #[inline(always)]
    fn too_new(&mut self, place: &'static str) {
        self.out.too_new(place);
    }
}

#[cfg(test)]
mod tests {
    use super::WordWriter;
    use crate::state::codec::encode_under;
    use crate::versions::Versions;
    use crate::{Fx, Id, State};

    #[crate::state]
    enum Mood {
        Calm,
        Cross(u16, bool),
        Wild(i128),
    }

    #[track_caller]
    fn check<T: State>(value: T) {
        let expected = encode_under(&value, Versions::ALL);
        for spare in [0, WordWriter::OVERRUN] {
            let mut bytes = vec![0xAA; expected.len() + spare];
            let mut out = WordWriter::new(&mut bytes, Versions::ALL);
            value.encode(&mut out);
            out.finish().unwrap();
            assert_eq!(bytes[..expected.len()], expected);
        }
    }

    #[test]
    fn it_writes_what_the_plain_writer_does_wherever_a_field_starts() {
        fn check_after<T: State + Copy>(first: T) {
            check((first, -2i8, 0x0102_0304u32));
            check((first, -Fx::MAX, true));
            check((first, [1u8, 2, 3], [-4i16; 5]));
            check((first, [5u8; 9], None::<u16>));
            check((first, Id::new(u64::MAX), Some(6u32)));
            check((first, Mood::Calm, Mood::Cross(7, true)));
            check((first, Mood::Wild(-8), 9u16));
        }
        check_after([1u8; 1]);
        check_after(2u16);
        check_after((3u8, 4u16));
        check_after(5u32);
        check_after((6u32, 7u8));
        check_after((8u32, 9u16, 10u8));
        check_after(11u64);
    }
}
