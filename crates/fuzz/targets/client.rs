//! A client with a hostile server.

#![no_main]

mod session;

use instep_net::fuzz::Victim;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| session::play(Victim::Client, bytes));
