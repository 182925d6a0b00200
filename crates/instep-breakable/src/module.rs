//! The module that a game adds.

use std::sync::Arc;

use instep_core::{Builder, Error, Id, Module, Problem, RulesVersion, Setup, View};

use crate::definition::checked_count;
use crate::table::Table;
use crate::{BreakRules, Breakable, Definition, Definitions, HitKind, Layout};

/// The module for breakables whose layout is the component `L`.
///
/// It registers [`Breakable`] and the asset [`Definitions<L>`], and has no systems. The game
/// registers `L` itself.
#[cfg_attr(not(doctest), doc = include_str!("../doc/breakables.md"))]
pub struct Breakables<L> {
    kinds: Vec<(HitKind, String)>,
    sources: Vec<Source<L>>,
    since: Option<(String, RulesVersion)>,
}

struct Source<L> {
    name: String,
    asset: String,
    rules: BreakRules<L>,
    since: Option<(String, RulesVersion)>,
}

impl<L: Layout> Default for Breakables<L> {
    fn default() -> Self {
        Breakables::new()
    }
}

impl<L: Layout> Breakables<L> {
    /// A module with no kinds and no definitions.
    pub fn new() -> Breakables<L> {
        Breakables { kinds: Vec::new(), sources: Vec::new(), since: None }
    }

    /// Gives a kind of hit the name that tables call it by.
    #[must_use]
    pub fn kind(mut self, kind: HitKind, name: &str) -> Breakables<L> {
        self.kinds.push((kind, name.to_owned()));
        self
    }

    /// Adds a definition, whose response table is the Setup's text asset `asset`.
    #[must_use]
    pub fn define(mut self, name: &str, asset: &str, rules: BreakRules<L>) -> Breakables<L> {
        let (name, asset, since) = (name.to_owned(), asset.to_owned(), self.since.clone());
        self.sources.push(Source { name, asset, rules, since });
        self
    }

    /// Leaves the definitions that follow out of matches from before this version of a module,
    /// such as the game's own. Their Setups lack the tables.
    #[must_use]
    pub fn since(self, module: &str, version: RulesVersion) -> Breakables<L> {
        Breakables { since: Some((module.to_owned(), version)), ..self }
    }

    /// Reads the definitions, as starting a match does. A client with no Sim calls it itself.
    ///
    /// # Errors
    /// If a name or a kind is given twice, or an asset is missing or wrong.
    pub fn load(&self, setup: &Setup) -> Result<Definitions<L>, Error> {
        self.check_names()?;
        let (mut all, mut problems) = (Vec::new(), Vec::<Problem>::new());
        for Source { name, asset, rules, since } in &self.sources {
            if since.as_ref().is_some_and(|(module, version)| !setup.reaches(module, *version)) {
                continue;
            }
            match Table::read(&setup.text(asset)?, &self.kinds) {
                Ok(table) => {
                    all.push(Definition {
                        name: name.parse()?,
                        table: Arc::new(table),
                        rules: *rules,
                    });
                }
                Err(Error::Asset(found)) => problems.extend(found.iter().cloned()),
                Err(other) => return Err(other),
            }
        }
        if problems.is_empty() {
            Ok(Definitions { kinds: self.kinds.clone(), all })
        } else {
            Err(Error::Asset(problems.into_iter().collect()))
        }
    }

    fn check_names(&self) -> Result<(), Error> {
        for (place, (kind, name)) in self.kinds.iter().enumerate() {
            if self.kinds[..place].iter().any(|old| old.0 == *kind || old.1 == *name) {
                return Err(Error::Build(format!(
                    "the kind of hit `{name}` repeats the name or the number of another"
                )));
            }
        }
        for (place, Source { name, .. }) in self.sources.iter().enumerate() {
            if self.sources[..place].iter().any(|old| old.name == *name) {
                return Err(Error::Build(format!("the breakable `{name}` is defined twice")));
            }
        }
        Ok(())
    }
}

impl<L: Layout> Module for Breakables<L> {
    fn key(&self) -> &str {
        "breakables"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        let patches = self.sources.iter().filter_map(|source| source.since.as_ref());
        patches.for_each(|(module, _)| builder.require_module(module));
        builder.asset(self.load(setup)?).component::<Breakable>().check_restored(check::<L>);
        Ok(())
    }
}

fn check<L: Layout>(view: &View) -> Result<(), Error> {
    let definitions = view.asset::<Definitions<L>>();
    let check_one = |id: Id, breakable: &Breakable| {
        let definition = definitions.get(breakable.definition()).map_err(|e| e.to_string())?;
        if let Some(layout) = view.get::<L>(id) {
            let (laid_out, count) = (breakable.count(), checked_count(layout));
            if count.map_err(|error| error.to_string())? != breakable.levels.len() {
                return Err(format!("it has {laid_out} units, and its layout {}", layout.count()));
            }
        }
        breakable.check(definition, view.tick())
    };
    view.iter::<(Id, &Breakable)>().try_for_each(|(id, breakable)| {
        check_one(id, breakable)
            .map_err(|cause| Error::corrupt(format!("the breakable {id}"), cause))
    })
}
