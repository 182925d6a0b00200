//! The module: it loads the trees, and runs each agent's in the Think phase.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use instep_core::engine::{Needs, has_side_effects};
use instep_core::{Builder, Error, Fetch, Module, Param, Phase, RulesVersion, Setup, Text};

use crate::compile::compile;
use crate::form::MindForm;
use crate::load::Library;
use crate::nodes::NodeFunctions;
use crate::rules::{self, MODULE_KEY, NEWEST_VERSION};
use crate::systems::{check_rows, halt_changed, halt_leaving, switch_rows, think, upgrade_minds};
use crate::tree::Tree;
use crate::tree_state::MindCodec;
use crate::{Forest, MAX_TREES, Mind, Nodes, Outline, Sketch, TreeId, Unknown, v1};

/// The module that runs behaviour trees, for agents `A` that read the world through `P`.
///
/// Every entity that has a [`Mind`] ticks its tree once a tick, in parallel with the others. It must
/// have the components of `A`, or the match stops with a fault that names the missing one. Despawning
/// an agent, or removing its `Mind`, first halts its running leaves. [`Trees::and`] adds trees for agents
/// with another row.
#[cfg_attr(not(doctest), doc = include_str!("../doc/trees.md"))]
pub struct Trees<A, P> {
    nodes: Nodes<A, P>,
    files: Vec<(Since, String)>,
    sketches: Vec<(Since, String, Sketch)>,
    since: Since,
    others: Vec<Box<dyn Row>>,
}

/// The module, and its rules version, that a patch added something in.
type Since = Option<(String, RulesVersion)>;

impl<A, P> Trees<A, P> {
    /// A module whose trees can use the built-in nodes and `nodes`.
    pub fn new(nodes: Nodes<A, P>) -> Trees<A, P> {
        Trees { nodes, files: Vec::new(), sketches: Vec::new(), since: None, others: Vec::new() }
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

    /// Adds trees for another kind of agent, which has another row and other leaves. A tower then
    /// need not carry what a soldier's leaves use.
    ///
    /// All the trees are in one [`Forest`], so their `ID`s must differ. An agent needs only the row of
    /// the tree that it runs. A tree can call only trees of its own row.
    #[doc(alias("rows", "merge", "several"))]
    #[must_use]
    pub fn and<B: Fetch + 'static, Q: Param + 'static>(mut self, mut other: Trees<B, Q>) -> Self
    where
        for<'a> Q::Item<'a>: Sync,
    {
        let further = std::mem::take(&mut other.others);
        self.others.push(Box::new(other));
        self.others.extend(further);
        self
    }
}

/// The trees and leaves of one kind of agent, with its row erased.
trait Row: Send + Sync {
    /// Loads its trees into the forest. It adds none if they all belong to a later patch.
    fn load(&self, builder: &mut Builder, setup: &Setup, forest: &mut Growing)
    -> Result<(), Error>;

    /// Registers what must come before any tree ticks. `is_alone` if no other row has trees.
    fn prepare(&self, builder: &mut Builder, trees: Range<usize>, is_alone: bool);

    fn run(&self, builder: &mut Builder, is_alone: bool);
}

/// A forest while it is loaded.
#[derive(Default)]
struct Growing {
    trees: Vec<Tree>,
    sources: Vec<String>,
    needs: Vec<Needs>,
    main: Option<TreeId>,
}

impl<A, P> Trees<A, P> {
    fn read(&self, setup: &Setup) -> Result<Library, Error> {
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
        Ok(library)
    }
}

impl<A: Fetch + 'static, P: Param + 'static> Row for Trees<A, P>
where
    for<'a> P::Item<'a>: Sync,
{
    fn load(
        &self,
        builder: &mut Builder,
        setup: &Setup,
        forest: &mut Growing,
    ) -> Result<(), Error> {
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
        let mut library = self.read(setup)?;
        let (trees, report) = compile(&mut library, &self.nodes.catalog, rules, Unknown::Refuse);
        if report.has_errors() {
            return Err(Error::Asset(report.into_problems()));
        }
        let first = forest.trees.len();
        for (tree, written) in trees.into_iter().zip(&library.trees) {
            let refuse = |cause: String| written.text.problem(written.element.span.clone(), cause);
            if forest.trees[..first].iter().any(|other| other.name == tree.name) {
                return Err(
                    refuse(format!("another row already has a tree `{}`", tree.name)).into()
                );
            }
            if forest.trees.len() == MAX_TREES {
                return Err(
                    refuse(format!("all rows together have at most {MAX_TREES} trees")).into()
                );
            }
            forest.needs.push(Needs::of::<A>(&format!("its tree `{}`", tree.name)));
            forest.sources.push(Outline::of(written).to_string());
            forest.trees.push(tree);
        }
        let main = library.main.as_ref().and_then(|name| library.find(name));
        forest.main = forest.main.or(main.map(|place| TreeId((first + place) as u8)));
        Ok(())
    }

    fn prepare(&self, builder: &mut Builder, trees: Range<usize>, is_alone: bool) {
        self.nodes.functions.listed.iter().for_each(|leaf| builder.leaf(leaf.clone()));
        builder.asset(NodeFunctions { trees, ..self.nodes.functions.clone() });
        if is_alone {
            builder.require::<Mind, A>();
        } else {
            builder.system(Phase::Think, switch_rows::<A, P>);
        }
    }

    fn run(&self, builder: &mut Builder, is_alone: bool) {
        if !is_alone {
            builder.system(Phase::Think, check_rows::<A, P>);
        }
        builder.system(Phase::Think, think::<A, P>).before_despawn(halt_leaving::<A, P>);
        // The test harness stops an agent by removing its Mind, and must see no halt for that.
        if !self.nodes.functions.reports_status {
            builder.before_remove::<Mind, _>(halt_leaving::<A, P>);
        }
        builder.before_upgrade(halt_changed::<A, P>);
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
        let (mut forest, mut rows) = (Growing::default(), Vec::new());
        for row in [self as &dyn Row].into_iter().chain(self.others.iter().map(Box::as_ref)) {
            let first = forest.trees.len();
            row.load(builder, setup, &mut forest)?;
            if rows.is_empty() || forest.trees.len() > first {
                rows.push((row, first..forest.trees.len()));
            }
        }
        let Growing { trees, sources, needs, main } = forest;
        let forest =
            Forest { trees: trees.into(), sources, needs, main, tick_rate: setup.tick_rate() };
        builder.scene(crate::scene::paint);
        builder
            .component_with(MindCodec(Arc::clone(&forest.trees)))
            .written_as(MindForm::read)
            .asset(forest);
        let is_alone = rows.len() == 1;
        rows.iter().for_each(|(row, trees)| row.prepare(builder, trees.clone(), is_alone));
        rows.iter().for_each(|(row, _)| row.run(builder, is_alone));
        builder.before_upgrade(upgrade_minds);
        Ok(())
    }
}
