//! The lockstep session. A [`Server`] puts the players' commands in one order. Each [`Client`] runs
//! them and reports its hash. A client whose hash differs is repaired while the match goes on.
//!
//! Use it through the `instep` crate. `docs/server.md` is the manual.
//!
//! Neither side has a socket or a clock. The host passes in messages and the time, as a `Duration`
//! since any moment that it likes. A transport must keep the promises listed at [`Lane`]. The
//! feature `quic` adds a transport, and [`netsim`] is a simulated one for tests. The feature
//! `metrics` adds `Metrics`, for Prometheus.

// Each module imports only from those on the lines above it:
//
// limits, pass, sim_factory   bounds; who may join; more Sims of a match
// farewell, fate, tick_log    why a peer was disconnected; what became of a command; recent ticks
// protocol                    the messages
// difference                  sending only the parts of a state that differ
// outbox, datagram, trips     what waits to be sent; when to repeat it; how long it takes
// server, client              the two state machines; each lists its parts in its `mod.rs`
// quic, netsim, fuzz          what carries their messages

mod client;
mod datagram;
#[doc(hidden)]
pub mod difference;
mod farewell;
mod fate;
#[doc(hidden)]
pub mod fuzz;
mod limits;
pub mod netsim;
mod outbox;
mod pass;
#[doc(hidden)]
pub mod protocol;
#[cfg(feature = "quic")]
pub mod quic;
mod server;
mod sim_factory;
mod tick_log;
mod trips;

pub use client::{
    Client, ClientConfig, ClientEvent, ClientStats, ClientStatus, CommandHandle, FieldPath,
    PredictionConfig, ResponseTimes,
};
pub use farewell::{Farewell, Reason};
pub use fate::Fate;
pub use limits::{
    Limits, MAX_CLIENT_MESSAGE_BYTES, MAX_DATAGRAM_BYTES, MAX_SERVER_MESSAGE_BYTES,
    MAX_SIDE_MESSAGE_BYTES,
};
pub use outbox::Lane;
pub use pass::{Keys, Pass, Role};
pub use protocol::{PROTOCOL, match_of};
#[doc(hidden)]
pub use server::SharedDisk;
#[cfg(feature = "metrics")]
pub use server::metrics::{MatchMetrics, Metrics};
pub use server::{Link, Mode, PeerStats, Server, ServerConfig, ServerEvent, ServerStatus};
