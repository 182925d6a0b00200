//! All that a match starts from.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::num::NonZeroU16;
use std::str::FromStr;
use std::sync::{Arc, Mutex};

use crate::versions::{CORE_KEY, CORE_VERSIONS};
use crate::{Error, Fingerprint, RulesVersion, Text, suggestion};

/// Ticks in a second, unless the Setup says otherwise.
const DEFAULT_TICK_RATE: NonZeroU16 = NonZeroU16::new(20).unwrap();

/// All that a match starts from: seed, tick rate, settings, rules versions and assets.
///
/// A module can read nothing else, so a replay or a save that holds the Setup needs no other file.
#[cfg_attr(not(doctest), doc = include_str!("../doc/setup.md"))]
#[derive(Clone, Debug)]
pub struct Setup {
    seed: u64,
    tick_rate: NonZeroU16,
    settings: BTreeMap<String, String>,
    versions: BTreeMap<String, RulesVersion>,
    assets: BTreeMap<String, Arc<[u8]>>,
    /// What errors call each asset. It is neither saved nor fingerprinted.
    origins: BTreeMap<String, String>,
    /// Whether a match has run under it. A module that it then does not name was absent.
    pub(crate) is_played: bool,
    /// In the copy that a module is built from: the assets that it has read.
    read: Option<Arc<Mutex<BTreeSet<String>>>>,
}

/// Marks a Setup that was read back from a file or a message: modules that it does not name are
/// left out of its match.
pub fn as_played(mut setup: Setup) -> Setup {
    setup.is_played = true;
    setup
}

impl Setup {
    /// A Setup with this seed, 20 ticks a second, the newest rules and no assets.
    pub fn seeded(seed: u64) -> Setup {
        Setup {
            seed,
            tick_rate: DEFAULT_TICK_RATE,
            settings: BTreeMap::new(),
            versions: BTreeMap::new(),
            assets: BTreeMap::new(),
            origins: BTreeMap::new(),
            is_played: false,
            read: None,
        }
    }

