//! What the hunter is told of a running tick: each access, with its place in the source.
//!
//! An observer rides on the [`Meter`](crate::Meter), so a Sim without one pays no more than the
//! meter's own branch.

use std::fmt::Debug;
use std::panic::{Location, RefUnwindSafe};

use xxhash_rust::xxh3::xxh3_64;

use crate::Id;

/// A place in the source.
pub type Site = &'static Location<'static>;

/// Works out a value's digest, if it is wanted.
pub type Digest<'a> = &'a dyn Fn() -> u64;

/// Is given the key and the digest of each component that a row can write.
pub type ShowRow<'a> = dyn FnMut(&'static str, Digest<'_>) + 'a;

/// Hears of what systems do. It may hold them up, and can change nothing.
pub trait Observer: Debug + Send + Sync + RefUnwindSafe {
    /// Whether it wants [`Act::Row`] and [`Act::Node`], which come for each entity.
    fn is_tracing(&self) -> bool;

    /// The system with this number is called, or has returned.
    fn enter(&self, system: Option<usize>);

    /// The running system does something.
    fn note(&self, site: Site, act: Act<'_>);
}

/// One thing that a system does.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Act<'a> {
    /// It reads, or works.
    Read,
    /// It begins to write all of a query's rows, in `Id` order or on the fast path.
    Query { is_fast: bool },
    /// A component in one of those rows, as it is before.
    Row { key: &'static str, id: Id, value: Digest<'a> },
    /// It begins to write one entity's component, or a singleton, which has this value before.
    Open { key: &'static str, id: Option<Id>, value: Digest<'a> },
    /// It sends a message. On the fast path only the order of each sender's own is fixed.
    Send { key: &'static str, sender: Option<Id>, is_fast: bool, value: Digest<'a> },
    /// It spawns an entity.
    Spawn(Id),
    /// It despawns an entity, or adds or removes components.
    Change(Id),
    /// It draws from the random numbers that the tick's systems share.
    Draw,
    /// It calls a tree's leaf, for some agents.
    Leaf(&'a Leaf),
    /// That call has returned, and left one agent so. `place` differs from node to node.
    Node { id: Id, node: &'a dyn Fn() -> Node, place: (usize, bool), value: Digest<'a> },
}

/// The code of a type of node in trees.
#[derive(Clone, Debug)]
pub struct Leaf {
    /// The type's name in XML.
    pub name: String,
    /// The Rust paths of the functions that tick it and halt it.
    pub functions: [&'static str; 2],
    /// Where it was added.
    pub site: Site,
}

/// One node of a tree, as it was ticked or halted.
#[derive(Clone, Debug)]
pub struct Node {
    /// The tree's `ID`.
    pub tree: String,
    /// Its type's name.
    pub kind: String,
    /// Its `name` attribute, or else its type's.
    pub name: String,
    /// The file that it is written in.
    pub file: String,
    /// Its line there, from 1.
    pub line: u32,
    /// The Rust path of the function that ran.
    pub function: &'static str,
    /// Where its type was added.
    pub site: Site,
    /// Whether it has children.
    pub is_control: bool,
}

/// When a system runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// In every tick, or at the start.
    System,
    /// For each effect.
    Handler,
    /// Before a despawn, or a component's removal.
    Hook,
    /// Only in an upgrade.
    Upgrade,
}

/// A system, and what it reads that is not state.
#[derive(Clone, Debug)]
pub struct Listed {
    /// `module/function`.
    pub name: String,
    /// The function's Rust path.
    pub function: &'static str,
    /// When it runs.
    pub role: Role,
    /// The name of each type of derived data, and the number of the system that refreshes it.
    pub derived: Vec<(String, usize)>,
    /// The assets.
    pub assets: Vec<AddedAsset>,
}

/// Where a game was given the functions that are not systems.
#[derive(Clone, Copy, Debug, Default)]
pub struct GameSites {
    /// The validator.
    pub validator: Option<Site>,
    /// The outcome function.
    pub outcome: Option<Site>,
}

/// An asset, as a module added it.
#[derive(Clone, Debug)]
pub struct AddedAsset {
    /// Its type's name.
    pub name: String,
    /// Where it was added.
    pub site: Site,
    /// The Setup's files that the module had read by then.
    pub files: Vec<String>,
}

/// The digest of a value's bytes. It is compared only within one build.
pub fn digest_bytes(bytes: &[u8]) -> u64 {
    xxh3_64(bytes)
}
