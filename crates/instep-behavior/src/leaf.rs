//! A game's leaves: plain functions, each compiled into a loop over a batch.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use instep_core::{Fetch, Param, State};

use crate::interpreter::batch::Batch;
use crate::interpreter::lanes::{Set, Statuses, lanes_and_bits};
use crate::interpreter::{Board, Call};
use crate::node_memory::{load, memory_of, ports_of, start_of, store};
use crate::tree::Node;
use crate::{Ports, Status};

/// One call of a leaf, with its memory `M` and its ports `Q`. It dereferences to a [`Board`].
#[doc(alias("ActionNode", "ConditionNode"))]
pub struct Leaf<'a, M = (), Q = ()> {
    /// The leaf's memory for this agent. It is part of the state. It is `M::default()` when the leaf starts,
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
    ) -> Statuses;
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
    ) -> Statuses {
        let (ports, start, is_inline) =
            (ports_of::<Q>(node), start_of(batch.tree, node), batch.is_inline);
        let (agents, mut outcome) =
            (&mut A::window(agents, 0..batch.minds.len()), Statuses::default());
        if call == Call::Halt {
            for (lane, bit) in lanes_and_bits(set) {
                let row = batch.row(lane);
                let board = batch.open_row(node, row, bit);
                let memory = load(memory_of::<M>(board.mind.memory_mut(is_inline), start));
                (self.halt)(&mut A::at(agents, row), world, &mut Leaf { memory, ports, board });
                store(&M::default(), memory_of::<M>(batch.minds[row].memory_mut(is_inline), start));
            }
        } else {
            for (lane, bit) in lanes_and_bits(set) {
                let row = batch.row(lane);
                let board = batch.open_row(node, row, bit);
                let memory = load(memory_of::<M>(board.mind.memory_mut(is_inline), start));
                let mut leaf = Leaf { memory, ports, board };
                let status = (self.tick)(&mut A::at(agents, row), world, &mut leaf);
                outcome |= Statuses::of(status, bit);
                let kept =
                    select_unpredictable(status == Status::Running, leaf.memory, M::default());
                store(&kept, memory_of::<M>(batch.minds[row].memory_mut(is_inline), start));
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
    ) -> Statuses {
        let yes = self.holding::<A, P>(agents, world, batch, node, ports_of(node), set);
        Statuses::test(set, yes)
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
