//! A tree as it is run: expanded, with every name resolved and every byte of memory placed.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use instep_core::engine::Shape;
use instep_core::{Id, RulesVersion, Text};

use crate::port::Slot;
use crate::script::Script;
use crate::{In, InOut, Out, Status, Variable};

/// Identifies one tree of a [`Forest`](crate::Forest).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TreeId(pub(crate) u8);

/// One bit of an agent's memory. In a batch it is a mask, with a bit for each agent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Flag(pub(crate) usize);

impl Flag {
    /// The flag of a node that can never raise it. It takes no memory.
    pub(crate) const NEVER: Flag = Flag(0);

    /// Its byte and bit in one agent's memory.
    fn place(self) -> Option<(usize, u8)> {
        self.0.checked_sub(1).map(|index| (index / 8, 1 << (index % 8)))
    }

    pub(crate) fn is_raised(self, memory: &[u8]) -> bool {
        self.place().is_some_and(|(byte, bit)| memory[byte] & bit != 0)
    }

    pub(crate) fn raise(self, memory: &mut [u8]) {
        self.place().into_iter().for_each(|(byte, bit)| memory[byte] |= bit);
    }
}

/// The offset of a `u32` in an agent's data.
#[derive(Clone, Copy)]
pub(crate) struct Word(pub(crate) usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct NodeId(pub(crate) usize);

/// A blackboard: the tree's own, or that of one SubTree element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ScopeId(pub(crate) usize);

impl ScopeId {
    pub(crate) const ROOT: ScopeId = ScopeId(0);
}

/// Milliseconds that are read on entry, and where the ticks are kept if they can vary.
pub(crate) struct Duration {
    pub(crate) msec: In<u32>,
    pub(crate) held: Option<Word>,
}

/// How a Sequence or a Fallback finds its place again.
pub(crate) enum Cursor {
    /// At the child that is running.
    Running,
    /// At the child with the raised flag, or else the first. It can yield between children.
    Yielding(Vec<Flag>),
    /// The same, and the flags outlast a failure or a halt.
    Lasting(Vec<Flag>),
}

/// `pass` is the result on which a control goes on to its next child.
pub(crate) enum Kind {
    Leaf { function: usize, ports: Box<dyn Any + Send + Sync> },
    Custom { function: usize, ports: Box<dyn Any + Send + Sync> },
    Chain { pass: Status, cursor: Cursor, all_skipped: Flag },
    Reactive { pass: Status },
    SubTree,
    Control(Composite),
    Decorator(Decorator),
    BuiltinLeaf(BuiltinLeaf),
}

/// The built-in leaves.
pub(crate) enum BuiltinLeaf {
    Constant(Status),
    Script(Script),
    ScriptCondition(Script),
    SetBlackboard { value: In<Variable>, target: Target },
    UnsetBlackboard(Target, ScopeId),
    WasEntryUpdated { unseen: Flag },
    Sleep { msec: In<u32>, until: Word },
    Hysteresis { value: In<Variable>, on: In<Variable>, off: In<Variable>, is_on: Flag },
}

/// The less common controls. `done` has each child's flags for a success and for a failure.
pub(crate) enum Composite {
    Parallel { successes: In<i32>, failures: In<i32>, done: Vec<[Flag; 2]> },
    ParallelAll { failures: In<i32>, done: Vec<[Flag; 2]> },
    IfThenElse,
    WhileDoElse,
    TryCatch { catch_on_halt: In<bool>, all_skipped: Flag },
    Switch { variable: In<Variable>, cases: Vec<Case> },
    Interrupter { poll: Duration, due: Word },
}

/// Whether a Switch's variable, which comes first, matches a case.
pub(crate) type CaseTest = Box<dyn Fn(&Variable, &Variable) -> bool + Send + Sync>;

/// One case of a Switch.
pub(crate) struct Case {
    pub(crate) value: In<Variable>,
    pub(crate) matches: CaseTest,
}

pub(crate) enum Decorator {
    /// What a success, a failure and a skip of the child each become.
    Map([Status; 3]),
    Repeat {
        pass: Status,
        limit: In<i32>,
        count: Word,
    },
    RunOnce {
        then_skip: In<bool>,
        done: [Flag; 2],
    },
    Precondition {
        test: Script,
        otherwise: In<Status>,
    },
    BlackboardCheck {
        a: In<Variable>,
        b: In<Variable>,
        equals: fn(&Variable, &Variable) -> bool,
        otherwise: In<Status>,
    },
    Timeout {
        msec: In<u32>,
        until: Word,
    },
    Delay {
        msec: In<u32>,
        until: Word,
    },
    Cooldown {
        time: Duration,
        until: Word,
    },
    MinHold {
        time: Duration,
        since: Word,
        last: Flag,
        confirmed: Flag,
    },
    Loop {
        queue: InOut<String>,
        item: Out<Variable>,
        convert: Convert,
        if_empty: In<Status>,
        taken: Word,
    },
    Updated {
        unseen: Flag,
        otherwise: Status,
    },
}

pub(crate) type Convert = fn(&Variable) -> Option<Variable>;

/// A variable that a node names bare, or whose name another variable holds.
pub(crate) enum Target {
    Known(Slot),
    Named(In<String>, ScopeId),
}

/// The scripts that any node can carry.
#[derive(Default)]
pub(crate) struct Guards {
    /// In the order tested, each with the result that it forces.
    pub(crate) before: Vec<(Script, Status)>,
    pub(crate) as_long_as: Option<Script>,
    pub(crate) on_success: Option<Script>,
    pub(crate) on_failure: Option<Script>,
    pub(crate) after: Option<Script>,
    pub(crate) on_halted: Option<Script>,
}

/// Where a node was written.
pub(crate) struct Source {
    pub(crate) text: Text,
    pub(crate) offset: usize,
    pub(crate) tree: Arc<str>,
    pub(crate) type_name: String,
    /// Its `name` attribute, or else its type.
    pub(crate) name: String,
    pub(crate) settings: Box<str>,
}

pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) children: Vec<NodeId>,
    pub(crate) running: Flag,
    pub(crate) guards: Option<Box<Guards>>,
    /// The flags and bytes that an interruption wipes.
    pub(crate) flags: Range<usize>,
    pub(crate) data: Range<usize>,
    /// What one tick or halt of it costs on the meter, without its children.
    pub(crate) work: u64,
    pub(crate) source: Source,
}

