//! An agent's place in its tree. Its schema is made from the trees, so diffs show node names.

use std::sync::Arc;

use instep::engine::{Codec, Malformed, Reader, Shape, Shaper, Sink};
use instep::{Component, Keyed, RulesVersion, SmallVec, State};

use crate::tree::Tree;
use crate::{TreeId, Variable};

/// Most trees' memory fits here, beside the agent's other components.
const INLINE_BYTES: usize = 16;

/// The component that makes an entity run a tree. [`Forest::mind`](crate::Forest::mind) makes one.
///
/// It holds only what its tree uses: a bit for each node that can be running, the counters and
/// timers, and the variables that the tree mentions.
#[derive(Clone, Debug)]
pub struct Mind {
    tree: TreeId,
    pub(crate) next: Option<TreeId>,
    pub(crate) memory: SmallVec<[u8; INLINE_BYTES]>,
    pub(crate) board: Box<[Variable]>,
}

impl Keyed for Mind {
    const KEY: &'static str = "mind";
}

impl Component for Mind {}

impl Mind {
    pub(crate) fn fresh(id: TreeId, tree: &Tree) -> Mind {
        Mind {
            tree: id,
            next: None,
            memory: SmallVec::from_slice(&tree.fresh_memory),
            board: tree.fresh_board.clone(),
        }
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
        out.put(&mind.memory);
        Variable::encode_all(&mind.board, out);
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
        Ok(Mind { tree: id, next, memory: SmallVec::from_slice(memory), board })
    }
}
