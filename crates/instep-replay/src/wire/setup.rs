//! A Setup as it is stored and sent, with or without its assets' bytes.

use std::collections::BTreeMap;
use std::num::NonZeroU16;

use instep_core::engine::{Versions, as_played, encode, encode_under};
use instep_core::{Error, Fingerprint, RulesVersion, Setup, State};

use crate::MAX_ASSET_BYTES;

/// A Setup in which an asset can be no more than its fingerprint.
#[instep_core::state]
#[derive(Clone, Debug)]
pub struct PackedSetup {
    pub(crate) fingerprint: Fingerprint,
    pub(crate) seed: u64,
    pub(crate) tick_rate: u16,
    pub(crate) settings: BTreeMap<String, String>,
    pub(crate) versions: BTreeMap<String, RulesVersion>,
    pub(crate) assets: BTreeMap<String, Fingerprint>,
    /// The bytes of those assets that are not left out.
    pub(crate) contents: BTreeMap<Fingerprint, Vec<u8>>,
}

impl PackedSetup {
    /// Packs a running match's Setup. `leave_out` is given each asset's whole fingerprint.
    pub fn of(setup: &Setup, leave_out: impl Fn(Fingerprint) -> bool) -> PackedSetup {
        let fingerprint = setup.fingerprint();
        let assets: Vec<_> =
            setup.assets().map(|(name, bytes)| (name, Fingerprint::of(bytes), bytes)).collect();
        let kept = assets.iter().filter(|(_, whole, _)| !leave_out(*whole));
        PackedSetup {
            fingerprint,
            seed: setup.seed(),
            tick_rate: setup.tick_rate().get(),
            settings: setup
                .settings()
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            versions: setup
                .versions()
                .map(|(module, version)| (module.to_owned(), version))
                .collect(),
            assets: assets
                .iter()
                .map(|&(name, whole, _)| (name.to_owned(), whole.sized_like(fingerprint)))
                .collect(),
            contents: kept
                .map(|&(_, whole, bytes)| (whole.sized_like(fingerprint), bytes.to_vec()))
                .collect(),
        }
    }

    /// The Setup. `find` is asked for each asset that was left out.
    ///
    /// # Errors
    /// If an asset is not found, or anything does not match its fingerprint.
    pub fn unpack(
        &self,
        mut find: impl FnMut(Fingerprint) -> Option<Vec<u8>>,
    ) -> Result<Setup, Error> {
        let damaged = |cause: &str| Error::corrupt("the Setup", cause);
        let tick_rate =
            NonZeroU16::new(self.tick_rate).ok_or_else(|| damaged("its tick rate is 0"))?;
        let setup = as_played(Setup::seeded(self.seed).with_tick_rate(tick_rate));
        let setup = self
            .settings
            .iter()
            .fold(setup, |setup, (name, value)| setup.with_setting(name, value));
        let mut setup = self
            .versions
            .iter()
            .fold(setup, |setup, (module, &version)| setup.with_version(module, version));
        // Many names can share one content, so its length alone does not bound the whole.
        let mut room = MAX_ASSET_BYTES;
        for (name, &fingerprint) in &self.assets {
            let bytes = self.contents.get(&fingerprint).cloned().or_else(|| find(fingerprint)).ok_or_else(|| {
                Error::Invalid(format!(
                    "the asset `{name}` was left out, and none with the fingerprint {fingerprint} was found"
                ))
            })?;
            room = room
                .checked_sub(bytes.len())
                .ok_or_else(|| damaged("its assets are past the limit"))?;
            if self.fingerprint_of(&bytes) != fingerprint {
                let cause = format!("it does not have the fingerprint {fingerprint}");
                return Err(Error::corrupt(format!("the asset `{name}`"), cause));
            }
            setup = setup.with_bytes(name, bytes);
        }
        if setup.fingerprint() == self.fingerprint {
            Ok(setup)
        } else {
            Err(damaged("it does not match its fingerprint"))
        }
    }

    /// What its fingerprints are encoded under, which decides their length.
    pub(crate) fn encoding(&self) -> Versions {
        if self.fingerprint.is_short() { Versions::FIRST } else { Versions::FILES }
    }

    /// The fingerprint of some bytes, as long as this Setup's own.
    pub(crate) fn fingerprint_of(&self, bytes: &[u8]) -> Fingerprint {
        Fingerprint::of(bytes).sized_like(self.fingerprint)
    }

    pub(crate) fn fingerprint_of_value(&self, value: &impl State) -> Fingerprint {
        self.fingerprint_of(&encode_under(value, self.encoding()))
    }

    pub(crate) fn assets_fingerprint(&self) -> Fingerprint {
        self.fingerprint_of_value(&self.assets)
    }

    pub(crate) fn rules_fingerprint(&self) -> Fingerprint {
        let (settings, versions) = (self.settings.clone(), self.versions.clone());
        self.fingerprint_of_value(&(self.tick_rate, settings, versions, self.assets_fingerprint()))
    }
}

/// The fingerprint of all the assets with all its bits, even for a match whose own are short.
pub(crate) fn whole_assets_fingerprint(setup: &Setup) -> Fingerprint {
    let assets = setup.assets().map(|(name, bytes)| (name.to_owned(), Fingerprint::of(bytes)));
    Fingerprint::of(&encode(&assets.collect::<BTreeMap<_, _>>()))
}
