//! Tells small matches, which can be played side by side, from large ones, which cannot.

use std::path::Path;

use instep_core::{Command, Error, Game};
use instep_replay::{Replay, Verification, Verifier};

use crate::files::open;
use crate::read_options::ReadOptions;

/// A match is large if its state passes this fraction of the limit on bytes.
const LARGE_STATE_DIVISOR: u64 = 8;
/// It is also large if its assets pass this smaller fraction: what is derived from a map can take a
/// hundred times the map's bytes.
const LARGE_ASSETS_DIVISOR: u64 = 64;

pub(super) struct SizedVerifier<'a, C> {
    reading: &'a ReadOptions,
    large: Verifier<C>,
    small: Verifier<C>,
    /// The limit on bytes of state.
    limit: u64,
}

impl<'a, C: Command> SizedVerifier<'a, C> {
    /// `require` adds the command's requirements to a verifier.
    pub(super) fn new(
        game: &Game<C>,
        reading: &'a ReadOptions,
        require: impl Fn(Verifier<C>) -> Verifier<C>,
    ) -> SizedVerifier<'a, C> {
        let limits = reading.limits.or_replay_defaults();
        let limit = limits.state_bytes();
        let [large, small] = [limit, limit / LARGE_STATE_DIVISOR].map(|state_bytes| {
            require(Verifier::new(game))
                .with_max_entities(limits.entities())
                .with_max_state_bytes(state_bytes)
                .with_max_tick_work(limits.tick_work())
                .with_assets(reading.asset_finder())
        });
        SizedVerifier { reading, large, small, limit }
    }

    pub(super) fn verify(&self, path: &Path) -> Verification {
        play(&self.large, path)
    }

    /// The same result as [`SizedVerifier::verify`], or none if the match may be large.
    pub(super) fn verify_if_small(&self, path: &Path) -> Option<Verification> {
        // A pipe can be read only once.
        let may_be_small = path.is_file() && !self.has_large_assets(path);
        may_be_small.then(|| play(&self.small, path)).filter(|found| !self.may_have_outgrown(found))
    }

    fn has_large_assets(&self, path: &Path) -> bool {
        let setup = open(path).and_then(Replay::open).and_then(|mut replay| {
            replay.supply_assets(self.reading.asset_finder())?;
            replay.header().setup()
        });
        let bytes: usize = setup.iter().flat_map(|it| it.assets()).map(|it| it.1.len()).sum();
        bytes as u64 > self.limit / LARGE_ASSETS_DIVISOR
    }

    /// Whether the lower limit on bytes may be what stopped the match.
    fn may_have_outgrown(&self, found: &Verification) -> bool {
        let lower = (self.limit / LARGE_STATE_DIVISOR).to_string();
        match &found.error {
            Some(Error::Invalid(cause)) => cause.contains(&lower),
            // The match played on toward a keyframe, and did not get there.
            Some(Error::Diverged { .. }) => found.divergence.is_none(),
            _ => false,
        }
    }
}

fn play<C: Command>(verifier: &Verifier<C>, path: &Path) -> Verification {
    open(path).map_or_else(Verification::from, |source| verifier.verify(source))
}
