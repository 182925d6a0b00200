//! Tree files, with their scripts: checking them, and running those that load.

#![no_main]

use instep::Text;
use instep::trees::{Catalog, Outline, Rehearsal, Unknown};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = Text::new("fuzz.xml", bytes) else { return };
    if let Ok(checked) = Catalog::default().check("fuzz.xml", Unknown::Assume, |_| Ok(text.clone()))
    {
        checked.problems.iter().take(4).for_each(|problem| drop(problem.to_string()));
        let _ = Outline::svg(&checked.outlines);
    }
    let _ = Rehearsal::new(text).with_restores().run(3);
});
