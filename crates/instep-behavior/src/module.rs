//! The module: it loads the trees, and runs each agent's in the Think phase.

use std::sync::Arc;

use instep::engine::{Generic, Workers, has_side_effects, map_chunks};
use instep::{
    AnyOutbox, Asset, Builder, EmitAny, Emitters, Error, Fetch, Id, Leaving, Module, Now, Param,
    Phase, Query, RulesVersion, Setup, Text, Tick, Upgrade,
};

use crate::compile::compile;
use crate::leaf::LeafFn;
use crate::load::Library;
use crate::mind::MindCodec;
use crate::run::batch::{Batch, Clock, LANES, Lane, Outcome, Set};
use crate::run::{Call, Runner};
use crate::tree::{Kind, Node, Tree};
use crate::{Forest, Mind, Nodes, Outline, Sketch, Status, Traced, TreeId, Unknown};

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
        let sources = library.trees.iter().map(|tree| Outline::of(tree).to_string()).collect();
        Ok(Forest { trees: trees.into(), sources, main, tick_rate: setup.tick_rate() })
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
        builder.scene(crate::scene::paint);
        let leaves = Leaves {
            functions: self.nodes.leaves.clone(),
            reports: self.nodes.catalog.is_rehearsal,
        };
        builder.component_with(MindCodec(Arc::clone(&forest.trees))).asset(forest).asset(leaves);
        builder.system(Phase::Think, think::<A, P>).before_despawn(halt_leaving::<A, P>);
        builder.before_upgrade(replant::<A, P>);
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
    traced: Option<Id>,
}

type Row<'a, T> = (Id, (&'a mut Mind, T));
type Bucket<'a, A> = (Vec<Lane<'a>>, Vec<<A as Fetch>::Item<'a>>);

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
        desk.masks.resize(desk.masks.len().max(tree.masks()), 0);
        let clock = Clock { now: self.now, rate: self.forest.tick_rate };
        let is_inline = lanes[0].mind.is_inline();
        let mut batch = Batch {
            tree,
            lanes,
            is_inline,
            masks: &mut desk.masks,
            outbox: &mut desk.outbox,
            clock,
        };
        batch.load_flags();
        let mut call_leaf =
            |batch: &mut Batch<'_, '_>, node: &Node, call: Call, set: Set| match node.kind {
                Kind::Leaf { function, .. } => {
                    self.leaves.functions[function].call(agents, self.world, batch, node, call, set)
                }
                _ => Outcome::default(),
            };
        let all = batch.all();
        let traced = self.traced.and_then(|id| batch.lanes.iter().position(|lane| lane.id == id));
        let mut runner = Runner::new(batch, &mut call_leaf);
        runner.traced = traced.map_or(0, |lane| 1 << lane);
        if call == Call::Halt {
            runner.halt_all(tree.root(), all);
        } else {
            let outcome = runner.tick(tree.root(), all);
            for lane in (0..runner.batch.lanes.len()).take_while(|_| self.leaves.reports) {
                let mut board = runner.batch.open(&tree.nodes[tree.root().0], lane).0;
                board.emit(Ticked { agent: board.id(), status: outcome.only(1 << lane).status() });
            }
        }
        if let Some(lane) = traced {
            let visits = std::mem::take(&mut runner.trail.visits);
            let mut board = runner.batch.open(&tree.nodes[tree.root().0], lane).0;
            board.emit(Traced { tree: tree.name.to_string(), visits });
        }
        runner.batch.store_flags();
    }

    #[cold]
    fn halt(&self, id: Id, mind: &mut Mind, agent: &mut A::Item<'_>, desk: &mut Desk) {
        let tree = self.forest.get(mind.tree());
        self.run(tree, &mut [Lane { id, mind }], std::slice::from_mut(agent), desk, Call::Halt);
    }

    /// Runs agents 64 at a time. Neighbours that share a tree, as most do, are a batch as they
    /// come. Others are sorted into a bucket for each tree, which runs when it is full.
    fn tick<'a>(&self, mut rows: impl Iterator<Item = Row<'a, A::Item<'a>>>) -> AnyOutbox {
        let mut desk = Desk::new();
        let mut arrivals: Bucket<'a, A> = (Vec::with_capacity(LANES), Vec::with_capacity(LANES));
        let mut buckets: Vec<Bucket<'a, A>> = Vec::new();
        loop {
            rows = gather(rows, &mut arrivals);
            let Some(tree) = arrivals.0.first().map(|lane| lane.mind.tree()) else { break };
            let is_settled = |lane: &Lane<'_>| lane.mind.tree() == tree && lane.mind.next.is_none();
            if arrivals.0.len() == LANES && arrivals.0.iter().all(is_settled) {
                self.empty(tree.0, &mut arrivals, &mut desk);
                continue;
            }
            buckets.resize_with(self.forest.trees.len(), Default::default);
            for (lane, mut agent) in arrivals.0.drain(..).zip(arrivals.1.drain(..)) {
                if let Some(next) = lane.mind.next {
                    self.halt(lane.id, lane.mind, &mut agent, &mut desk);
                    *lane.mind = self.forest.mind(next);
                }
                let tree = lane.mind.tree().0;
                let bucket = &mut buckets[usize::from(tree)];
                bucket.extend([(lane, agent)]);
                if bucket.0.len() == LANES {
                    self.empty(tree, bucket, &mut desk);
                }
            }
        }
        for (tree, bucket) in
            (0..=u8::MAX).zip(&mut buckets).filter(|(_, bucket)| !bucket.0.is_empty())
        {
            self.empty(tree, bucket, &mut desk);
        }
        desk.outbox
    }

    fn empty(&self, tree: u8, (lanes, agents): &mut Bucket<'_, A>, desk: &mut Desk) {
        self.run(self.forest.get(TreeId(tree)), lanes, agents, desk, Call::Tick);
        lanes.clear();
        agents.clear();
    }
}

