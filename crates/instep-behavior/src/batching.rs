//! Forms batches from the agents' columns, and runs them.

use std::ops::Range;

use instep_core::engine::Generic;
use instep_core::observer::Act;
use instep_core::{
    AnyOutbox, Asset, Component, EmitAny, Emitters, Fetch, Id, Meter, MeterBatch, Now, Param, Tick,
};

use crate::interpreter::batch::{Batch, DENSE_ROWS};
use crate::interpreter::blackboard::Clock;
use crate::interpreter::lanes::{LANES, Set, Statuses};
use crate::interpreter::{Call, Interpreter};
use crate::nodes::NodeFunctions;
use crate::tree::{Kind, Node};
use crate::{Forest, Mind, Status, Traced, TreeId};

/// How many of the next batch's rows are prefetched before each leaf. A processor can wait for only
/// a few cache lines at once, so prefetching more would stall it.
const PREFETCHED_ROWS: usize = 8;

/// What a tree returned, for [`Rehearsal`](crate::Rehearsal)s.
#[instep_core::event("instep.tree_ticked", unlisted)]
pub(crate) struct Ticked {
    pub(crate) agent: Id,
    pub(crate) status: Status,
}

/// The system parameters that a [`Dispatcher`] is made from.
pub(crate) type Shared<'w, A, P> =
    (Asset<'w, Forest>, Asset<'w, NodeFunctions<A, P>>, Now, Meter, Generic<'w, P>);

/// All that running a batch needs beside its agents.
pub(crate) struct Dispatcher<'s, 'w, A, P: Param> {
    pub(crate) forest: &'s Forest,
    functions: &'s NodeFunctions<A, P>,
    world: &'s P::Item<'w>,
    now: Tick,
    meter: &'s Meter,
    traced: Option<Id>,
}

/// Agents that are adjacent in storage. Leaves work on them where they lie.
pub(crate) struct Columns<'a, A: Fetch> {
    pub(crate) ids: &'a [Id],
    pub(crate) minds: &'a mut [Mind],
    pub(crate) agents: A::Rows<'a>,
}

impl<A: Fetch> Columns<'_, A> {
    #[inline(always)]
    fn window(&mut self, rows: Range<usize>) -> Columns<'_, A> {
        Columns {
            ids: &self.ids[rows.clone()],
            minds: &mut self.minds[rows.clone()],
            agents: A::window(&mut self.agents, rows),
        }
    }
}

/// One thread's room for masks and messages.
pub(crate) struct Scratch {
    masks: Vec<Set>,
    work: MeterBatch,
    pub(crate) outbox: AnyOutbox,
}

/// The rows that wait for a batch of one tree.
#[derive(Clone)]
struct Bucket {
    rows: [u32; LANES],
    count: usize,
}

impl<'s, 'w, A: Fetch + 'static, P: Param + 'static> Dispatcher<'s, 'w, A, P> {
    pub(crate) fn new(
        (forest, functions, now, meter, world): &'s Shared<'w, A, P>,
        traced: Option<Id>,
    ) -> Self {
        Dispatcher { forest, functions, world: &world.0, now: **now, meter, traced }
    }

    pub(crate) fn scratch(&self) -> Scratch {
        let outbox = <&mut EmitAny<'_>>::outbox(self.meter);
        Scratch { masks: Vec::new(), work: self.meter.batch(), outbox }
    }

