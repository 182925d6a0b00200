//! Gives each built-in node its ports and its memory.

use super::ports::reference;
use super::{Built, Compiler, Instance, Logic};
use crate::builtin::{Builtin, BuiltinType};
use crate::interpreter::controls::{ONE_MORE_THAN_CASES, TWO_OR_THREE, ZERO_FAILURES, threshold};
use crate::interpreter::leaves::ON_EQUALS_OFF;
use crate::port::{Binding, Port};
use crate::script::Script;
use crate::tree::{
    BuiltinLeaf, Case, Composite, Cursor, Decorator, Duration, Flag, Kind, Target, Word,
};
use crate::{In, Status, Variable};

const FAULT: &str = "ticking it is a fault";

/// One built-in node while it is being compiled.
struct BuiltinCompiler<'c, 'a> {
    compiler: &'c mut Compiler<'a>,
    instance: Instance<'a>,
    label: &'c str,
    children: &'c [Built],
    ports: std::vec::IntoIter<(&'static str, Binding)>,
}

impl<'a> Compiler<'a> {
    pub(super) fn builtin(
        &mut self,
        instance: Instance<'a>,
        found: &BuiltinType,
        label: &str,
        children: &[Built],
    ) -> Option<Logic> {
        let ports: Vec<_> = found
            .ports
            .iter()
            .map(|port| port.name)
            .zip(self.bind_ports(instance, found.ports))
            .collect();
        let kind =
            BuiltinCompiler { compiler: self, instance, label, children, ports: ports.into_iter() }
                .kind(found.builtin)?;
        // What a node can return of its own accord, whatever its children do.
        let (runs, skips) = match found.builtin {
            Builtin::Map(results) => (results.contains(&Status::Running), false),
            Builtin::RunOnce => (false, true),
            Builtin::Precondition
            | Builtin::BlackboardCheck
            | Builtin::BlackboardCheckString
            | Builtin::Loop(_)
            | Builtin::Updated(_) => (true, true),
            Builtin::Sleep | Builtin::Delay | Builtin::Repeat(_) | Builtin::Parallel => {
                (true, false)
            }
            Builtin::YieldingChain(_) | Builtin::SequenceWithMemory => (true, false),
            _ => (false, false),
        };
        let can_run = runs || children.iter().any(|child| child.can_run);
        Some(Logic {
            kind,
            can_run,
            can_skip: skips || children.iter().any(|child| child.can_skip),
        })
    }
}

fn literal_text(port: &In<Variable>) -> Option<&str> {
    match &port.binding {
        Binding::Literal(Variable::Text(text)) => Some(text),
        _ => None,
    }
}

impl BuiltinCompiler<'_, '_> {
    /// The next port, in the order of the table.
    fn port<P: Port>(&mut self) -> P {
        let (name, binding) = self.ports.next().unwrap_or(("", Binding::Missing));
        P::bind(name, binding)
    }

    /// The next port, as a case of a Switch.
    fn case(&mut self) -> Case {
        let value: In<Variable> = self.port();
        let Compiler { rules, catalog, .. } = self.compiler;
        Case { matches: (rules.switch_case)(literal_text(&value), &catalog.constants), value }
    }

    /// The next port, which takes a number of either sort.
    fn number(&mut self) -> In<Variable> {
        let mut value: In<Variable> = self.port();
        let constant =
            literal_text(&value).and_then(|name| self.compiler.catalog.constants.get(name));
        let constant = constant.copied().map(Variable::Integer);
        if let Binding::Literal(literal) = &mut value.binding {
            match constant.or_else(|| literal.as_number().map(Variable::from)) {
                Some(number) => *literal = number,
                None => self.compiler.error(
                    self.instance,
                    &format!(
                        "`{}` takes a number or a `{{variable}}`, and `{literal}` is neither",
                        value.name
                    ),
                ),
            }
        }
        value
    }

    fn flag(&mut self, name: &str) -> Flag {
        self.compiler.layout.flag(format!("{}.{name}", self.label))
    }

    fn word(&mut self, name: &str) -> Word {
        self.compiler.layout.word(format!("{}.{name}", self.label))
    }

    fn duration(&mut self) -> Duration {
        let msec: In<u32> = self.port();
        Duration { held: msec.slot().map(|_| self.word("ticks")), msec }
    }

