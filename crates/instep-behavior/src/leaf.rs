//! A game's leaves: plain functions, each compiled into a loop over a batch.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use instep_core::engine::{Reader, Writer};
use instep_core::{Fetch, Param, RulesVersion, State};

use crate::run::batch::{Batch, Outcome, Set, lanes_and_bits};
use crate::run::{Board, Call};
use crate::tree::{Kind, Node, Tree};
use crate::{PortValue, Ports, Variable};

/// What a tick of a node returns.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It goes on next tick.
    Running,
    /// It is done, and it worked.
    Success,
    /// It is done, and it did not.
    Failure,
    /// It did not run. Its parent goes on as if it were not there.
    Skipped,
}

impl Status {
    const NAMES: [(Status, &'static str); 4] = [
        (Status::Running, "RUNNING"),
        (Status::Success, "SUCCESS"),
        (Status::Failure, "FAILURE"),
        (Status::Skipped, "SKIPPED"),
    ];

    /// Its name in files, such as `RUNNING`.
    pub fn name(self) -> &'static str {
        Status::NAMES[self as usize].1
    }
}

/// A success for `true`, a failure for `false`.
impl From<bool> for Status {
    #[inline(always)]
    fn from(worked: bool) -> Status {
        if worked { Status::Success } else { Status::Failure }
    }
}

impl PortValue for Status {
    const TYPE: &'static str = "BT::NodeStatus";

    fn from_variable(variable: &Variable) -> Option<Status> {
        let Variable::Text(text) = variable else { return None };
        Status::NAMES.iter().find(|(_, name)| name == text).map(|(status, _)| *status)
    }

    fn into_variable(self) -> Variable {
        Variable::Text(self.name().to_owned())
    }
}

/// One call of a leaf, with its memory `M` and its ports `Q`. It dereferences to a [`Board`].
pub struct Leaf<'a, M = (), Q = ()> {
    /// The leaf's memory for this agent. It is state. It is `M::default()` when the leaf starts,
    /// and goes back to that when it completes or is halted.
    pub memory: M,
    /// The leaf's ports, to pass to [`Board::get`] and [`Board::set`].
    pub ports: &'a Q,
    board: Board<'a>,
}

impl<'a, M, Q> Deref for Leaf<'a, M, Q> {
    type Target = Board<'a>;

    #[inline(always)]
    fn deref(&self) -> &Board<'a> {
        &self.board
    }
}

impl<'a, M, Q> DerefMut for Leaf<'a, M, Q> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Board<'a> {
        &mut self.board
    }
}

/// The version that nodes' memory is encoded under. A memory that has other versions is refused.
pub(crate) const MEMORY_VERSION: RulesVersion = RulesVersion::FIRST;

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

/// A leaf, with its memory and ports erased.
pub(crate) trait LeafFn<A: Fetch, P: Param>: Send + Sync {
    fn call(
        &self,
        agents: &mut A::Rows<'_>,
        world: &P::Item<'_>,
        batch: &mut Batch<'_>,
        node: &Node,
        call: Call,
        set: Set,
    ) -> Outcome;
}

pub(crate) struct Action<T, H, M, Q> {
    pub(crate) tick: T,
    pub(crate) halt: H,
    pub(crate) types: PhantomData<fn(M, Q)>,
}

impl<A: Fetch, P: Param, M: State + Default, Q: Ports, T, H> LeafFn<A, P> for Action<T, H, M, Q>
where
    T: Fn(&mut A::Item<'_>, &P::Item<'_>, &mut Leaf<'_, M, Q>) -> Status + Send + Sync,
    H: Fn(&mut A::Item<'_>, &P::Item<'_>, &mut Leaf<'_, M, Q>) + Send + Sync,
{
    fn call(
        &self,
        agents: &mut A::Rows<'_>,
        world: &P::Item<'_>,
        batch: &mut Batch<'_>,
        node: &Node,
        call: Call,
        set: Set,
    ) -> Outcome {
        let (ports, start, is_inline) =
            (ports_of::<Q>(node), start_of(batch.tree, node), batch.is_inline);
        let (agents, mut outcome) =
            (&mut A::window(agents, 0..batch.minds.len()), Outcome::default());
        if call == Call::Halt {
            for (lane, bit) in lanes_and_bits(set) {
                let row = batch.row(lane);
                let board = batch.open_row(node, row, bit);
                let memory = load(memory_of::<M>(board.mind.memory_mut(is_inline), start));
                (self.halt)(&mut A::at(agents, row), world, &mut Leaf { memory, ports, board });
                store(
                    &M::default(),
                    memory_of::<M>(batch.minds[row].0.memory_mut(is_inline), start),
                );
            }
        } else {
            for (lane, bit) in lanes_and_bits(set) {
                let row = batch.row(lane);
                let board = batch.open_row(node, row, bit);
                let memory = load(memory_of::<M>(board.mind.memory_mut(is_inline), start));
                let mut leaf = Leaf { memory, ports, board };
                let status = (self.tick)(&mut A::at(agents, row), world, &mut leaf);
                outcome |= Outcome::of(status, bit);
                let kept =
                    select_unpredictable(status == Status::Running, leaf.memory, M::default());
                store(&kept, memory_of::<M>(batch.minds[row].0.memory_mut(is_inline), start));
            }
        }
        outcome
    }
}

pub(crate) struct Condition<T, Q> {
    pub(crate) test: T,
    pub(crate) types: PhantomData<fn(Q)>,
}

impl<A: Fetch, P: Param, Q: Ports, T> LeafFn<A, P> for Condition<T, Q>
where
    T: Fn(&A::Item<'_>, &P::Item<'_>, &Leaf<'_, (), Q>) -> bool + Send + Sync,
{
    fn call(
        &self,
        agents: &mut A::Rows<'_>,
        world: &P::Item<'_>,
        batch: &mut Batch<'_>,
        node: &Node,
        _: Call,
        set: Set,
    ) -> Outcome {
        let yes = self.holding::<A, P>(agents, world, batch, node, ports_of(node), set);
        Outcome::test(set, yes)
    }
}

impl<T, Q> Condition<T, Q> {
    /// Those of `set` for whom the test holds.
    ///
    /// The test is called in one place, so it is inlined whatever its size. The compiler then makes
    /// two loops of this one, and takes the ports' literals out of both.
    #[inline(always)]
    fn holding<A: Fetch, P: Param>(
        &self,
        agents: &mut A::Rows<'_>,
        world: &P::Item<'_>,
        batch: &mut Batch<'_>,
        node: &Node,
        ports: &Q,
        set: Set,
    ) -> Set
    where
        T: Fn(&A::Item<'_>, &P::Item<'_>, &Leaf<'_, (), Q>) -> bool,
    {
        let (all, count) = (batch.all(), batch.minds.len());
        let agents = &mut A::window(agents, 0..count);
        let is_every_row = set == all && batch.is_dense();
        let (mut yes, mut turn, mut left) = (0, 0, lanes_and_bits(set));
        loop {
            let (row, bit) = if is_every_row {
                if turn >= count {
                    return Set::reverse_bits(yes) >> all.leading_zeros();
                }
                (turn, 1 << turn)
            } else {
                let Some((lane, bit)) = left.next() else { return yes };
                (batch.row(lane), bit)
            };
            let leaf = Leaf { memory: (), ports, board: batch.open_row(node, row, bit) };
            let holds = Set::from((self.test)(&A::at(agents, row), world, &leaf));
            yes = if is_every_row { 2 * yes + holds } else { yes | bit & holds.wrapping_neg() };
            turn += 1;
        }
    }
}
