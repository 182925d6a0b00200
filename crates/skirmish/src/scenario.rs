//! From a scenario file and the command line to a Setup. Only here are the game's files read.

use std::path::{Path, PathBuf};

use instep::cli::{clap, read_asset, read_text};
use instep::prelude::*;
use instep::trees::with_includes;
use instep::{Error, Spanned};
use serde::Deserialize;

use crate::Material;
use crate::kinds::within;
use crate::leaves::TREES;
use crate::map::open_country;
use crate::settings::{MAP, MAX_AGENTS, MAX_SQUAD_SIZE, SOLDIERS};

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

type File = Option<Spanned<String>>;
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
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct WallTables {
    stone: File,
    gate: File,
    glass: File,
}

/// A scenario's text and folder, to place its mistakes and find its files by.
struct Source<'a> {
    text: Text,
    folder: &'a Path,
}

impl Source<'_> {
    /// Backslashes are taken for slashes, so that a scenario from Windows works elsewhere.
    fn path(&self, file: &Spanned<String>) -> PathBuf {
        self.folder.join(file.get_ref().replace('\\', "/"))
    }

    fn read(
        &self,
        file: &File,
        built_in: impl FnOnce() -> Result<Text, Error>,
    ) -> Result<Text, Error> {
        let Some(file) = file else { return built_in() };
        // `"maps\town.map"` is good TOML, with a tab in it.
        let help = if file.get_ref().contains(char::is_control) {
            "write a path with `/`, or put it between single quotes"
        } else {
            "paths are relative to this file"
        };
        read_text(&self.path(file)).map_err(|error| match error {
            placed @ Error::Asset(_) => placed,
            other => self.text.problem(file.span(), other.to_string()).with_help(help).into(),
        })
    }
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
        )
        .with_text(MAP, &map)
        .with_text(
            SOLDIERS,
            &source.read(&given.soldiers, || {
                Text::new("the built-in soldiers.toml", BUILT_IN_SOLDIERS)
            })?,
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

    // The trees' own folder is the root of what they include.
    let trees = source.read(&given.trees, || Text::new("the built-in army.xml", BUILT_IN_TREES))?;
    let path = given.trees.as_ref().map(|file| source.path(file)).unwrap_or_default();
    with_includes(setup, TREES, |name| {
        if name == TREES {
            Ok(trees.clone())
        } else {
            read_asset(path.parent().unwrap_or(&path), name)
        }
    })
}
