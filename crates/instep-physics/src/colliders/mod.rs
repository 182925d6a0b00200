//! The indexes of all that can be hit, and the queries over them.
//!
//! Order within an index follows storage, and never shows in a result: every tie is broken by
//! [`Collider`](crate::Collider)'s order.
//!
//! From the bottom up: `grid`, `stretch`; the three indexes `terrain`, `structures` and `bodies`;
//! `index`; and the queries, `cast` and `overlap`.

mod bodies;
mod cast;
mod grid;
mod index;
mod overlap;
mod stretch;
mod structures;
mod terrain;

pub(crate) use cast::Cast;
pub use index::{AfterMove, Colliders};
pub(crate) use index::{Moment, refresh, refresh_with_units};
pub(crate) use terrain::TerrainBits;
