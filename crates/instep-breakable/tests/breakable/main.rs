//! Breakables and their trackers, on a small game of walls.

mod chains;
mod following;
mod geometry;
mod predicting;
mod raising;
mod restoring;
mod storm;
mod tables;
mod updates;
mod walls;

use instep_core::Error;

#[track_caller]
fn assert_says<T>(result: Result<T, Error>, phrase: &str) {
    let message = result.err().expect("it should be refused").to_string();
    assert!(message.contains(phrase), "`{phrase}` is not in: {message}");
}
