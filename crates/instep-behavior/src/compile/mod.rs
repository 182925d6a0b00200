//! From a library of XML trees to trees that run. Every mistake is reported, and nothing is run.

mod builtins;
mod checks;
mod layout;
mod ports;
mod size_limits;
mod subtree;

use std::collections::BTreeMap;
use std::sync::Arc;

use layout::Layout;

use crate::builtin::{self, Builtin, Origin};
use crate::catalog::{Code, NodeType};
use crate::load::element::{Attribute, Element};
use crate::load::{Definition, Diagnostics, Library};
use crate::node_class::Class;
use crate::port::Binding;
use crate::rules::Rules;
use crate::tree::{
    BuiltinLeaf, Cursor, Decorator, Flag, Kind, Node, NodeId, ScopeId, Source, Target, Tree,
};
use crate::{Catalog, Status, costs};

/// How a check treats a node type that the game does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unknown {
    /// It is an error.
    Refuse,
    /// It is a warning. Its class is taken from the file's model, or from its children.
    Assume,
}

/// The trees are of use only if the report has no errors.
pub(crate) fn compile(
    library: &mut Library,
    catalog: &Catalog,
    rules: &Rules,
    unknown: Unknown,
) -> (Vec<Tree>, Diagnostics) {
    let mut report = std::mem::take(&mut library.report);
    if let Some((_, text)) = library.files.first()
        && library.trees.is_empty()
        && !report.has_errors()
    {
        let help = "add a `BehaviorTree` element, or `include` a file that has one";
        report.add(text, &(0..0), "this file has no tree", |problem| problem.with_help(help));
    }
    if !size_limits::are_within_limits(library, &mut report) {
        return (Vec::new(), report);
    }
    let mut unknown_attributes = BTreeMap::new();
    let compile_tree = |tree: &Definition| {
        if builtin::find(&tree.name).is_some() || catalog.types.contains_key(&*tree.name) {
            report.error(
                &tree.text,
                &tree.element.span,
                &format!("`{}` is a node type, so it cannot be a tree's ID", tree.name),
            );
        }
        subtree::check_names(tree, library, &mut report);
        let mut compiler = Compiler {
            library,
            catalog,
            rules,
            unknown,
            report: &mut report,
            layout: Layout::new(),
            unknown_attributes: &mut unknown_attributes,
        };
        if let Some(element) = tree.element.children.first().filter(|_| !compiler.report.is_full())
        {
            compiler.node(Instance { tree, element, scope: ScopeId::ROOT });
        }
        compiler.layout.finish(Arc::clone(&tree.name), rules.version)
    };
    (library.trees.iter().map(compile_tree).collect(), report)
}

/// The tree that an element calls, if it is a SubTree. Version 3 has two more ways to say so.
fn callee<'e>(element: &'e Element, tree: &Definition, library: &Library) -> Option<&'e str> {
    match element.tag.as_str() {
        "SubTree" => Some(element.value("ID").unwrap_or_default()),
        "SubTreePlus" if tree.is_version_3 => Some(element.value("ID").unwrap_or_default()),
        tag => (tree.is_version_3 && library.find(tag).is_some()).then_some(tag),
    }
}

/// The most that a node's scripts and literals can cost in one tick of it.
fn attribute_work(element: &Element, kind: &Kind) -> u64 {
    let work = |Attribute { name, value, .. }: &Attribute| match name.as_str() {
        name if ports::is_script(name) => costs::of_script(value.len()),
        name if subtree::is_port(name) && !matches!(kind, Kind::SubTree) => {
            costs::of_text(value.len())
        }
        _ => 0,
    };
    let looks_up = matches!(
        kind,
        Kind::BuiltinLeaf(
            BuiltinLeaf::SetBlackboard { target: Target::Named(..), .. }
                | BuiltinLeaf::UnsetBlackboard(Target::Named(..), _)
        )
    );
    element.attributes.iter().map(work).sum::<u64>() + u64::from(looks_up) * costs::LOOK_UP_WORK
}

