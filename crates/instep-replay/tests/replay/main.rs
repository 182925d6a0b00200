//! Replays and evidence, on small games.

mod damage;
mod fingerprints;
mod forge;
mod outcomes;
mod patch;
mod race;
mod recording;
mod seeking;

use instep_core::Error;

#[track_caller]
fn assert_says(error: Option<Error>, phrases: &[&str]) {
    let message = error.expect("it should be refused").to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "`{phrase}` is not in: {message}");
    }
}
