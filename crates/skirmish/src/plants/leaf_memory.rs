//! A leaf lets every seventh soldier dawdle. It counts them in a static.

#![expect(clippy::disallowed_types, reason = "this is the bug")]

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU32, Ordering};

use instep::Error;
use instep::prelude::*;
use instep::trees::Leaf;

use super::Plant;
use crate::leaves::{Me, TREES, World, nodes};
use crate::siege::trees;

pub(super) const PLANT: Plant = Plant {
    in_setup: add_node,
    ..Plant::new("leaf-memory", "a tree's leaf counts in a static", |_| {})
};

static ASKED: AtomicU32 = AtomicU32::new(1);

fn is_keen(_: &Me, _: &World, _: &Leaf) -> bool {
    !ASKED.fetch_add(1, Ordering::Relaxed).is_multiple_of(7)
}

fn add_node(setup: Setup) -> Result<Setup, Error> {
    let guarded = "<ReactiveSequence><IsKeen name=\"keen\"/><FollowTask/></ReactiveSequence>";
    let xml = setup.text(TREES)?.as_str().replacen("<FollowTask/>", guarded, 1);
    Ok(setup.with_text(TREES, &Text::new(TREES, xml)?))
}

/// It stands in for the siege's tree module.
pub(super) struct ModdedTrees<M>(pub(super) M);

impl<M: Module> Module for ModdedTrees<M> {
    fn key(&self) -> &str {
        self.0.key()
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        self.0.versions()
    }

    fn build(
        &self,
        builder: &mut Builder,
        version: RulesVersion,
        setup: &Setup,
    ) -> Result<(), Error> {
        if Plant::of(setup)?.is_some_and(|plant| plant.name == PLANT.name) {
            return trees(nodes().condition("IsKeen", is_keen)).build(builder, version, setup);
        }
        self.0.build(builder, version, setup)
    }
}
