//! The spatial index of bodies. Queries, separation and target acquisition all read it.
//!
//! Two counting sorts fit the cache. Each chunk of bodies is sorted by row. Each strip of rows then
//! takes its part of every chunk, with a halo, and sorts it by half-metre column. Chunks and strips
//! are the threads' jobs. Order within a column follows storage, and never shows in a result: sums
//! are exact, and ties go to the lowest `Id`. The large buffers are kept from tick to tick.
//!
//! From the bottom up: `members`, `sorted_chunk`, `bins`, `distance`, `strip`, `index`, `queries`.

/// A `Clone` whose `clone_from` keeps each field's memory, as a derived one does not.
macro_rules! clone_in_place {
    ($name:ident { $($field:ident),* }) => {
        impl Clone for $name {
            fn clone(&self) -> $name {
                $name { $($field: Clone::clone(&self.$field)),* }
            }

            fn clone_from(&mut self, original: &$name) {
                $(self.$field.clone_from(&original.$field);)*
            }
        }
    };
}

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
pub(crate) use strip::{STRIP_ROWS, Strip};
