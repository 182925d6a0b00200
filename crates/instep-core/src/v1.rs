//! Version 1 of the core's rules, which is how instep 0.1 played.
//!
//! Its other differences are in what is stored: a `Fingerprint` has 64 bits, and a `RowId` is a
//! plain number.

use crate::schedule::When;
use crate::system::carried::{Carried, EffectTypes};
use crate::{Builder, Keyed};

/// Takes out of a game what version 1 lacks.
pub(crate) fn strip(builder: &mut Builder) {
    // An entity that lacks a required component is skipped by the queries that need it.
    builder.requirements.clear();
    // No system hears that a component is removed.
    builder.systems.retain(|(when, _)| !matches!(when, When::BeforeRemove(_)));
    // An effect that is too late for its readers is dropped.
    builder.effects = EffectTypes::default();
    builder
        .dormant
        .extend(builder.singletons.extract_if(.., |singleton| singleton.key == Carried::KEY));
}
