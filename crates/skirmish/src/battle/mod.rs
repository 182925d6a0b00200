//! The battle: a second mode of the siege, which uses every optional part of the engine.
//!
//! Its soldiers, walls and routes come from the files that `assets/battle.toml` names. Those describe
//! team 0's half of one field. Team 1's half is the same, turned half round, and a large battle has
//! many such fields.

// From the bottom up. A file imports only from the lines above its own.
//
//   mode, fields                  which modules a match has; how the map is divided
//   units                         the components that the files write
//   deploy, combat, score         tick 0 and recruits; damage; who wins
//   leaves, orders                what trees and players can ask for
//   bots, files                   stand-ins for players; from a scenario to a Setup

pub(crate) mod bots;
mod combat;
mod deploy;
mod fields;
#[cfg(feature = "cli")]
pub(crate) mod files;
mod leaves;
pub(crate) mod mode;
mod orders;
pub(crate) mod score;
pub(crate) mod units;

use instep::Error;
use instep::orders::task_module;
use instep::prelude::*;
use instep::tasks::TaskModule;

use self::fields::Fields;
#[cfg(feature = "cli")]
pub(crate) use self::leaves::catalog;
pub(crate) use self::leaves::trees;
use self::orders::Campaign;
pub use self::units::Health;
use crate::settings::Settings;
use crate::squads::check_soldiers;
use crate::templates::Assault;
use crate::walls::{check_walls, count_broken};
use crate::{Squad, Tally, Wall};

/// The assets' names in the Setup.
pub(crate) const SURFACES: &str = "surfaces";
pub(crate) const PROTOTYPES: [&str; 2] = ["units", "field"];

pub(crate) fn tasks() -> TaskModule {
    task_module().template::<Campaign>().template::<Assault>()
}

/// Registers the battle's own state and systems, in place of the siege's.
pub(crate) fn build(builder: &mut Builder, setup: &Setup) -> Result<(), Error> {
    let (settings, fields) =
        (Settings::read(setup, builder.added()?)?, Fields::read(setup, builder.added()?)?);
    units::register(builder);
    builder
        .asset(settings)
        .asset(fields)
        .component::<Squad>()
        .component::<Wall>()
        .singleton::<Tally>()
        .singleton::<score::Holdings>()
        .check_restored(check_soldiers)
        .check_restored(check_walls)
        .scene(units::paint)
        .on_start(deploy::deploy)
        .system(Phase::Input, orders::apply_commands)
        .system(Phase::Input, orders::send_patrols)
        .system(Phase::Resolve, combat::land_blows)
        .system(Phase::Resolve, score::hold_prizes)
        .system(Phase::Cleanup, count_broken)
        .system(Phase::Cleanup, combat::bury)
        .system(Phase::Cleanup, deploy::raise_again);
    Ok(())
}
