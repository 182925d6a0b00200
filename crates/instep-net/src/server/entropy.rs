//! What no player may foresee: the salts, and a new match's identity.

use std::hash::{BuildHasher, RandomState};

use instep_core::engine::encode;
use instep_core::{Setup, Tick};

use super::ServerConfig;
use crate::protocol::MatchIdentity;

pub(super) struct Entropy {
    key: [u8; 32],
    salt_period_ticks: Option<u32>,
}

impl Entropy {
    pub(super) fn new(config: &ServerConfig, setup: &Setup) -> Entropy {
        // The keys make it secret. The system's randomness, which std keys its hashers with, makes
        // it differ between two servers with the same keys.
        let random = RandomState::new();
        let nonce = [0u8, 1].map(|word| config.seed.unwrap_or_else(|| random.hash_one(word)));
        let material = encode(&(config.keys.secret(), nonce));
        let milliseconds =
            config.salt_period.map(|period| u32::try_from(period.as_millis()).unwrap_or(u32::MAX));
        Entropy {
            key: blake3::derive_key("instep-net salts and match identity", &material),
            salt_period_ticks: milliseconds.map(|period| setup.ticks_in(period).max(1)),
        }
    }

    fn draw<const N: usize>(&self, purpose: &[u8]) -> [u8; N] {
        let digest = blake3::keyed_hash(&self.key, purpose);
        std::array::from_fn(|place| digest.as_bytes()[place])
    }

    pub(super) fn identity(&self) -> MatchIdentity {
        self.draw(b"identity")
    }

    /// The salt that this tick sets, if it sets one. Tick 1 does.
    pub(super) fn salt_at(&self, tick: Tick) -> Option<u64> {
        let is_due = tick.get().wrapping_sub(1).is_multiple_of(self.salt_period_ticks?);
        is_due.then(|| u64::from_le_bytes(self.draw(&encode(&tick))))
    }

    /// The next salt after the newest tick, once it is half a period away. A client that runs ahead
    /// of the server needs it by then.
    pub(super) fn upcoming_salt(&self, head: Tick) -> Option<(Tick, u64)> {
        let period = self.salt_period_ticks?;
        let wait = (period - head.get() % period) % period + 1;
        let tick = Tick::new(head.get().checked_add(wait)?);
        Some((tick, self.salt_at(tick).filter(|_| wait <= period.div_ceil(2))?))
    }
}
