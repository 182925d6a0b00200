//! Version 1 of the rules, for the replays and saves that were made under it.
//!
//! It takes more text for a number than BehaviorTree.CPP does, such as `7 `, `+7` and `0x7`.

use std::sync::Arc;

use instep_core::{RulesVersion, Setup};

use crate::Variable;
use crate::rules::{MODULE_KEY, Rules};
use crate::tree::CaseTest;
use crate::variable::{Constants, Number};

pub(crate) const RULES: Rules = Rules {
    version: RulesVersion::FIRST,
    switch_case,
    string_check: Variable::equals,
    subtree_number: Number::parse,
};

/// A game can build `Trees` from a module of its own, with its own key and its own versions. So the
/// version that `build` is given says nothing, and every match from before core's version 2 is of
/// version 1.
pub(crate) fn applies_to(setup: &Setup) -> bool {
    setup.version(MODULE_KEY) == Some(RulesVersion::FIRST)
        || !setup.reaches("instep", RulesVersion::new(2))
}

/// Only a literal case can name a constant.
fn switch_case(literal: Option<&str>, constants: &Arc<Constants>) -> CaseTest {
    let constant = literal.and_then(|name| constants.get(name)).copied().map(Variable::Integer);
    let number = |value: &Variable| match value {
        Variable::Text(text) => Number::parse(text),
        _ => value.number(),
    };
    Box::new(move |value, case| {
        std::iter::once(case).chain(&constant).any(|case| value.equals_by(case, number))
    })
}
