//! An agent's place in its tree. Its schema is made from the trees, so diffs show node names.

use std::sync::Arc;

use instep_core::engine::{
    Codec, Duplicate, Malformed, Reader, SHORT_BYTES, Shape, Shaper, Sink, Versions, digest,
};
use instep_core::{Component, Keyed, SmallVec, State, prefetch};

use crate::costs::{VARIABLE_BYTES, text_bytes};
use crate::tree::Tree;
use crate::{TreeId, Variable};

/// Most trees' memory fits here, beside the agent's other components.
pub(crate) const INLINE_BYTES: usize = 20;

/// An agent's behaviour tree: which tree it runs, its running nodes and its blackboard.
/// [`Forest::mind`](crate::Forest::mind) makes one.
///
/// It holds only what its tree uses: a bit for each action that can be running, the counters and
/// timers, and the variables that the tree mentions.
#[doc(alias("BehaviorTree", "BTAgent", "Brain", "TreeState"))]
#[derive(Clone, Debug)]
pub struct Mind {
    /// Its tree and then its memory, as they are encoded. The rest stays zero.
    inline: [u8; 1 + INLINE_BYTES],
    pub(crate) next: Option<TreeId>,
    /// Past `INLINE_BYTES`, the memory is on the heap.
    length: u8,
    heap: Option<Box<Heap>>,
}

// Every tick reads every Mind, and waits for memory as it does.
const _: () = assert!(size_of::<Mind>() <= 32);

#[derive(Clone, Debug, PartialEq)]
struct Heap {
    memory: Box<[u8]>,
    board: Variables,
}

/// A small blackboard takes no allocation, and so no wait for memory, of its own.
type Variables = SmallVec<[Variable; 2]>;

impl Keyed for Mind {
    const KEY: &'static str = "mind";
}

impl Component for Mind {
    fn encoded_len(&self) -> u64 {
        let variables = self.board().iter().map(|value| VARIABLE_BYTES + text_bytes(value) as u64);
        self.memory().len() as u64 + variables.sum::<u64>()
    }

    fn digest(&self) -> u64 {
        let trees = (self.tree().0, self.next.map(|next| next.0));
        digest(&(trees, self.memory().to_vec(), self.board().to_vec()))
    }
}

impl Duplicate for Mind {
    fn duplicate(original: &Mind) -> Mind {
        original.clone()
    }

    #[inline(always)]
    fn overwrite(copy: &mut Mind, original: &Mind) {
        let Mind { inline, next, length, heap } = original;
        (copy.inline, copy.next, copy.length) = (*inline, *next, *length);
        match (&mut copy.heap, heap) {
            (None, None) => {}
            (Some(copy), Some(original)) => {
                copy.memory.clone_from(&original.memory);
                Variables::overwrite(&mut copy.board, &original.board);
            }
            (copy, original) => copy.clone_from(original),
        }
    }

    fn is_same(copy: &Mind, original: &Mind) -> bool {
        (copy.inline, copy.next, &copy.heap) == (original.inline, original.next, &original.heap)
    }
}

impl Mind {
    pub(crate) fn fresh(id: TreeId, tree: &Tree) -> Mind {
        Mind::new(id, &tree.fresh_memory, tree.fresh_board.iter().cloned().collect())
    }

    #[inline]
    fn new(tree: TreeId, memory: &[u8], board: Variables) -> Mind {
        let mut inline = [0; 1 + INLINE_BYTES];
        inline[0] = tree.0;
        let spilled = match inline.get_mut(1..=memory.len()) {
            Some(room) => {
                room.copy_from_slice(memory);
                &[]
            }
            None => memory,
        };
        let needs_heap = !spilled.is_empty() || !board.is_empty();
        let heap = needs_heap.then(|| Box::new(Heap { memory: spilled.into(), board }));
        Mind { next: None, length: memory.len().try_into().unwrap_or(u8::MAX), inline, heap }
    }

