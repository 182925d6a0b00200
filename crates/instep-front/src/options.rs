//! What a front end decides about its match.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use instep_core::{Player, Tick, View};
use instep_net::{PredictionConfig, ServerConfig};

use crate::Motion;

/// Gives the commands of a seat that no person holds, for the tick after the one in the [`View`].
pub type Bot<C> = fn(&View, Player) -> Vec<C>;

/// A round trip of 250 ms, at 60 ticks a second.
const DEFAULT_WINDOW: u32 = 16;

/// How to run a [`Match`](crate::Match). Each way of running one passes over what it has no use for.
#[non_exhaustive]
pub struct MatchOptions<C> {
    /// Alone or hosting, the number of seats. Default: 2.
    pub seats: u8,
    /// Alone or hosting, this player's seat. Default: 0.
    pub seat: u8,
    /// What plays the other seats when alone, and the `bot_seats` when hosting. With none, they give
    /// no commands. Default: none.
    pub bot: Option<Bot<C>>,
    /// Hosting, the seats that get no ticket, and are not waited for. Default: none.
    pub bot_seats: Vec<u8>,
    /// Alone or hosting, the tick to end at. Default: none, so the match ends at its outcome.
    pub last_tick: Option<Tick>,
    /// Alone or hosting, where to record the replay. It is whole once the `Match` is dropped.
    /// For a file, use [`MatchOptions::record_to_file`]. Default: nowhere.
    pub record: Option<Box<dyn Write + Send>>,
    /// Hosting, the `HOST:PORT` to put in tickets. Default: where it listens.
    pub advertise: Option<String>,
    /// Alone or hosting, delays this player's messages to and from the server, to try how the game
    /// feels on a network. Default: no time.
    pub added_round_trip: Duration,
    /// Alone or hosting, changes anything else about the server. Default: it changes nothing.
    pub configure_server: fn(&mut ServerConfig),
    /// The program's name, for replays and evidence.
    pub program: String,
    /// The program's version, for the same.
    pub version: String,
    /// How far to run ahead of the server, so that this player's commands show at once. Alone or hosting,
    /// they do so anyway, and it is used only with an `added_round_trip`. Default: a window of 16 ticks.
    pub prediction: PredictionConfig,
    /// Joined, how long to try to reach a server that was lost. One that never answered gets 8 s at
    /// most. Default: 30 s.
    pub patience: Duration,
    /// How frames move things between ticks.
    pub motion: Motion,
    /// Whether to copy the state after each tick, for [`Match::state`](crate::Match::state). A copy
    /// costs about a fifth of a tick. Default: yes.
    pub copies_state: bool,
    /// Whether the match runs on threads of its own. If not, it runs in
    /// [`Match::advance`](crate::Match::advance). Default: yes, except in WebAssembly.
    pub uses_threads: bool,
    pub(crate) synced_file: Option<Arc<File>>,
}

impl<C> MatchOptions<C> {
    /// Records into a file, which is synced in the background so that a power cut leaves a replay.
    pub fn record_to_file(&mut self, file: File) {
        let file = Arc::new(file);
        // A pipe or a device cannot be synced.
        self.synced_file = file.metadata().is_ok_and(|it| it.is_file()).then(|| Arc::clone(&file));
        self.record = Some(Box::new(file));
    }
}

impl<C> Default for MatchOptions<C> {
    fn default() -> MatchOptions<C> {
        MatchOptions {
            seats: 2,
            seat: 0,
            bot: None,
            bot_seats: Vec::new(),
            last_tick: None,
            record: None,
            advertise: None,
            added_round_trip: Duration::ZERO,
            configure_server: |_| {},
            program: "instep".to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            prediction: PredictionConfig::new(DEFAULT_WINDOW),
            patience: Duration::from_secs(30),
            motion: Motion::default(),
            copies_state: true,
            uses_threads: !cfg!(target_family = "wasm"),
            synced_file: None,
        }
    }
}
