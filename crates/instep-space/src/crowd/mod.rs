//! The spatial index of bodies. Queries, separation and target acquisition all read it.
//!
//! Two counting sorts fit the cache. Each chunk of bodies is sorted by row. Each strip of rows then
//! takes its part of every chunk, with a halo, and sorts it by half-metre column. Chunks and strips
//! are the threads' jobs. Order within a column follows storage, and never shows in a result: sums
//! are exact, and ties go to the lowest `Id`. The large buffers are kept from tick to tick.
//!
//! From the bottom up: `members`, `sorted_chunk`, `bins`, `distance`, `strip`, `index`, `queries`.

mod bins;
pub(crate) mod distance;
mod index;
mod members;
mod queries;
mod sorted_chunk;
mod strip;

pub(crate) use bins::{Bins, COLUMN};
pub use index::Crowd;
pub(crate) use index::index_crowd;
#[cfg(test)]
pub(crate) use members::Limits;
pub(crate) use members::{Columns, METRE, Members, Slot};
pub use queries::Neighbour;
pub(crate) use strip::{LAYER, STRIP_ROWS, Strip};
