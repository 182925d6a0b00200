//! What a server sends.

#![no_main]

use instep_fuzz::{GAME, SETUP};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    instep::net::fuzz::client(&GAME, SETUP.clone(), bytes).unwrap();
});
