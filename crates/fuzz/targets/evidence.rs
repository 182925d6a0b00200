//! Evidence, and the hashes that another build exports.

#![no_main]

use instep::replay::Evidence;
use instep_fuzz::{forge, search, show};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(evidence) = Evidence::from_bytes(&forge::file(b"INSTEPEV", bytes)) {
        let [left, right] = &evidence.sides;
        left.snapshot.iter().zip(&right.snapshot).for_each(|(left, right)| show(left, right));
        let _ = search(|search| search.explain(&evidence, &mut || {}));
    }
    let _ = search(|search| search.compare(&forge::file(b"INSTEPHS", bytes)));
});
