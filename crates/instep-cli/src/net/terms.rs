//! The notes by which a replay tells a resumed server what match it was.

use instep_core::Tick;
use instep_net::{Mode, ServerConfig};
use instep_replay::{Header, Recording};

const SEATS_NOTE: &str = "seats";
const MODE_NOTE: &str = "mode";
const LAST_TICK_NOTE: &str = "last tick";
const RELAY: &str = "relay";

/// A replay that no server made has none of them.
pub(super) struct Terms {
    pub(super) seats: Option<u8>,
    pub(super) is_relay: Option<bool>,
    pub(super) last_tick: Option<u32>,
}

impl Terms {
    pub(super) fn of(header: &Header) -> Terms {
        let note = |name: &str| header.notes().get(name);
        Terms {
            seats: note(SEATS_NOTE).and_then(|seats| seats.parse().ok()),
            is_relay: note(MODE_NOTE).map(|mode| mode == RELAY),
            last_tick: note(LAST_TICK_NOTE).and_then(|last| last.parse().ok()),
        }
    }

    /// Without `seats`, the config keeps its own.
    pub(super) fn apply(&self, config: &mut ServerConfig) {
        config.seats = self.seats.unwrap_or(config.seats);
        config.mode = if self.is_relay == Some(true) { Mode::Relay } else { Mode::Authority };
        config.last_tick = self.last_tick.map(Tick::new);
    }
}

pub(super) fn note(recording: Recording, config: &ServerConfig) -> Recording {
    let recording = recording
        .with_note(SEATS_NOTE, &config.seats.to_string())
        .with_note(MODE_NOTE, if config.mode == Mode::Relay { RELAY } else { "authority" });
    let last_tick = config.last_tick.iter();
    last_tick.fold(recording, |so_far, last| so_far.with_note(LAST_TICK_NOTE, &last.to_string()))
}