    /// Runs the agents in the first `count` of `rows`, who share a tree.
    fn run(
        &self,
        Columns { ids, minds, mut agents }: Columns<'_, A>,
        (rows, count): (&[u32; LANES], usize),
        scratch: &mut Scratch,
        call: Call,
    ) {
        let first = &minds[rows[0] as usize];
        let (tree, is_inline) = (self.forest.get(first.tree()), first.is_inline());
        scratch.masks.resize(scratch.masks.len().max(tree.masks()), 0);
        let clock = Clock { now: self.now, rate: self.forest.tick_rate };
        let (masks, outbox) = (&mut scratch.masks[..], &mut scratch.outbox);
        let meter = self.meter;
        let mut batch =
            Batch { tree, ids, minds, rows, count, is_inline, masks, outbox, clock, meter };
        let mut next = (LANES..if batch.minds.len() == LANES { 2 * LANES } else { 0 })
            .step_by(PREFETCHED_ROWS);
        let prefetch = |row, minds: &[Mind], agents: &A::Rows<'_>| {
            <&Mind>::prefetch_run(&minds, row, PREFETCHED_ROWS);
            A::prefetch_run(agents, row, PREFETCHED_ROWS);
        };
        next.next().into_iter().for_each(|row| prefetch(row, batch.minds, &agents));
        let mut call_leaf = |batch: &mut Batch<'_>, node: &Node, call: Call, set: Set| {
            let Kind::Leaf { function, .. } = node.kind else { return Statuses::default() };
            next.next().into_iter().for_each(|row| prefetch(row, batch.minds, &agents));
            let NodeFunctions { leaves, listed, .. } = self.functions;
            if !meter.is_on() {
                return leaves[function].call(&mut agents, self.world, batch, node, call, set);
            }
            meter.note(Act::Leaf(&listed[function]));
            let outcome = leaves[function].call(&mut agents, self.world, batch, node, call, set);
            let call = (&listed[function], node, call);
            batch.show_call(call, set, outcome, &|row, to| A::show(&agents, row, to));
            outcome
        };
        batch.load_flags();
        let mut interpreter = Interpreter::new(batch, &mut call_leaf, &self.functions.controls);
        if meter.is_on() {
            interpreter.work = Some(&mut scratch.work);
            interpreter.charge_agents();
        }
        run_root(&mut interpreter, call, self.traced, self.functions.reports_status);
        interpreter.batch.store_flags();
        next.for_each(|row| prefetch(row, minds, &agents));
    }

    /// Whether an agent's tree is one of this row's.
    #[inline(always)]
    pub(crate) fn owns(&self, mind: &Mind) -> bool {
        self.functions.owns(mind)
    }

    /// Halts the running leaves of the one agent in these columns, if its tree is of this row.
    #[cold]
    pub(crate) fn halt(&self, agent: Columns<'_, A>, scratch: &mut Scratch) {
        if self.owns(&agent.minds[0]) {
            self.run(agent, (&DENSE_ROWS, 1), scratch, Call::Halt);
        }
    }

    /// Gives a halted agent the tree that it switches to.
    pub(crate) fn restart(&self, mind: &mut Mind, tree: TreeId) {
        *mind = self.forest.mind(tree);
        self.meter.allocate(mind.encoded_len());
    }

    /// Runs agents 64 at a time. Neighbours that share a tree, as most do, are a batch as they
    /// lie. Others are sorted into a bucket for each tree, which runs when it is full.
    pub(crate) fn tick(&self, mut all: Columns<'_, A>) -> AnyOutbox {
        let (mut scratch, mut buckets, total) = (self.scratch(), Vec::new(), all.ids.len());
        for rows in (0..total).step_by(LANES).map(|start| start..total.min(start + LANES)) {
            if share_a_tree(&all.minds[rows.clone()]) {
                if !self.owns(&all.minds[rows.start]) {
                    continue;
                }
                self.run(
                    all.window(rows.clone()),
                    (&DENSE_ROWS, rows.len()),
                    &mut scratch,
                    Call::Tick,
                );
                continue;
            }
            buckets.resize(self.forest.trees.len(), Bucket { rows: [0; LANES], count: 0 });
            for row in rows {
                if let Some(next) = all.minds[row].next {
                    self.halt(all.window(row..row + 1), &mut scratch);
                    self.restart(&mut all.minds[row], next);
                }
                if !self.owns(&all.minds[row]) {
                    continue;
                }
                A::prefetch(&all.agents, row + LANES);
                let bucket = &mut buckets[usize::from(all.minds[row].tree().0)];
                bucket.rows[bucket.count] = row as u32;
                bucket.count += 1;
                if bucket.count == LANES {
                    self.run(all.window(0..total), (&bucket.rows, LANES), &mut scratch, Call::Tick);
                    bucket.count = 0;
                }
            }
        }
        for Bucket { rows, count } in buckets.iter().filter(|bucket| bucket.count > 0) {
            self.run(all.window(0..total), (rows, *count), &mut scratch, Call::Tick);
        }
        scratch.outbox
    }
}

/// Whether all run one tree, and will go on doing so.
fn share_a_tree(minds: &[Mind]) -> bool {
    let tree = minds[0].tree();
    let is_settled = |mind: &Mind| mind.tree() == tree && mind.next.is_none();
    // With the length known, it unrolls.
    match minds.as_array::<LANES>() {
        Some(minds) => minds.as_chunks::<8>().0.iter().all(|eight| eight.iter().all(is_settled)),
        None => minds.iter().all(is_settled),
    }
}

fn run_root(interpreter: &mut Interpreter<'_>, call: Call, traced: Option<Id>, reports: bool) {
    let (tree, all, count) =
        (interpreter.batch.tree, interpreter.batch.all(), interpreter.batch.count);
    let root = &tree.nodes[tree.root().0];
    let traced = traced.and_then(|id| (0..count).find(|&lane| interpreter.batch.id(lane) == id));
    interpreter.traced = traced.map_or(0, |lane| 1 << lane);
    if call == Call::Halt {
        interpreter.halt_all(tree.root(), all);
    } else {
        let outcome = interpreter.tick(tree.root(), all);
        for lane in (0..count).take_while(|_| reports) {
            let mut board = interpreter.batch.open(root, lane);
            board.emit(Ticked { agent: board.id(), status: outcome.only(1 << lane).status() });
        }
    }
    if let Some(lane) = traced {
        let visits = std::mem::take(&mut interpreter.tracer.visits);
        interpreter.batch.open(root, lane).emit(Traced { tree: tree.name.to_string(), visits });
    }
}
