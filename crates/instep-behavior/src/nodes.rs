//! The node types that a game adds.

use std::any::type_name;
use std::marker::PhantomData;
use std::ops::Range;
use std::panic::Location;
use std::sync::Arc;

use instep_core::{Fetch, Param, State, observer};

use crate::catalog::Code;
use crate::control::Custom;
use crate::interpreter::ControlFn;
use crate::leaf::{Action, Condition, LeafFn};
use crate::node_class::Class;
use crate::{Catalog, Control, Leaf, Mind, Ports, Status};

/// The code of a game's nodes. It is an asset of the match.
pub(crate) struct NodeFunctions<A, P> {
    pub(crate) leaves: Vec<Arc<dyn LeafFn<A, P>>>,
    pub(crate) controls: Vec<Arc<dyn ControlFn>>,
    /// What the hunter knows each of the leaves by.
    pub(crate) listed: Vec<observer::Leaf>,
    /// Whether each tree's result is sent as an event, for the test harness.
    pub(crate) reports_status: bool,
    /// The trees of the forest that were compiled against these nodes.
    pub(crate) trees: Range<usize>,
}

impl<A, P> NodeFunctions<A, P> {
    #[inline(always)]
    pub(crate) fn owns(&self, mind: &Mind) -> bool {
        self.trees.contains(&usize::from(mind.tree().0))
    }
}

impl<A, P> Clone for NodeFunctions<A, P> {
    fn clone(&self) -> Self {
        NodeFunctions {
            leaves: self.leaves.clone(),
            controls: self.controls.clone(),
            listed: self.listed.clone(),
            trees: self.trees.clone(),
            ..*self
        }
    }
}

/// A game's node types, for agents `A` that read the world through `P`.
///
/// `A` is a [`#[instep::row]`](macro@instep_core::row): the agent's own components, which leaves may
/// write. `P` is any read-only parameter, or a bundle of them. A leaf from another crate is generic
/// over both, and asks for the components that it needs with [`Holds`](instep_core::Holds).
#[doc(alias("BehaviorTreeFactory", "registerNodeType"))]
pub struct Nodes<A, P> {
    pub(crate) catalog: Catalog,
    pub(crate) functions: NodeFunctions<A, P>,
}

impl<A, P> Default for Nodes<A, P> {
    fn default() -> Self {
        let functions = NodeFunctions {
            leaves: Vec::new(),
            controls: Vec::new(),
            listed: Vec::new(),
            reports_status: false,
            trees: 0..0,
        };
        Nodes { catalog: Catalog::default(), functions }
    }
}

const fn assert_plain<F>() {
    assert!(
        size_of::<F>() == 0,
        "a node may not capture anything, since a restore would lose it: use its memory, a port or an asset"
    );
}

#[track_caller]
fn listed<Tick, Halt>(name: &str) -> observer::Leaf {
    let functions = [type_name::<Tick>(), type_name::<Halt>()];
    observer::Leaf { name: name.to_owned(), functions, site: Location::caller() }
}

impl<A: Fetch, P: Param> Nodes<A, P> {
    /// Adds a condition: a test that changes nothing.
    #[must_use]
    #[track_caller]
    pub fn condition<Q: Ports, T>(self, name: &str, test: T) -> Self
    where
        T: Fn(&A::Item<'_>, &P::Item<'_>, &Leaf<'_, (), Q>) -> bool + Send + Sync + 'static,
    {
        const { assert_plain::<T>() };
        self.leaf::<(), Q>(
            listed::<T, T>(name),
            Class::Condition,
            Condition { test, types: PhantomData },
        )
    }

    /// Adds an action that has nothing to undo when it is halted.
    #[must_use]
    #[track_caller]
    pub fn action<M: State + Default, Q: Ports, T>(self, name: &str, tick: T) -> Self
    where
        T: Fn(&mut A::Item<'_>, &P::Item<'_>, &mut Leaf<'_, M, Q>) -> Status
            + Send
            + Sync
            + 'static,
    {
        self.action_with_halt(name, tick, |_, _, _| {})
    }

    /// Adds an action, and what to do when it is halted while running.
    ///
    /// As in BehaviorTree.CPP, when a higher priority takes over, its action starts before this one
    /// is halted. So `halt` must undo only what this action began.
    #[doc(alias("StatefulActionNode", "onHalted"))]
    #[must_use]
    #[track_caller]
    pub fn action_with_halt<M: State + Default, Q: Ports, T, H>(
        self,
        name: &str,
        tick: T,
        halt: H,
    ) -> Self
    where
        T: Fn(&mut A::Item<'_>, &P::Item<'_>, &mut Leaf<'_, M, Q>) -> Status
            + Send
            + Sync
            + 'static,
        H: Fn(&mut A::Item<'_>, &P::Item<'_>, &mut Leaf<'_, M, Q>) + Send + Sync + 'static,
    {
        const { assert_plain::<(T, H)>() };
        self.leaf::<M, Q>(
            listed::<T, H>(name),
            Class::Action,
            Action { tick, halt, types: PhantomData },
        )
    }

    /// Adds a node that has one child or more.
    #[must_use]
    #[track_caller]
    pub fn control<M: State + Default, Q: Ports>(
        self,
        name: &str,
        tick: impl Fn(&mut Control<'_, M, Q>) -> Status + Send + Sync + 'static,
    ) -> Self {
        self.custom(name, Class::Control, tick)
    }

    /// Adds a node that has exactly one child.
    #[must_use]
    #[track_caller]
    pub fn decorator<M: State + Default, Q: Ports>(
        self,
        name: &str,
        tick: impl Fn(&mut Control<'_, M, Q>) -> Status + Send + Sync + 'static,
    ) -> Self {
        self.custom(name, Class::Decorator, tick)
    }

    /// Gives a number a name that scripts, ports and Switch cases can use. In a script, the name
    /// hides a variable of the same name.
    #[doc(alias("registerScriptingEnum", "enum"))]
    #[must_use]
    pub fn constant(mut self, name: &str, value: i64) -> Self {
        Arc::make_mut(&mut self.catalog.constants).insert(name.to_owned(), value);
        self
    }

    /// The names, ports and memory of these node types, for checking files.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn leaf<M: State + Default, Q: Ports>(
        mut self,
        listed: observer::Leaf,
        class: Class,
        leaf: impl LeafFn<A, P> + 'static,
    ) -> Self {
        self.catalog.add::<M, Q>(&listed.name, class, Code::Leaf(self.functions.leaves.len()));
        self.functions.listed.push(listed);
        self.functions.leaves.push(Arc::new(leaf));
        self
    }

    #[track_caller]
    fn custom<M: State + Default, Q: Ports, T>(mut self, name: &str, class: Class, tick: T) -> Self
    where
        T: Fn(&mut Control<'_, M, Q>) -> Status + Send + Sync + 'static,
    {
        const { assert_plain::<T>() };
        self.catalog.add::<M, Q>(name, class, Code::Control(self.functions.controls.len()));
        let listed = listed::<T, T>(name);
        self.functions.controls.push(Arc::new(Custom { tick, listed, types: PhantomData }));
        self
    }
}
