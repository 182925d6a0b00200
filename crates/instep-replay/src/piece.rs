//! What replays and evidence share: a prelude, and then pieces, each with its own checksums.

use std::io::{self, Read, Seek, SeekFrom};

use instep_core::engine::{decode, encode};
use instep_core::{Error, State};
use xxhash_rust::xxh3::xxh3_64;

use crate::{MAX_HEADER_BYTES, MAX_KEYFRAME_BYTES, MAX_MARK_BYTES, MAX_TICK_BYTES};

const PRELUDE_BYTES: usize = 20;
pub(crate) const HEADING_BYTES: usize = 21;
const CHECKSUM_BYTES: usize = 8;

/// What an instep file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A [`Snapshot`](instep_core::Snapshot).
    Snapshot,
    /// A [`Replay`](crate::Replay).
    Replay,
    /// [`Evidence`](crate::Evidence).
    Evidence,
    /// One build's hashes after each system, for the hunter.
    Hashes,
}

impl FileKind {
    /// How many of a file's first bytes tell its kind.
    pub const MAGIC_BYTES: usize = 8;

    /// The kind of the file that starts with these bytes.
    pub fn of(start: &[u8]) -> Option<FileKind> {
        [FileKind::Snapshot, FileKind::Replay, FileKind::Evidence, FileKind::Hashes]
            .into_iter()
            .find(|kind| start.starts_with(kind.magic()))
    }

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["snapshot", "replay", "evidence", "hashes"][self as usize]
    }

    fn magic(self) -> &'static [u8; FileKind::MAGIC_BYTES] {
        [b"INSTEPSN", b"INSTEPRP", b"INSTEPEV", b"INSTEPHS"][self as usize]
    }
}

#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Header,
    Save,
    Ticks,
    Keyframe,
    Mark,
    Announced,
    End,
    Finding,
    Side,
    Lead,
    Hashes,
    Outcome,
}

impl Kind {
    fn max_bytes(self) -> usize {
        // Bytes that do not compress grow a little.
        let packed = |bytes: usize| bytes + bytes / 16;
        match self {
            Kind::Header | Kind::Finding => packed(MAX_HEADER_BYTES),
            Kind::Save | Kind::Keyframe | Kind::Side | Kind::Lead | Kind::Hashes => {
                packed(MAX_KEYFRAME_BYTES)
            }
            Kind::Ticks | Kind::Announced | Kind::End => 2 * MAX_TICK_BYTES,
            Kind::Mark | Kind::Outcome => 2 * MAX_MARK_BYTES,
        }
    }

    fn name(self) -> &'static str {
        let names = [
            "the header",
            "the starting save",
            "the run of ticks",
            "the keyframe",
            "the mark",
            "the announced tick",
            "the index",
            "the finding",
            "the side's state",
            "the replay",
            "the table of hashes",
            "the outcome",
        ];
        names[self as usize]
    }
}

fn sealed(mut fields: Vec<u8>) -> Vec<u8> {
    fields.extend(xxh3_64(&fields).to_le_bytes());
    fields
}

