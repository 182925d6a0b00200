//! The module: it loads the trees, and runs each agent's in the Think phase.

use std::sync::Arc;

use instep::engine::{Generic, has_side_effects, map_chunks};
use instep::{
    AnyOutbox, Asset, Builder, EmitAny, Emitters, Error, Fetch, Id, Leaving, Module, Now, Param,
    Phase, Query, RulesVersion, Setup, Text, Tick,
};

use crate::compile::compile;
use crate::leaf::LeafFn;
use crate::load::Library;
use crate::mind::MindCodec;
use crate::run::batch::{Batch, Clock, LANES, Lane, Outcome, Set};
use crate::run::{Call, Runner};
use crate::tree::{Kind, Node, Tree};
use crate::{Forest, Mind, Nodes, Sketch, Status, TreeId, Unknown};

/// The module that runs behaviour trees, for agents `A` that read the world through `P`.
///
/// Every entity that has a [`Mind`] and the components of `A` ticks its tree once a tick, on the
/// fast path. A despawn first halts the agent's running leaves.
pub struct Trees<A, P> {
    nodes: Nodes<A, P>,
    files: Vec<String>,
    sketches: Vec<(String, Sketch)>,
}

/// What a tree returned, for [`Rehearsal`](crate::Rehearsal)s.
#[instep::event("instep.tree_ticked")]
pub(crate) struct Ticked {
    pub(crate) agent: Id,
    pub(crate) status: Status,
}

impl<A, P> Trees<A, P> {
    /// Trees made of the built-in nodes and these.
    pub fn new(nodes: Nodes<A, P>) -> Trees<A, P> {
        Trees { nodes, files: Vec::new(), sketches: Vec::new() }
    }

    /// Loads the trees in an asset, and in the assets that it includes.
    #[must_use]
    pub fn file(mut self, asset: &str) -> Self {
        self.files.push(asset.to_owned());
        self
    }

    /// Adds a tree that is built in Rust. Files can call it, and it can call theirs.
    #[must_use]
    pub fn tree(mut self, id: &str, root: Sketch) -> Self {
        self.sketches.push((id.to_owned(), root));
        self
    }

    fn load(&self, setup: &Setup) -> Result<Forest, Error> {
        let mut library = Library::default();
        let sketched = self
            .sketches
            .iter()
            .map(|(id, root)| (id, Text::new(&format!("the tree `{id}`"), root.to_file(id))));
        for (name, text) in self.files.iter().map(|name| (name, setup.text(name))).chain(sketched) {
            library.read(name, text?, &mut |name| setup.text(name), &mut Vec::new());
        }
        let (trees, mut report) = compile(&mut library, &self.nodes.catalog, Unknown::Refuse);
        if let (true, Some((_, text))) =
            (library.trees.is_empty() && !report.has_errors(), library.files.first())
        {
            report.error(text, &(0..0), "this file has no `BehaviorTree`");
        }
        if report.has_errors() {
            return Err(Error::Asset(report.into_problems()));
        }
        let main = library
            .main
            .as_ref()
            .and_then(|name| library.find(name))
            .map(|place| TreeId(place as u8));
        Ok(Forest { trees: trees.into(), main, tick_rate: setup.tick_rate() })
    }
}

impl<A: Fetch + 'static, P: Param + 'static> Module for Trees<A, P>
where
    for<'a> P::Item<'a>: Sync,
{
    fn key(&self) -> &str {
        "trees"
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
        let forest = self.load(setup)?;
        let leaves = Leaves {
            functions: self.nodes.leaves.clone(),
            reports: self.nodes.catalog.is_rehearsal,
        };
        builder.component_with(MindCodec(Arc::clone(&forest.trees))).asset(forest).asset(leaves);
        builder.system(Phase::Think, think::<A, P>).before_despawn(halt_leaving::<A, P>);
        Ok(())
    }
}

struct Leaves<A, P> {
    functions: Vec<Arc<dyn LeafFn<A, P>>>,
    reports: bool,
}

/// All that running a batch needs beside its agents.
struct Stage<'s, 'w, A, P: Param> {
    forest: &'s Forest,
    leaves: &'s Leaves<A, P>,
    world: &'s P::Item<'w>,
    now: Tick,
}

/// One thread's room for masks and messages.
struct Desk {
    masks: Vec<Set>,
    outbox: AnyOutbox,
}

