//! The lockstep session. A [`Server`] puts the players' commands in one order, each [`Client`] runs
//! them and reports its hash, and one that differs is repaired while the match goes on.
//!
//! Use it through the `instep` crate. `docs/server.md` is the manual.
//!
//! Neither has a socket or a clock: the host hands over messages and the time, as a `Duration`
//! since any moment that it likes. A transport must keep the promises listed at [`Lane`]. The
//! feature `quic` adds one, and [`netsim`] is another, for tests.

mod client;
mod engine;
#[doc(hidden)]
pub mod fuzz;
mod limits;
mod log;
pub mod netsim;
mod outbox;
mod pass;
#[doc(hidden)]
pub mod protocol;
#[cfg(feature = "quic")]
pub mod quic;
mod server;

pub use client::{Client, ClientConfig, ClientEvent, ClientStats, ClientStatus, FieldPath};
pub use limits::{
    Limits, MAX_CLIENT_MESSAGE_BYTES, MAX_SERVER_MESSAGE_BYTES, MAX_SIDE_MESSAGE_BYTES,
};
pub use outbox::Lane;
pub use pass::{Keys, Pass, Role};
pub use protocol::{Farewell, PROTOCOL, Reason, match_of};
pub use server::{Link, Mode, PeerStats, Server, ServerConfig, ServerEvent, ServerStatus};
