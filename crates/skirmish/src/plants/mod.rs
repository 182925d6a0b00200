//! A gallery of real desync bugs, each a mod that the setting `plant` switches on.
//!
//! Neither the siege nor the hunter knows of them. Where `clippy.toml` warns of one, the warning is
//! expected, so the lints are tested too.

mod address_tie;
mod brief_static;
mod catapult;
mod fog_draw;
mod forward_only_cache;
mod global_counter;
mod handler_memory;
mod hash_map_order;
mod hook_memory;
mod late_setting;
mod leaf_memory;
mod locale_asset;
mod missing_template;
mod order_tie;
mod per_worker_batch;
mod platform_float;
mod racy_read;
mod spare_capacity;
mod stale_cache;
mod time_budget;
mod unchecked_command;
mod unregistered_tag;
mod unsaved_queue;
mod unsaved_toggle;
mod view_fills_cache;

use instep::Error;
#[cfg(feature = "cli")]
use instep::cli::{Console, json};
use instep::prelude::*;

use crate::battle::mode::is_battle;
use crate::{Command, Soldier, leaves, siege};

const SETTING: &str = "plant";
/// What `--plant` takes to ask for the names.
pub(crate) const LIST: &str = "list";

struct Plant {
    name: &'static str,
    about: &'static str,
    build: fn(&mut Builder),
    in_setup: fn(Setup) -> Result<Setup, Error>,
    /// What it does outside the match: while the host makes the Setup, and in a player's view.
    in_lobby: fn(),
    in_view: fn(&mut Peer<Command>, Player),
}

impl Plant {
    const fn new(name: &'static str, about: &'static str, build: fn(&mut Builder)) -> Plant {
        Plant { name, about, build, in_setup: Ok, in_lobby: || {}, in_view: |_, _| {} }
    }

    fn named(name: &str) -> Result<&'static Plant, Error> {
        PLANTS.iter().find(|plant| plant.name == name).ok_or_else(|| {
            Error::Invalid(format!(
                "there is no plant `{name}`: there are {}",
                PLANTS.each_ref().map(|plant| plant.name).join(", ")
            ))
        })
    }

    fn of(setup: &Setup) -> Result<Option<&'static Plant>, Error> {
        setup.setting::<String>(SETTING)?.as_deref().map(Plant::named).transpose()
    }
}

static PLANTS: [Plant; 24] = [
    unsaved_toggle::PLANT,
    missing_template::PLANT,
    stale_cache::PLANT,
    unsaved_queue::PLANT,
    unregistered_tag::PLANT,
    global_counter::PLANT,
    late_setting::PLANT,
    order_tie::PLANT,
    hash_map_order::PLANT,
    fog_draw::PLANT,
    view_fills_cache::PLANT,
    per_worker_batch::PLANT,
    racy_read::PLANT,
    platform_float::PLANT,
    forward_only_cache::PLANT,
    brief_static::PLANT,
    locale_asset::PLANT,
    time_budget::PLANT,
    spare_capacity::PLANT,
    address_tie::PLANT,
    handler_memory::PLANT,
    hook_memory::PLANT,
    leaf_memory::PLANT,
    unchecked_command::PLANT,
];

struct Plants;

impl Module for Plants {
    fn key(&self) -> &str {
        "plants"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        Plant::of(setup)?.into_iter().for_each(|plant| (plant.build)(builder));
        Ok(())
    }
}

/// The siege, with room for a planted bug.
///
/// # Errors
/// If its modules do not fit together.
pub fn game() -> Result<Game<Command>, Error> {
    let trees = leaf_memory::ModdedTrees(siege::trees(leaves::nodes()));
    siege::game()?
        .with_module(trees)?
        .with_module(missing_template::ModdedTasks)?
        .with_module(Plants)
}

pub(crate) fn plant(setup: Setup, name: Option<&str>) -> Result<Setup, Error> {
    let Some(plant) = name.map(Plant::named).transpose()? else { return Ok(setup) };
    if is_battle(&setup) {
        return Err(Error::Invalid(
            "bugs can be planted only in a siege, and this is a battle".to_owned(),
        ));
    }
    (plant.in_lobby)();
    (plant.in_setup)(setup.with_setting(SETTING, plant.name))
}

pub(crate) fn look_on(peer: &mut Peer<Command>, player: Player) {
    if let Ok(Some(plant)) = Plant::of(peer.setup()) {
        (plant.in_view)(peer, player);
    }
}

#[cfg(feature = "cli")]
pub(crate) fn list(console: &mut Console) {
    for Plant { name, about, .. } in &PLANTS {
        console.say(name);
        console.json(&json!({ "plant": name, "about": about }));
    }
}

/// The squads that this tick's commands give orders to.
fn ordered<'a>(commands: &Inputs<'a, Command>) -> impl Iterator<Item = Id> + use<'a> {
    let squads = |(_, command): (Player, &'a Command)| match command {
        Command::March { squads, .. } | Command::Attack { squads, .. } => squads.as_slice(),
        Command::Rebuild { .. } | Command::Order { .. } => &[],
    };
    commands.iter().flat_map(squads).copied()
}

/// Only the siege's own blows kill, since only they have the fallen buried.
fn graze(soldier: &mut Soldier, damage: u16) {
    soldier.health = soldier.health.saturating_sub(damage).max(soldier.health.min(1));
}