    fn script(&mut self, port: &str) -> Option<Script> {
        self.ports.next();
        let attribute = self.compiler.required(self.instance, port)?;
        self.compiler.script(self.instance, attribute)
    }

    /// The variable to write. In braces, version 4 takes the name from another variable.
    fn target(&mut self, port: &'static str) -> Option<Target> {
        let (text, scope) =
            (&self.compiler.required(self.instance, port)?.value, self.instance.scope);
        let slot = self.compiler.layout.slot(scope, reference(text, port).unwrap_or(text));
        let is_indirect = reference(text, port).is_some() && !self.instance.tree.is_version_3;
        Some(if is_indirect {
            Target::Named(In::bind(port, Binding::Variable(slot)), scope)
        } else {
            Target::Known(slot)
        })
    }

    /// A flag that each write of the `entry` raises.
    fn watcher(&mut self) -> Option<Flag> {
        let text = &self.compiler.required(self.instance, "entry")?.value;
        let slot = self
            .compiler
            .layout
            .slot(self.instance.scope, reference(text, "entry").unwrap_or(text));
        let flag = self.flag("unseen");
        self.compiler.layout.slots[slot.0].watchers.push(flag);
        Some(flag)
    }

    /// Only a chain whose children can all be skipped has to remember whether they were.
    fn all_skipped(&mut self, children: &[Built]) -> Flag {
        let is_needed = children.iter().all(|child| child.can_skip)
            && children.iter().any(|child| child.can_run);
        if is_needed { self.flag("all_skipped") } else { Flag::NEVER }
    }

    fn chain(&mut self, pass: Status, cursor: Option<fn(Vec<Flag>) -> Cursor>) -> Kind {
        let children = 0..self.children.len();
        let place =
            |child| if child == 0 { Flag::NEVER } else { self.flag(&format!("at_{child}")) };
        let cursor = cursor.map_or(Cursor::Running, |cursor| cursor(children.map(place).collect()));
        Kind::Chain { pass, cursor, all_skipped: self.all_skipped(self.children) }
    }

    fn done(&mut self) -> Vec<[Flag; 2]> {
        (0..self.children.len())
            .map(|child| {
                ["succeeded", "failed"].map(|result| self.flag(&format!("{result}_{child}")))
            })
            .collect()
    }

    /// A port that counts children.
    fn count(&mut self) -> In<i32> {
        let (port, children): (In<i32>, _) = (self.port(), self.children.len());
        if let Binding::Literal(given) = port.binding {
            if threshold(given, children) > children as i64 {
                self.compiler.warn(
                    self.instance,
                    &format!("`{}` is {given}, but there are {children} children", port.name),
                    FAULT,
                );
            } else if port.name == "failure_count" && threshold(given, children) == 0 {
                self.compiler.error(self.instance, ZERO_FAILURES);
            }
        }
        port
    }

    /// Upstream loads such a node, and throws if it is ever ticked.
    fn warn_unless(&mut self, is_fine: bool, cause: &str) {
        if !is_fine {
            self.compiler.warn(self.instance, cause, FAULT);
        }
    }

    fn refuse_unless(&mut self, is_fine: bool, cause: &str) -> Option<()> {
        if !is_fine {
            self.compiler.error(self.instance, cause);
        }
        is_fine.then_some(())
    }

