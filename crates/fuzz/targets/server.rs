//! What a client sends, and tickets.

#![no_main]

use instep_fuzz::{GAME, SETUP};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = String::from_utf8_lossy(bytes).parse::<instep::net::quic::Ticket>();
    instep::net::fuzz::server(&GAME, SETUP.clone(), bytes).unwrap();
});
