//! Replays and evidence: record a match, verify it, seek in it, and keep both sides of a desync.
//!
//! Use it through the `instep` crate. `docs/replays.md` is the manual.
//!
//! From the bottom up: `limits`, `piece` and `wire` are the bytes; `recording` and `header` describe a
//! file; `entries` reads one in order; `record` writes one; `replay` and `playback` seek in one;
//! `summary`, `verify` and `evidence` judge one.

mod entries;
mod evidence;
mod header;
mod limits;
mod piece;
mod playback;
mod record;
mod recording;
mod replay;
mod summary;
mod verify;
#[doc(hidden)]
pub mod wire;

pub use entries::{Frame, Mark};
pub use evidence::{EVIDENCE_FORMAT, Evidence, Side};
pub use header::{Fingerprints, Header, REPLAY_FORMAT};
pub use limits::*;
pub use piece::FileKind;
pub use playback::Playback;
pub use record::{Recorder, ResumePoint};
pub use recording::{Build, Recording};
pub use replay::{Replay, Survey};
pub use summary::Summary;
pub use verify::{Divergence, Verdict, Verification, Verifier};
