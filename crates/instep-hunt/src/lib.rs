//! The desync hunter. It plays a match once as the reference, and then as **twins** that each differ
//! in one [`Variation`] that must not change a hash. If a twin's hash differs, it finds the tick, the
//! system, the entity and the field. Start at [`Hunt`].
//!
//! Use it through the `instep` crate. `docs/desyncs.md` is the manual.

// From the bottom up. A file imports only from the groups above its own, and from files before it
// in its group.
//   Data:           variation, script, trace, exported_hashes
//   A worker:       job (the protocol), rollback, runner (plays the jobs)
//   The search:     source, finding, search, and its steps: locate, shrink, export, explain
//   The public API: hunt

mod explain;
mod export;
mod exported_hashes;
mod finding;
mod hunt;
mod job;
mod locate;
mod rollback;
mod runner;
mod script;
mod search;
mod shrink;
mod source;
mod trace;
mod variation;

pub use explain::Explanation;
pub use finding::{Case, Finding, Report};
pub use hunt::Hunt;
pub use trace::MessageDifference;
pub use variation::Variation;

/// What the command line needs to give each twin a process of its own. It is not public API.
#[doc(hidden)]
pub mod workers {
    pub use crate::job::{MAX_MESSAGE_BYTES, PROTOCOL, Program, Worker, WorkerSpawner};
    pub use crate::runner::Runner;
    pub use crate::search::Search;
    pub use crate::source::Source;
}
