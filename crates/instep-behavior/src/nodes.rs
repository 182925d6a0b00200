//! The node types that a game adds.

use std::any::Any;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use instep_core::engine::Shape;
use instep_core::{Fetch, Param, RulesVersion, State};

use crate::control::{ControlFn, Custom};
use crate::leaf::{Action, Condition, LeafFn, MEMORY_VERSION, store};
use crate::port::{Binding, PortInfo};
use crate::{Control, Leaf, Ports, Status, builtin};

/// The four kinds of node that an editor knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Action,
    Condition,
    Control,
    Decorator,
}

impl Class {
    pub(crate) const ALL: [Class; 4] =
        [Class::Action, Class::Condition, Class::Control, Class::Decorator];

    pub(crate) fn tag(self) -> &'static str {
        ["Action", "Condition", "Control", "Decorator"][self as usize]
    }

    pub(crate) fn of_tag(tag: &str) -> Option<Class> {
        Class::ALL.into_iter().find(|class| class.tag() == tag)
    }
}

#[derive(Clone)]
pub(crate) enum Code {
    /// A place among the leaves of [`Nodes`].
    Leaf(usize),
    Control(Arc<dyn ControlFn>),
}

type BindPorts = fn(&mut dyn FnMut() -> Binding) -> Box<dyn Any + Send + Sync>;

#[derive(Clone)]
pub(crate) struct NodeType {
    pub(crate) class: Class,
    pub(crate) code: Code,
    pub(crate) ports: &'static [PortInfo],
    pub(crate) bind: BindPorts,
    pub(crate) memory_shape: Shape,
    pub(crate) fresh_memory: Vec<u8>,
}

/// The names, ports and memory of a game's node types: all that checking a file needs.
#[derive(Clone, Default)]
pub struct Catalog {
    pub(crate) types: BTreeMap<String, NodeType>,
    pub(crate) constants: BTreeMap<String, i64>,
    pub(crate) mistakes: Vec<String>,
    /// Whether the result of each tree is reported.
    pub(crate) is_rehearsal: bool,
}

/// A game's node types, for agents `A` that read the world through `P`.
///
/// `A` is a [`#[instep::row]`](macro@instep_core::row): the agent's own components, which leaves may
/// write. `P` is any read-only parameter, or a bundle of them. A leaf from another crate is generic
/// over both, and asks for the components that it needs with [`Holds`](instep_core::Holds).
pub struct Nodes<A, P> {
    pub(crate) catalog: Catalog,
    pub(crate) leaves: Vec<Arc<dyn LeafFn<A, P>>>,
}

impl<A, P> Default for Nodes<A, P> {
    fn default() -> Self {
        Nodes { catalog: Catalog::default(), leaves: Vec::new() }
    }
}

const fn assert_plain<F>() {
    assert!(
        size_of::<F>() == 0,
        "a node may not capture anything, since a restore would lose it: use its memory, a port or an asset"
    );
}

impl<A: Fetch, P: Param> Nodes<A, P> {
    /// Adds a condition: a test that changes nothing.
    #[must_use]
    pub fn condition<Q: Ports, T>(self, name: &str, test: T) -> Self
    where
        T: Fn(&A::Item<'_>, &P::Item<'_>, &Leaf<'_, (), Q>) -> bool + Send + Sync + 'static,
    {
        const { assert_plain::<T>() };
        self.leaf::<(), Q>(name, Class::Condition, Condition { test, types: PhantomData })
    }

    /// Adds an action that has nothing to undo when it is halted.
    #[must_use]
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
    /// When a higher priority takes over, its action starts first and this halt comes second, so
    /// undo only what this action began.
    #[must_use]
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
        self.leaf::<M, Q>(name, Class::Action, Action { tick, halt, types: PhantomData })
    }

    /// Adds a node that has one child or more.
    #[must_use]
    pub fn control<M: State + Default, Q: Ports>(
        self,
        name: &str,
        tick: impl Fn(&mut Control<'_, M, Q>) -> Status + Send + Sync + 'static,
    ) -> Self {
        self.custom(name, Class::Control, tick)
    }

    /// Adds a node that has exactly one child.
    #[must_use]
    pub fn decorator<M: State + Default, Q: Ports>(
        self,
        name: &str,
        tick: impl Fn(&mut Control<'_, M, Q>) -> Status + Send + Sync + 'static,
    ) -> Self {
        self.custom(name, Class::Decorator, tick)
    }

    /// Names a number, for scripts and ports. It hides a variable of that name.
    #[must_use]
    pub fn constant(mut self, name: &str, value: i64) -> Self {
        self.catalog.constants.insert(name.to_owned(), value);
        self
    }

    /// Their names, ports and memory.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn leaf<M: State + Default, Q: Ports>(
        mut self,
        name: &str,
        class: Class,
        leaf: impl LeafFn<A, P> + 'static,
    ) -> Self {
        self.catalog.add::<M, Q>(name, class, Code::Leaf(self.leaves.len()));
        self.leaves.push(Arc::new(leaf));
        self
    }

    fn custom<M: State + Default, Q: Ports, T>(mut self, name: &str, class: Class, tick: T) -> Self
    where
        T: Fn(&mut Control<'_, M, Q>) -> Status + Send + Sync + 'static,
    {
        const { assert_plain::<T>() };
        self.catalog.add::<M, Q>(
            name,
            class,
            Code::Control(Arc::new(Custom { tick, types: PhantomData })),
        );
        self
    }
}

impl Catalog {
    fn add<M: State + Default, Q: Ports>(&mut self, name: &str, class: Class, code: Code) {
        let is_unfit =
            |c: char| c.is_whitespace() || c.is_control() || "<>&\"'/\\:*?|.".contains(c);
        let is_reserved = ["", "Root", "SubTree"].contains(&name) || Class::of_tag(name).is_some();
        let bad_default = |port: &&PortInfo| {
            port.default.is_some_and(|text| {
                !text.is_empty() && !text.starts_with('{') && port.literal(text, self).is_none()
            })
        };
        let cause = match (Shape::of::<M>(MEMORY_VERSION), M::size(MEMORY_VERSION)) {
            _ if is_reserved || name.contains(is_unfit) => "that is no name for a node".to_owned(),
            _ if self.types.contains_key(name) || builtin::find(name).is_some() => "that name is taken".to_owned(),
            _ if Q::INFO.iter().any(|port| ["name", "ID"].contains(&port.name) || port.name.starts_with('_')) => {
                "a port cannot be called `name` or `ID`, or start with `_`".to_owned()
            }
            _ if let Some(port) = Q::INFO.iter().find(bad_default) => {
                format!("the default of its port `{}` is no {}", port.name, port.type_name)
            }
            (Err(cause), _) => format!("its memory cannot be state: {cause}"),
            (Ok(shape), _) if Shape::of::<M>(RulesVersion::new(u32::MAX)).as_ref() != Ok(&shape) => {
                "its memory cannot use `#[since]`: keep the old node for old trees, and add one of another name".to_owned()
            }
            (_, None) => "its memory must have a fixed size. Keep lists and text in a component or on the blackboard".to_owned(),
            (Ok(memory_shape), Some(size)) => {
                let mut fresh_memory = vec![0; size];
                store(&M::default(), &mut fresh_memory);
                let bind: BindPorts = |next| Box::new(Q::bind(next));
                self.types.insert(name.to_owned(), NodeType { class, code, ports: Q::INFO, bind, memory_shape, fresh_memory });
                return;
            }
        };
        self.mistakes.push(format!("cannot add the node `{name}`: {cause}"));
    }
}
