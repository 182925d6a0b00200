//! An agent's place in its tree. Its schema is made from the trees, so diffs show node names.

use std::sync::Arc;

use instep::engine::{Codec, Malformed, Reader, Shape, Shaper, Sink};
use instep::{Component, Keyed, RulesVersion, State};

use crate::tree::Tree;
use crate::{TreeId, Variable};

/// Most trees' memory fits here, beside the agent's other components.
pub(crate) const INLINE_BYTES: usize = 20;

/// The component that makes an entity run a tree. [`Forest::mind`](crate::Forest::mind) makes one.
///
/// It holds only what its tree uses: a bit for each action that can be running, the counters and
/// timers, and the variables that the tree mentions.
#[derive(Clone, Debug)]
pub struct Mind {
    pub(crate) tree: TreeId,
    pub(crate) next: Option<TreeId>,
    /// Past `INLINE_BYTES`, the memory is on the heap.
    length: u8,
    inline: [u8; INLINE_BYTES],
    heap: Option<Box<Heap>>,
}

// Every tick reads every Mind, and waits for memory as it does.
const _: () = assert!(size_of::<Mind>() <= 32);

#[derive(Clone, Debug)]
struct Heap {
    memory: Box<[u8]>,
    board: Box<[Variable]>,
}

impl Keyed for Mind {
    const KEY: &'static str = "mind";
}

impl Component for Mind {}

impl Mind {
    pub(crate) fn fresh(id: TreeId, tree: &Tree) -> Mind {
        Mind::new(id, &tree.fresh_memory, tree.fresh_board.clone())
    }

    fn new(tree: TreeId, memory: &[u8], board: Box<[Variable]>) -> Mind {
        let mut inline = [0; INLINE_BYTES];
        let spilled = match inline.get_mut(..memory.len()) {
            Some(room) => {
                room.copy_from_slice(memory);
                &[]
            }
            None => memory,
        };
        let needs_heap = !spilled.is_empty() || !board.is_empty();
        let heap = needs_heap.then(|| Box::new(Heap { memory: spilled.into(), board }));
        Mind { tree, next: None, length: memory.len().try_into().unwrap_or(u8::MAX), inline, heap }
    }

    #[inline(always)]
    pub(crate) fn memory(&self) -> &[u8] {
        let spilled = || self.heap.as_ref().map_or(&[][..], |heap| &heap.memory);
        self.inline.get(..self.length.into()).unwrap_or_else(spilled)
    }

    #[inline(always)]
    pub(crate) fn board(&self) -> &[Variable] {
        self.heap.as_ref().map_or(&[], |heap| &heap.board)
    }

    pub(crate) fn is_inline(&self) -> bool {
        usize::from(self.length) <= INLINE_BYTES
    }

    /// Its memory, perhaps with room to spare, and its variables. `is_inline` is the same for all
    /// agents of a tree, so a loop over them asks once.
    #[inline(always)]
    pub(crate) fn parts(&mut self, is_inline: bool) -> (&mut [u8], &mut [Variable]) {
        let (spilled, board): (&mut [u8], &mut [Variable]) = match self.heap.as_deref_mut() {
            Some(Heap { memory, board }) => (memory, board),
            None => (&mut [], &mut []),
        };
        (if is_inline { &mut self.inline } else { spilled }, board)
    }

    /// The tree that it runs.
    #[inline(always)]
    pub fn tree(&self) -> TreeId {
        self.tree
    }

    /// Changes trees. When trees next run, the old one's running leaves are halted, and the new
    /// one starts with an empty blackboard. Replacing or removing the component halts nothing.
    pub fn switch_to(&mut self, tree: TreeId) {
        self.next = Some(tree);
    }
}

pub(crate) struct MindCodec(pub(crate) Arc<[Tree]>);

impl Codec<Mind> for MindCodec {
    #[inline(always)]
    fn size(&self, _: RulesVersion) -> Option<usize> {
        None
    }

    fn shape(&self, _: Shaper<'_>) -> Shape {
        let choice = |shape: fn(&Tree) -> Shape| {
            Shape::choice(self.0.iter().map(|tree| (&*tree.name, shape(tree))))
        };
        let next = Shape::choice([("None", Shape::empty()), ("Some", choice(|_| Shape::empty()))]);
        Shape::record([("tree", choice(|tree| tree.shape.clone())), ("next", next)])
    }

    #[inline(always)]
    fn encode(&self, mind: &Mind, out: &mut impl Sink) {
        out.put(&[mind.tree.0]);
        if mind.heap.is_none() {
            out.put_first(&mind.inline, mind.length.into());
        } else {
            out.put(mind.memory());
            mind.board().iter().for_each(|variable| variable.encode(out));
        }
        match mind.next {
            Some(next) => out.put(&[1, next.0]),
            None => out.put(&[0]),
        }
    }

    fn decode(&self, from: &mut Reader<'_>) -> Result<Mind, Malformed> {
        let tree_of = |byte: u8| {
            self.0.get(usize::from(byte)).map(|tree| (TreeId(byte), tree)).ok_or(Malformed::Variant)
        };
        let (id, tree) = tree_of(from.byte()?)?;
        let memory = from.take(tree.fresh_memory.len())?;
        tree.memory_shape.check(&mut Reader::new(memory, from.version()))?;
        let board = tree.slots.iter().map(|_| Variable::decode(from)).collect::<Result<_, _>>()?;
        let next = if bool::decode(from)? { Some(tree_of(from.byte()?)?.0) } else { None };
        Ok(Mind { next, ..Mind::new(id, memory, board) })
    }
}
