//! The lockstep session, on a small game.

mod certainty;
mod chaos;
mod clock;
mod differences;
mod faults;
mod handles;
mod handshake;
mod herd;
mod hostile;
mod outcomes;
mod playout;
mod prediction;
mod prediction_soak;
#[cfg(feature = "quic")]
mod quic;
mod referee;
mod relay;
mod repairs;
mod resuming;
mod salts;
mod scripts;
mod slow_joiners;
mod timing;
mod wire;