/// Puts up to 64 agents in an empty bucket, and gives back the rest.
///
/// Every agent passes through here. The loop calls nothing and owns all that it changes, so that
/// it stays in registers.
#[inline(never)]
fn gather<'a, T, I: Iterator<Item = Row<'a, T>>>(
    rows: I,
    bucket: &mut (Vec<Lane<'a>>, Vec<T>),
) -> I {
    let (mut rows, (mut lanes, mut agents)) = (rows, std::mem::take(bucket));
    assert!(
        lanes.is_empty() && agents.is_empty() && lanes.capacity().min(agents.capacity()) >= LANES
    );
    for _ in 0..LANES {
        let Some((id, (mind, agent))) = rows.next() else { break };
        lanes.push(Lane { id, mind });
        agents.push(agent);
    }
    *bucket = (lanes, agents);
    rows
}

fn think<A: Fetch + 'static, P: Param + 'static>(
    mut agents: Query<'_, (&'static mut Mind, A)>,
    (forest, leaves, now): (Asset<'_, Forest>, Asset<'_, Leaves<A, P>>, Now),
    world: Generic<'_, P>,
    workers: Workers<'_>,
    mut emit: EmitAny<'_>,
) where
    for<'a> P::Item<'a>: Sync,
{
    let stage = Stage {
        forest: &forest,
        leaves: &leaves,
        world: &world.0,
        now: *now,
        traced: workers.traced(),
    };
    (&mut emit).deliver(map_chunks(&mut agents, |chunk| stage.tick(chunk.into_rows())));
}

fn halt_leaving<A: Fetch + 'static, P: Param + 'static>(
    leaving: Leaving<'_>,
    mut agents: Query<'_, (&'static mut Mind, A)>,
    (forest, leaves, now): (Asset<'_, Forest>, Asset<'_, Leaves<A, P>>, Now),
    world: Generic<'_, P>,
    mut emit: EmitAny<'_>,
) {
    let (stage, mut desk) = (
        Stage { forest: &forest, leaves: &leaves, world: &world.0, now: *now, traced: None },
        Desk::new(),
    );
    for id in leaving.iter() {
        if let Some((mind, mut agent)) = agents.get_mut(id) {
            stage.halt(id, mind, &mut agent, &mut desk);
        }
    }
    (&mut emit).deliver(vec![desk.outbox]);
}

/// Moves every Mind to the new rules' forest. One whose tree changed is halted and starts again,
/// with those of its own variables that the new tree mentions.
fn replant<A: Fetch + 'static, P: Param + 'static>(
    upgrade: Upgrade<'_>,
    mut agents: Query<'_, (Id, &'static mut Mind, Option<A>)>,
    (forest, leaves, now): (Asset<'_, Forest>, Asset<'_, Leaves<A, P>>, Now),
    world: Generic<'_, P>,
) {
    let newer: &Forest = upgrade.new_asset().expect("the same game has the same modules");
    let successors = forest.successors(newer);
    let successor = |tree: TreeId| match &successors[usize::from(tree.0)] {
        Ok(found) => *found,
        // The mistake is in the assets, so the panic hook, which would blame the engine, is skipped.
        Err(missing) => {
            std::panic::resume_unwind(Box::new(format!("the save needs a tree, and {missing}")))
        }
    };
    let (stage, mut desk) = (
        Stage { forest: &forest, leaves: &leaves, world: &world.0, now: *now, traced: None },
        Desk::new(),
    );
    for (id, mind, agent) in agents.iter_mut() {
        let ((tree, is_unchanged), next) =
            (successor(mind.tree), mind.next.map(|next| successor(next).0));
        if !is_unchanged {
            agent.into_iter().for_each(|mut agent| stage.halt(id, mind, &mut agent, &mut desk));
            let mut fresh = newer.mind(tree);
            for (name, value) in forest.variables(mind) {
                newer.set_variable(&mut fresh, name, value.clone());
            }
            *mind = fresh;
        }
        (mind.tree, mind.next) = (tree, next);
    }
}
