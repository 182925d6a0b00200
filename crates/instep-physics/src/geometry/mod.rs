//! Exact tests of one shape against another, in whole numbers.
//!
//! Places are rounded once, to the lattice that bodies stand on. The limits here keep a product of
//! a place and a length within 63 bits, and its square within 127.
//!
//! From the bottom up: `lattice`, then `path` and `region`.

mod lattice;
mod path;
mod region;

pub use lattice::{MAX_REACH, MAX_SWEEP_RADIUS};
pub(crate) use lattice::{METRE_BITS, Point, Rect, fine, metres};
pub(crate) use path::{END, Path, Touch};
pub(crate) use region::Region;
