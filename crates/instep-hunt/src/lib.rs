//! The desync hunter. It plays a match, and then twins of it that must give the same hashes, and
//! follows a difference to its tick, system, entity and field.
//!
//! Use it through the `instep` crate. `docs/desyncs.md` is the manual.

mod explain;
mod export;
mod finding;
mod hunt;
mod job;
mod locate;
mod search;
mod shrink;
mod source;
mod stage;
mod trace;
mod variation;

pub use explain::Explanation;
pub use finding::{Case, Finding, Report};
pub use hunt::Hunt;
pub use trace::MessageDifference;
pub use variation::Variation;

/// What the command line needs to give each twin a process of its own. It is no API.
#[doc(hidden)]
pub mod lab {
    pub use crate::job::{Lab, MAX_MESSAGE_BYTES, PROTOCOL, Place, Worker};
    pub use crate::search::Search;
    pub use crate::source::Source;
    pub use crate::stage::Stage;
}
