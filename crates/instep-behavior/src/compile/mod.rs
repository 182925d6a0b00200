//! From a library of XML trees to trees that run. Every mistake is reported, and nothing is run.

mod builtins;
mod checks;
mod layout;
mod ports;
mod sizes;
mod subtree;

use std::collections::BTreeMap;
use std::sync::Arc;

use instep_core::{Error, Problems, Text};
use layout::Layout;

use crate::builtin::{self, Builtin, Origin};
use crate::load::element::Element;
use crate::load::{Counts, Definition, Library, Report};
use crate::nodes::{Class, Code, NodeType};
use crate::port::Binding;
use crate::tree::{Cursor, Decorator, Flag, Kind, Node, NodeId, Plain, ScopeId, Site, Tree};
use crate::{Catalog, Outline, Status};

/// What to make of a node type that the game lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unknown {
    /// It is an error.
    Refuse,
    /// It is a warning. Its class is taken from the file's model, or from its children.
    Assume,
}

/// What checking a tree file found.
#[non_exhaustive]
pub struct Checked {
    /// The `BehaviorTree` elements in the file itself. For a Groot2 project, or any file that only
    /// includes others, the included trees are counted.
    pub trees: usize,
    /// The elements inside those, with SubTrees unexpanded.
    pub nodes: usize,
    /// Errors and warnings.
    pub problems: Problems,
    /// Each tree as it was written, those of included files too. None if they are past a limit.
    pub outlines: Vec<Outline>,
}

impl Catalog {
    /// Checks the tree file `name`, as a match would load it. `fetch` is as for
    /// [`with_includes`](crate::with_includes).
    ///
    /// # Errors
    /// If `fetch` cannot give that file. What is wrong within it is in the result.
    pub fn check(
        &self,
        name: &str,
        unknown: Unknown,
        mut fetch: impl FnMut(&str) -> Result<Text, Error>,
    ) -> Result<Checked, Error> {
        let mut library = Library::default();
        library.read(name, fetch(name)?, &mut fetch, &mut Vec::new());
        let (expanded, report) = compile(&mut library, self, unknown);
        // A Groot2 project stands for the files that it lists.
        let is_project = name.ends_with(".btproj") || library.own_counts.trees == 0;
        let Counts { trees, nodes } = if is_project { library.counts } else { library.own_counts };
        Ok(Checked {
            trees,
            nodes,
            problems: report.into_problems(),
            outlines: library.trees.iter().take(expanded.len()).map(Outline::of).collect(),
        })
    }
}

/// The trees are of use only if the report has no errors.
pub(crate) fn compile(
    library: &mut Library,
    catalog: &Catalog,
    unknown: Unknown,
) -> (Vec<Tree>, Report) {
    let mut report = std::mem::take(&mut library.report);
    if let Some((_, text)) = library.files.first()
        && library.trees.is_empty()
        && !report.has_errors()
    {
        let help = "add a `BehaviorTree` element, or `include` a file that has one";
        report.add(text, &(0..0), "this file has no tree", |problem| problem.with_help(help));
    }
    if !sizes::are_within_limits(library, &mut report) {
        return (Vec::new(), report);
    }
    let mut odd_names = BTreeMap::new();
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
            unknown,
            report: &mut report,
            layout: Layout::new(),
            odd_names: &mut odd_names,
        };
        if let Some(element) = tree.element.children.first().filter(|_| !compiler.report.is_full())
        {
            compiler.node(Spot { tree, element, scope: ScopeId::ROOT });
        }
        compiler.layout.finish(Arc::clone(&tree.name))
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

/// An element, in one expansion of its tree.
#[derive(Clone, Copy)]
struct Spot<'a> {
    tree: &'a Definition,
    element: &'a Element,
    scope: ScopeId,
}

impl<'a> Spot<'a> {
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
        kind: Kind::Plain(Plain::Constant(Status::Failure)),
        can_run: false,
        can_skip: false,
    };
}

struct Compiler<'a> {
    library: &'a Library,
    catalog: &'a Catalog,
    unknown: Unknown,
    report: &'a mut Report,
    layout: Layout,
    /// Unknown attributes that start with `_`, and the guard that each may be a slip for.
    odd_names: &'a mut BTreeMap<String, Option<String>>,
}

impl<'a> Compiler<'a> {
    fn error(&mut self, spot: Spot<'_>, message: &str) {
        self.report.error(&spot.tree.text, &spot.element.span, message);
    }

    fn warn(&mut self, spot: Spot<'_>, message: &str, help: &str) {
        self.report.warn(&spot.tree.text, &spot.element.span, message, help);
    }

