//! Evidence files: both sides of a desync, or a command that panicked.

mod assemble;
mod collect;

pub(super) use collect::{Collector, Finished};
