//! A node's attributes: ports, scripts and guards.

use instep_core::engine::suggestion;

use super::{Compiler, Instance};
use crate::Status;
use crate::builtin::RENAMED_PORTS;
use crate::load::element::Attribute;
use crate::port::{Binding, Direction, PortInfo, Slot};
use crate::script::Script;
use crate::script::parse::{Name, parse};
use crate::tree::{Guards, ScopeId};
use crate::{MAX_PROBLEMS, PortValue, Variable};

const BEFORE: [(&str, Status); 3] = [
    ("_failureIf", Status::Failure),
    ("_successIf", Status::Success),
    ("_skipIf", Status::Skipped),
];
const OTHER_GUARDS: [&str; 5] = ["_while", "_onSuccess", "_onFailure", "_post", "_onHalted"];

/// Ports whose text is not a value: a script, or the bare name of a variable.
pub(super) const RAW_PORTS: [(&str, &str); 8] = [
    ("Script", "code"),
    ("ScriptCondition", "code"),
    ("Precondition", "if"),
    ("SetBlackboard", "output_key"),
    ("UnsetBlackboard", "key"),
    ("WasEntryUpdated", "entry"),
    ("SkipUnlessUpdated", "entry"),
    ("WaitValueUpdate", "entry"),
];

/// The variable that a port's text refers to, if it does: `{name}`, or `{=}` for the port's own.
pub(super) fn reference<'t>(text: &'t str, port: &'t str) -> Option<&'t str> {
    match text.trim() {
        "{=}" | "=" => Some(port),
        text => text.strip_prefix('{')?.strip_suffix('}').filter(|name| !name.is_empty()),
    }
}

fn guard_names() -> impl Iterator<Item = &'static str> {
    BEFORE.iter().map(|(name, _)| *name).chain(OTHER_GUARDS)
}

/// Whether an attribute of this name can hold a script.
pub(super) fn is_script(name: &str) -> bool {
    name == "code" || name == "if" || guard_names().any(|guard| guard == name)
}

