//! The interpreter. It ticks a node for a set of agents at once, so a control is set algebra
//! and a leaf costs one indirect call for up to 64 agents.
//!
//! An agent's leaves are called in the same order as if it ran alone. Of a node's stored status
//! only "running" is kept: no parent ticks a completed child again without resetting it first.

pub(crate) mod batch;
pub(crate) mod blackboard;
pub(crate) mod controls;
mod decorators;
pub(crate) mod lanes;
pub(crate) mod leaves;
mod observed;
mod script;

pub use blackboard::Board;

use std::sync::Arc;

use batch::Batch;
use instep_core::MeterBatch;
use lanes::{LANES, Set, Statuses, lanes};

use crate::costs;
use crate::script::Script;
use crate::trace::Tracer;
use crate::tree::{Composite, Cursor, Decorator, Flag, Kind, Node, NodeId, Word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Call {
    Tick,
    Halt,
}

/// Calls one of the game's leaves. It hides the types of the agents and the world.
pub(crate) type CallLeaf<'r> = dyn FnMut(&mut Batch<'_>, &Node, Call, Set) -> Statuses + 'r;

/// A control, with its memory and ports erased.
pub(crate) trait ControlFn: Send + Sync {
    fn call(&self, interpreter: &mut Interpreter<'_>, node: &Node, set: Set) -> Statuses;
}

pub(crate) struct Interpreter<'b> {
    pub(crate) batch: Batch<'b>,
    call_leaf: &'b mut CallLeaf<'b>,
    controls: &'b [Arc<dyn ControlFn>],
    /// How often the game's own controls have ticked a child, for each agent.
    pub(crate) child_ticks: [u16; LANES],
    /// The agent whose visits go in the tracer, if it is in this batch.
    pub(crate) traced: Set,
    pub(crate) tracer: Tracer,
    /// Where work is counted, if the match has limits.
    pub(crate) work: Option<&'b mut MeterBatch>,
}

