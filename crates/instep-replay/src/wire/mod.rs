//! How Setups, snapshots and other large things are packed, in files and on the network.
//!
//! It is a seam for the engine's own crates.

mod planes;
mod setup;

use instep_core::engine::{Reader, Versions, encode, striped_bytes};
use instep_core::{Error, Snapshot, State};

pub use setup::PackedSetup;
pub(crate) use setup::whole_assets_fingerprint;

use crate::MAX_KEYFRAME_BYTES;
use crate::piece::{self, FileKind, Kind, Pieces};

/// Past this size, packed bytes are at least one part in [`MAX_RATIO`] of what they hold. So a
/// small file cannot ask for much memory.
const FREE_BYTES: usize = 32 << 20;
const MAX_RATIO: usize = 16;

fn least_packed_bytes(length: usize) -> usize {
    if length <= FREE_BYTES { 0 } else { length / MAX_RATIO }
}

/// Compresses bytes. There must be fewer than 2^32.
pub fn pack(bytes: &[u8]) -> Vec<u8> {
    let block = lz4_flex::block::compress(bytes);
    let mut packed = encode(&(bytes.len() as u32, block.len() as u32));
    packed.extend(block);
    packed.resize(packed.len().max(least_packed_bytes(bytes.len())), 0);
    packed
}

/// Reverses [`pack`], for at most `most` bytes. What is packed may be hostile.
///
/// # Errors
/// If it is damaged, or holds too much.
pub fn unpack(packed: &[u8], most: usize) -> Result<Vec<u8>, Error> {
    let damaged = |cause: &dyn ToString| Error::corrupt("the packed data", cause.to_string());
    let mut from = reader(packed);
    let length = u32::decode(&mut from).map_err(|cause| damaged(&cause))? as usize;
    let block = from.counted().map_err(|cause| damaged(&cause))?;
    if length > most || packed.len() < least_packed_bytes(length) {
        let size = packed.len();
        return Err(damaged(&format!(
            "its {size} bytes claim to hold {length}, which is past the limit"
        )));
    }
    from.zeros(from.rest().len()).map_err(|cause| damaged(&cause))?;
    let mut bytes = vec![0; length];
    match lz4_flex::block::decompress_into(block, &mut bytes) {
        Ok(written) if written == length => Ok(bytes),
        _ => Err(damaged(&format!("it does not unpack to {length} bytes"))),
    }
}

/// A file of the hunter's hashes.
///
/// # Errors
/// If they are past the limit.
pub fn hashes_file(format: u32, payload: &[u8]) -> Result<Vec<u8>, Error> {
    let mut bytes = piece::prelude(FileKind::Hashes, format);
    piece::append(Kind::Hashes, payload, &mut bytes).map(|()| bytes)
}

/// Reverses [`hashes_file`].
///
/// # Errors
/// If it is no such file, is cut or damaged, or has another format version.
pub fn read_hashes_file<T: State>(format: u32, bytes: &[u8]) -> Result<T, Error> {
    let mut pieces = Pieces::open(bytes, FileKind::Hashes, format)?;
    let piece = pieces.expect(Kind::Hashes)?;
    pieces.expect_no_more().and_then(|()| piece.decode())
}

/// Compresses a snapshot, and leaves its Setup out.
pub fn pack_snapshot(snapshot: &Snapshot) -> Vec<u8> {
    let (mut bytes, stripes) = striped_bytes(snapshot);
    let mut packed = encode(&planes::split(&mut bytes, &stripes));
    packed.extend(pack(&bytes));
    packed
}

/// Reverses [`pack_snapshot`], and checks the snapshot. What is packed may be hostile.
///
/// # Errors
/// If it is damaged, or holds more than [`MAX_KEYFRAME_BYTES`].
pub fn unpack_snapshot(packed: &[u8]) -> Result<Snapshot, Error> {
    parse_snapshot(&unpack_snapshot_bytes(packed)?)
}

pub(crate) fn unpack_snapshot_bytes(packed: &[u8]) -> Result<Vec<u8>, Error> {
    let mut from = reader(packed);
    let damaged = |cause| Error::corrupt("the list of planes", cause);
    let stripes = Vec::decode(&mut from).map_err(damaged)?;
    let mut bytes = unpack(from.rest(), MAX_KEYFRAME_BYTES)?;
    planes::join(&mut bytes, &stripes).map_err(damaged)?;
    Ok(bytes)
}

/// Within another file, a snapshot that is cut or is none means damage to that file.
pub(crate) fn parse_snapshot(bytes: &[u8]) -> Result<Snapshot, Error> {
    Snapshot::from_bytes(bytes).map_err(|error| match error {
        Error::Invalid(_) | Error::Truncated { .. } => {
            Error::corrupt("the state", "it is not a whole snapshot")
        }
        other => other,
    })
}

/// Whether a reader would take this state once it is packed.
pub(crate) fn fits(snapshot: &Snapshot) -> bool {
    // Its schema and its tables' headings come on top.
    snapshot.state_bytes() <= (MAX_KEYFRAME_BYTES - MAX_KEYFRAME_BYTES / 16) as u64
}

pub(crate) fn reader(bytes: &[u8]) -> Reader<'_> {
    Reader::new(bytes, Versions::FILES)
}
