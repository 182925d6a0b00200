//! The rules of fighting. Each is swept over many cases, which version 1 must fail.

pub(crate) mod arena;
mod blows;
mod leashes;
mod lookouts;
mod release;
