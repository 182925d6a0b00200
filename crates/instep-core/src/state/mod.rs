//! What can be state, and how it is encoded.
//!
//! From the bottom up: `row_names`, `shape`, `reader` and `duplicate`; `traits`; `writer`,
//! `word_writer`, `codec`, `marked`, `roles` and `listing`; then the types that are state.

pub(crate) mod bit_set;
pub(crate) mod codec;
mod containers;
pub(crate) mod duplicate;
pub(crate) mod listing;
pub(crate) mod marked;
pub(crate) mod name;
pub(crate) mod reader;
pub(crate) mod roles;
pub(crate) mod row_names;
mod scalars;
pub(crate) mod shape;
pub(crate) mod short_fx;
pub(crate) mod table;
pub(crate) mod traits;
pub(crate) mod word_writer;
pub(crate) mod writer;
