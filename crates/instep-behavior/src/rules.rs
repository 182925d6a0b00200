//! The rules that differ between versions of the module, as the newest version has them.
//!
//! The compiler builds them into each node, so the interpreter never asks for a version.

use std::sync::Arc;

use instep_core::RulesVersion;

use crate::Variable;
use crate::tree::CaseTest;
use crate::variable::{Constants, Number};

pub(crate) const MODULE_KEY: &str = "trees";
pub(crate) const NEWEST_VERSION: RulesVersion = RulesVersion::new(2);

pub(crate) struct Rules {
    pub(crate) version: RulesVersion,
    /// Makes the test for one case of a Switch. It is given the case's text if that is a literal.
    pub(crate) switch_case: fn(Option<&str>, &Arc<Constants>) -> CaseTest,
    /// How `BlackboardCheckString` compares.
    pub(crate) string_check: fn(&Variable, &Variable) -> bool,
    /// Reads a SubTree's literal as a number. If it is none, it stays text.
    pub(crate) subtree_number: fn(&str) -> Option<Number>,
}

pub(crate) const NEWEST: Rules = Rules {
    version: NEWEST_VERSION,
    switch_case,
    string_check: |left, right| left.equals_by(right, |_| None),
    subtree_number: strict_number,
};

/// As in BehaviorTree.CPP, either side can be a number, a constant's name, or text.
fn switch_case(_: Option<&str>, constants: &Arc<Constants>) -> CaseTest {
    let constants = Arc::clone(constants);
    let number = move |value: &Variable| match value {
        Variable::Text(text) => {
            constants.get(text).copied().map(Number::Whole).or_else(|| strict_number(text))
        }
        _ => value.number(),
    };
    Box::new(move |value, case| value.equals_by(case, &number))
}

/// The number that all of the text spells, as C++'s `from_chars` reads it: in decimal, with no white
/// space and no `+`.
fn strict_number(text: &str) -> Option<Number> {
    if text.starts_with('+') {
        return None;
    }
    let real = || text.parse().ok().map(Number::Real);
    text.parse()
        .ok()
        .map(Number::Whole)
        .or_else(real)
        .or_else(|| large_whole(text).map(Number::Whole))
}

/// A whole number with a point or an exponent, such as `3e9`, which is too large for an `Fx`.
fn large_whole(text: &str) -> Option<i64> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if fraction.starts_with(['+', '-']) {
        return None;
    }
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let shift = exponent.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    let scale = 10i128.checked_pow(shift.unsigned_abs())?;
    let value = if shift < 0 {
        (digits % scale == 0).then(|| digits / scale)
    } else {
        digits.checked_mul(scale)
    };
    value?.try_into().ok()
}
