//! Reads and writes the typed memory and ports of a game's own nodes.

use instep_core::State;
use instep_core::engine::{Reader, Versions, Writer};

use crate::Ports;
use crate::tree::{Kind, Node, Tree};

/// The version that nodes' memory is encoded under. A memory that has other versions is refused.
pub(crate) const MEMORY_VERSION: Versions = Versions::FIRST;

/// Where a node's memory starts, within an agent's.
#[inline(always)]
pub(crate) fn start_of(tree: &Tree, node: &Node) -> usize {
    tree.flag_bytes + node.data.start
}

#[inline(always)]
pub(crate) fn memory_of<M: State>(memory: &mut [u8], start: usize) -> &mut [u8] {
    match M::size(MEMORY_VERSION) {
        Some(0) | None => &mut [],
        Some(size) => &mut memory[start..][..size],
    }
}

#[inline(always)]
pub(crate) fn load<M: State>(bytes: &[u8]) -> M {
    M::decode(&mut Reader::new(bytes, MEMORY_VERSION))
        .expect("a tree's memory is checked when it is restored")
}

#[inline(always)]
pub(crate) fn store<M: State>(memory: &M, bytes: &mut [u8]) {
    let mut out = Writer::new(bytes, MEMORY_VERSION);
    memory.encode(&mut out);
    out.finish().unwrap_or_else(|cause| panic!("{cause}"));
}

pub(crate) fn ports_of<Q: Ports>(node: &Node) -> &Q {
    let (Kind::Leaf { ports, .. } | Kind::Custom { ports, .. }) = &node.kind else {
        unreachable!("only these call a game's code")
    };
    ports.downcast_ref().expect("a node's ports are bound by its own type")
}
