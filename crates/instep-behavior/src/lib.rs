//! Behaviour trees: BehaviorTree.CPP's files and semantics, with all their memory in the state.
//!
//! Use it through the `instep` crate. `docs/trees.md` is the manual.

mod builtin;
mod compile;
mod control;
mod forest;
mod leaf;
mod limits;
mod load;
mod mind;
mod module;
mod nodes;
mod outline;
mod port;
mod rehearsal;
mod run;
mod scene;
mod script;
mod sketch;
mod stage;
mod trace;
mod tree;
mod variable;

pub use compile::{Checked, Unknown};
pub use control::Control;
pub use forest::{Forest, TreeId};
pub use leaf::{Leaf, Status};
pub use limits::*;
pub use load::with_includes;
pub use mind::Mind;
pub use module::Trees;
pub use nodes::{Catalog, Nodes};
pub use outline::Outline;
pub use port::{In, InOut, Out, Ports, Readable, Writable};
pub use rehearsal::{Rehearsal, RehearsedTick};
pub use run::Board;
pub use sketch::Sketch;
pub use trace::{Traced, Visit};
pub use variable::{PortValue, Variable};

/// What [`ports!`] names. It is no API.
#[doc(hidden)]
pub mod __macro {
    pub use crate::port::{Binding, Port, PortInfo};
}
