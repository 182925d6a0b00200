//! Replays and evidence: record a match, verify it, seek in it, and keep both sides of a desync.
//!
//! Use it through the `instep` crate. `docs/replays.md` is the manual.

mod entries;
mod evidence;
mod header;
mod limits;
mod piece;
mod playback;
mod record;
mod replay;
mod summary;
mod verify;
#[doc(hidden)]
pub mod wire;

pub use entries::{Frame, Mark};
pub use evidence::{EVIDENCE_FORMAT, Evidence, Side};
pub use header::{Build, Fingerprints, Header};
pub use limits::*;
pub use piece::FileKind;
pub use playback::Playback;
pub use record::{Recorder, Recording, ResumePoint};
pub use replay::{REPLAY_FORMAT, Replay, Survey};
pub use summary::Summary;
pub use verify::{Divergence, Verdict, Verification, Verifier};
