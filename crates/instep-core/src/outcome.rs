//! How a match ended.

use crate::Tick;

/// What the game said at the first tick when the match was decided. Later ticks do not change it.
///
/// It is kept in snapshots and replays, but it is not in the hash, so its words can change in a patch.
#[doc(alias("winner", "result", "game over"))]
#[crate::state]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// The game's words, such as `team 1 wins`.
    pub text: String,
    /// The tick when the match was decided. None if it was already decided in a snapshot that does
    /// not record outcomes, such as one from instep 0.1; the text is then as of that snapshot.
    pub tick: Option<Tick>,
}

/// What is known of a match's outcome.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    /// The game has not been asked.
    Unknown,
    Undecided,
    Decided(Outcome),
}

impl Decision {
    pub(crate) fn outcome(&self) -> Option<&Outcome> {
        match self {
            Decision::Decided(outcome) => Some(outcome),
            Decision::Unknown | Decision::Undecided => None,
        }
    }
}
