//! The module that gives a game fog of war.

use std::ops::RangeInclusive;

use instep_core::{Builder, Error, Module, Phase, RulesVersion, Setup};
use instep_space::{Body, Terrain};

use crate::exploration::explore;
use crate::explored::check_explored;
use crate::fog::{BakedVision, refresh_fog};
use crate::lookouts::overlook_unseen;
use crate::obstacles::Obstacles;
use crate::scene::{paint, show};
use crate::shadowcast::Discs;
use crate::{Alliances, Appearance, Explored, FixedSight, Fog, Sight};

/// The module that gives a game fog of war. It comes after [`Space`](instep_space::Space), and before
/// `Errands`.
///
/// In the Sense phase it refreshes [`Fog`] and adds to [`Explored`]. Lookouts then find only enemies that
/// their team sees, and agents attack only those. So every fighter needs a [`Sight`], or a comrade with one.
#[doc(alias("FogOfWar", "shroud"))]
#[derive(Clone, Copy, Debug, Default)]
pub struct Vision {
    is_ignored_by_orders: bool,
}

impl Vision {
    /// Fog that lookouts and orders respect.
    pub fn new() -> Vision {
        Vision::default()
    }

    /// Lets lookouts, orders, projectiles and areas act as if there were no fog and no alliances. The fog is
    /// then only for the front end and the game's own systems.
    #[must_use]
    pub fn ignored_by_orders(self) -> Vision {
        Vision { is_ignored_by_orders: true }
    }
}

impl Module for Vision {
    fn key(&self) -> &str {
        "instep.vision"
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::ABSENT..=RulesVersion::FIRST
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        if setup.version("space") == Some(RulesVersion::FIRST) {
            return Err(Error::Incompatible(
                "`instep.vision` needs rules version 2 of `space`, and the match has 1. To play without fog, \
                 give it the version `RulesVersion::ABSENT`"
                    .to_owned(),
            ));
        }
        let (terrain, binds_orders) =
            (Obstacles::of(builder.added::<Terrain>()?), !self.is_ignored_by_orders);
        builder.asset(BakedVision { terrain, discs: Discs::new(), binds_orders }).scene(paint);
        builder.looks(show);
        builder.component::<Sight>().component::<FixedSight>().component::<Appearance>();
        builder.require::<Sight, &Body>().singleton::<Alliances>().singleton::<Explored>();
        crate::forms::register(builder);
        builder.check_restored(check_explored);
        builder.derived::<Fog, _>(Phase::Sense, refresh_fog).system(Phase::Sense, explore);
        builder.copy_derived::<Fog>();
        if binds_orders {
            builder.system(Phase::Sense, overlook_unseen);
        }
        Ok(())
    }
}
