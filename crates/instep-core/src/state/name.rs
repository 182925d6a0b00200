//! Short text of a fixed size.

use std::fmt;
use std::str::FromStr;

use super::duplicate::plain;
use super::reader::{Malformed, Reader};
use super::shape::{Kind, NAME_BYTES, Shape, Shaper};
use super::traits::Sink;
use crate::versions::Versions;
use crate::{Error, State};

/// Text of at most [`Name::MAX_BYTES`] bytes that is `Copy` and needs no allocation: a key, a tag.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name([u8; Name::MAX_BYTES]);

impl Name {
    /// The longest name, in bytes of UTF-8.
    pub const MAX_BYTES: usize = NAME_BYTES;

    /// A name that is written in the program. Text from elsewhere goes through `parse`.
    ///
    /// # Panics
    /// If it is too long or holds a NUL; in a constant, that fails the build.
    pub const fn new(text: &str) -> Name {
        Name::fitting(text).expect("a name has at most 32 bytes, and no NUL")
    }

    const fn fitting(text: &str) -> Option<Name> {
        let (text, mut bytes, mut index) = (text.as_bytes(), [0; Name::MAX_BYTES], 0);
        while index < text.len() {
            if index == Name::MAX_BYTES || text[index] == 0 {
                return None;
            }
            bytes[index] = text[index];
            index += 1;
        }
        Some(Name(bytes))
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Name, Error> {
        let refusal = || {
            format!(
                "`{text}` cannot be a name, which has at most {} bytes and no NUL",
                Name::MAX_BYTES
            )
        };
        Name::fitting(text).ok_or_else(|| Error::Invalid(refusal()))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

plain!(Name);

#[diagnostic::do_not_recommend]
impl State for Name {
    #[inline(always)]
    fn size(_: Versions) -> Option<usize> {
        Some(Name::MAX_BYTES)
    }

    fn shape(_: Shaper<'_>) -> Shape {
        Shape::new(Kind::Name)
    }

    #[inline(always)]
    fn encode(&self, out: &mut impl Sink) {
        out.put(&self.0);
    }

    fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
        let text = str::from_utf8(from.take(Name::MAX_BYTES)?).map_err(|_| Malformed::Text)?;
        Name::fitting(text.trim_end_matches('\0')).ok_or(Malformed::Padding)
    }
}
