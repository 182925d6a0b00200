//! One game has both modes. A match has only the modules of its own.

use std::ops::RangeInclusive;

use instep::Error;
use instep::prelude::*;

use super::fields::FIELDS;

pub(crate) fn is_battle(setup: &Setup) -> bool {
    setup.settings().any(|(name, _)| name == FIELDS)
}

/// A module that only a battle has.
pub(crate) struct InBattle<M>(pub(crate) M);

impl<M: Module> Module for InBattle<M> {
    fn key(&self) -> &str {
        self.0.key()
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::ABSENT..=*self.0.versions().end()
    }

    fn is_wanted(&self, setup: &Setup) -> bool {
        is_battle(setup)
    }

    fn build(
        &self,
        builder: &mut Builder,
        version: RulesVersion,
        setup: &Setup,
    ) -> Result<(), Error> {
        self.0.build(builder, version, setup)
    }
}

/// A module that each mode sets up in its own way.
pub(crate) struct ByMode<S, B> {
    pub(crate) siege: S,
    pub(crate) battle: B,
}

impl<S: Module, B: Module> Module for ByMode<S, B> {
    fn key(&self) -> &str {
        self.siege.key()
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        self.siege.versions()
    }

    fn check(&self) -> Result<(), Error> {
        self.siege.check().and(self.battle.check())
    }

    fn build(
        &self,
        builder: &mut Builder,
        version: RulesVersion,
        setup: &Setup,
    ) -> Result<(), Error> {
        let module: &dyn Module = if is_battle(setup) { &self.battle } else { &self.siege };
        module.build(builder, version, setup)
    }
}
