//! How bytes get in and out of a WebAssembly module that has no files. Importing or exporting a
//! function takes unsafe code, so `wasm.mjs` finds this place in the module's memory by its mark.
//!
//! It holds parcels, each after its length as a `u32`, and then a length of 0.

#![expect(clippy::disallowed_types, reason = "the match never sees it")]

use std::hint::black_box;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

/// `wasm.mjs` has the same size and mark.
const BYTES: usize = 4 << 20;

#[repr(C)]
struct Mailbox {
    mark: [u8; 14],
    bytes: [AtomicU8; BYTES],
}

static MAILBOX: Mailbox =
    Mailbox { mark: *b"instep mailbox", bytes: [const { AtomicU8::new(0) }; BYTES] };

pub(crate) fn take() -> Vec<Vec<u8>> {
    let mut bytes = black_box(&MAILBOX).bytes.iter().map(|byte| byte.load(Relaxed));
    let next = || {
        let length = u32::from_le_bytes(std::array::from_fn(|_| bytes.next().unwrap_or(0)));
        (length > 0).then(|| bytes.by_ref().take(length as usize).collect())
    };
    std::iter::from_fn(next).collect()
}

pub(crate) fn put(parcel: &[u8]) {
    let all = [&(parcel.len() as u32).to_le_bytes(), parcel, &[0; 4]].concat();
    let places = &black_box(&MAILBOX).bytes[..all.len()];
    places.iter().zip(all).for_each(|(place, byte)| place.store(byte, Relaxed));
}