impl<'b> Interpreter<'b> {
    pub(crate) fn new(
        batch: Batch<'b>,
        call_leaf: &'b mut CallLeaf<'b>,
        controls: &'b [Arc<dyn ControlFn>],
    ) -> Interpreter<'b> {
        Interpreter {
            batch,
            call_leaf,
            controls,
            child_ticks: [0; LANES],
            traced: 0,
            tracer: Tracer::default(),
            work: None,
        }
    }

    /// Counts what the batch's agents cost whichever nodes run: their flags and their variables.
    pub(crate) fn charge_agents(&mut self) {
        let Batch { tree, count, meter, .. } = self.batch;
        let work = costs::of_steps(tree.masks()) + costs::of_steps(tree.slots.len());
        self.charge(work, self.batch.all());
        if !tree.slots.is_empty() {
            meter.allocate((count * tree.slots.len()) as u64 * costs::VARIABLE_BYTES);
        }
    }

    #[inline(always)]
    fn charge(&mut self, each: u64, set: Set) {
        #[inline(never)]
        fn add(work: &mut MeterBatch, each: u64, set: Set) {
            work.charge(each * u64::from(set.count_ones()));
        }
        if let Some(work) = &mut self.work {
            add(work, each, set);
        }
    }

    #[inline(always)]
    fn node(&self, id: NodeId) -> &'b Node {
        &self.batch.tree.nodes[id.0]
    }

    #[inline(always)]
    pub(crate) fn running(&self, id: NodeId) -> Set {
        self.batch.get(self.node(id).running)
    }

    // Unoptimised, each inlined copy would enlarge the frames that recurse.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn tick(&mut self, id: NodeId, set: Set) -> Statuses {
        if set == 0 { Statuses::default() } else { self.tick_node(self.node(id), set) }
    }

    #[inline(never)]
    fn tick_guarded(&mut self, node: &'b Node, set: Set) -> Statuses {
        let Some(guards) = &node.guards else { return Statuses::default() };
        let (mut outcome, mut left) = (Statuses::default(), set);
        for (test, status) in &guards.before {
            let forced = self.holding(node, test, left & !self.batch.get(node.running));
            outcome |= Statuses::of(*status, forced);
            left &= !forced;
        }
        if let Some(test) = &guards.as_long_as {
            let holding = self.holding(node, test, left);
            self.halt(node, left & !holding & self.batch.get(node.running));
            left = holding;
        }
        if left != 0 {
            outcome |= self.own_logic(node, left);
        }
        self.run_script(node, guards.on_success.as_ref(), outcome.success);
        self.run_script(node, guards.on_failure.as_ref(), outcome.failure);
        self.run_script(node, guards.after.as_ref(), outcome.completed());
        outcome
    }

    fn holding(&mut self, node: &Node, test: &Script, set: Set) -> Set {
        self.batch.select(node, set, |board| test.holds(board))
    }

    fn run_script(&mut self, node: &Node, script: Option<&Script>, set: Set) {
        if let Some(script) = script {
            lanes(set).for_each(|lane| drop(script.run(&mut self.batch.open(node, lane))));
        }
    }

    /// A leaf is called from within its parent's loop, where the call is easier to predict.
    #[inline(always)]
    fn tick_node(&mut self, node: &'b Node, set: Set) -> Statuses {
        self.charge(node.work, set);
        let outcome = match node.kind {
            _ if set & self.traced != 0 => self.tick_traced(node, set),
            _ if node.guards.is_some() => self.tick_guarded(node, set),
            Kind::Leaf { .. } => (self.call_leaf)(&mut self.batch, node, Call::Tick, set),
            _ => self.own_logic(node, set),
        };
        self.batch.put(node.running, set, outcome.running);
        outcome
    }

    #[cold]
    fn tick_traced(&mut self, node: &'b Node, set: Set) -> Statuses {
        let place = self.tracer.enter(node);
        let outcome = if node.guards.is_some() {
            self.tick_guarded(node, set)
        } else {
            self.own_logic(node, set)
        };
        self.tracer.leave(place, Some(outcome.only(self.traced).status()));
        outcome
    }

    fn own_logic(&mut self, node: &'b Node, set: Set) -> Statuses {
        match &node.kind {
            Kind::Leaf { .. } => (self.call_leaf)(&mut self.batch, node, Call::Tick, set),
            Kind::Chain { pass, cursor, all_skipped } => {
                self.chain(node, &node.children, *pass, cursor, *all_skipped, set)
            }
            Kind::Reactive { pass } => self.reactive(node, *pass, set),
            Kind::SubTree => self.tick(node.children[0], set),
            Kind::Custom { function, .. } => {
                let outcome = self.controls[*function].call(self, node, set);
                self.reset_children(node, set & !outcome.running);
                outcome
            }
            Kind::Control(control) => self.control(node, control, set),
            Kind::Decorator(decorator) => self.decorator(node, decorator, set),
            Kind::BuiltinLeaf(leaf) => self.builtin_leaf(node, leaf, set),
        }
    }

    /// Halts a node for those of `set` for whom it is running.
    #[inline(always)]
    pub(crate) fn reset(&mut self, id: NodeId, set: Set) {
        let running = set & self.running(id);
        if running != 0 {
            self.halt(self.node(id), running);
        }
    }

    fn reset_children(&mut self, node: &Node, set: Set) {
        node.children.iter().for_each(|&child| self.reset(child, set));
    }

    fn halt(&mut self, node: &'b Node, set: Set) {
        if set == 0 {
            return;
        }
        self.charge(node.work, set);
        let visit = (set & self.traced != 0).then(|| self.tracer.enter(node));
        match &node.kind {
            Kind::Leaf { .. } => _ = (self.call_leaf)(&mut self.batch, node, Call::Halt, set),
            Kind::Chain { cursor: Cursor::Lasting(_), all_skipped, .. } => {
                self.batch.put(*all_skipped, set, 0)
            }
            Kind::Custom { .. }
            | Kind::Decorator(
                Decorator::RunOnce { .. } | Decorator::MinHold { .. } | Decorator::Cooldown { .. },
            ) => {}
            Kind::Control(Composite::TryCatch { catch_on_halt, .. }) => {
                self.catch_on_halt(node, catch_on_halt, set);
                self.clear_memory(node, set);
            }
            _ => self.clear_memory(node, set),
        }
        self.reset_children(node, set);
        self.batch.put(node.running, set, 0);
        self.run_script(
            node,
            node.guards.as_ref().and_then(|guards| guards.on_halted.as_ref()),
            set,
        );
        visit.into_iter().for_each(|place| self.tracer.leave(place, None));
    }

    fn clear_memory(&mut self, node: &Node, set: Set) {
        node.flags.clone().for_each(|flag| self.batch.put(Flag(flag), set, 0));
        self.batch.clear_data(node, set);
    }

    /// Halts everything from a node down. A reset can miss some: a Repeat whose limit falls
    /// below its count ends, and leaves its child running.
    pub(crate) fn halt_all(&mut self, id: NodeId, set: Set) {
        self.charge(1, set);
        self.reset(id, set);
        self.node(id).children.iter().for_each(|&child| self.halt_all(child, set));
    }

    /// Forgets what even a halt keeps, down to the SubTrees.
    fn wipe(&mut self, id: NodeId, set: Set) {
        let node = self.node(id);
        if !matches!(node.kind, Kind::SubTree) {
            self.charge(node.work, set);
            self.clear_memory(node, set);
            node.children.iter().for_each(|&child| self.wipe(child, set));
        }
    }

    /// Notes in `until` the tick at which a duration that starts now is over.
    fn start_timer(
        &mut self,
        node: &Node,
        set: Set,
        until: Word,
        ticks: impl Fn(&Board<'_>) -> u32,
    ) {
        for lane in lanes(set) {
            let end = self.batch.clock.now + ticks(&self.batch.open(node, lane));
            self.batch.set_word(until, lane, end.get());
        }
    }

    /// Ends a node's timers and counters for those to whom it does not return "running".
    fn settle(&mut self, node: &Node, set: Set, outcome: Statuses) -> Statuses {
        self.clear_memory(node, set & !outcome.running);
        outcome
    }

    fn starting(&self, node: &Node, set: Set) -> Set {
        set & !self.batch.get(node.running)
    }

    /// Faults if any agent is in `set`.
    fn forbid(&self, node: &Node, set: Set, cause: &str) {
        if let Some(agent) = lanes(set).map(|lane| self.batch.id(lane)).min() {
            node.fault(agent, cause);
        }
    }
}
