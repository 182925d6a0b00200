//! Replays in memory, which is how the search and its workers pass matches around.

use std::io::Cursor;

use instep_core::Error;
use instep_replay::Replay;

use crate::variation::{TwinConfig, Variation};

pub(crate) type InMemory<'a> = Replay<Cursor<&'a [u8]>>;

pub(crate) fn open(replay: &[u8]) -> Result<InMemory<'_>, Error> {
    Replay::open(Cursor::new(replay))
}

/// A replay for a worker to play.
#[instep_core::state]
#[derive(Clone)]
pub(crate) struct Script {
    pub(crate) replay: Vec<u8>,
    /// Whether the host's own code runs too, as it does in live play: what makes the Setup, and
    /// the bots. What they give is not used.
    pub(crate) is_live: bool,
}

impl Script {
    pub(crate) fn for_twin(&self, config: TwinConfig) -> Script {
        let has_file_alone = matches!(config.variation, Some(Variation::Replay | Variation::Build));
        Script { replay: self.replay.clone(), is_live: self.is_live && !has_file_alone }
    }
}
