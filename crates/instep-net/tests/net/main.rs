//! The lockstep session, on a small game.

mod chaos;
mod clock;
mod faults;
mod handshake;
mod herd;
mod hostile;
mod outcomes;
mod playout;
#[cfg(feature = "quic")]
mod quic;
mod referee;
mod relay;
mod repairs;
mod resuming;
mod salts;
mod wire;
