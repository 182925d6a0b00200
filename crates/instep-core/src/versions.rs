//! The core's own rules version, and the pair of versions that a value is encoded under.

use std::ops::RangeInclusive;

use crate::RulesVersion;

/// The key under which a Setup names the core's rules version. Without it, the version is 1.
pub(crate) const CORE_KEY: &str = "instep";

pub(crate) const NEWEST_CORE: RulesVersion = RulesVersion::new(2);

/// The core's rules versions that this build can run.
pub(crate) const CORE_VERSIONS: RangeInclusive<RulesVersion> = RulesVersion::FIRST..=NEWEST_CORE;

/// The rules versions that decide which fields and variants a value has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Versions {
    /// Of the module that registers the value: `#[since(2)]`.
    pub module: RulesVersion,
    /// Of the core: `#[since(instep = 2)]`.
    pub core: RulesVersion,
}

impl Versions {
    /// Only the fields that have no `#[since]`.
    pub const FIRST: Versions = Versions { module: RulesVersion::FIRST, core: RulesVersion::FIRST };

    /// Every field, for a value that is never saved.
    pub const ALL: Versions =
        Versions { module: RulesVersion::new(u32::MAX), core: RulesVersion::new(u32::MAX) };

    /// For the fields of the engine's own files and messages. Changing it changes their formats.
    pub const FILES: Versions = Versions { core: RulesVersion::new(2), ..Versions::FIRST };
}
