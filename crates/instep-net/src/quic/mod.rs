//! The transport that ships with instep: QUIC, with a pinned certificate.
//!
//! It runs on a thread of its own, so a host needs no async code. It calls `exchange` from its loop,
//! on a [`Port`] for a server and on a [`Dialer`] for a client.

mod address;
mod congestion;
mod connect;
mod dialer;
mod listener;
#[doc(hidden)]
pub mod load;
mod pipe;
mod ticket;
mod tls;

#[doc(hidden)]
pub use address::parse_address;
pub use dialer::Dialer;
pub use listener::{Listener, Port};
pub use ticket::Ticket;
pub use tls::{Identity, random_keys};
