//! Behaviour trees: BehaviorTree.CPP's files and semantics, with all their memory in the state.
//!
//! Use it through the `instep` crate. `docs/trees.md` is the manual.
//!
//! Each file uses only those before it in this table.
//!
//! | Layer | Files |
//! |---|---|
//! | Values | `limits`, `variable`, `costs`, `status`, `node_class`, `port`, `script` |
//! | A compiled tree, and one agent's state in it | `tree`, `tree_state`, `node_memory`, `trace` |
//! | Running a tree | `interpreter`, `leaf`, `control` |
//! | Node types | `builtin`, `catalog`, `nodes` |
//! | From XML to a compiled tree | `rules`, `v1`, `load`, `compile` |
//! | Tools | `tree_builder`, `outline`, `palette`, `check` |
//! | Trees in a match | `loaded_trees`, `batching`, `systems`, `form`, `scene`, `module`, `test_harness` |

mod batching;
mod builtin;
mod catalog;
mod check;
mod compile;
mod control;
mod costs;
mod form;
mod interpreter;
mod leaf;
mod limits;
mod load;
mod loaded_trees;
mod module;
mod node_class;
mod node_memory;
mod nodes;
mod outline;
mod palette;
mod port;
mod rules;
mod scene;
mod script;
mod status;
mod systems;
mod test_harness;
mod trace;
mod tree;
mod tree_builder;
mod tree_state;
mod v1;
mod variable;

pub use catalog::Catalog;
pub use check::Checked;
pub use compile::Unknown;
pub use control::Control;
pub use interpreter::Board;
pub use leaf::Leaf;
pub use limits::*;
pub use load::with_includes;
pub use loaded_trees::Forest;
pub use module::Trees;
pub use nodes::Nodes;
pub use outline::Outline;
pub use port::{In, InOut, Out, Ports, Readable, Writable};
pub use status::Status;
pub use test_harness::{Rehearsal, RehearsedTick};
pub use trace::{Traced, Visit};
pub use tree::TreeId;
pub use tree_builder::Sketch;
pub use tree_state::Mind;
pub use variable::{PortValue, Variable};

/// What [`ports!`] expands to. It is not part of the API.
#[doc(hidden)]
pub mod __macro {
    pub use crate::port::{Binding, Port, PortInfo};
}