/// An element, in one expansion of its tree.
#[derive(Clone, Copy)]
struct Instance<'a> {
    tree: &'a Definition,
    element: &'a Element,
    scope: ScopeId,
}

impl<'a> Instance<'a> {
    /// `<Foo/>` and `<Action ID="Foo"/>` are both of the type `Foo`.
    fn type_name(self) -> &'a str {
        let id = if self.is_explicit() { self.element.value("ID") } else { None };
        id.unwrap_or(&self.element.tag)
    }

    fn is_explicit(self) -> bool {
        Class::of_tag(&self.element.tag).is_some()
    }
}

/// What a node's parent must know of it.
#[derive(Clone, Copy)]
struct Built {
    id: NodeId,
    can_run: bool,
    can_skip: bool,
    /// Whether it is a condition, or a decorator over one.
    is_test: bool,
    starts_with_test: bool,
}

/// A node's own logic. One that can never be running, or skipped, costs less memory.
struct Logic {
    kind: Kind,
    can_run: bool,
    can_skip: bool,
}

impl Logic {
    /// Stands in for a node with a mistake, so that the rest is checked.
    const BROKEN: Logic = Logic {
        kind: Kind::BuiltinLeaf(BuiltinLeaf::Constant(Status::Failure)),
        can_run: false,
        can_skip: false,
    };
}

struct Compiler<'a> {
    library: &'a Library,
    catalog: &'a Catalog,
    rules: &'a Rules,
    unknown: Unknown,
    report: &'a mut Diagnostics,
    layout: Layout,
    /// Unknown attributes that start with `_`, and the guard that each may be a slip for.
    unknown_attributes: &'a mut BTreeMap<String, Option<String>>,
}

impl<'a> Compiler<'a> {
    fn error(&mut self, instance: Instance<'_>, message: &str) {
        self.report.error(&instance.tree.text, &instance.element.span, message);
    }

    fn warn(&mut self, instance: Instance<'_>, message: &str, help: &str) {
        self.report.warn(&instance.tree.text, &instance.element.span, message, help);
    }

    fn node(&mut self, instance: Instance<'a>) -> Built {
        let called = callee(instance.element, instance.tree, self.library);
        let name = instance
            .element
            .value("name")
            .filter(|name| !name.is_empty())
            .or(called)
            .unwrap_or(instance.type_name());
        let label = self.layout.label(instance.scope, name);
        let children: Vec<Built> = match called {
            Some(called) => self.subtree(instance, called, name).into_iter().collect(),
            None => instance
                .element
                .children
                .iter()
                .map(|element| self.node(Instance { element, ..instance }))
                .collect(),
        };
        self.finish_node(instance, called.is_some(), name, &label, &children)
    }

