//! A forger's tools, written from `docs/formats.md`: they take a replay apart, and seal it again.

use xxhash_rust::xxh3::xxh3_64;

pub(crate) const HEADER: u8 = 0;
pub(crate) const TICKS: u8 = 2;
pub(crate) const KEYFRAME: u8 = 3;
const END: u8 = 6;
pub(crate) const PRELUDE_BYTES: usize = 20;
pub(crate) const HEADING_BYTES: usize = 21;

pub(crate) type Piece = (u8, Vec<u8>);

pub(crate) fn pieces(file: &[u8]) -> Vec<Piece> {
    let (mut pieces, mut rest) = (Vec::new(), &file[PRELUDE_BYTES..]);
    while let Some((heading, after)) = rest.split_first_chunk::<HEADING_BYTES>() {
        let payload;
        (payload, rest) =
            after.split_at(u32::from_le_bytes(heading[1..5].try_into().unwrap()) as usize);
        pieces.push((heading[0], payload.to_vec()));
    }
    pieces
}

pub(crate) fn heading(kind: u8, length: u32, checksum: u64) -> Vec<u8> {
    let fields = [&[kind][..], &length.to_le_bytes(), &checksum.to_le_bytes()].concat();
    [&fields[..], &xxh3_64(&fields).to_le_bytes()].concat()
}

/// The file after an edit of its pieces, with every checksum and the index right again.
pub(crate) fn forged(file: &[u8], edit: impl FnOnce(&mut Vec<Piece>)) -> Vec<u8> {
    let (mut pieces, mut bytes, mut index) =
        (pieces(file), file[..PRELUDE_BYTES].to_vec(), Vec::new());
    edit(&mut pieces);
    for (kind, mut payload) in pieces {
        let offset = (bytes.len() as u64).to_le_bytes();
        match kind {
            KEYFRAME => index.push([&payload[..4], &offset].concat()),
            END => {
                payload =
                    [&payload[..4], &(index.len() as u32).to_le_bytes(), &index.concat(), &offset]
                        .concat()
            }
            _ => {}
        }
        bytes.extend(heading(kind, payload.len() as u32, xxh3_64(&payload)));
        bytes.extend(payload);
    }
    bytes
}

/// The payload of the piece of a kind that has this place among them.
pub(crate) fn nth(pieces: &mut [Piece], kind: u8, place: usize) -> &mut Vec<u8> {
    &mut pieces.iter_mut().filter(|piece| piece.0 == kind).nth(place).unwrap().1
}
