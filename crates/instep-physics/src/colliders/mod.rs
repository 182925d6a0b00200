//! The indexes of all that can be hit, and the queries over them.
//!
//! Order within an index follows storage, and never shows in a result: every tie is broken by
//! [`Collider`](crate::Collider)'s order.
//!
//! From the bottom up: `bitmap`, `grid`, `stretch`, `sieve`; the indexes `terrain`, `structures` and
//! `bodies`, with `steps`; `index`; `met`; and the queries, `cast` and `overlap`.

mod bitmap;
mod bodies;
mod cast;
mod grid;
mod index;
mod met;
mod overlap;
mod sieve;
mod steps;
mod stretch;
mod structures;
mod terrain;

pub use index::{AfterMove, Colliders};
pub(crate) use index::{Moment, refresh, refresh_with_units};
pub(crate) use met::Cast;
pub(crate) use sieve::Friends;
pub(crate) use terrain::TerrainBits;
