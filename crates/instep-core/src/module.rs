//! The trait of a part of a game.

use std::ops::RangeInclusive;

use crate::{Builder, Error, RulesVersion, Setup};

/// A part of a game: some state, the systems that change it, and the assets that they read.
#[cfg_attr(not(doctest), doc = include_str!("../doc/module.md"))]
#[doc(alias = "Plugin")]
pub trait Module: Send + Sync + 'static {
    /// A stable name, under which a Setup records this module's rules version. `instep`, and keys
    /// that start with `instep.`, are the engine's.
    fn key(&self) -> &str;

    /// The rules versions that it can run. A new match gets the last.
    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::FIRST..=RulesVersion::FIRST
    }

    /// Whether a new match has this module, where its Setup does not name a version for it. Use it for
    /// a module that only one mode of a game needs. Its `versions` must start at
    /// [`RulesVersion::ABSENT`]. A match without it has the same Setup as in a game without it.
    fn is_wanted(&self, setup: &Setup) -> bool {
        let _ = setup;
        true
    }

    /// Checks the module's own configuration. It is called when the game is built, before any Setup.
    ///
    /// # Errors
    /// If it could never be built.
    fn check(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Parses assets and registers state and systems, as they were under `version`.
    ///
    /// # Errors
    /// If an asset or a setting is wrong.
    fn build(
        &self,
        builder: &mut Builder,
        version: RulesVersion,
        setup: &Setup,
    ) -> Result<(), Error>;
}
