//! Arithmetic that gives the same bits on every processor and in every build profile.

mod angle;
mod decimal;
mod fx;
mod random;
mod root;
mod vector;

pub use angle::Angle;
pub use fx::{Fx, ParseFxError};
pub use random::{Draws, Random};
pub use vector::{Vec2, Vec3};

#[cfg(test)]
mod tests;
