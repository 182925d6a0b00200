//! Replays: verifying, reading, seeking and copying.

#![no_main]

use std::io::Cursor;

use instep::replay::{Playback, Replay, Verifier};
use instep_fuzz::{GAME, forge};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = forge::file(b"INSTEPRP", bytes);
    let _ = Verifier::new(&GAME).with_max_entities(2000).verify(&file[..]);
    let Ok(mut replay) = Replay::open(Cursor::new(file)) else { return };
    let (first, last, schema) =
        (replay.first_tick(), replay.last_tick(), replay.header().schema().clone());
    let inputs = replay.frames_from(first).flatten().flat_map(|frame| frame.inputs);
    inputs.for_each(|input| drop(schema.describe(&input)));
    let _ =
        (replay.keyframe(last), replay.copy_until(last, true, Vec::new()), replay.resume_point());
    let _ = Playback::at(&GAME, replay, last).and_then(|mut playback| playback.seek(first + 1));
});