fn unsealed<T: State>(bytes: &[u8]) -> Result<T, String> {
    let (fields, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
    if xxh3_64(fields).to_le_bytes() != checksum {
        return Err(BAD_CHECKSUM.to_owned());
    }
    decode(fields).map_err(|cause| cause.to_string())
}

const BAD_CHECKSUM: &str = "its checksum does not match. Use another copy of the file";

/// Its layout is the same in every format version, so damage is told from a newer format.
pub(crate) fn prelude(file: FileKind, format: u32) -> Vec<u8> {
    sealed(encode(&(*file.magic(), format)))
}

/// # Errors
/// If no reader would take a piece so long.
pub(crate) fn append(kind: Kind, payload: &[u8], to: &mut Vec<u8>) -> Result<(), Error> {
    if payload.len() > kind.max_bytes() {
        let (name, most) = (kind.name(), kind.max_bytes());
        return Err(Error::Invalid(format!(
            "{name} takes {} bytes, past the limit of {most}",
            payload.len()
        )));
    }
    to.extend(sealed(encode(&(kind, payload.len() as u32, xxh3_64(payload)))));
    to.extend_from_slice(payload);
    Ok(())
}

pub(crate) struct Piece {
    pub(crate) kind: Kind,
    pub(crate) offset: u64,
    pub(crate) payload: Vec<u8>,
}

impl Piece {
    pub(crate) fn damaged(&self, cause: impl ToString) -> Error {
        Error::corrupt(format!("{} at byte {}", self.kind.name(), self.offset), cause)
    }

    /// Says where in the file some damage within this piece is.
    pub(crate) fn place(&self, error: Error) -> Error {
        match error {
            Error::Corrupt { place, cause } => self.damaged(format!("in {place}, {cause}")),
            other => other,
        }
    }

    pub(crate) fn decode<T: State>(&self) -> Result<T, Error> {
        decode(&self.payload).map_err(|cause| self.damaged(cause))
    }
}

/// Reads pieces one at a time. Memory follows the bytes that are there, not those claimed.
pub(crate) struct Pieces<R> {
    source: R,
    pub(crate) offset: u64,
    pub(crate) format: u32,
    file: FileKind,
}

fn unreadable(cause: io::Error) -> Error {
    Error::io("cannot read the file", &cause)
}

impl<R: Read> Pieces<R> {
    /// Takes a file of any format version up to `newest`.
    pub(crate) fn open(source: R, file: FileKind, newest: u32) -> Result<Pieces<R>, Error> {
        let mut pieces = Pieces { source, offset: 0, format: newest, file };
        let (start, name) = (pieces.up_to(PRELUDE_BYTES)?, file.name());
        if start.is_empty() || !file.magic().iter().zip(&start).all(|(ours, theirs)| ours == theirs)
        {
            return Err(Error::Invalid(match FileKind::of(&start) {
                Some(other) => {
                    format!("this is an instep {} file, and no {name} file", other.name())
                }
                None if start.is_empty() => format!("the file is empty, so it is no {name} file"),
                None => format!(
                    "this is no instep {name} file: it does not start with `{}`",
                    file.magic().escape_ascii()
                ),
            }));
        }
        if start.len() < PRELUDE_BYTES {
            return Err(Error::Truncated { found: pieces.offset, expected: PRELUDE_BYTES as u64 });
        }
        match unsealed::<([u8; FileKind::MAGIC_BYTES], u32)>(&start) {
            Ok((_, format)) if (1..=newest).contains(&format) => Ok(Pieces { format, ..pieces }),
            Ok((_, found)) => Err(Error::Incompatible(format!(
                "the {name} has format version {found}, and this build reads 1 to {newest}"
            ))),
            Err(cause) => Err(Error::corrupt("the prelude", cause)),
        }
    }

    fn up_to(&mut self, count: usize) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::with_capacity(count.min(1 << 20));
        self.source.by_ref().take(count as u64).read_to_end(&mut bytes).map_err(unreadable)?;
        self.offset += bytes.len() as u64;
        Ok(bytes)
    }

    fn exactly(&mut self, count: usize) -> Result<Vec<u8>, Error> {
        let (expected, bytes) = (self.offset + count as u64, self.up_to(count)?);
        if bytes.len() == count {
            Ok(bytes)
        } else {
            Err(Error::Truncated { found: self.offset, expected })
        }
    }

    pub(crate) fn next(&mut self) -> Result<Piece, Error> {
        let offset = self.offset;
        let heading = self.exactly(HEADING_BYTES)?;
        let (kind, length, checksum): (Kind, u32, u64) = unsealed(&heading).map_err(|cause| {
            self.torn(&heading, 1)
                .unwrap_or_else(|| Error::corrupt(format!("the piece at byte {offset}"), cause))
        })?;
        let mut piece = Piece { kind, offset, payload: Vec::new() };
        if length as usize > kind.max_bytes() {
            return Err(piece.damaged(format!(
                "it claims {length} bytes, past the limit of {}",
                kind.max_bytes()
            )));
        }
        piece.payload = self.exactly(length as usize)?;
        if xxh3_64(&piece.payload) == checksum {
            return Ok(piece);
        }
        // The index ends with a number whose high bytes are zeros anyway.
        let least_zeros = if kind == Kind::End { size_of::<u64>() } else { 1 };
        Err(self.torn(&piece.payload, least_zeros).unwrap_or_else(|| piece.damaged(BAD_CHECKSUM)))
    }

    /// A power cut can leave a replay its length, with zeros in place of its last bytes. If the bytes
    /// just read end in zeros that go on to the file's end, the file is cut there, and not damaged.
    fn torn(&mut self, last_read: &[u8], least_zeros: usize) -> Option<Error> {
        let zeros = last_read.iter().rev().take_while(|&&byte| byte == 0).count();
        let (found, expected) = (self.offset - zeros as u64, self.offset);
        let mut rest = (self.file == FileKind::Replay && zeros >= least_zeros)
            .then(|| io::BufReader::new(&mut self.source).bytes())?;
        rest.all(|byte| matches!(byte, Ok(0))).then_some(Error::Truncated { found, expected })
    }

    pub(crate) fn expect(&mut self, kind: Kind) -> Result<Piece, Error> {
        let piece = self.next()?;
        if piece.kind == kind {
            Ok(piece)
        } else {
            Err(piece.damaged(format!("{} belongs here", kind.name())))
        }
    }

    pub(crate) fn expect_no_more(&mut self) -> Result<(), Error> {
        let place = format!("the end (from byte {})", self.offset);
        if self.up_to(1)?.is_empty() {
            Ok(())
        } else {
            Err(Error::corrupt(place, "more bytes follow the last piece"))
        }
    }
}

impl<R: Read + Seek> Pieces<R> {
    pub(crate) fn go_to(&mut self, offset: u64) -> Result<(), Error> {
        self.offset = self.source.seek(SeekFrom::Start(offset)).map_err(unreadable)?;
        Ok(())
    }

    /// The number that the file ends with.
    pub(crate) fn last_word(&mut self) -> Result<u64, Error> {
        self.offset =
            self.source.seek(SeekFrom::End(-(size_of::<u64>() as i64))).map_err(unreadable)?;
        Ok(decode(&self.exactly(size_of::<u64>())?).unwrap_or_default())
    }
}
