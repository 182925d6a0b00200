//! A server with one hostile player.

#![no_main]

mod session;

use instep_net::fuzz::Victim;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| session::play(Victim::Server, bytes));