impl Node {
    #[cold]
    pub(crate) fn fault(&self, agent: Id, cause: &str) -> ! {
        let Source { text, offset, tree, type_name, name, .. } = &self.source;
        let name = if name == type_name { String::new() } else { format!(" `{name}`") };
        // The mistake is in the tree, so the panic hook, which would blame the engine, is skipped.
        std::panic::resume_unwind(Box::new(format!(
            "in tree `{tree}`, node {type_name}{name} ({}:{}), agent {agent}: {cause}",
            text.origin(),
            text.line_of(*offset)
        )))
    }
}

#[derive(Default)]
pub(crate) struct Scope {
    /// Every name that this blackboard's nodes use, aliases included.
    pub(crate) names: BTreeMap<String, Slot>,
    /// The caller, if names that are not local are its.
    pub(crate) autoremap: Option<ScopeId>,
}

/// The variable that a name means in a scope. If there is none, the scope that would own it, and
/// the name that it would have there.
pub(crate) fn look_up<'n>(
    scopes: &[Scope],
    scope: ScopeId,
    name: &'n str,
) -> Result<Slot, (ScopeId, &'n str)> {
    let (mut scope, name) =
        name.strip_prefix('@').map_or((scope, name), |name| (ScopeId::ROOT, name));
    loop {
        let Scope { names, autoremap } = &scopes[scope.0];
        match (names.get(name), autoremap) {
            (Some(&slot), _) => return Ok(slot),
            (None, Some(caller)) if !name.starts_with('_') => scope = *caller,
            (None, _) => return Err((scope, name)),
        }
    }
}

pub(crate) struct SlotInfo {
    pub(crate) name: String,
    pub(crate) owner: ScopeId,
    /// Raised by every write, for the nodes that ask whether there has been one.
    pub(crate) watchers: Vec<Flag>,
    /// Whether a port names it. Upstream such a variable exists, without a value, from the load.
    pub(crate) is_declared: bool,
    pub(crate) convert: Option<Convert>,
}

pub(crate) struct Tree {
    pub(crate) name: Arc<str>,
    pub(crate) rules_version: RulesVersion,
    /// Children come before their parents, so the root is the last.
    pub(crate) nodes: Vec<Node>,
    pub(crate) scopes: Vec<Scope>,
    pub(crate) slots: Vec<SlotInfo>,
    /// An agent's memory is its flags, eight to a byte, and then its data.
    pub(crate) flag_bytes: usize,
    /// Nodes that are running just when a child is, children first. Their flags follow the others
    /// in a batch, and take no memory.
    pub(crate) pass_throughs: Vec<NodeId>,
    pub(crate) fresh_memory: Vec<u8>,
    pub(crate) fresh_board: Box<[Variable]>,
    pub(crate) memory_shape: Shape,
    pub(crate) shape: Shape,
}

impl Tree {
    pub(crate) fn root(&self) -> NodeId {
        NodeId(self.nodes.len() - 1)
    }

    /// How many masks a batch needs.
    pub(crate) fn masks(&self) -> usize {
        1 + 8 * self.flag_bytes + self.pass_throughs.len()
    }

    pub(crate) fn is_running(&self, node: &Node, memory: &[u8]) -> bool {
        if node.running.0 <= 8 * self.flag_bytes {
            return node.running.is_raised(memory);
        }
        node.children.iter().any(|child| self.is_running(&self.nodes[child.0], memory))
    }

    /// The variable that a name means in a scope, if the tree mentions it anywhere.
    pub(crate) fn find(&self, scope: ScopeId, name: &str) -> Option<Slot> {
        look_up(&self.scopes, scope, name).ok()
    }
}
