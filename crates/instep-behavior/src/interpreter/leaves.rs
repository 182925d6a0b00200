//! The built-in nodes that have no child.

use super::lanes::{Set, Statuses};
use super::{Board, Interpreter};
use crate::port::{Binding, Slot};
use crate::tree::{BuiltinLeaf, Node, Target};
use crate::variable::Number;
use crate::{In, Status, Variable};

impl Interpreter<'_> {
    #[inline(never)]
    pub(super) fn builtin_leaf(&mut self, node: &Node, leaf: &BuiltinLeaf, set: Set) -> Statuses {
        match leaf {
            BuiltinLeaf::Constant(status) => Statuses::of(*status, set),
            BuiltinLeaf::Script(script) => {
                self.run_script(node, Some(script), set);
                Statuses::of(Status::Success, set)
            }
            BuiltinLeaf::ScriptCondition(script) => {
                Statuses::test(set, self.holding(node, script, set))
            }
            BuiltinLeaf::SetBlackboard { value, target } => {
                self.batch.each(node, set, |board| set_variable(board, value, target))
            }
            BuiltinLeaf::UnsetBlackboard(target, scope) => self.batch.each(node, set, |board| {
                if let Some(slot) =
                    find(board, target).filter(|&slot| board.info(slot).owner == *scope)
                {
                    board.mind.board_mut()[slot.0] = Variable::Unset;
                }
                Status::Success
            }),
            BuiltinLeaf::WasEntryUpdated { unseen } => {
                let outcome = Statuses::test(set, self.batch.get(*unseen));
                self.batch.put(*unseen, set, 0);
                outcome
            }
            BuiltinLeaf::Sleep { msec, until } => {
                self.start_timer(node, self.starting(node, set), *until, |board| {
                    board.ticks_in(board.get(msec))
                });
                let success = self.batch.due(*until, set);
                self.settle(node, set, Statuses { running: set & !success, success, failure: 0 })
            }
            BuiltinLeaf::Hysteresis { value, on, off, is_on } => {
                let was_on = self.batch.get(*is_on);
                let now_on = self.batch.select(node, set, |board| {
                    hysteresis(board, [value, on, off], was_on & board.bit != 0)
                });
                self.batch.put(*is_on, set, now_on);
                Statuses::test(set, now_on)
            }
        }
    }
}

fn find(board: &Board<'_>, target: &Target) -> Option<Slot> {
    match target {
        Target::Known(slot) => Some(*slot),
        Target::Named(name, scope) => board.tree.find(*scope, &board.get(name)),
    }
}

fn set_variable(board: &mut Board<'_>, port: &In<Variable>, target: &Target) -> Status {
    let unknown = || {
        board.fault("`output_key` names a variable that nothing in the tree uses. To set a variable, name it without braces")
    };
    let slot = find(board, target).unwrap_or_else(unknown);
    let value = match (board.try_get(port), &port.binding) {
        (None, Binding::Variable(_)) => return Status::Failure,
        // A copy of a number replaces what was there; text is read as the variable's kind.
        (Some(value), _) if !matches!(value, Variable::Text(_)) => value,
        _ => board.fitted(slot, board.get(port)).unwrap_or_else(|cause| board.fault(&cause)),
    };
    board.write(slot, value);
    Status::Success
}

fn hysteresis(board: &Board<'_>, ports: [&In<Variable>; 3], was_on: bool) -> bool {
    let number = |port: &In<Variable>| -> Number {
        board
            .get(port)
            .as_number()
            .unwrap_or_else(|| board.fault(&format!("`{}` is not a number", port.name)))
    };
    let [value, on, off] = ports.map(number);
    let toward_on = on.compare(off);
    if toward_on.is_eq() {
        board.fault(ON_EQUALS_OFF);
    }
    if was_on { value.compare(off) == toward_on } else { value.compare(on) != toward_on.reverse() }
}

pub(crate) const ON_EQUALS_OFF: &str = "`on` and `off` are equal, so there is no band between them";
