//! What the compiler knows of a game's node types.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use instep_core::State;
use instep_core::engine::{Shape, Versions};

use crate::node_class::Class;
use crate::node_memory::{MEMORY_VERSION, store};
use crate::port::{Binding, PortInfo};
use crate::variable::Constants;
use crate::{Ports, builtin};

/// The index of a node type's function, among a game's leaves or its controls.
#[derive(Clone, Copy)]
pub(crate) enum Code {
    Leaf(usize),
    Control(usize),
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
#[doc(alias("TreeNodeManifest", "TreeNodesModel", "NodeRegistry"))]
#[derive(Clone, Default)]
pub struct Catalog {
    pub(crate) types: BTreeMap<String, NodeType>,
    pub(crate) constants: Arc<Constants>,
    pub(crate) mistakes: Vec<String>,
    /// Those of the game's other kinds of agent.
    others: Vec<Catalog>,
}

impl Catalog {
    /// The catalog of a game with several kinds of agent. A file must keep to the nodes of one kind, as in a
    /// match, and the palette has them all.
    #[must_use]
    pub fn and(mut self, other: &Catalog) -> Catalog {
        let alone = |kind: &Catalog| Catalog { others: Vec::new(), ..kind.clone() };
        self.others.extend(other.kinds().map(alone));
        self
    }

    /// Each kind of agent's own nodes.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = &Catalog> {
        std::iter::once(self).chain(&self.others)
    }

    pub(crate) fn add<M: State + Default, Q: Ports>(
        &mut self,
        name: &str,
        class: Class,
        code: Code,
    ) {
        let is_unfit =
            |c: char| c.is_whitespace() || c.is_control() || "<>&\"'/\\:*?|.".contains(c);
        let is_reserved = ["", "Root", "SubTree"].contains(&name) || Class::of_tag(name).is_some();
        let bad_default = |port: &&PortInfo| {
            port.default.is_some_and(|text| {
                !text.is_empty()
                    && !text.starts_with('{')
                    && port.literal(text, &self.constants).is_none()
            })
        };
        let cause = match (Shape::of::<M>(MEMORY_VERSION), M::size(MEMORY_VERSION)) {
            _ if is_reserved || name.contains(is_unfit) => "a node's name cannot be empty or reserved, or hold white space or any of <>&\"'/\\:*?|.".to_owned(),
            _ if self.types.contains_key(name) || builtin::find(name).is_some() => "that name is taken".to_owned(),
            _ if Q::INFO.iter().any(|port| ["name", "ID"].contains(&port.name) || port.name.starts_with('_')) => {
                "a port cannot be called `name` or `ID`, or start with `_`".to_owned()
            }
            _ if let Some(port) = Q::INFO.iter().find(bad_default) => {
                format!("the default of its port `{}` is not a valid {}", port.name, port.type_name)
            }
            (Err(cause), _) => format!("its memory cannot be state: {cause}"),
            (Ok(shape), _) if Shape::of::<M>(Versions { module: Versions::ALL.module, ..MEMORY_VERSION }).as_ref() != Ok(&shape) => {
                "its memory cannot use `#[since]`: keep the old node for old trees, and add a new node under another name".to_owned()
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
