//! Between files and their **drafts**. A draft is a file's format version, as a byte, and then its
//! parts, unpacked, with a marker between them and no lengths, checksums or hashes. So whatever a
//! fuzzer does to a draft reaches the parsers.

use instep::replay::wire::{pack, unpack, unpack_snapshot};
use instep::{Error, Snapshot};
use xxhash_rust::xxh3::xxh3_64;

const NEXT_PIECE: &[u8] = b"\xFFpiece";
const STATE: &[u8] = b"\xFFstate";
/// Added to a piece's kind, it leaves the payload as it is, so that unpacking is fuzzed too.
const RAW: u8 = 0x80;

const HEADER: u8 = 0;
const SAVE: u8 = 1;
const KEYFRAME: u8 = 3;
const END: u8 = 6;
const SIDE: u8 = 8;
const REPLAY: u8 = 9;

fn split<'a>(bytes: &'a [u8], marker: &[u8]) -> (&'a [u8], &'a [u8]) {
    let place = bytes.windows(marker.len()).position(|window| window == marker);
    place.map_or((bytes, &[]), |place| (&bytes[..place], &bytes[place + marker.len()..]))
}

fn format_of(draft: &[u8]) -> ([u8; 4], &[u8]) {
    draft.split_first().map_or(([0; 4], draft), |(&format, rest)| ([format, 0, 0, 0], rest))
}

fn sealed(parts: &[&[u8]]) -> Vec<u8> {
    let fields = parts.concat();
    [&fields[..], &xxh3_64(&fields).to_le_bytes()].concat()
}

pub fn snapshot_draft(snapshot: &Snapshot) -> Vec<u8> {
    let bytes = snapshot.clone().without_setup().to_bytes();
    let (header, state) =
        bytes[60..].split_at(u64::from_le_bytes(bytes[20..28].try_into().unwrap()) as usize);
    [&bytes[8..9], header, STATE, state].concat()
}

pub fn snapshot(draft: &[u8]) -> Vec<u8> {
    let (format, draft) = format_of(draft);
    let (header, state) = split(draft, STATE);
    let section =
        |bytes: &[u8]| [(bytes.len() as u64).to_le_bytes(), xxh3_64(bytes).to_le_bytes()].concat();
    let with = |hash: u64| {
        [
            &sealed(&[
                b"INSTEPSN",
                &format,
                &hash.to_le_bytes(),
                &section(header),
                &section(state),
            ]),
            header,
            state,
        ]
        .concat()
    };
    // The refusal says what the hash should have been.
    let Err(Error::Corrupt { cause, .. }) = Snapshot::from_bytes(&with(0)) else { return with(0) };
    with(
        cause
            .strip_prefix("it hashes to ")
            .and_then(|rest| u64::from_str_radix(&rest[..16], 16).ok())
            .unwrap_or(0),
    )
}

/// The draft of a replay or of evidence; or, with `is_raw`, of its pieces as they are.
pub fn draft(file: &[u8], is_raw: bool) -> Vec<u8> {
    let (mut parts, mut rest) = (Vec::new(), &file[20..]);
    while let Some((heading, after)) = rest.split_first_chunk::<21>() {
        let payload;
        (payload, rest) =
            after.split_at(u32::from_le_bytes(heading[1..5].try_into().unwrap()) as usize);
        let state = |packed| snapshot_draft(&unpack_snapshot(packed).unwrap());
        parts.push(match heading[0] {
            kind if is_raw => [&[kind | RAW], payload].concat(),
            HEADER => [vec![HEADER], unpack(payload, usize::MAX).unwrap()].concat(),
            KEYFRAME => [&[KEYFRAME], &payload[..4], &state(&payload[4..])].concat(),
            kind @ (SAVE | SIDE) => [vec![kind], state(payload)].concat(),
            REPLAY => [&[REPLAY], NEXT_PIECE, &draft(payload, false)].concat(),
            END => [&[END], &payload[..4]].concat(),
            kind => [&[kind], payload].concat(),
        });
    }
    [&file[8..9], &parts.join(NEXT_PIECE)].concat()
}

pub fn file(magic: &[u8; 8], draft: &[u8]) -> Vec<u8> {
    let (format, mut draft) = format_of(draft);
    let (mut bytes, mut index) = (sealed(&[magic, &format]), Vec::new());
    while let ([kind, part @ ..], rest) = split(draft, NEXT_PIECE) {
        let (offset, (tick, after_tick)) =
            ((bytes.len() as u64).to_le_bytes(), part.split_at(part.len().min(4)));
        let state = |draft| [vec![0; 4], pack(&snapshot(draft))].concat();
        draft = rest;
        index.extend((kind & !RAW == KEYFRAME).then(|| [tick, &offset].concat()));
        let payload = match *kind {
            HEADER => pack(part),
            KEYFRAME => [tick, &state(after_tick)].concat(),
            SAVE | SIDE => state(part),
            REPLAY if magic != b"INSTEPRP" => file(b"INSTEPRP", std::mem::take(&mut draft)),
            END => [tick, &(index.len() as u32).to_le_bytes(), &index.concat(), &offset].concat(),
            _ => part.to_vec(),
        };
        bytes.extend(sealed(&[
            &[kind & !RAW],
            &(payload.len() as u32).to_le_bytes(),
            &xxh3_64(&payload).to_le_bytes(),
        ]));
        bytes.extend(payload);
    }
    bytes
}
