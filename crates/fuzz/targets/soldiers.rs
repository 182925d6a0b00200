//! TOML assets, by the siege's table of soldiers.

#![no_main]

use instep_fuzz::play_with;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    play_with("soldiers", bytes);
});
