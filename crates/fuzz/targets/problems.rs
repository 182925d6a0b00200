//! Moving AI files of route problems.

#![no_main]

use instep::Text;
use instep::space::Terrain;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let terrain = Terrain::from_fn(8, 8, |_| true);
    let read =
        Text::new("fuzz.scen", bytes).and_then(|text| skirmish::read_problems(&text, &terrain));
    let _ = read.map_err(|error| error.to_string());
});
