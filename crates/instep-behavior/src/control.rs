//! A game's own controls and decorators.

use std::marker::PhantomData;

use instep_core::State;

use crate::leaf::{load, memory_of, ports_of, start_of, store};
use crate::run::batch::{Outcome, Set, lanes};
use crate::run::{Board, Runner};
use crate::tree::{Node, NodeId};
use crate::{MAX_CHILD_TICKS, Ports, Status};

/// The interpreter, for one agent and without its lifetimes.
trait Solo {
    fn tick(&mut self, parent: &Node, child: NodeId, lane: usize) -> Status;
    fn reset(&mut self, child: NodeId, lane: usize);
    fn is_running(&self, child: NodeId, lane: usize) -> bool;
    fn board<'s>(&'s mut self, node: &'s Node, lane: usize) -> Board<'s>;
}

impl Solo for Runner<'_> {
    fn tick(&mut self, parent: &Node, child: NodeId, lane: usize) -> Status {
        if self.child_ticks[lane] == MAX_CHILD_TICKS {
            parent.fault(
                self.batch.id(lane),
                &format!("children were ticked {MAX_CHILD_TICKS} times in one tick"),
            );
        }
        self.child_ticks[lane] += 1;
        Runner::tick(self, child, 1 << lane).status()
    }

    fn reset(&mut self, child: NodeId, lane: usize) {
        Runner::reset(self, child, 1 << lane);
    }

    fn is_running(&self, child: NodeId, lane: usize) -> bool {
        self.running(child) >> lane & 1 == 1
    }

    fn board<'s>(&'s mut self, node: &'s Node, lane: usize) -> Board<'s> {
        self.batch.open(node, lane)
    }
}

/// One tick of a game's own control or decorator, with its memory `M` and its ports `Q`.
///
/// It sees no agent, so it fits any game. When it returns anything but [`Status::Running`], or is
/// halted, its running children are halted.
pub struct Control<'a, M = (), Q = ()> {
    /// The node's memory for this agent. It is state, and lasts until an interruption wipes it:
    /// what belongs to one run, clear when [`Board::is_starting`].
    pub memory: M,
    /// The node's ports.
    pub ports: &'a Q,
    node: &'a Node,
    lane: usize,
    runner: &'a mut dyn Solo,
}

impl<M, Q> Control<'_, M, Q> {
    /// How many children there are: at least one.
    pub fn children(&self) -> usize {
        self.node.children.len()
    }

    /// Ticks a child.
    pub fn tick(&mut self, child: usize) -> Status {
        let child = self.child(child);
        self.runner.tick(self.node, child, self.lane)
    }

    /// Halts a child, if it is running.
    pub fn halt(&mut self, child: usize) {
        let child = self.child(child);
        self.runner.reset(child, self.lane);
    }

    /// Whether a child is running.
    pub fn is_running(&self, child: usize) -> bool {
        self.node.children.get(child).is_some_and(|&child| self.runner.is_running(child, self.lane))
    }

    /// The ports' values and the time.
    pub fn board(&mut self) -> Board<'_> {
        self.runner.board(self.node, self.lane)
    }

    fn child(&mut self, index: usize) -> NodeId {
        let child = self.node.children.get(index).copied();
        child.unwrap_or_else(|| {
            self.board().fault(&format!("this node needs at least {} children", index + 1))
        })
    }
}

/// A control, with its memory and ports erased.
pub(crate) trait ControlFn: Send + Sync {
    fn call(&self, runner: &mut Runner<'_>, node: &Node, set: Set) -> Outcome;
}

pub(crate) struct Custom<T, M, Q> {
    pub(crate) tick: T,
    pub(crate) types: PhantomData<fn(M, Q)>,
}

impl<M: State, Q: Ports, T: Fn(&mut Control<'_, M, Q>) -> Status + Send + Sync> ControlFn
    for Custom<T, M, Q>
{
    fn call(&self, runner: &mut Runner<'_>, node: &Node, set: Set) -> Outcome {
        let (ports, start, mut outcome) =
            (ports_of::<Q>(node), start_of(runner.batch.tree, node), Outcome::default());
        for lane in lanes(set) {
            let memory = load(memory_of::<M>(runner.batch.memory(lane), start));
            let mut control = Control { memory, ports, node, lane, runner };
            outcome |= Outcome::of((self.tick)(&mut control), 1 << lane);
            let Control { memory, .. } = control;
            store(&memory, memory_of::<M>(runner.batch.memory(lane), start));
        }
        outcome
    }
}
