//! Breakables' response tables.

#![no_main]

use instep_fuzz::play_with;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    play_with("stone", bytes);
});
