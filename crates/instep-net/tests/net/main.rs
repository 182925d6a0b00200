//! The lockstep session, on a small game.

mod clock;
mod door;
mod herd;
mod hostile;
mod playout;
#[cfg(feature = "quic")]
mod quic;
mod relay;
mod repairs;
mod resuming;
mod wire;
