//! The layer for front ends: matches, their frames, and the sample games' looks.

#![allow(
    clippy::disallowed_types,
    clippy::disallowed_methods,
    reason = "tests are no game's rules"
)]

mod changes;
mod dots;
mod embedded;
mod fog;
mod games;
mod motion;
mod screen;
mod threads;
mod ways;
