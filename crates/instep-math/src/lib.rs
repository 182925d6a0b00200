//! Arithmetic that gives the same bits on every processor and in every build profile.
//!
//! Each file uses only those before it: `root`, `fx`, `decimal`, `angle`, `vector`, `random`.

mod angle;
mod decimal;
mod fx;
mod random;
mod root;
mod vector;

pub use angle::Angle;
pub use decimal::ParseFxError;
pub use fx::Fx;
pub use random::{Draws, Random};
pub use vector::{Vec2, Vec3};

#[cfg(test)]
mod tests;