    #[inline(always)]
    pub(crate) fn memory(&self) -> &[u8] {
        let spilled = || self.heap.as_ref().map_or(&[][..], |heap| &heap.memory);
        self.inline[1..].get(..self.length.into()).unwrap_or_else(spilled)
    }

    #[inline(always)]
    pub(crate) fn board(&self) -> &[Variable] {
        self.heap.as_ref().map_or(&[], |heap| &heap.board)
    }

    pub(crate) fn is_inline(&self) -> bool {
        usize::from(self.length) <= INLINE_BYTES
    }

    /// Its memory, perhaps with room to spare. `is_inline` is the same for all agents of a tree,
    /// so a loop over them asks once.
    #[inline(always)]
    pub(crate) fn memory_mut(&mut self, is_inline: bool) -> &mut [u8] {
        if is_inline {
            &mut self.inline[1..]
        } else {
            self.heap.as_mut().map_or(&mut [], |heap| &mut heap.memory)
        }
    }

    #[inline(always)]
    pub(crate) fn board_mut(&mut self) -> &mut [Variable] {
        self.heap.as_mut().map_or(&mut [], |heap| &mut heap.board)
    }

    /// Gives it the number that its tree has in another forest.
    pub(crate) fn renumber(&mut self, tree: TreeId) {
        self.inline[0] = tree.0;
    }

    /// The tree that it runs.
    #[inline(always)]
    pub fn tree(&self) -> TreeId {
        TreeId(self.inline[0])
    }

    /// Changes trees. When trees next run, the old one's running leaves are halted, and the new
    /// tree starts with an empty blackboard.
    ///
    /// Writing another `Mind` over this one is a plain write of state, which calls no halt handler.
    pub fn switch_to(&mut self, tree: TreeId) {
        self.next = Some(tree);
    }
}

pub(crate) struct MindCodec(pub(crate) Arc<[Tree]>);

impl Codec<Mind> for MindCodec {
    #[inline(always)]
    fn size(&self, _: Versions) -> Option<usize> {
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
        if mind.is_inline() {
            out.put_first(&mind.inline, 1 + usize::from(mind.length));
        } else {
            out.put(&[mind.tree().0]);
            out.put(mind.memory());
        }
        mind.board().iter().for_each(|variable| variable.encode(out));
        match mind.next {
            Some(next) => out.put(&[1, next.0]),
            None => out.put(&[0]),
        }
    }

    // No `next` is a zero, and so is all that follows the memory.
    #[inline(always)]
    fn encode_padded(&self, mind: &Mind, bytes: &mut [u8; SHORT_BYTES]) -> bool {
        const { assert!(SHORT_BYTES / 2 <= INLINE_BYTES) };
        bytes[SHORT_BYTES / 2..].fill(0);
        bytes[..=INLINE_BYTES].copy_from_slice(&mind.inline);
        mind.heap.is_none() && mind.next.is_none()
    }

    #[inline(always)]
    fn overhead(&self, mind: &Mind) -> u64 {
        VARIABLE_BYTES * mind.board().len() as u64
    }

    #[inline(always)]
    fn prefetch(&self, mind: &Mind) {
        if let Some(heap) = mind.heap.as_deref().map(std::slice::from_ref) {
            // It may lie across two cache lines.
            prefetch(heap, 0);
            prefetch(heap, 1);
        }
    }

    fn decode(&self, from: &mut Reader<'_>) -> Result<Mind, Malformed> {
        let tree_of = |byte: u8| {
            self.0.get(usize::from(byte)).map(|tree| (TreeId(byte), tree)).ok_or(Malformed::Variant)
        };
        let (id, tree) = tree_of(from.byte()?)?;
        tree.memory_shape.check(&mut Reader::new(from.rest(), from.version()))?;
        let memory = from.take(tree.fresh_memory.len())?;
        let mut board = Variables::with_capacity(tree.slots.len());
        for _ in &tree.slots {
            board.push(Variable::decode(from)?);
        }
        let next = if bool::decode(from)? { Some(tree_of(from.byte()?)?.0) } else { None };
        Ok(Mind { next, ..Mind::new(id, memory, board) })
    }
}
