//! SubTree elements: each is expanded in place, with a blackboard of its own.

use std::collections::BTreeSet;

use super::ports::reference;
use super::{Built, Compiler, Instance, callee};
use crate::load::{Definition, Diagnostics, Library};
use crate::tree::ScopeId;
use crate::{PortValue, Unknown, Variable};

/// Comparing a longer name with every tree's would be slow.
const MAX_COMPARED_BYTES: usize = 40;

/// Within one tree, no two SubTree elements may have one name.
pub(super) fn check_names(tree: &Definition, library: &Library, report: &mut Diagnostics) {
    let (mut names, mut waiting) = (BTreeSet::new(), vec![&tree.element]);
    while let Some(element) = waiting.pop() {
        waiting.extend(element.children.iter().rev());
        let name = element.attribute("name").filter(|_| callee(element, tree, library).is_some());
        if let Some(name) = name.filter(|name| !name.value.is_empty() && !names.insert(&name.value))
        {
            report.error(
                &tree.text,
                &name.value_span,
                &format!("another SubTree in this tree is named `{}`", name.value),
            );
        }
    }
}

pub(super) fn is_port(name: &str) -> bool {
    !name.starts_with('_') && name != "ID" && name != "name"
}

impl<'a> Compiler<'a> {
    /// Expands a SubTree, and gives the called tree's root.
    pub(super) fn subtree(
        &mut self,
        instance: Instance<'a>,
        called: &str,
        name: &str,
    ) -> Option<Built> {
        let (tree, scope) = self.enter(instance, called, name)?;
        tree.element.children.first().map(|element| self.node(Instance { tree, element, scope }))
    }

    #[inline(never)]
    fn enter(
        &mut self,
        instance: Instance<'a>,
        called: &str,
        name: &str,
    ) -> Option<(&'a Definition, ScopeId)> {
        let Instance { tree: caller, element, .. } = instance;
        if !element.children.is_empty() {
            self.error(instance, "a SubTree cannot have children");
        }
        let Some(index) = self.library.find(called) else {
            let (span, message) = (
                element.attribute("ID").map_or(&element.span, |id| &id.value_span),
                format!("there is no tree `{called}`"),
            );
            let known = self.library.trees.iter().map(|tree| &*tree.name);
            match self.unknown {
                _ if called.is_empty() => {
                    self.error(instance, "a SubTree needs the `ID` of the tree that it calls")
                }
                Unknown::Assume => self.report.warn(
                    &caller.text,
                    span,
                    &message,
                    "it is taken to be in another file",
                ),
                Unknown::Refuse if called.len() > MAX_COMPARED_BYTES => {
                    self.report.error(&caller.text, span, &message)
                }
                Unknown::Refuse => self
                    .report
                    .add(&caller.text, span, &message, |problem| problem.suggesting(called, known)),
            }
            return None;
        };
        let is_autoremap = self.is_autoremap(instance);
        let scope = self.layout.scope(name, is_autoremap.then_some(instance.scope));
        // In version 3's plain SubTree, a bare value names the caller's variable.
        let bare_is_variable = caller.is_version_3 && element.tag != "SubTreePlus";
        for attribute in element.attributes.iter().filter(|attribute| is_port(&attribute.name)) {
            self.remap(instance, scope, &attribute.name, &attribute.value, bare_is_variable);
        }
        let model = self.library.ports.get(called).filter(|_| !is_autoremap).into_iter().flatten();
        for (port, default) in model.filter(|(port, _)| element.attribute(port).is_none()) {
            match default {
                Some(default) => self.remap(instance, scope, port, default, false),
                // Version 3 never reads the model.
                None if caller.is_version_3 => {}
                None => self.error(
                    instance,
                    &format!(
                        "the port `{port}` of `{called:.100}` has no default, so it must be given"
                    ),
                ),
            }
        }
        Some((&self.library.trees[index], scope))
    }

    fn is_autoremap(&mut self, Instance { tree, element, .. }: Instance<'_>) -> bool {
        let mut is_on = false;
        for (name, is_old) in
            [("_autoremap", false), ("__autoremap", true), ("__shared_blackboard", true)]
        {
            let Some(attribute) = element.attribute(name) else { continue };
            match bool::from_variable(&Variable::Text(attribute.value.clone())) {
                None => self.report.error(
                    &tree.text,
                    &attribute.value_span,
                    &format!("`{name}` is `true` or `false`"),
                ),
                Some(true) if is_old && !tree.is_version_3 => {
                    self.report.warn(
                        &tree.text,
                        &attribute.name_span,
                        &format!("`{name}` is ignored in version 4"),
                        "use `_autoremap`",
                    );
                }
                Some(truth) => is_on |= truth,
            }
        }
        is_on
    }

    fn remap(
        &mut self,
        instance: Instance<'_>,
        scope: ScopeId,
        port: &str,
        text: &str,
        bare_is_variable: bool,
    ) {
        match reference(text, port).or(bare_is_variable.then_some(text)) {
            Some(name) => {
                let slot = self.layout.slot(instance.scope, name);
                self.layout.scopes[scope.0].names.insert(port.to_owned(), slot);
            }
            None => match Variable::literal(text, self.rules.subtree_number).within_limit() {
                Ok(value) => _ = self.layout.local(scope, port, value),
                Err(cause) => self.error(instance, &format!("cannot set `{port}`: {cause}")),
            },
        }
    }
}
