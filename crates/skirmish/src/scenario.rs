//! From a scenario file and the command line to a Setup.

use std::path::{Path, PathBuf};

use instep::cli::{clap, read_text};
use instep::prelude::*;
use instep::{Error, Spanned};
use serde::Deserialize;

use crate::Material;
use crate::battle::files::BattleTable;
use crate::kinds::within;
use crate::leaves::TREES;
use crate::map::open_country;
use crate::settings::{MAP, MAX_AGENTS, MAX_SQUAD_SIZE, SOLDIERS};
use crate::source::{File, Source};

const BUILT_IN: &str = include_str!("../../../assets/siege.toml");
const BUILT_IN_SOLDIERS: &str = include_str!("../../../assets/soldiers.toml");
const BUILT_IN_TREES: &str = include_str!("../../../assets/trees/army.xml");
/// In the order of [`Material::ALL`].
const BUILT_IN_WALLS: [&str; 3] = [
    include_str!("../../../assets/walls/stone.toml"),
    include_str!("../../../assets/walls/gate.toml"),
    include_str!("../../../assets/walls/glass.toml"),
];

/// The siege's own match options. They overrule the scenario.
#[derive(clap::Args, Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The agents of both armies together
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_AGENTS)))]
    pub agents: Option<u32>,
    /// A Moving AI map. Armies and walls are placed on it
    #[arg(long, value_name = "FILE")]
    pub map: Option<PathBuf>,
}

type Count = Option<Spanned<u32>>;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Scenario {
    agents: Count,
    seed: Option<u64>,
    ticks: Count,
    squad_size: Count,
    reinforce_ticks: Count,
    map: File,
    soldiers: File,
    trees: File,
    #[serde(default)]
    walls: WallTables,
    battle: Option<BattleTable>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct WallTables {
    stone: File,
    gate: File,
    glass: File,
}

/// The Setup of a siege: the built-in one, or a scenario file's.
///
/// # Errors
/// If a file cannot be read, or the scenario has a mistake.
pub fn setup(
    scenario: Option<&Path>,
    seed: Option<u64>,
    options: &Options,
) -> Result<Setup, Error> {
    let text = scenario.map_or_else(|| Text::new("no scenario", ""), read_text)?;
    let (given, defaults): (Scenario, Scenario) =
        (text.toml()?, Text::new("siege.toml", BUILT_IN)?.toml()?);
    let source = Source { text, folder: scenario.and_then(Path::parent).unwrap_or(Path::new("")) };
    let count = |key: &str, field: fn(&Scenario) -> &Count, most: u32| match field(&given) {
        Some(value) => within(&source.text, key, value, 1..=most),
        None => Ok(field(&defaults).as_ref().map_or(1, |value| *value.get_ref())),
    };
    let agents =
        options.agents.unwrap_or(count("agents", |scenario| &scenario.agents, MAX_AGENTS)?);
    let map = match &options.map {
        Some(path) => read_text(path)?,
        None => source
            .read(&given.map, || Text::new("the built-in map", open_country(agents).to_string()))?,
    };
    let mut setup = Setup::seeded(seed.or(given.seed).or(defaults.seed).unwrap_or(0))
        .with_setting("agents", agents)
        .with_setting("ticks", count("ticks", |scenario| &scenario.ticks, u32::MAX)?)
        .with_setting(
            "squad_size",
            count("squad_size", |scenario| &scenario.squad_size, MAX_SQUAD_SIZE)?,
        )
        .with_setting(
            "reinforce_ticks",
            count("reinforce_ticks", |scenario| &scenario.reinforce_ticks, u32::MAX)?,
        );
    let WallTables { stone, gate, glass } = &given.walls;
    for ((material, file), built_in) in
        Material::ALL.iter().zip([stone, gate, glass]).zip(BUILT_IN_WALLS)
    {
        setup = setup.with_text(
            material.name(),
            &source.read(file, || Text::new(material.name(), built_in))?,
        );
    }
    if let Some(battle) = &given.battle {
        let files = [&given.soldiers, &given.trees].into_iter().flatten().map(Spanned::span);
        if let Some(unused) = files.chain(given.squad_size.iter().map(Spanned::span)).next() {
            return Err(source
                .text
                .problem(unused, "a battle takes this from the files in `[battle]`")
                .into());
        }
        return battle.add_to(setup, &source, &map, agents);
    }
    let soldiers = source
        .read(&given.soldiers, || Text::new("the built-in soldiers.toml", BUILT_IN_SOLDIERS))?;
    let trees = source.read(&given.trees, || Text::new("the built-in army.xml", BUILT_IN_TREES))?;
    source.add_trees(
        setup.with_text(MAP, &map).with_text(SOLDIERS, &soldiers),
        TREES,
        trees,
        given.trees.as_ref(),
    )
}
