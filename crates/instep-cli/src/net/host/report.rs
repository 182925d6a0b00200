//! A match's name, and what the API says of it.

use std::fmt;
use std::str::FromStr;
use std::time::SystemTime;

use instep_core::Outcome;
use serde::{Deserialize, Serialize};

const ID_DIGITS: usize = 16;
const RANDOM_BITS: u32 = 22;

/// The time at which a match was asked for, and then random bits. So newer matches sort later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct MatchId(pub(super) u64);

impl MatchId {
    pub(super) fn now(random: u64) -> MatchId {
        let millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        MatchId(millis << RANDOM_BITS | random >> (u64::BITS - RANDOM_BITS))
    }

    /// Every log line inside it names the match.
    pub(super) fn span(self) -> tracing::Span {
        tracing::error_span!("match", id = %self)
    }
}

impl fmt::Display for MatchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:0ID_DIGITS$x}", self.0)
    }
}

impl FromStr for MatchId {
    type Err = ();

    fn from_str(text: &str) -> Result<MatchId, ()> {
        let id = u64::from_str_radix(text, 16).map(MatchId);
        id.ok().filter(|id| id.to_string() == text).ok_or(())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    #[default]
    Gathering,
    Running,
    Over,
    Failed,
}

/// Why the host ended a match that had not come to its own end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cause {
    Request,
    Abandonment,
    TickLimit,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Report {
    pub(super) status: Status,
    pub(super) tick: u32,
    /// Of the last tick, once the match has ended.
    pub(super) hash: Option<String>,
    pub(super) outcome: Option<String>,
    pub(super) outcome_tick: Option<u32>,
    pub(super) ended_by: Option<Cause>,
    pub(super) players: u8,
    pub(super) connected: usize,
    pub(super) desyncs: u32,
    pub(super) resyncs: u32,
    pub(super) error: Option<String>,
}

impl Report {
    pub(super) fn set_outcome(&mut self, outcome: Option<&Outcome>) {
        self.outcome = outcome.map(|outcome| outcome.text.clone());
        self.outcome_tick = outcome.and_then(|outcome| Some(outcome.tick?.get()));
    }

    pub(super) fn failed(self, error: impl fmt::Display) -> Report {
        Report { status: Status::Failed, connected: 0, error: Some(error.to_string()), ..self }
    }
}
