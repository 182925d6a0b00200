//! The module: it loads the trees, and runs each agent's in the Think phase.

use std::ops::RangeInclusive;
use std::sync::Arc;

use instep_core::engine::has_side_effects;
use instep_core::{
    Builder, EmitAny, Emitters, Error, Fetch, Id, Leaving, Module, Param, Phase, Query,
    RulesVersion, Setup, Text, Upgrade, Workers,
};

use crate::batching::{Columns, Dispatcher, Shared};
use crate::compile::compile;
use crate::load::Library;
use crate::rules::{self, MODULE_KEY, NEWEST_VERSION, Rules};
use crate::tree_state::MindCodec;
use crate::{Forest, Mind, Nodes, Outline, Sketch, TreeId, Unknown, v1};

/// The module that runs behaviour trees, for agents `A` that read the world through `P`.
///
/// Every entity that has a [`Mind`] ticks its tree once a tick, in parallel with the others. It must
/// have the components of `A`, or the match stops with a fault that names the missing one. Despawning
/// an agent, or removing its `Mind`, first halts its running leaves.
#[cfg_attr(not(doctest), doc = include_str!("../doc/trees.md"))]
pub struct Trees<A, P> {
    nodes: Nodes<A, P>,
    files: Vec<(Since, String)>,
    sketches: Vec<(Since, String, Sketch)>,
    since: Since,
}

/// The module, and its rules version, that a patch added something in.
type Since = Option<(String, RulesVersion)>;

impl<A, P> Trees<A, P> {
    /// A module whose trees can use the built-in nodes and `nodes`.
    pub fn new(nodes: Nodes<A, P>) -> Trees<A, P> {
        Trees { nodes, files: Vec::new(), sketches: Vec::new(), since: None }
    }

    /// Loads the trees in an asset, and in the assets that it includes.
    #[must_use]
    pub fn file(mut self, asset: &str) -> Self {
        self.files.push((self.since.clone(), asset.to_owned()));
        self
    }

    /// Adds a tree that is built in Rust. Files can call it, and it can call theirs.
    #[must_use]
    pub fn tree(mut self, id: &str, root: Sketch) -> Self {
        self.sketches.push((self.since.clone(), id.to_owned(), root));
        self
    }

    /// Marks the files and trees that are added after this call as new in `version` of `module`,
    /// which is usually the game's own. Older matches do not load them, so their replays still
    /// verify.
    #[must_use]
    pub fn since(self, module: &str, version: RulesVersion) -> Self {
        Trees { since: Some((module.to_owned(), version)), ..self }
    }

    fn load(&self, setup: &Setup, rules: &Rules) -> Result<Forest, Error> {
        let mut library = Library::default();
        let is_in = |since: &Since| {
            since.as_ref().is_none_or(|(module, version)| setup.reaches(module, *version))
        };
        let files = self.files.iter().filter(|(since, _)| is_in(since));
        let sketched =
            self.sketches.iter().filter(|(since, ..)| is_in(since)).map(|(_, id, root)| {
                (id, Text::new(&format!("the tree `{id}`"), root.to_file(id)))
            });
        for (name, text) in files.map(|(_, name)| (name, setup.text(name))).chain(sketched) {
            library.read(name, text?, &mut |name| setup.text(name), &mut Vec::new());
        }
        let (trees, report) = compile(&mut library, &self.nodes.catalog, rules, Unknown::Refuse);
        if report.has_errors() {
            return Err(Error::Asset(report.into_problems()));
        }
        let main = library
            .main
            .as_ref()
            .and_then(|name| library.find(name))
            .map(|place| TreeId(place as u8));
        let sources = library.trees.iter().map(|tree| Outline::of(tree).to_string()).collect();
        Ok(Forest { trees: trees.into(), sources, main, tick_rate: setup.tick_rate() })
    }
}

