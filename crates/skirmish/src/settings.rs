//! The match's settings and limits, and the names of its assets.

use instep::Error;
use instep::prelude::*;
use instep::space::Terrain;

use crate::map::fair_keeps;

/// The assets' names in the Setup.
pub(crate) const MAP: &str = "map";
pub(crate) const SOLDIERS: &str = "soldiers";

pub(crate) const TEAMS: u8 = 2;
pub(crate) const MAX_AGENTS: u32 = 2_000_000;
pub(crate) const MAX_SQUAD_SIZE: u32 = 1000;
/// More than this on each open cell of the map would be one heap.
const MAX_AGENTS_PER_CELL: u32 = 4;

/// With fewer agents than this for each keep, squads that roam seldom meet.
const CROWDED_KEEP: u32 = 600;

/// The Setup's settings, read and checked.
pub(crate) struct Settings {
    pub(crate) agents: u32,
    pub(crate) ticks: u32,
    pub(crate) squad_size: u32,
    pub(crate) reinforce_ticks: u32,
    pub(crate) keeps: u32,
    /// Whether team 1's keeps are manned as the mirror image of team 0's.
    pub(crate) is_mirrored: bool,
    /// Whether bots must go looking for a fight.
    pub(crate) is_sparse: bool,
    /// Whether a march is given up as an attack is, however long its route.
    pub(crate) marches_time_out: bool,
    /// Whether recruits whose places are behind a wall are all put at its foot.
    pub(crate) piles_recruits: bool,
    /// Whether each recruit's kind is left to chance.
    pub(crate) draws_kinds: bool,
}

impl Settings {
    pub(crate) fn read(setup: &Setup, terrain: &Terrain) -> Result<Settings, Error> {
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
        let keeps = fair_keeps(terrain, agents);
        Ok(Settings {
            agents,
            ticks,
            squad_size: read("squad_size", MAX_SQUAD_SIZE)?,
            reinforce_ticks,
            keeps,
            is_mirrored: true,
            is_sparse: agents / keeps < CROWDED_KEEP,
            marches_time_out: false,
            piles_recruits: false,
            draws_kinds: false,
        })
    }
}
