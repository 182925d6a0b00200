//! The module: it reads the files, and spawns what they place.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use super::load::{Placed, load};
use super::recipe::{Prototype, PrototypeTable};
use super::source::{Source, is_abstract};
use crate::{Asset, Builder, Error, Id, Module, RulesVersion, Setup, Spawner, View};

/// The module that reads prototypes, placed entities and named points from TOML assets.
///
/// It adds the assets [`PrototypeTable`] and [`Points`](crate::Points). The files can use the
/// components of every module, before it or after. It spawns each `[[place]]` when the match starts,
/// in the order of the files, and before the `on_start` systems of later modules.
#[cfg_attr(not(doctest), doc = include_str!("../../doc/prototypes.md"))]
#[derive(Clone, Debug)]
pub struct Prototypes {
    files: Vec<String>,
}

impl Prototypes {
    /// The module, for the Setup's assets of these names. Each can use what the others name.
    pub fn new<'a>(assets: impl IntoIterator<Item = &'a str>) -> Prototypes {
        Prototypes { files: assets.into_iter().map(str::to_owned).collect() }
    }
}

impl Module for Prototypes {
    fn key(&self) -> &str {
        "instep.prototypes"
    }

    // A patch can add it to a game that has replays without it.
    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::ABSENT..=RulesVersion::FIRST
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        let files = self.files.iter().map(|name| setup.text(name));
        let source = Source::read(&files.collect::<Result<Vec<_>, _>>()?)?;
        let concrete = source.prototypes.iter().filter(|prototype| !is_abstract(prototype));
        let table =
            PrototypeTable::new(concrete.map(|it| (it.name(), Prototype(OnceLock::new()))))?;
        builder.table(table).asset(source.points.clone()).asset(Placed::default());
        builder.on_start(place_entities);
        builder.forms.load = Some(Box::new(move |builder| load(builder, &source)));
        Ok(())
    }
}

fn place_entities(placed: Asset<'_, Placed>, mut spawner: Spawner<'_>) {
    let entities = placed.entities.get().into_iter().flatten();
    let ids =
        entities.map(|(recipe, place, _)| spawner.spawn_recipe(Arc::clone(recipe), *place, ()));
    _ = placed.ids.set(ids.collect());
}

/// Runs the modules' checks on a match that starts with placed entities. A file can give a component
/// any value of its type, and no snapshot of a state that fails them could be restored.
pub(crate) fn check_start(view: &View, check: impl Fn() -> Result<(), Error>) -> Result<(), Error> {
    let placed = view.context.assets.get::<Placed>();
    let Some((entities, ids)) = placed.and_then(|it| it.entities.get().zip(it.ids.get())) else {
        return Ok(());
    };
    check().map_err(|error| {
        let Error::Corrupt { place, cause } = error else { return error };
        let is_named = |id: &Id| place.split([' ', '\'', ',']).any(|word| word == id.to_string());
        match ids.iter().position(is_named) {
            Some(index) => {
                entities[index].2.problem(format!("this cannot be placed: {cause}")).into()
            }
            None => Error::Invalid(format!("the match cannot start with {place}: {cause}")),
        }
    })
}
