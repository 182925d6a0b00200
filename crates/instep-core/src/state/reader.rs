//! Reading the bytes of state.

use std::any::TypeId;

use super::row_names::RowNumbers;
use crate::versions::Versions;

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
    #[error("it refers to a row that its table does not have")]
    Row,
    #[error("it refers to a row that its table no longer has")]
    DroppedRow { table: u16, row: u16 },
}

/// Reads encoded bytes.
pub struct Reader<'a> {
    bytes: &'a [u8],
    version: Versions,
    /// The most entries in one map or set.
    pub(crate) max_entries: u32,
    /// Without it, row numbers are taken as they are.
    pub(crate) rows: Option<&'a RowNumbers>,
}

/// The most entries in a map of a file's or a message's own. In memory an entry takes ten times its
/// bytes, and those may have been compressed.
pub const MAX_MAP_ENTRIES: u32 = 1 << 16;

impl<'a> Reader<'a> {
    /// A reader that decodes under `version`.
    #[inline(always)]
    pub fn new(bytes: &'a [u8], version: Versions) -> Reader<'a> {
        Reader { bytes, version, max_entries: u32::MAX, rows: None }
    }

    /// A reader that checks row numbers, and in an upgrade renumbers them.
    #[inline(always)]
    pub(crate) fn with_rows(self, rows: &'a RowNumbers) -> Reader<'a> {
        Reader { rows: Some(rows), ..self }
    }

    /// A reader of the engine's own files and messages.
    pub(crate) fn of_file(bytes: &'a [u8], version: Versions) -> Reader<'a> {
        Reader { max_entries: MAX_MAP_ENTRIES, ..Reader::new(bytes, version) }
    }

    /// The present number of a stored row.
    #[inline]
    pub(crate) fn row(&self, type_id: TypeId, row: u16) -> Result<u16, Malformed> {
        let mut tables = self.rows.iter().flat_map(|rows| &rows.tables).zip(0..);
        let Some(((_, numbers), table)) = tables.find(|((names, _), _)| names.type_id == type_id)
        else {
            return Ok(row);
        };
        numbers
            .get(usize::from(row))
            .ok_or(Malformed::Row)?
            .ok_or(Malformed::DroppedRow { table, row })
    }

    /// A reader of bytes whose layout no rules version changes.
    pub(crate) fn plain(bytes: &'a [u8]) -> Reader<'a> {
        Reader::new(bytes, Versions::FILES)
    }

    /// The rules version to decode under.
    #[inline(always)]
    pub fn version(&self) -> Versions {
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
    #[inline(always)]
    pub fn finish(self) -> Result<(), Malformed> {
        if self.bytes.is_empty() { Ok(()) } else { Err(Malformed::Long) }
    }
}