impl Desk {
    fn new() -> Desk {
        Desk { masks: Vec::new(), outbox: <&mut EmitAny<'_>>::outbox() }
    }
}

impl<A: Fetch, P: Param> Stage<'_, '_, A, P> {
    fn run(
        &self,
        tree: &Tree,
        lanes: &mut [Lane<'_>],
        agents: &mut [A::Item<'_>],
        desk: &mut Desk,
        call: Call,
    ) {
        desk.masks.resize(desk.masks.len().max(1 + 8 * tree.flag_bytes), 0);
        let clock = Clock { now: self.now, rate: self.forest.tick_rate };
        let mut batch =
            Batch { tree, lanes, masks: &mut desk.masks, outbox: &mut desk.outbox, clock };
        batch.load_flags();
        let mut call_leaf =
            |batch: &mut Batch<'_, '_>, node: &Node, call: Call, set: Set| match node.kind {
                Kind::Leaf { function, .. } => {
                    self.leaves.functions[function].call(agents, self.world, batch, node, call, set)
                }
                _ => Outcome::default(),
            };
        let all = batch.all();
        let mut runner = Runner::new(batch, &mut call_leaf);
        if call == Call::Halt {
            runner.halt_all(tree.root(), all);
        } else {
            let outcome = runner.tick(tree.root(), all);
            for lane in (0..runner.batch.lanes.len()).take_while(|_| self.leaves.reports) {
                let mut board = runner.batch.open(&tree.nodes[tree.root().0], lane).0;
                board.emit(Ticked { agent: board.id(), status: outcome.only(1 << lane).status() });
            }
        }
        runner.batch.store_flags();
    }

    #[cold]
    fn halt(&self, id: Id, mind: &mut Mind, agent: &mut A::Item<'_>, desk: &mut Desk) {
        let tree = self.forest.get(mind.tree());
        let lane = Lane { id, memory: &mut mind.memory, board: &mut mind.board };
        self.run(tree, &mut [lane], std::slice::from_mut(agent), desk, Call::Halt);
    }

    /// Sorts agents into a bucket for each tree, and runs each bucket when it is full.
    fn tick<'a>(
        &self,
        agents: impl Iterator<Item = (Id, (&'a mut Mind, A::Item<'a>))>,
    ) -> AnyOutbox {
        let mut desk = Desk::new();
        let mut buckets: Vec<(Vec<Lane<'a>>, Vec<A::Item<'a>>)> =
            self.forest.trees.iter().map(|_| Default::default()).collect();
        for (id, (mind, mut agent)) in agents {
            if let Some(next) = mind.next {
                self.halt(id, mind, &mut agent, &mut desk);
                *mind = self.forest.mind(next);
            }
            let tree = mind.tree();
            let (lanes, agents) = &mut buckets[usize::from(tree.0)];
            lanes.push(Lane { id, memory: &mut mind.memory, board: &mut mind.board });
            agents.push(agent);
            if lanes.len() == LANES {
                self.run(self.forest.get(tree), lanes, agents, &mut desk, Call::Tick);
                lanes.clear();
                agents.clear();
            }
        }
        for (tree, (lanes, agents)) in
            self.forest.trees.iter().zip(&mut buckets).filter(|(_, (lanes, _))| !lanes.is_empty())
        {
            self.run(tree, lanes, agents, &mut desk, Call::Tick);
        }
        desk.outbox
    }
}

fn think<A: Fetch + 'static, P: Param + 'static>(
    mut agents: Query<'_, (&'static mut Mind, A)>,
    (forest, leaves, now): (Asset<'_, Forest>, Asset<'_, Leaves<A, P>>, Now),
    world: Generic<'_, P>,
    mut emit: EmitAny<'_>,
) where
    for<'a> P::Item<'a>: Sync,
{
    let stage = Stage { forest: &forest, leaves: &leaves, world: &world.0, now: *now };
    (&mut emit).deliver(map_chunks(&mut agents, |chunk| stage.tick(chunk.into_rows())));
}

fn halt_leaving<A: Fetch + 'static, P: Param + 'static>(
    leaving: Leaving<'_>,
    mut agents: Query<'_, (&'static mut Mind, A)>,
    (forest, leaves, now): (Asset<'_, Forest>, Asset<'_, Leaves<A, P>>, Now),
    world: Generic<'_, P>,
    mut emit: EmitAny<'_>,
) {
    let (stage, mut desk) =
        (Stage { forest: &forest, leaves: &leaves, world: &world.0, now: *now }, Desk::new());
    for id in leaving.iter() {
        if let Some((mind, mut agent)) = agents.get_mut(id) {
            stage.halt(id, mind, &mut agent, &mut desk);
        }
    }
    (&mut emit).deliver(vec![desk.outbox]);
}