    fn kind(&mut self, builtin: Builtin) -> Option<Kind> {
        use Kind::{BuiltinLeaf as leaf, Control as control, Decorator as decorator};
        let count = self.children.len();
        Some(match builtin {
            Builtin::Constant(status) => leaf(BuiltinLeaf::Constant(status)),
            Builtin::Script => leaf(BuiltinLeaf::Script(self.script("code")?)),
            Builtin::ScriptCondition => leaf(BuiltinLeaf::ScriptCondition(self.script("code")?)),
            Builtin::SetBlackboard => leaf(BuiltinLeaf::SetBlackboard {
                value: self.port(),
                target: self.target("output_key")?,
            }),
            Builtin::UnsetBlackboard => {
                leaf(BuiltinLeaf::UnsetBlackboard(self.target("key")?, self.instance.scope))
            }
            Builtin::WasEntryUpdated => {
                leaf(BuiltinLeaf::WasEntryUpdated { unseen: self.watcher()? })
            }
            Builtin::Sleep => {
                leaf(BuiltinLeaf::Sleep { msec: self.port(), until: self.word("until") })
            }
            Builtin::Hysteresis => {
                let [value, on, off]: [In<_>; 3] = [self.number(), self.number(), self.number()];
                let is_equal = matches!((&on.binding, &off.binding), (Binding::Literal(on), Binding::Literal(off)) if on.equals(off));
                self.refuse_unless(!is_equal, ON_EQUALS_OFF)?;
                leaf(BuiltinLeaf::Hysteresis { value, on, off, is_on: self.flag("on") })
            }
            Builtin::Chain(pass) => self.chain(pass, None),
            Builtin::YieldingChain(pass) => self.chain(pass, Some(Cursor::Yielding)),
            Builtin::SequenceWithMemory => self.chain(Status::Success, Some(Cursor::Lasting)),
            Builtin::Reactive(pass) => Kind::Reactive { pass },
            Builtin::Parallel => control(Composite::Parallel {
                successes: self.count(),
                failures: self.count(),
                done: self.done(),
            }),
            Builtin::ParallelAll => {
                control(Composite::ParallelAll { failures: self.count(), done: self.done() })
            }
            Builtin::IfThenElse | Builtin::WhileDoElse => {
                self.warn_unless((2..=3).contains(&count), TWO_OR_THREE);
                control(if matches!(builtin, Builtin::IfThenElse) {
                    Composite::IfThenElse
                } else {
                    Composite::WhileDoElse
                })
            }
            Builtin::TryCatch => {
                self.refuse_unless(
                    count >= 2,
                    "a TryCatch needs something to try, and then a child to catch with",
                )?;
                control(Composite::TryCatch {
                    catch_on_halt: self.port(),
                    all_skipped: self.all_skipped(&self.children[..count - 1]),
                })
            }
            Builtin::Switch => {
                self.warn_unless(count == self.ports.len(), ONE_MORE_THAN_CASES);
                control(Composite::Switch {
                    variable: self.port(),
                    cases: (0..self.ports.len()).map(|_| self.case()).collect(),
                })
            }
            Builtin::Interrupter => {
                self.refuse_unless(
                    count == 2,
                    "an Interrupter needs exactly two children: a condition, and then an action",
                )?;
                control(Composite::Interrupter {
                    poll: self.duration(),
                    due: self.word("next_check"),
                })
            }
            Builtin::Map(results) => decorator(Decorator::Map(results)),
            Builtin::Repeat(pass) => {
                decorator(Decorator::Repeat { pass, limit: self.port(), count: self.word("count") })
            }
            Builtin::RunOnce => decorator(Decorator::RunOnce {
                then_skip: self.port(),
                done: [self.flag("succeeded"), self.flag("failed")],
            }),
            Builtin::Precondition => decorator(Decorator::Precondition {
                test: self.script("if")?,
                otherwise: self.port(),
            }),
            Builtin::BlackboardCheck | Builtin::BlackboardCheckString => {
                decorator(Decorator::BlackboardCheck {
                    a: self.port(),
                    b: self.port(),
                    equals: match builtin {
                        Builtin::BlackboardCheckString => self.compiler.rules.string_check,
                        _ => Variable::equals,
                    },
                    otherwise: self.port(),
                })
            }
            Builtin::Timeout => {
                decorator(Decorator::Timeout { msec: self.port(), until: self.word("until") })
            }
            Builtin::Delay => {
                decorator(Decorator::Delay { msec: self.port(), until: self.word("until") })
            }
            Builtin::Cooldown => {
                decorator(Decorator::Cooldown { time: self.duration(), until: self.word("until") })
            }
            Builtin::MinHold => {
                let (last, confirmed) = (self.flag("last"), self.flag("confirmed"));
                decorator(Decorator::MinHold {
                    time: self.duration(),
                    since: self.word("since"),
                    last,
                    confirmed,
                })
            }
            Builtin::Loop(convert) => {
                let (queue, item, if_empty) = (self.port(), self.port(), self.port());
                decorator(Decorator::Loop {
                    queue,
                    item,
                    convert,
                    if_empty,
                    taken: self.word("taken"),
                })
            }
            Builtin::Updated(otherwise) => {
                decorator(Decorator::Updated { unseen: self.watcher()?, otherwise })
            }
        })
    }
}
