//! Whether a node's type is known, and its children suit it.

use super::{Built, Compiler, Instance, Unknown};
use crate::builtin::{self, BUILTINS, MAY_BE_CHILDLESS, Origin};
use crate::node_class::Class;

impl<'a> Compiler<'a> {
    /// Reports a type that nobody has added, and gives its class if one may be assumed.
    pub(super) fn unknown_type(&mut self, instance: Instance<'_>) -> Option<Class> {
        let (name, text) = (instance.type_name(), &instance.tree.text);
        let newer = match builtin::find(name).map(|found| found.origin) {
            Some(Origin::Version3(newer)) => Some(newer),
            _ => (name == "SubTreePlus").then_some("SubTree"),
        };
        let span = instance
            .element
            .attribute("ID")
            .filter(|_| instance.is_explicit())
            .map_or(&instance.element.span, |id| &id.value_span);
        if let Some(newer) = newer {
            let message =
                format!("`{name}` is from version 3, and this file says that it is version 4");
            self.report
                .add(text, span, &message, |problem| problem.with_help(format!("use `{newer}`")));
            return None;
        }
        let message = format!("unknown node type `{name}`");
        if self.unknown == Unknown::Refuse {
            let current = BUILTINS
                .iter()
                .filter(|found| !matches!(found.origin, Origin::Version3(_)))
                .map(|found| found.name);
            let known =
                current.chain(["SubTree"]).chain(self.catalog.types.keys().map(String::as_str));
            self.report.add(text, span, &message, |problem| match self.library.find(name) {
                Some(_) => problem
                    .with_help(format!("to call that tree, write `<SubTree ID=\"{name}\"/>`")),
                None => problem.suggesting(name, known),
            });
            return None;
        }
        let by_children = [Class::Action, Class::Decorator]
            .get(instance.element.children.len())
            .copied()
            .unwrap_or(Class::Control);
        let class = self.library.classes.get(name).copied().unwrap_or(by_children);
        self.report.warn(
            text,
            span,
            &message,
            &format!("it is taken for a node of the class {}", class.tag()),
        );
        Some(class)
    }

    pub(super) fn check_children(&mut self, instance: Instance<'_>, class: Class) -> bool {
        let name = instance.type_name();
        match (class, instance.element.children.len()) {
            (Class::Action | Class::Condition, 0)
            | (Class::Control, 1..)
            | (Class::Decorator, 1) => return true,
            (Class::Decorator, 0) if MAY_BE_CHILDLESS.contains(&name) => {
                self.warn(instance, &format!("`{name}` has no child"), "it always fails")
            }
            (Class::Action | Class::Condition, _) => {
                self.error(instance, &format!("`{name}` is a leaf, so it cannot have children"))
            }
            (Class::Control, _) => {
                self.error(instance, &format!("`{name}` needs at least one child"))
            }
            (Class::Decorator, count) => {
                self.error(instance, &format!("`{name}` needs exactly one child, and has {count}"))
            }
        }
        false
    }

    pub(super) fn check_reactive(&mut self, instance: Instance<'a>, children: &[Built]) {
        let instances =
            instance.element.children.iter().map(|element| Instance { element, ..instance });
        if instance.type_name() == "ReactiveSequence" {
            if let Some(second) =
                instances.filter(|child| child.type_name() == "AsyncSequence").nth(1)
            {
                self.error(second, "a ReactiveSequence can have only one AsyncSequence child");
            }
            return;
        }
        for (child, built) in
            instances.zip(children).filter(|(child, _)| child.type_name() == "Sequence")
        {
            if built.can_run && built.starts_with_test {
                let message =
                    "this Sequence does not look at its condition again while its action runs";
                self.warn(
                    child,
                    message,
                    "for a priority that also ends when its condition does, use a ReactiveSequence",
                );
            }
        }
    }
}
