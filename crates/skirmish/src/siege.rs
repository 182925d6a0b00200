//! The game: which modules it is made of, and its own state and systems.

use instep::Error;
use instep::orders::{Errand, Errands, Walls, Weapon, task_module};
use instep::prelude::*;
use instep::space::{Body, Lookout, Mover, Space, Terrain};
use instep::tasks::{Orders, TaskModule};
use instep::trees::{Mind, Trees};

use crate::combat::{bury, heal, land_strikes};
use crate::commands::{obey, validate};
use crate::deploy::deploy;
use crate::kinds::Kinds;
use crate::squads::{check_soldiers, reinforce};
use crate::templates::{Advance, Assault};
use crate::walls::{check_walls, count_broken};
use crate::{Command, Keep, Soldier, Squad, Wall, leaves, walls};

/// The assets' names in the Setup.
pub(crate) const MAP: &str = "map";
pub(crate) const SOLDIERS: &str = "soldiers";

pub(crate) const TEAMS: u8 = 2;
pub(crate) const MAX_AGENTS: u32 = 2_000_000;
pub(crate) const MAX_SQUAD_SIZE: u32 = 1000;
/// More than this on each open cell of the map would be one heap.
const MAX_AGENTS_PER_CELL: u32 = 4;

/// The siege.
pub(crate) fn game() -> Result<Game<Command>, Error> {
    Game::builder("skirmish")
        .module(Space::new(MAP))
        .module(Trees::new(leaves::nodes()).file(leaves::TREES))
        .module(tasks())
        .module(Errands)
        .module(walls::breakables())
        .module(Walls::<Wall>::default())
        .module(Siege)
        .validator(validate)
        .build()
}

pub(crate) fn tasks() -> TaskModule {
    task_module().template::<Advance>().template::<Assault>()
}

/// What has happened so far, by team where there are two.
#[instep::singleton("tally")]
#[derive(Debug, Default)]
pub struct Tally {
    /// Soldiers lost.
    pub died: [u64; 2],
    /// Units of wall that reached their highest level.
    pub units_broken: u64,
    /// Tasks that players' commands started.
    pub tasks_started: u64,
}

/// The Setup's settings, read and checked.
pub(crate) struct Settings {
    pub(crate) agents: u32,
    pub(crate) ticks: u32,
    pub(crate) squad_size: u32,
    pub(crate) reinforce_ticks: u32,
}

impl Settings {
    fn read(setup: &Setup, terrain: &Terrain) -> Result<Settings, Error> {
        let read = |name: &str, most: u32| match setup.setting(name)? {
            Some(value) if (1..=most).contains(&value) => Ok(value),
            _ => Err(Error::Invalid(format!("the setting `{name}` must be from 1 to {most}"))),
        };
        let (agents, open) = (
            read("agents", MAX_AGENTS)?,
            terrain.cells().filter(|&cell| terrain.is_open(cell)).count() as u32,
        );
        if agents > open * MAX_AGENTS_PER_CELL {
            let (map, most) = (setup.text(MAP)?, open * MAX_AGENTS_PER_CELL);
            return Err(Error::Invalid(format!(
                "{} has {open} open cells, which hold at most {most} agents, not {agents}",
                map.origin()
            )));
        }
        let (ticks, reinforce_ticks) =
            (read("ticks", u32::MAX)?, read("reinforce_ticks", u32::MAX)?);
        Ok(Settings {
            agents,
            ticks,
            squad_size: read("squad_size", MAX_SQUAD_SIZE)?,
            reinforce_ticks,
        })
    }
}

struct Siege;

impl Module for Siege {
    fn key(&self) -> &str {
        "skirmish"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        let settings = Settings::read(setup, builder.added()?)?;
        let kinds = Kinds::read(setup, builder.added()?, builder.added()?)?;
        builder
            .asset(settings)
            .asset(kinds)
            .component::<Soldier>()
            .component::<Squad>()
            .component::<Keep>()
            .component::<Wall>()
            .singleton::<Tally>()
            .bundle::<(Soldier, Body, Mover, Lookout, Orders, Errand, Mind)>()
            .bundle::<(Soldier, Body, Mover, Lookout, Orders, Errand, Mind, Weapon)>()
            .check_restored(check_soldiers)
            .check_restored(check_walls)
            .scene(crate::scene::paint)
            .on_start(deploy)
            .system(Phase::Input, obey)
            .system(Phase::Resolve, heal)
            .system(Phase::Resolve, land_strikes)
            .system(Phase::Cleanup, count_broken)
            .system(Phase::Cleanup, bury)
            .system(Phase::Cleanup, reinforce);
        Ok(())
    }
}
