//! What the host decides.

use std::sync::Arc;
use std::time::Duration;

use instep_core::Tick;

use crate::{Keys, Limits, Role};

/// Who says which hash is right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// The server simulates, and its hash is the right one.
    #[default]
    Authority,
    /// The server orders commands, and the players vote on hashes and supply snapshots. The server
    /// simulates only where they lack a strict majority of at least two.
    Relay,
}

type Admit = Arc<dyn Fn(&[u8]) -> Result<Role, String> + Send + Sync>;

/// How to host a match.
#[derive(Clone)]
#[non_exhaustive]
pub struct ServerConfig {
    /// The program's name, for evidence.
    pub program: String,
    /// The program's version, for evidence.
    pub version: String,
    /// The id that passes must name.
    pub match_id: u64,
    /// The number of seats.
    pub seats: u8,
    /// Gives the role for a pass's secret, or the reason to refuse it. The refusal is logged and sent.
    pub admit: Admit,
    /// Whether the server simulates. Default: it does.
    pub mode: Mode,
    /// The tick to end at, whatever the game's outcome. Default: none, so the match ends at its
    /// outcome or at [`Server::end`](crate::Server::end).
    pub last_tick: Option<Tick>,
    /// How long after the players a spectator gets each tick. Default: no time.
    pub spectator_delay: Duration,
    /// Whether predicting players are sent each command as soon as the server has it, so that they
    /// guess wrong less often. Turn it off if no cheat may answer a command within its own tick.
    /// Spectators are never sent a command early. Default: yes.
    pub forwards_commands: bool,
    /// Whether to gather evidence of desyncs, and of commands that panic. Default: yes.
    pub gathers_evidence: bool,
    /// Whether a desynced peer is sent only the parts of the state that differ, where that can be
    /// done. A server that simulates keeps [a history](Limits::history_bytes) for it. Default: yes.
    pub repairs_by_difference: bool,
    /// Whether packing snapshots, building evidence, syncing the replay and a relay's simulation
    /// get threads of their own. If not, they are done a little at a time in
    /// [`Server::advance`](crate::Server::advance). Default: yes.
    pub uses_threads: bool,
    /// How often the server gives the match a new salt. No player can foresee a random number by
    /// more than one and a half times this. With none, the seed decides them all. Default: 1 s.
    pub salt_period: Option<Duration>,
    /// Makes the salts and the match's identity follow from this number and the keys, so that a test
    /// repeats. Default: none, so they are random.
    pub seed: Option<u64>,
    /// Whether [`Server::resume`](crate::Server::resume) takes a replay that was finished. Set it
    /// only when recording into a copy, since going on removes a replay's end. Default: no.
    pub resumes_finished_replay: bool,
    /// The bounds on the time and memory that a peer can take.
    pub limits: Limits,
    /// Where sequence numbers start. A test sets it near `u32::MAX` to see them wrap. A resumed
    /// match needs the same. Default: 0.
    #[doc(hidden)]
    pub counters_from: u32,
    /// A smaller state costs less to send whole than to keep or to simulate again. A test lowers it.
    /// Default: 64 KiB.
    #[doc(hidden)]
    pub small_state_bytes: u64,
    pub(super) keys: Keys,
}

impl ServerConfig {
    /// A match of so many seats, open to the passes that these keys make.
    pub fn new(keys: &Keys, seats: u8) -> ServerConfig {
        let checker = keys.clone();
        let refusal = || "the ticket's secret is not one of this match's".to_owned();
        ServerConfig {
            program: "instep".to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            match_id: keys.match_id(),
            seats,
            admit: Arc::new(move |secret| checker.role(secret).ok_or_else(refusal)),
            mode: Mode::Authority,
            last_tick: None,
            spectator_delay: Duration::ZERO,
            forwards_commands: true,
            gathers_evidence: true,
            repairs_by_difference: true,
            uses_threads: !cfg!(target_family = "wasm"),
            salt_period: Some(Duration::from_secs(1)),
            seed: None,
            resumes_finished_replay: false,
            limits: Limits::default(),
            counters_from: 0,
            small_state_bytes: 64 << 10,
            keys: keys.clone(),
        }
    }
}