impl Compiler<'_> {
    /// The guard that an unknown attribute seems to mean. Comparing is slow, so few are compared.
    fn nearest_guard(&mut self, name: &str) -> Option<String> {
        if !self.unknown_attributes.contains_key(name)
            && self.unknown_attributes.len() < MAX_PROBLEMS
        {
            let help = suggestion(name, guard_names()).filter(|help| help.starts_with("did"));
            self.unknown_attributes.insert(name.to_owned(), help);
        }
        self.unknown_attributes.get(name)?.clone()
    }

    /// A variable that a port names.
    pub(super) fn declare(&mut self, scope: ScopeId, name: &str) -> Slot {
        let slot = self.layout.slot(scope, name);
        self.layout.slots[slot.0].is_declared = true;
        slot
    }

    /// Each port's binding, in order. Attributes that are no port are reported.
    pub(super) fn bind_ports(
        &mut self,
        instance: Instance<'_>,
        ports: &[PortInfo],
    ) -> Vec<Binding> {
        let is_parallel = instance.type_name() == "Parallel";
        let renamed = |attribute: &Attribute| {
            RENAMED_PORTS
                .iter()
                .find(|(old, _)| is_parallel && *old == attribute.name)
                .map(|(_, new)| *new)
        };
        let is_for = |attribute: &Attribute, port: &PortInfo| {
            attribute.name == port.name
                || (instance.tree.is_version_3 && renamed(attribute) == Some(port.name))
        };
        for attribute in &instance.element.attributes {
            let name = attribute.name.as_str();
            if !(name.starts_with('_')
                || name == "name"
                || name == "ID"
                || ports.iter().any(|port| is_for(attribute, port)))
            {
                let message = format!("`{}` has no port `{name}`", instance.type_name());
                self.report.add(&instance.tree.text, &attribute.name_span, &message, |problem| {
                    match renamed(attribute) {
                        Some(new) => {
                            problem.with_help(format!("that is its name in version 3. Use `{new}`"))
                        }
                        None => problem
                            .suggesting(name, ports.iter().map(|port| port.name).chain(["name"])),
                    }
                });
            }
        }
        let bind = |port: &PortInfo| match instance
            .element
            .attributes
            .iter()
            .find(|attribute| is_for(attribute, port))
        {
            _ if RAW_PORTS.contains(&(instance.type_name(), port.name)) => Binding::Missing,
            attribute => self.bind_port(instance, port, attribute),
        };
        ports.iter().map(bind).collect()
    }

    fn bind_port(
        &mut self,
        instance: Instance<'_>,
        port: &PortInfo,
        attribute: Option<&Attribute>,
    ) -> Binding {
        // Editors write an empty attribute for a port that was left alone.
        let is_given = |text: &&str| {
            !text.is_empty()
                || (port.direction == Direction::In
                    && port.literal("", &self.catalog.constants).is_some())
        };
        let given = attribute.map(|attribute| attribute.value.as_str()).filter(is_given);
        let Some(text) = given.or(port.default.filter(|default| !default.is_empty())) else {
            if port.default.is_none() && port.direction != Direction::Out {
                self.warn(
                    instance,
                    &format!("the port `{}` is missing", port.name),
                    "reading it is a fault",
                );
            }
            return Binding::Missing;
        };
        if let Some(name) = reference(text, port.name) {
            let slot = self.declare(instance.scope, name);
            if port.type_name != Variable::TYPE && port.type_name != String::TYPE {
                self.layout.slots[slot.0].convert.get_or_insert(port.convert);
            }
            return Binding::Variable(slot);
        }
        let (message, help) = match port.literal(text, &self.catalog.constants) {
            _ if port.direction == Direction::Out => {
                (format!("`{}` is an output, so it needs a variable", port.name), true)
            }
            Some(literal) => return Binding::Literal(literal),
            None => (
                format!("`{}` takes {}, and `{text}` is not one", port.name, port.type_name),
                text.starts_with(char::is_alphabetic),
            ),
        };
        let span = attribute.map_or(&instance.element.span, |attribute| &attribute.value_span);
        self.report.add(&instance.tree.text, span, &message, |problem| {
            if help {
                problem.with_help(format!("for a variable, write `{{{text:.100}}}`"))
            } else {
                problem
            }
        });
        Binding::Missing
    }

    /// An attribute without which a node cannot be loaded.
    pub(super) fn required<'e>(
        &mut self,
        instance: Instance<'e>,
        name: &str,
    ) -> Option<&'e Attribute> {
        let attribute =
            instance.element.attribute(name).filter(|attribute| !attribute.value.trim().is_empty());
        if attribute.is_none() {
            self.error(
                instance,
                &format!("`{}` needs `{name}`, and it cannot be empty", instance.type_name()),
            );
        }
        attribute
    }

    pub(super) fn script(
        &mut self,
        instance: Instance<'_>,
        attribute: &Attribute,
    ) -> Option<Script> {
        let mut resolve = |name: &str| match self.catalog.constants.get(name) {
            Some(&value) => Name::Constant(value),
            None => Name::Variable(self.layout.slot(instance.scope, name)),
        };
        let text = &instance.tree.text;
        let script = parse(&attribute.value, &mut resolve);
        script
            .map_err(|(part, cause)| {
                self.report.error(text, &attribute.span_of(text, part), &cause)
            })
            .ok()
    }

    pub(super) fn guards(&mut self, instance: Instance<'_>) -> Option<Box<Guards>> {
        let mut any = false;
        for attribute in
            instance.element.attributes.iter().filter(|attribute| attribute.name.starts_with('_'))
        {
            if guard_names().any(|name| name == attribute.name) {
                any = true;
            } else if self.report.takes_warnings()
                && let Some(help) = self.nearest_guard(&attribute.name)
            {
                self.report.warn(
                    &instance.tree.text,
                    &attribute.name_span,
                    &format!("`{}` is ignored", attribute.name),
                    &help,
                );
            }
        }
        let mut script = |name: &str| self.script(instance, instance.element.attribute(name)?);
        let before =
            BEFORE.iter().filter_map(|&(name, status)| Some((script(name)?, status))).collect();
        let [as_long_as, on_success, on_failure, after, on_halted] = OTHER_GUARDS.map(script);
        any.then(|| {
            Box::new(Guards { before, as_long_as, on_success, on_failure, after, on_halted })
        })
    }
}