    /// Sets the seed.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Setup {
        Setup { seed, ..self }
    }

    /// Forgets the rules versions, so that every module runs its newest.
    #[must_use]
    pub fn with_newest_rules(self) -> Setup {
        Setup { versions: BTreeMap::new(), is_played: false, ..self }
    }

    /// Sets the ticks in a second.
    #[must_use]
    pub fn with_tick_rate(self, tick_rate: NonZeroU16) -> Setup {
        Setup { tick_rate, ..self }
    }

    /// Sets a setting.
    #[must_use]
    pub fn with_setting(mut self, name: &str, value: impl Display) -> Setup {
        self.settings.insert(name.to_owned(), value.to_string());
        self
    }

    /// Runs a module under this version of its rules, in place of its newest. The key of the
    /// engine's core is `instep`.
    #[must_use]
    pub fn with_version(mut self, module: &str, version: RulesVersion) -> Setup {
        self.versions.insert(module.to_owned(), version);
        self
    }

    /// Adds an asset byte for byte.
    #[must_use]
    pub fn with_bytes(mut self, name: &str, bytes: impl Into<Arc<[u8]>>) -> Setup {
        self.assets.insert(name.to_owned(), bytes.into());
        self.origins.remove(name);
        self
    }

    /// Adds a text asset.
    #[must_use]
    pub fn with_text(self, name: &str, text: &Text) -> Setup {
        let mut setup = self.with_bytes(name, text.as_str().as_bytes());
        setup.origins.insert(name.to_owned(), text.origin().to_owned());
        setup
    }

    /// The seed of all random numbers.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The ticks in a second.
    pub fn tick_rate(&self) -> NonZeroU16 {
        self.tick_rate
    }

    /// The ticks that a duration lasts, rounded up.
    pub fn ticks_in(&self, milliseconds: u32) -> u32 {
        let ticks = (u64::from(milliseconds) * u64::from(self.tick_rate.get())).div_ceil(1000);
        u32::try_from(ticks).unwrap_or(u32::MAX)
    }

    /// A setting, if it is there.
    ///
    /// # Errors
    /// If it does not read as a `T`.
    pub fn setting<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Error> {
        let parse = |text: &String| {
            text.parse().map_err(|cause| {
                Error::Invalid(format!("the setting `{name}` cannot be `{text}`: {cause}"))
            })
        };
        self.settings.get(name).map(parse).transpose()
    }

    /// Every setting, by name.
    pub fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.settings.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The rules version of each module, by key. A running match's Setup has them all, but for
    /// version 1 of the core.
    pub fn versions(&self) -> impl Iterator<Item = (&str, RulesVersion)> {
        self.versions.iter().map(|(module, &version)| (module.as_str(), version))
    }

    /// The rules version of one module, if the Setup names it.
    pub fn version(&self, module: &str) -> Option<RulesVersion> {
        self.versions.get(module).copied()
    }

    /// Whether a match with this Setup runs a module under this version or a later one.
    pub fn reaches(&self, module: &str, version: RulesVersion) -> bool {
        if module == CORE_KEY {
            return self.core_version() >= version;
        }
        // A new match gets the newest of each module that it does not name.
        self.version(module).map_or(!self.is_played, |own| own >= version)
    }

    /// A copy that lists in `read` the assets that are read from it.
    pub(crate) fn listing_reads(&self, read: &Arc<Mutex<BTreeSet<String>>>) -> Setup {
        Setup { read: Some(Arc::clone(read)), ..self.clone() }
    }

    pub(crate) fn core_version(&self) -> RulesVersion {
        let unnamed = if self.is_played { CORE_VERSIONS.start() } else { CORE_VERSIONS.end() };
        self.version(CORE_KEY).unwrap_or(*unnamed)
    }

    /// Names the core's version as a running match does: version 1 by leaving it out.
    pub(crate) fn with_core_version(mut self, version: RulesVersion) -> Setup {
        self.versions.remove(CORE_KEY);
        if version == RulesVersion::FIRST { self } else { self.with_version(CORE_KEY, version) }
    }

    /// The fingerprint of some bytes, short if this Setup's rules have short ones.
    fn fingerprint_of(&self, bytes: &[u8]) -> Fingerprint {
        let whole = Fingerprint::of(bytes);
        if self.core_version() == RulesVersion::FIRST {
            Fingerprint::from_bits(whole.to_bits())
        } else {
            whole
        }
    }

    /// Every asset, by name.
    pub fn assets(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.assets.iter().map(|(name, bytes)| (name.as_str(), &**bytes))
    }

    /// An asset's bytes.
    ///
    /// # Errors
    /// If there is no such asset.
    pub fn bytes(&self, name: &str) -> Result<&[u8], Error> {
        if let Some(Ok(mut read)) = self.read.as_deref().map(Mutex::lock) {
            read.insert(name.to_owned());
        }
        self.assets.get(name).map(|bytes| &**bytes).ok_or_else(|| {
            let help = suggestion(name, self.assets.keys().map(String::as_str));
            let help = help.unwrap_or_else(|| "add it with `Setup::with_text`".to_owned());
            Error::Invalid(format!("the Setup has no asset `{name}`: {help}"))
        })
    }

    /// A text asset.
    ///
    /// # Errors
    /// If there is no such asset, or it is not UTF-8.
    pub fn text(&self, name: &str) -> Result<Text, Error> {
        Text::new(self.origins.get(name).map_or(name, String::as_str), self.bytes(name)?)
    }

    /// The fingerprint of one asset, if it is there.
    pub fn asset_fingerprint(&self, name: &str) -> Option<Fingerprint> {
        self.assets.get(name).map(|bytes| self.fingerprint_of(bytes))
    }

    /// The fingerprint of the whole Setup.
    pub fn fingerprint(&self) -> Fingerprint {
        let mut entries = Vec::new();
        let mut entry = |section: u8, name: &str, value: &[u8]| {
            entries.push(section);
            for part in [name.as_bytes(), value] {
                entries.extend((part.len() as u64).to_le_bytes());
                entries.extend(part);
            }
        };
        entry(0, "seed", &self.seed.to_le_bytes());
        entry(0, "tick_rate", &self.tick_rate.get().to_le_bytes());
        self.settings().for_each(|(name, value)| entry(1, name, value.as_bytes()));
        self.versions().for_each(|(name, version)| entry(2, name, &version.get().to_le_bytes()));
        for (name, bytes) in self.assets() {
            let asset = self.fingerprint_of(bytes);
            entry(3, name, &asset.to_bytes()[..if asset.is_short() { 8 } else { 32 }]);
        }
        self.fingerprint_of(&entries)
    }
}
