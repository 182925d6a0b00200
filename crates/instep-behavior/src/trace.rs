//! One agent's choices in one tick, node by node.

use crate::Status;
use crate::tree::Node;

/// What the agent given to [`RunOptions::with_traced`](instep_core::RunOptions::with_traced) did in
/// its tree.
#[doc(alias("TreeTrace", "TreeLogger"))]
#[instep_core::event("instep.traced", unlisted)]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traced {
    /// The tree's `ID`.
    pub tree: String,
    /// The nodes that were ticked or halted, in order, each before those that it called.
    pub visits: Vec<Visit>,
}

/// One call of one node.
#[instep_core::state]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Visit {
    /// How many calls it lies within.
    pub depth: u32,
    /// The node's type.
    pub node: String,
    /// Its `name` attribute, or else its type.
    pub name: String,
    /// Its line in its file.
    pub line: u32,
    /// What it returned; none if it was halted.
    pub status: Option<Status>,
}

/// The visits so far.
#[derive(Default)]
pub(crate) struct Tracer {
    pub(crate) visits: Vec<Visit>,
    depth: u32,
}

impl Tracer {
    /// Gives the visit's place, for [`Tracer::leave`].
    pub(crate) fn enter(&mut self, Node { source, .. }: &Node) -> usize {
        self.visits.push(Visit {
            depth: self.depth,
            node: source.type_name.clone(),
            name: source.name.clone(),
            line: source.text.line_of(source.offset) as u32,
            status: None,
        });
        self.depth += 1;
        self.visits.len() - 1
    }

    pub(crate) fn leave(&mut self, place: usize, status: Option<Status>) {
        self.visits[place].status = status;
        self.depth -= 1;
    }
}
