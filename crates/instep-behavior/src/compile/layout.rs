//! Places a tree's flags, data and variables, and names each for diffs.

use std::collections::BTreeMap;
use std::sync::Arc;

use instep_core::RulesVersion;
use instep_core::engine::Shape;

use crate::Variable;
use crate::node_memory::MEMORY_VERSION;
use crate::port::Slot;
use crate::tree::{Flag, Node, NodeId, Scope, ScopeId, SlotInfo, Tree, Word, look_up};

/// Names are cut to this length in a schema.
const MAX_LABEL_BYTES: usize = 64;

pub(super) struct Layout {
    pub(super) nodes: Vec<Node>,
    pub(super) pass_throughs: Vec<NodeId>,
    pub(super) scopes: Vec<Scope>,
    pub(super) slots: Vec<SlotInfo>,
    /// What each scope's names start with in a diff.
    prefixes: Vec<String>,
    labels: BTreeMap<String, u32>,
    flags: Vec<String>,
    fields: Vec<(String, Shape)>,
    data: Vec<u8>,
    variables: Vec<(String, Variable)>,
}

fn cut(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_LABEL_BYTES)]
}

impl Layout {
    pub(super) fn new() -> Layout {
        Layout {
            nodes: Vec::new(),
            pass_throughs: Vec::new(),
            scopes: vec![Scope::default()],
            slots: Vec::new(),
            prefixes: vec![String::new()],
            labels: BTreeMap::new(),
            flags: Vec::new(),
            fields: Vec::new(),
            data: Vec::new(),
            variables: Vec::new(),
        }
    }

    /// `name`, and `name#2` the next time.
    fn unique(&mut self, name: String) -> String {
        let uses = self.labels.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1);
        if *uses == 1 { name } else { format!("{name}#{uses}") }
    }

    /// The name of a node in diffs. Its fields follow a `.`, so it can have none of its own.
    pub(super) fn label(&mut self, scope: ScopeId, name: &str) -> String {
        self.unique(format!("{}{}", self.prefixes[scope.0], cut(name).replace(['#', '.'], "_")))
    }

    /// The flags and bytes placed so far.
    pub(super) fn mark(&self) -> (usize, usize) {
        (self.flags.len() + 1, self.data.len())
    }

    pub(super) fn flag(&mut self, name: String) -> Flag {
        self.flags.push(name);
        Flag(self.flags.len())
    }

    pub(super) fn bytes(&mut self, name: String, shape: Shape, fresh: &[u8]) {
        self.fields.push((name, shape));
        self.data.extend(fresh);
    }

    pub(super) fn word(&mut self, name: String) -> Word {
        let word = Word(self.data.len());
        self.bytes(
            name,
            Shape::of::<u32>(MEMORY_VERSION).expect("a number has a shape"),
            &0u32.to_le_bytes(),
        );
        word
    }

    pub(super) fn scope(&mut self, name: &str, autoremap: Option<ScopeId>) -> ScopeId {
        let prefix = self.unique(format!("{}/", cut(name).replace('#', "_")));
        self.prefixes.push(if prefix.ends_with('/') {
            prefix
        } else {
            prefix.replace("/#", "#") + "/"
        });
        self.scopes.push(Scope { names: BTreeMap::new(), autoremap });
        ScopeId(self.scopes.len() - 1)
    }

    /// The variable that a name means in a scope. It is made on first mention.
    pub(super) fn slot(&mut self, scope: ScopeId, name: &str) -> Slot {
        look_up(&self.scopes, scope, name)
            .unwrap_or_else(|(owner, name)| self.local(owner, name, Variable::Unset))
    }

    pub(super) fn local(&mut self, scope: ScopeId, name: &str, value: Variable) -> Slot {
        let slot = Slot(self.slots.len());
        let label = self.unique(format!("{{{}{}", self.prefixes[scope.0], cut(name)));
        self.variables.push((label[1..].to_owned(), value));
        self.slots.push(SlotInfo {
            name: name.to_owned(),
            owner: scope,
            watchers: Vec::new(),
            is_declared: false,
            convert: None,
        });
        self.scopes[scope.0].names.insert(name.to_owned(), slot);
        slot
    }

    pub(super) fn finish(mut self, name: Arc<str>, rules_version: RulesVersion) -> Tree {
        let mut flags = vec![0; self.flags.len().div_ceil(8)];
        for (flag, pass_through) in (1 + 8 * flags.len()..).zip(&self.pass_throughs) {
            self.nodes[pass_through.0].running = Flag(flag);
        }
        // A value that is there from the load has been written, and nobody has looked yet.
        for (slot, _) in self
            .slots
            .iter()
            .zip(&self.variables)
            .filter(|(_, (_, value))| *value != Variable::Unset)
        {
            slot.watchers.iter().for_each(|flag| flag.raise(&mut flags));
        }
        let variable = Shape::of::<Variable>(MEMORY_VERSION).expect("a variable has a shape");
        let (names, values): (Vec<String>, Vec<Variable>) = self.variables.into_iter().unzip();
        let memory = [("flags", Shape::flags(self.flags)), ("memory", Shape::record(self.fields))];
        let board =
            ("blackboard", Shape::record(names.into_iter().map(|name| (name, variable.clone()))));
        Tree {
            name,
            rules_version,
            nodes: self.nodes,
            pass_throughs: self.pass_throughs,
            scopes: self.scopes,
            slots: self.slots,
            flag_bytes: flags.len(),
            fresh_memory: [flags, self.data].concat(),
            fresh_board: values.into(),
            memory_shape: Shape::record(memory.clone()),
            shape: Shape::record(memory.into_iter().chain([board])),
        }
    }
}
