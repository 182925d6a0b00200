//! A snapshot as a file: a prelude, a header and the state, each with a checksum.

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::body::{Body, Stripe};
use super::header::Header;
use super::{Snapshot, hash};
use crate::state::codec::{decode, encode};
use crate::{Error, StateHash};

/// The newest version of the snapshot format. This build reads every version up to it.
pub const SNAPSHOT_FORMAT: u32 = 2;

const MAGIC: [u8; 8] = *b"INSTEPSN";
const PRELUDE_BYTES: usize = 60;
const CHECKSUM_BYTES: usize = 8;

/// Its layout is the same in every format version, so damage is told from a newer format.
#[crate::state]
struct Prelude {
    magic: [u8; 8],
    format: u32,
    hash: u64,
    header: Section,
    state: Section,
}

#[crate::state]
struct Section {
    bytes: u64,
    checksum: u64,
}

impl Section {
    fn of(bytes: &[u8]) -> Section {
        Section { bytes: bytes.len() as u64, checksum: xxh3_64(bytes) }
    }

    fn check(&self, name: &str, start: usize, bytes: &[u8]) -> Result<(), Error> {
        let place = || format!("{name} (bytes {start} to {})", start + bytes.len());
        let cause = "its checksum does not match. Use another copy of the file";
        if xxh3_64(bytes) == self.checksum { Ok(()) } else { Err(Error::corrupt(place(), cause)) }
    }
}

fn read_prelude(bytes: &[u8]) -> Result<Prelude, Error> {
    let Some((prelude, _)) =
        bytes.split_first_chunk::<PRELUDE_BYTES>().filter(|_| bytes.starts_with(&MAGIC))
    else {
        return Err(
            if bytes.starts_with(&MAGIC) || !bytes.is_empty() && MAGIC.starts_with(bytes) {
                Error::Truncated { found: bytes.len() as u64, expected: PRELUDE_BYTES as u64 }
            } else {
                Error::Invalid(
                    "this is not an instep snapshot: it does not start with `INSTEPSN`".to_owned(),
                )
            },
        );
    };
    let (fields, checksum) = prelude.split_at(PRELUDE_BYTES - CHECKSUM_BYTES);
    let checksum = decode(checksum).unwrap_or_default();
    Section { bytes: 0, checksum }.check("the prelude", 0, fields)?;
    decode(fields).map_err(|cause| Error::corrupt("the prelude", cause))
}

impl Snapshot {
    /// The snapshot as a file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.write(true).0
    }

    /// The format version of its file.
    pub fn format(&self) -> u32 {
        self.header.format()
    }

    pub(crate) fn write(&self, has_setup: bool) -> (Vec<u8>, Vec<Stripe>) {
        let mut bytes = vec![0; PRELUDE_BYTES];
        self.header.write(has_setup, &mut bytes);
        let state_start = bytes.len();
        bytes.reserve(self.body.state_bytes() + 1024);
        let (mut checksum, mut summed) = (Xxh3Default::new(), state_start);
        let stripes = self.body.write(&mut bytes, |bytes| {
            checksum.update(&bytes[std::mem::replace(&mut summed, bytes.len())..]);
        });
        let header = Section::of(&bytes[PRELUDE_BYTES..state_start]);
        let state = Section { bytes: (summed - state_start) as u64, checksum: checksum.digest() };
        let fields =
            Prelude { magic: MAGIC, format: self.format(), hash: self.hash.0, header, state };
        let mut prelude = encode(&fields);
        prelude.extend(xxh3_64(&prelude).to_le_bytes());
        bytes[..PRELUDE_BYTES].copy_from_slice(&prelude);
        (bytes, stripes)
    }

    /// Reads and checks a snapshot of any game. The bytes may be hostile: time and memory stay in
    /// proportion to their length.
    ///
    /// # Errors
    /// If they are no snapshot, cut short, damaged, or of a newer format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Snapshot, Error> {
        let prelude = read_prelude(bytes)?;
        if !(1..=SNAPSHOT_FORMAT).contains(&prelude.format) {
            let format = prelude.format;
            return Err(Error::Incompatible(format!(
                "the snapshot has format version {format}, and this build reads 1 to {SNAPSHOT_FORMAT}"
            )));
        }
        let found = bytes.len() as u64;
        let expected = (PRELUDE_BYTES as u64)
            .saturating_add(prelude.header.bytes)
            .saturating_add(prelude.state.bytes);
        if found < expected {
            return Err(Error::Truncated { found, expected });
        } else if found > expected {
            return Err(Error::corrupt(
                format!("the end (from byte {expected})"),
                "more bytes follow the snapshot",
            ));
        }
        let (header_bytes, state) = bytes[PRELUDE_BYTES..].split_at(prelude.header.bytes as usize);
        prelude.header.check("the header", PRELUDE_BYTES, header_bytes)?;
        prelude.state.check("the state", PRELUDE_BYTES + header_bytes.len(), state)?;

        let header = Header::read(prelude.format, header_bytes)
            .map_err(|cause| Error::corrupt("the header", cause))?;
        let body = Body::read(&header.schema, state)?;
        let hash = hash::of_body(&header, &body);
        if hash.0 != prelude.hash {
            return Err(Error::corrupt(
                "the state",
                format!("it hashes to {hash}, not to {}", StateHash(prelude.hash)),
            ));
        }
        let snapshot = Snapshot { header, hash, body };
        snapshot
            .clock()
            .map(|_| snapshot)
            .ok_or_else(|| Error::corrupt("the state", "it has no clock"))
    }
}
