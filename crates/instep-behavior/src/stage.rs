//! Forms batches from the agents' columns, and runs them.

use std::ops::Range;
use std::sync::Arc;

use instep_core::engine::{Identity, Stored};
use instep_core::{AnyOutbox, EmitAny, Emitters, Fetch, Id, Param, Tick};

use crate::leaf::LeafFn;
use crate::run::batch::{Batch, Clock, IN_TURN, LANES, Outcome, Set};
use crate::run::{Call, Runner};
use crate::tree::{Kind, Node};
use crate::{Forest, Mind, Status, Traced};

/// How many of the next batch's rows are asked for before each leaf. A processor can wait for only
/// a few cache lines at once, so asking for more would stall it.
const ROWS_ASKED_FOR: usize = 8;

/// What a tree returned, for [`Rehearsal`](crate::Rehearsal)s.
#[instep_core::event("instep.tree_ticked")]
pub(crate) struct Ticked {
    pub(crate) agent: Id,
    pub(crate) status: Status,
}

pub(crate) struct Leaves<A, P> {
    pub(crate) functions: Vec<Arc<dyn LeafFn<A, P>>>,
    pub(crate) reports: bool,
}

/// All that running a batch needs beside its agents.
pub(crate) struct Stage<'s, 'w, A, P: Param> {
    pub(crate) forest: &'s Forest,
    pub(crate) leaves: &'s Leaves<A, P>,
    pub(crate) world: &'s P::Item<'w>,
    pub(crate) now: Tick,
    pub(crate) traced: Option<Id>,
}

/// Agents that are adjacent in storage. Leaves work on them where they lie.
pub(crate) struct Columns<'a, A: Fetch> {
    pub(crate) ids: &'a [Identity],
    pub(crate) minds: &'a mut [Stored<Mind>],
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
pub(crate) struct Desk {
    masks: Vec<Set>,
    pub(crate) outbox: AnyOutbox,
}

impl Desk {
    pub(crate) fn new() -> Desk {
        Desk { masks: Vec::new(), outbox: <&mut EmitAny<'_>>::outbox() }
    }
}

/// The rows that wait for a batch of one tree.
#[derive(Clone)]
struct Bucket {
    rows: [u32; LANES],
    count: usize,
}

impl<A: Fetch, P: Param> Stage<'_, '_, A, P> {
    /// Runs the agents in the first `count` of `rows`, who share a tree.
    fn run(
        &self,
        Columns { ids, minds, mut agents }: Columns<'_, A>,
        (rows, count): (&[u32; LANES], usize),
        desk: &mut Desk,
        call: Call,
    ) {
        let first = &minds[rows[0] as usize].0;
        let (tree, is_inline) = (self.forest.get(first.tree()), first.is_inline());
        desk.masks.resize(desk.masks.len().max(tree.masks()), 0);
        let clock = Clock { now: self.now, rate: self.forest.tick_rate };
        let (masks, outbox) = (&mut desk.masks[..], &mut desk.outbox);
        let mut batch = Batch { tree, ids, minds, rows, count, is_inline, masks, outbox, clock };
        let mut next =
            (LANES..if batch.minds.len() == LANES { 2 * LANES } else { 0 }).step_by(ROWS_ASKED_FOR);
        let ask_for = |row, minds: &[Stored<Mind>], agents: &A::Rows<'_>| {
            <&Mind>::prefetch_run(&minds, row, ROWS_ASKED_FOR);
            A::prefetch_run(agents, row, ROWS_ASKED_FOR);
        };
        next.next().into_iter().for_each(|row| ask_for(row, batch.minds, &agents));
        let mut call_leaf = |batch: &mut Batch<'_>, node: &Node, call: Call, set: Set| {
            let Kind::Leaf { function, .. } = node.kind else { return Outcome::default() };
            next.next().into_iter().for_each(|row| ask_for(row, batch.minds, &agents));
            self.leaves.functions[function].call(&mut agents, self.world, batch, node, call, set)
        };
        batch.load_flags();
        let mut runner = Runner::new(batch, &mut call_leaf);
        run_root(&mut runner, call, self.traced, self.leaves.reports);
        runner.batch.store_flags();
        next.for_each(|row| ask_for(row, minds, &agents));
    }

    /// Halts the running leaves of the one agent in these columns.
    #[cold]
    pub(crate) fn halt(&self, agent: Columns<'_, A>, desk: &mut Desk) {
        self.run(agent, (&IN_TURN, 1), desk, Call::Halt);
    }

    /// Runs agents 64 at a time. Neighbours that share a tree, as most do, are a batch as they
    /// lie. Others are sorted into a bucket for each tree, which runs when it is full.
    pub(crate) fn tick(&self, mut all: Columns<'_, A>) -> AnyOutbox {
        let (mut desk, mut buckets, total) = (Desk::new(), Vec::new(), all.ids.len());
        for rows in (0..total).step_by(LANES).map(|start| start..total.min(start + LANES)) {
            if share_a_tree(&all.minds[rows.clone()]) {
                self.run(all.window(rows.clone()), (&IN_TURN, rows.len()), &mut desk, Call::Tick);
                continue;
            }
            buckets.resize(self.forest.trees.len(), Bucket { rows: [0; LANES], count: 0 });
            for row in rows {
                if let Some(next) = all.minds[row].0.next {
                    self.halt(all.window(row..row + 1), &mut desk);
                    all.minds[row].0 = self.forest.mind(next);
                }
                A::prefetch(&all.agents, row + LANES);
                let bucket = &mut buckets[usize::from(all.minds[row].0.tree().0)];
                bucket.rows[bucket.count] = row as u32;
                bucket.count += 1;
                if bucket.count == LANES {
                    self.run(all.window(0..total), (&bucket.rows, LANES), &mut desk, Call::Tick);
                    bucket.count = 0;
                }
            }
        }
        for Bucket { rows, count } in buckets.iter().filter(|bucket| bucket.count > 0) {
            self.run(all.window(0..total), (rows, *count), &mut desk, Call::Tick);
        }
        desk.outbox
    }
}

/// Whether all run one tree, and will go on doing so.
fn share_a_tree(minds: &[Stored<Mind>]) -> bool {
    let tree = minds[0].0.tree();
    let is_settled = |Stored(mind): &Stored<Mind>| mind.tree() == tree && mind.next.is_none();
    // With the length known, it unrolls.
    match minds.as_array::<LANES>() {
        Some(minds) => minds.as_chunks::<8>().0.iter().all(|eight| eight.iter().all(is_settled)),
        None => minds.iter().all(is_settled),
    }
}

fn run_root(runner: &mut Runner<'_>, call: Call, traced: Option<Id>, reports: bool) {
    let (tree, all, count) = (runner.batch.tree, runner.batch.all(), runner.batch.count);
    let root = &tree.nodes[tree.root().0];
    let traced = traced.and_then(|id| (0..count).find(|&lane| runner.batch.id(lane) == id));
    runner.traced = traced.map_or(0, |lane| 1 << lane);
    if call == Call::Halt {
        runner.halt_all(tree.root(), all);
    } else {
        let outcome = runner.tick(tree.root(), all);
        for lane in (0..count).take_while(|_| reports) {
            let mut board = runner.batch.open(root, lane);
            board.emit(Ticked { agent: board.id(), status: outcome.only(1 << lane).status() });
        }
    }
    if let Some(lane) = traced {
        let visits = std::mem::take(&mut runner.trail.visits);
        runner.batch.open(root, lane).emit(Traced { tree: tree.name.to_string(), visits });
    }
}