impl<A: Fetch + 'static, P: Param + 'static> Module for Trees<A, P>
where
    for<'a> P::Item<'a>: Sync,
{
    fn key(&self) -> &str {
        MODULE_KEY
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::FIRST..=NEWEST_VERSION
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        let mut mistakes = self.nodes.catalog.mistakes.clone();
        if has_side_effects::<P>() {
            mistakes.push(
                "leaves may only read the world: let them write their own agent, or emit an effect"
                    .to_owned(),
            );
        }
        if self.files.is_empty() && self.sketches.is_empty() {
            mistakes.push(
                "the tree module has no trees: add some with `.file(..)` or `.tree(..)`".to_owned(),
            );
        }
        if !mistakes.is_empty() {
            return Err(Error::Build(mistakes.join("\n")));
        }
        let patches =
            self.files.iter().map(|file| &file.0).chain(self.sketches.iter().map(|tree| &tree.0));
        patches.flatten().for_each(|(module, _)| builder.require_module(module));
        let rules = if v1::applies_to(setup) { &v1::RULES } else { &rules::NEWEST };
        let forest = self.load(setup, rules)?;
        builder.scene(crate::scene::paint);
        builder
            .component_with(MindCodec(Arc::clone(&forest.trees)))
            .require::<Mind, A>()
            .asset(forest)
            .asset(self.nodes.functions.clone());
        builder.system(Phase::Think, think::<A, P>).before_despawn(halt_leaving::<A, P>);
        // The test harness stops an agent by removing its Mind, and must see no halt for that.
        if !self.nodes.functions.reports_status {
            builder.before_remove::<Mind, _>(halt_leaving::<A, P>);
        }
        builder.before_upgrade(upgrade_minds::<A, P>);
        Ok(())
    }
}

fn think<A: Fetch + 'static, P: Param + 'static>(
    mut agents: Query<'_, (&'static mut Mind, A)>,
    shared: Shared<'_, A, P>,
    workers: Workers<'_>,
    mut emit: EmitAny<'_>,
) where
    for<'a> P::Item<'a>: Sync,
{
    let dispatcher = Dispatcher::new(&shared, workers.traced());
    (&mut emit).deliver(workers.map(agents.chunks(), |chunk| {
        let (ids, (minds, agents)) = chunk.into_columns();
        dispatcher.tick(Columns { ids, minds, agents })
    }));
}

fn halt_leaving<A: Fetch + 'static, P: Param + 'static>(
    leaving: Leaving<'_>,
    mut agents: Query<'_, (&'static mut Mind, A)>,
    shared: Shared<'_, A, P>,
    mut emit: EmitAny<'_>,
) {
    let dispatcher = Dispatcher::new(&shared, None);
    let mut scratch = dispatcher.scratch();
    for id in leaving.iter() {
        if let Some(chunk) = agents.chunk_of(id) {
            let (ids, (minds, agents)) = chunk.into_columns();
            dispatcher.halt(Columns { ids, minds, agents }, &mut scratch);
        }
    }
    (&mut emit).deliver(vec![scratch.outbox]);
}

/// Moves every Mind to the new rules' forest. One whose tree changed is halted and starts again,
/// with those of its own variables that the new tree mentions.
fn upgrade_minds<A: Fetch + 'static, P: Param + 'static>(
    upgrade: Upgrade<'_>,
    mut agents: Query<'_, (Id, &'static mut Mind, Option<A>)>,
    shared: Shared<'_, A, P>,
    mut emit: EmitAny<'_>,
) {
    let dispatcher = Dispatcher::new(&shared, None);
    let (forest, mut scratch) = (dispatcher.forest, dispatcher.scratch());
    let newer: &Forest = upgrade.new_asset().expect("the same game has the same modules");
    let successors = forest.successors(newer);
    let successor = |tree: TreeId| match &successors[usize::from(tree.0)] {
        Ok(found) => *found,
        // The mistake is in the assets, so the panic hook, which would blame the engine, is skipped.
        Err(missing) => {
            std::panic::resume_unwind(Box::new(format!("the save needs a tree, and {missing}")))
        }
    };
    for id in agents.iter_mut().map(|(id, ..)| id).collect::<Vec<Id>>() {
        let Some(chunk) = agents.chunk_of(id) else { continue };
        let (ids, (_, minds, agent)) = chunk.into_columns();
        let mind = &minds[0];
        let ((tree, is_unchanged), next) =
            (successor(mind.tree()), mind.next.map(|next| successor(next).0));
        if !is_unchanged {
            if let Some(mut agent) = agent {
                let agents = A::window(&mut agent, 0..1);
                dispatcher.halt(Columns { ids, minds, agents }, &mut scratch);
            }
            let mind = &mut minds[0];
            let mut fresh = newer.mind(tree);
            for (name, value) in forest.variables(mind) {
                newer.set_variable(&mut fresh, name, value.clone());
            }
            *mind = fresh;
        }
        minds[0].renumber(tree);
        minds[0].next = next;
    }
    (&mut emit).deliver(vec![scratch.outbox]);
}
