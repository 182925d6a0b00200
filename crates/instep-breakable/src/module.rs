//! The module that a game adds.

use std::sync::Arc;

use instep_core::{
    Asset, Builder, Emit, Error, Id, Leaving, Module, Now, Problem, Query, RulesVersion, Setup,
    Upgrade, View,
};

use crate::breakable::Despawned;
use crate::definition::checked_count;
use crate::events::{Break, LevelChanged};
use crate::response_table::ResponseTable;
use crate::{BreakRules, Breakable, Definition, Definitions, HitKind, Layout};

/// The module for breakables whose layout is the component `L`.
///
/// It registers [`Breakable`] and the asset [`Definitions<L>`]. The game registers `L` itself.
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

    /// Marks the definitions that are added after this call as new in `version` of `module`, which
    /// is usually the game's own. Older matches, whose Setups lack the tables, do not load them.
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
            match ResponseTable::read(&setup.text(asset)?, &self.kinds) {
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
        builder.before_despawn(report_last_raises).on_upgrade(upgrade_rings::<L>);
        builder.report(LevelChanged::report).report(Break::report);
        Ok(())
    }
}

fn report_last_raises(
    leaving: Leaving<'_>,
    breakables: Query<'_, &'static Breakable>,
    now: Now,
    mut despawned: Emit<'_, Despawned>,
) {
    for (id, breakable) in leaving.iter().filter_map(|id| Some((id, breakables.get(id)?))) {
        if breakable.ring().next_back().is_some_and(|raise| raise.tick == *now) {
            despawned.send(Despawned { id, breakable: breakable.clone() });
        }
    }
}

/// A ring refers to responses by their place in the table, which an edit can change.
fn upgrade_rings<L: Layout>(
    upgrade: Upgrade<'_>,
    definitions: Asset<'_, Definitions<L>>,
    mut breakables: Query<'_, &'static mut Breakable>,
) {
    let Some(before) = upgrade.old_asset::<Definitions<L>>() else { return };
    for breakable in breakables.iter_mut() {
        // `check` refuses a breakable whose definition is gone.
        if let Some((old, new)) = before.of(breakable).zip(definitions.of(breakable)) {
            breakable.ring.upgrade(&old.table, &new.table);
        }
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
        breakable.check(&definition.table, view.tick())
    };
    view.iter::<(Id, &Breakable)>().try_for_each(|(id, breakable)| {
        check_one(id, breakable)
            .map_err(|cause| Error::corrupt(format!("the breakable {id}"), cause))
    })
}
