//! Moving AI maps, and a siege on those that load.

#![no_main]

use instep_fuzz::play_with;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    play_with("map", bytes);
});
