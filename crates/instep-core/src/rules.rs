//! A game built for one Setup. Every Sim of that match shares it, parsed assets and all.

use std::any::TypeId;
use std::sync::Arc;

use crate::builder::{Assets, RestoreCheck, WatcherFactory};
use crate::engine::as_played;
use crate::schedule::Schedule;
use crate::schema::shape::Shape;
use crate::schema::{Entry, MAX_STATE_TYPES, StateSchema};
use crate::store::bundle::BundleType;
use crate::store::column::ComponentType;
use crate::store::singleton::SingletonType;
use crate::system::access::Source;
use crate::system::context::Clock;
use crate::{
    Builder, Command, Error, Fingerprint, Module, RulesVersion, Scene, Schema, Setup, View,
};

pub(crate) struct Rules {
    pub(crate) setup: Arc<Setup>,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) schema: Arc<StateSchema>,
    pub(crate) command: Arc<Entry>,
    /// The version of the game's own module, which commands are encoded under.
    pub(crate) command_version: RulesVersion,
    /// These three are in the schema's order.
    pub(crate) components: Vec<Box<dyn ComponentType>>,
    pub(crate) component_types: Vec<TypeId>,
    pub(crate) singletons: Vec<SingletonType>,
    pub(crate) dormant: Vec<SingletonType>,
    pub(crate) bundles: Vec<BundleType>,
    pub(crate) assets: Assets,
    pub(crate) schedule: Schedule,
    pub(crate) checks: Vec<RestoreCheck>,
    pub(crate) watchers: Vec<WatcherFactory>,
    pub(crate) painters: Vec<fn(&View, &mut Scene)>,
}

impl Rules {
    pub(crate) fn whole_schema(&self) -> Schema {
        Schema { state: Arc::clone(&self.schema), command: Arc::clone(&self.command) }
    }

    pub(crate) fn build<C: Command>(
        game: &str,
        modules: &[Arc<dyn Module>],
        setup: Setup,
    ) -> Result<Rules, Error> {
        let setup = with_all_versions(modules, setup)?;
        let command_version = setup.version(game).unwrap_or(RulesVersion::FIRST);
        let mut builder = Builder::new(command_version);
        builder.modules = modules.iter().map(|module| module.key().to_owned()).collect();
        builder.singleton::<Clock>().learn::<C>(Source::Command);
        for module in modules {
            let version = setup.version(module.key()).unwrap_or(RulesVersion::ABSENT);
            if version == RulesVersion::ABSENT {
                continue;
            }
            (builder.module, builder.version) = (module.key().to_owned(), version);
            module.build(&mut builder, version, &setup)?;
        }
        let shape = Shape::of::<C>(command_version).unwrap_or_else(|cause| {
            builder.mistakes.push(format!("`{}` cannot be a command: {cause}", C::KEY));
            Shape::empty()
        });
        if builder.components.len().max(builder.singletons.len()) > MAX_STATE_TYPES {
            builder.mistakes.push(format!(
                "a game has at most {MAX_STATE_TYPES} components, and as many singletons"
            ));
        }
        let schedule = Schedule::new(builder.systems);
        let is_known = |source, type_id| {
            source == Source::Message || builder.known.contains_key(&(source, type_id))
        };
        builder.mistakes.extend(schedule.mistakes(|used| is_known(used.source, used.type_id)));
        if !builder.mistakes.is_empty() {
            return Err(Error::Build(builder.mistakes.join("\n")));
        }

        builder.components.sort_by(|a, b| a.0.key.cmp(&b.0.key));
        builder.singletons.sort_by(|a, b| a.0.key.cmp(&b.0.key));
        let (component_entries, component_types, components) =
            builder.components.into_iter().collect();
        let (singleton_entries, singletons) = builder.singletons.into_iter().unzip();
        Ok(Rules {
            fingerprint: setup.fingerprint(),
            setup: Arc::new(setup),
            schema: Arc::new(StateSchema {
                game: game.to_owned(),
                components: component_entries,
                singletons: singleton_entries,
            }),
            command: Arc::new(Entry { key: C::KEY.to_owned(), shape }),
            command_version,
            components,
            component_types,
            singletons,
            dormant: builder.dormant,
            bundles: builder.bundles,
            assets: builder.assets,
            schedule,
            checks: builder.checks,
            watchers: builder.watchers,
            painters: builder.painters,
        })
    }
}

/// Checks the versions that the Setup names. In a new match, other modules get their newest.
fn with_all_versions(modules: &[Arc<dyn Module>], setup: Setup) -> Result<Setup, Error> {
    let mut complete = as_played(setup.clone());
    for module in
        modules.iter().filter(|module| !setup.is_played && setup.version(module.key()).is_none())
    {
        complete = complete.with_version(module.key(), *module.versions().end());
    }
    let refusal = |(key, version): (&str, RulesVersion)| match modules
        .iter()
        .find(|module| module.key() == key)
    {
        None => Some(format!("the match needs the module `{key}`, which this game lacks")),
        Some(module) if module.versions().contains(&version) => None,
        Some(module) => {
            let (first, last) = module.versions().into_inner();
            Some(format!(
                "the match needs rules version {version} of `{key}`, and this build runs {first} to {last}"
            ))
        }
    };
    let is_missing = |module: &&Arc<dyn Module>| {
        complete.version(module.key()).is_none()
            && !module.versions().contains(&RulesVersion::ABSENT)
    };
    let missing = modules.iter().filter(is_missing).map(|module| {
        format!("the match lacks the module `{}`, which this game cannot run without", module.key())
    });
    let refusals: Vec<String> = setup.versions().filter_map(refusal).chain(missing).collect();
    if refusals.is_empty() { Ok(complete) } else { Err(Error::Incompatible(refusals.join("; "))) }
}
