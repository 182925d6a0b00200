//! What the host decides.

use std::sync::Arc;
use std::time::Duration;

use crate::Pass;

/// How to take part in a match.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientConfig {
    /// The credential to join with.
    pub pass: Pass,
    /// The program's name, for evidence.
    pub program: String,
    /// The program's version, for evidence.
    pub version: String,
    /// Assets that the client already has, so that the server need not send them. Only the first
    /// 4,096 are used.
    pub assets: Vec<Arc<[u8]>>,
    /// The most ticks in one [`Client::advance`](crate::Client::advance). Default: 8.
    pub ticks_per_frame: u32,
    /// The longest that a tick is held back to hide jitter. Default: 500 ms.
    pub max_buffer: Duration,
    /// In a relay, the memory for recent states, which evidence needs. Default: 128 MiB.
    pub history_bytes: u64,
    /// How long the server can send nothing before the client reconnects. Default: 10 s.
    pub silence: Duration,
}

impl ClientConfig {
    /// The defaults, with this pass.
    pub fn new(pass: Pass) -> ClientConfig {
        ClientConfig {
            pass,
            program: "instep".to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            assets: Vec::new(),
            ticks_per_frame: 8,
            max_buffer: Duration::from_millis(500),
            history_bytes: 128 << 20,
            silence: Duration::from_secs(10),
        }
    }
}