    fn node(&mut self, spot: Spot<'a>) -> Built {
        let called = callee(spot.element, spot.tree, self.library);
        let name = spot
            .element
            .value("name")
            .filter(|name| !name.is_empty())
            .or(called)
            .unwrap_or(spot.type_name());
        let label = self.layout.label(spot.scope, name);
        let children: Vec<Built> = match called {
            Some(called) => self.subtree(spot, called, name).into_iter().collect(),
            None => spot
                .element
                .children
                .iter()
                .map(|element| self.node(Spot { element, ..spot }))
                .collect(),
        };
        self.finish_node(spot, called.is_some(), name, &label, &children)
    }

    /// Apart from `node`, so that the recursion has small frames.
    #[inline(never)]
    fn finish_node(
        &mut self,
        spot: Spot<'a>,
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
            _ => self.logic(spot, label, children),
        };
        let end = self.layout.mark();
        let is_watcher = matches!(
            logic.kind,
            Kind::Plain(Plain::WasEntryUpdated { .. }) | Kind::Decorator(Decorator::Updated { .. })
        );
        let guards = self.guards(spot);
        let can_skip = logic.can_skip || guards.is_some();
        let site = Site {
            text: spot.tree.text.clone(),
            offset: spot.element.span.start,
            tree: Arc::clone(&spot.tree.name),
            type_name: spot.type_name().to_owned(),
            name: name.to_owned(),
            settings: spot.element.show_attributes(&["ID", "name"]).into(),
        };
        let running = match logic.kind {
            _ if !logic.can_run => Flag::NEVER,
            Kind::Chain { cursor: Cursor::Running, .. } | Kind::Reactive { .. } | Kind::SubTree => {
                // Its flag is placed when all the others are.
                self.layout.relays.push(NodeId(self.layout.nodes.len()));
                Flag::NEVER
            }
            _ => self.layout.flag(format!("{label}.running")),
        };
        // That an entry was written is a fact about the blackboard, which no halt or wipe touches.
        let flags = if is_watcher { 0..0 } else { start.0..end.0 };
        let starts_with_test = children.first().is_some_and(|first| first.is_test);
        let is_test = class == Some(Class::Condition)
            || (class == Some(Class::Decorator) && starts_with_test);
        let children = children.iter().map(|child| child.id).collect();
        self.layout.nodes.push(Node {
            kind: logic.kind,
            children,
            running,
            guards,
            flags,
            data: start.1..end.1,
            site,
        });
        Built {
            id: NodeId(self.layout.nodes.len() - 1),
            can_run: logic.can_run,
            can_skip,
            is_test,
            starts_with_test,
        }
    }

    fn logic(&mut self, spot: Spot<'a>, label: &str, children: &[Built]) -> (Logic, Option<Class>) {
        let name = spot.type_name();
        match (spot.is_explicit(), spot.element.attribute("ID")) {
            (true, None) => {
                self.error(spot, &format!("`{name}` needs an `ID` that names the node's type"));
                return (Logic::BROKEN, None);
            }
            (false, Some(id)) if name != "SubTreePlus" => {
                let help = "to tell nodes apart, use `name`";
                self.report.add(
                    &spot.tree.text,
                    &id.name_span,
                    &format!("`{name}` takes no `ID`"),
                    |problem| problem.with_help(help),
                );
            }
            _ => {}
        }
        let builtin = builtin::find(name)
            .filter(|found| spot.tree.is_version_3 || !matches!(found.origin, Origin::Version3(_)));
        let own = self.catalog.types.get(name);
        let Some(class) = builtin
            .map(|found| found.class)
            .or(own.map(|own| own.class))
            .or_else(|| self.unknown_type(spot))
        else {
            return (Logic::BROKEN, None);
        };
        let is_fit = self.check_children(spot, class);
        let logic = match (builtin, own) {
            (Some(builtin), _) if is_fit => {
                self.builtin(spot, builtin, label, children).unwrap_or(Logic::BROKEN)
            }
            (_, Some(own)) => self.own(spot, own, label),
            _ => Logic { can_run: class != Class::Condition, ..Logic::BROKEN },
        };
        if matches!(builtin.map(|found| found.builtin), Some(Builtin::Reactive(_))) {
            self.check_reactive(spot, children);
        }
        (logic, Some(class))
    }

    fn own(&mut self, spot: Spot<'a>, own: &NodeType, label: &str) -> Logic {
        let mut bindings = self.bind_ports(spot, own.ports).into_iter();
        let ports = (own.bind)(&mut || bindings.next().unwrap_or(Binding::Missing));
        self.layout.bytes(label.to_owned(), own.memory_shape.clone(), &own.fresh_memory);
        let kind = match &own.code {
            Code::Leaf(function) => Kind::Leaf { function: *function, ports },
            Code::Control(function) => Kind::Custom { function: Arc::clone(function), ports },
        };
        let is_condition = own.class == Class::Condition;
        Logic { kind, can_run: !is_condition, can_skip: !is_condition }
    }
}
