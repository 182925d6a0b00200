//! A game's own controls and decorators.

use std::marker::PhantomData;

use instep_core::{State, observer};

use crate::interpreter::lanes::{Set, Statuses, lanes};
use crate::interpreter::{Board, Call, ControlFn, Interpreter};
use crate::node_memory::{load, memory_of, ports_of, start_of, store};
use crate::tree::{Node, NodeId};
use crate::{MAX_CHILD_TICKS, Ports, Status};

/// The interpreter, for one agent and without its lifetimes.
trait SingleAgent {
    fn tick(&mut self, parent: &Node, child: NodeId, lane: usize) -> Status;
    fn reset(&mut self, child: NodeId, lane: usize);
    fn is_running(&self, child: NodeId, lane: usize) -> bool;
    fn board<'s>(&'s mut self, node: &'s Node, lane: usize) -> Board<'s>;
}

impl SingleAgent for Interpreter<'_> {
    fn tick(&mut self, parent: &Node, child: NodeId, lane: usize) -> Status {
        if self.child_ticks[lane] == MAX_CHILD_TICKS {
            parent.fault(
                self.batch.id(lane),
                &format!("children were ticked {MAX_CHILD_TICKS} times in one tick"),
            );
        }
        self.child_ticks[lane] += 1;
        Interpreter::tick(self, child, 1 << lane).status()
    }

    fn reset(&mut self, child: NodeId, lane: usize) {
        Interpreter::reset(self, child, 1 << lane);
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
/// It cannot see the agent's components, so it works in any game. When it returns anything but [`Status::Running`], or is
/// halted, its running children are halted.
#[doc(alias("ControlNode", "DecoratorNode", "Composite"))]
pub struct Control<'a, M = (), Q = ()> {
    /// The node's memory for this agent. It is part of the state, and lasts until an Interrupter
    /// wipes it. To keep a value for one run only, clear it when [`Board::is_starting`] is true.
    pub memory: M,
    /// The node's ports.
    pub ports: &'a Q,
    node: &'a Node,
    lane: usize,
    interpreter: &'a mut dyn SingleAgent,
}

impl<M, Q> Control<'_, M, Q> {
    /// How many children there are: at least one.
    pub fn children(&self) -> usize {
        self.node.children.len()
    }

    /// Ticks a child.
    pub fn tick(&mut self, child: usize) -> Status {
        let child = self.child(child);
        self.interpreter.tick(self.node, child, self.lane)
    }

    /// Halts a child, if it is running.
    pub fn halt(&mut self, child: usize) {
        let child = self.child(child);
        self.interpreter.reset(child, self.lane);
    }

    /// Whether a child is running.
    pub fn is_running(&self, child: usize) -> bool {
        self.node
            .children
            .get(child)
            .is_some_and(|&child| self.interpreter.is_running(child, self.lane))
    }

    /// The ports' values and the time.
    pub fn board(&mut self) -> Board<'_> {
        self.interpreter.board(self.node, self.lane)
    }

    fn child(&mut self, index: usize) -> NodeId {
        let child = self.node.children.get(index).copied();
        child.unwrap_or_else(|| {
            self.board().fault(&format!("this node needs at least {} children", index + 1))
        })
    }
}

pub(crate) struct Custom<T, M, Q> {
    pub(crate) tick: T,
    pub(crate) listed: observer::Leaf,
    pub(crate) types: PhantomData<fn(M, Q)>,
}

impl<M: State, Q: Ports, T: Fn(&mut Control<'_, M, Q>) -> Status + Send + Sync> ControlFn
    for Custom<T, M, Q>
{
    fn call(&self, interpreter: &mut Interpreter<'_>, node: &Node, set: Set) -> Statuses {
        let (ports, start, mut outcome) =
            (ports_of::<Q>(node), start_of(interpreter.batch.tree, node), Statuses::default());
        for lane in lanes(set) {
            let memory = load(memory_of::<M>(interpreter.batch.memory(lane), start));
            let mut control = Control { memory, ports, node, lane, interpreter };
            outcome |= Statuses::of((self.tick)(&mut control), 1 << lane);
            let Control { memory, .. } = control;
            store(&memory, memory_of::<M>(interpreter.batch.memory(lane), start));
            if interpreter.batch.meter.is_on() {
                let call = (&self.listed, node, Call::Tick);
                interpreter.batch.show_call(call, 1 << lane, outcome, &|_, _| {});
            }
        }
        outcome
    }
}