    /// Apart from `node`, so that the recursion has small frames.
    #[inline(never)]
    fn finish_node(
        &mut self,
        instance: Instance<'a>,
        is_subtree: bool,
        name: &str,
        label: &str,
        children: &[Built],
    ) -> Built {
        let start = self.layout.mark();
        let (logic, class) = match children {
            [root] if is_subtree => (
                Logic { kind: Kind::SubTree, can_run: root.can_run, can_skip: root.can_skip },
                None,
            ),
            _ if is_subtree || self.report.is_full() => (Logic::BROKEN, None),
            _ => self.logic(instance, label, children),
        };
        let end = self.layout.mark();
        let is_watcher = matches!(
            logic.kind,
            Kind::BuiltinLeaf(BuiltinLeaf::WasEntryUpdated { .. })
                | Kind::Decorator(Decorator::Updated { .. })
        );
        let guards = self.guards(instance);
        let can_skip = logic.can_skip || guards.is_some();
        let source = Source {
            text: instance.tree.text.clone(),
            offset: instance.element.span.start,
            tree: Arc::clone(&instance.tree.name),
            type_name: instance.type_name().to_owned(),
            name: name.to_owned(),
            settings: instance.element.show_attributes(&["ID", "name"]).into(),
        };
        let running = match logic.kind {
            _ if !logic.can_run => Flag::NEVER,
            Kind::Chain { cursor: Cursor::Running, .. } | Kind::Reactive { .. } | Kind::SubTree => {
                // Its flag is placed when all the others are.
                self.layout.pass_throughs.push(NodeId(self.layout.nodes.len()));
                Flag::NEVER
            }
            _ => self.layout.flag(format!("{label}.running")),
        };
        // That an entry was written is a fact about the blackboard, which no halt or wipe touches.
        let flags = if is_watcher { 0..0 } else { start.0..end.0 };
        let starts_with_test = children.first().is_some_and(|first| first.is_test);
        let is_test = class == Some(Class::Condition)
            || (class == Some(Class::Decorator) && starts_with_test);
        let steps = children.len() + flags.len() + (end.1 - start.1);
        let work = 1 + costs::of_steps(steps) + attribute_work(instance.element, &logic.kind);
        let children = children.iter().map(|child| child.id).collect();
        self.layout.nodes.push(Node {
            kind: logic.kind,
            children,
            running,
            guards,
            flags,
            data: start.1..end.1,
            work,
            source,
        });
        Built {
            id: NodeId(self.layout.nodes.len() - 1),
            can_run: logic.can_run,
            can_skip,
            is_test,
            starts_with_test,
        }
    }

    fn logic(
        &mut self,
        instance: Instance<'a>,
        label: &str,
        children: &[Built],
    ) -> (Logic, Option<Class>) {
        let name = instance.type_name();
        match (instance.is_explicit(), instance.element.attribute("ID")) {
            (true, None) => {
                self.error(instance, &format!("`{name}` needs an `ID` that names the node's type"));
                return (Logic::BROKEN, None);
            }
            (false, Some(id)) if name != "SubTreePlus" => {
                let help = "to tell nodes apart, use `name`";
                self.report.add(
                    &instance.tree.text,
                    &id.name_span,
                    &format!("`{name}` takes no `ID`"),
                    |problem| problem.with_help(help),
                );
            }
            _ => {}
        }
        let builtin = builtin::find(name).filter(|found| {
            instance.tree.is_version_3 || !matches!(found.origin, Origin::Version3(_))
        });
        let own = self.catalog.types.get(name);
        let Some(class) = builtin
            .map(|found| found.class)
            .or(own.map(|own| own.class))
            .or_else(|| self.unknown_type(instance))
        else {
            return (Logic::BROKEN, None);
        };
        let is_fit = self.check_children(instance, class);
        let logic = match (builtin, own) {
            (Some(builtin), _) if is_fit => {
                self.builtin(instance, builtin, label, children).unwrap_or(Logic::BROKEN)
            }
            (_, Some(own)) => self.own(instance, own, label),
            _ => Logic { can_run: class != Class::Condition, ..Logic::BROKEN },
        };
        if matches!(builtin.map(|found| found.builtin), Some(Builtin::Reactive(_))) {
            self.check_reactive(instance, children);
        }
        (logic, Some(class))
    }

    fn own(&mut self, instance: Instance<'a>, own: &NodeType, label: &str) -> Logic {
        let mut bindings = self.bind_ports(instance, own.ports).into_iter();
        let ports = (own.bind)(&mut || bindings.next().unwrap_or(Binding::Missing));
        self.layout.bytes(label.to_owned(), own.memory_shape.clone(), &own.fresh_memory);
        let kind = match &own.code {
            Code::Leaf(function) => Kind::Leaf { function: *function, ports },
            Code::Control(function) => Kind::Custom { function: *function, ports },
        };
        let is_condition = own.class == Class::Condition;
        Logic { kind, can_run: !is_condition, can_skip: !is_condition }
    }
}
