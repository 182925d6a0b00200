//! Runs a script for one agent.

use std::cmp::Ordering;

use instep_core::Fx;

use super::Board;
use crate::port::Slot;
use crate::script::{Assignment, Expr, Operator, Prefix, Script};
use crate::variable::Number;
use crate::{PortValue, Variable, costs};

type Value = Result<Variable, String>;

impl Script {
    pub(crate) fn run(&self, board: &mut Board<'_>) -> Variable {
        let value = self.0.iter().try_fold(Variable::Unset, |_, statement| statement.value(board));
        value.unwrap_or_else(|cause| board.fault(&cause))
    }

    pub(crate) fn holds(&self, board: &mut Board<'_>) -> bool {
        truth(&self.run(board)).unwrap_or_else(|cause| board.fault(&cause))
    }
}

fn truth(value: &Variable) -> Result<bool, String> {
    bool::from_variable(value).ok_or_else(|| format!("`{value}` is neither true nor false"))
}

fn number(value: &Variable) -> Result<Number, String> {
    value.number().ok_or_else(|| format!("`{value}` is not a number, so arithmetic cannot use it"))
}

fn whole(value: &Variable) -> Result<i64, String> {
    number(value)?.whole().ok_or_else(|| {
        format!("`{value}` is not a whole number, so a bitwise operator cannot use it")
    })
}

fn read(slot: Slot, board: &Board<'_>) -> Value {
    costs::charge_use(board.meter, board.variable(slot));
    match board.variable(slot) {
        Variable::Unset => Err(format!("the variable `{}` has no value", board.info(slot).name)),
        value => Ok(value.clone()),
    }
}

impl Expr {
    /// Each arm is a function, so that unoptimised builds recurse on small frames.
    fn value(&self, board: &mut Board<'_>) -> Value {
        match self {
            Expr::Literal(value) => Ok(value.clone()),
            Expr::Read(slot) => read(*slot, board),
            Expr::Prefix(prefix, operand) => prefixed(*prefix, operand, board),
            Expr::Chain(first, rest) => chain(first, rest, board),
            Expr::Comparisons(first, rest) => comparisons(first, rest, board),
            Expr::Choose(parts) => choose(parts, board),
            Expr::Assign(slot, how, value) => assign(*slot, *how, value, board),
        }
    }
}

fn prefixed(prefix: Prefix, operand: &Expr, board: &mut Board<'_>) -> Value {
    let operand = operand.value(board)?;
    match prefix {
        Prefix::Negate => apply(Operator::Subtract, &Variable::Whole(0), &operand),
        Prefix::Complement => Ok(Variable::Whole(!whole(&operand)?)),
        Prefix::Not => Ok((!truth(&operand)?).into_variable()),
    }
}

fn chain(first: &Expr, rest: &[(Operator, Expr)], board: &mut Board<'_>) -> Value {
    let mut left = first.value(board)?;
    for (operator, right) in rest {
        left = apply(*operator, &left, &right.value(board)?)?;
        costs::charge_use(board.meter, &left);
    }
    Ok(left)
}

fn comparisons(first: &Expr, rest: &[(Operator, Expr)], board: &mut Board<'_>) -> Value {
    let mut left = first.value(board)?;
    for (operator, right) in rest {
        let right = right.value(board)?;
        if !truth(&apply(*operator, &left, &right)?)? {
            return Ok(false.into_variable());
        }
        left = right;
    }
    Ok(true.into_variable())
}

fn choose([test, then, otherwise]: &[Expr; 3], board: &mut Board<'_>) -> Value {
    let holds = match test.value(board)? {
        Variable::Text(text) => !text.is_empty(),
        value => truth(&value)?,
    };
    if holds { then } else { otherwise }.value(board)
}

fn assign(slot: Slot, how: Assignment, value: &Expr, board: &mut Board<'_>) -> Value {
    let (value, info) = (value.value(board)?, board.info(slot));
    let value = match how {
        Assignment::Set if *board.variable(slot) == Variable::Unset && !info.is_declared => {
            return Err(format!(
                "the variable `{}` does not exist: create it with `:=`",
                info.name
            ));
        }
        Assignment::Update(operator) => apply(operator, &read(slot, board)?, &value)?,
        Assignment::Create | Assignment::Set => value,
    };
    let value = board.fitted(slot, value)?;
    board.write(slot, value.clone());
    Ok(value)
}

fn order(left: &Variable, right: &Variable) -> Option<Ordering> {
    match (left, right) {
        (Variable::Text(left), Variable::Text(right)) => Some(left.cmp(right)),
        (Variable::Id(left), Variable::Id(right)) => Some(left.cmp(right)),
        (Variable::Point(left), Variable::Point(right)) => Some(left.cmp(right)),
        _ => Some(left.as_number()?.compare(right.as_number()?)),
    }
}

fn apply(operator: Operator, left: &Variable, right: &Variable) -> Value {
    let compare = |test: fn(Ordering) -> bool| {
        let order =
            order(left, right).ok_or_else(|| format!("`{left}` cannot be compared with `{right}`"));
        order.map(|order| test(order).into_variable())
    };
    match operator {
        Operator::Or => Ok((truth(left)? | truth(right)?).into_variable()),
        Operator::And => Ok((truth(left)? & truth(right)?).into_variable()),
        Operator::Equal => compare(Ordering::is_eq),
        Operator::Unequal => compare(Ordering::is_ne),
        Operator::Less => compare(Ordering::is_lt),
        Operator::AtMost => compare(Ordering::is_le),
        Operator::Greater => compare(Ordering::is_gt),
        Operator::AtLeast => compare(Ordering::is_ge),
        Operator::BitOr => Ok(Variable::Whole(whole(left)? | whole(right)?)),
        Operator::BitXor => Ok(Variable::Whole(whole(left)? ^ whole(right)?)),
        Operator::BitAnd => Ok(Variable::Whole(whole(left)? & whole(right)?)),
        Operator::Add if !matches!((left, right), (Variable::Text(_), Variable::Text(_))) => {
            calculate(left, right, i64::checked_add, Fx::checked_add)
        }
        Operator::Add | Operator::Join => Variable::Text(format!("{left}{right}")).within_limit(),
        Operator::Subtract => calculate(left, right, i64::checked_sub, Fx::checked_sub),
        Operator::Multiply => calculate(left, right, i64::checked_mul, Fx::checked_mul),
        Operator::Divide => divide(left, right),
    }
}

fn overflow(left: &Variable, right: &Variable) -> String {
    format!("arithmetic on {left} and {right} overflows")
}

fn calculate(
    left: &Variable,
    right: &Variable,
    wholes: fn(i64, i64) -> Option<i64>,
    reals: fn(Fx, Fx) -> Option<Fx>,
) -> Value {
    let result = match (number(left)?, number(right)?) {
        (Number::Whole(a), Number::Whole(b)) => wholes(a, b).map(Variable::Whole),
        (a, b) => a.real().zip(b.real()).and_then(|(a, b)| reals(a, b)).map(Variable::Real),
    };
    result.ok_or_else(|| overflow(left, right))
}

fn divide(left: &Variable, right: &Variable) -> Value {
    let quotient = match (number(left)?, number(right)?) {
        _ if !truth(right)? => return Err(format!("{left} is divided by zero")),
        (Number::Whole(a), Number::Whole(b)) => {
            Some(Fx::ratio(a, b)).filter(|ratio| ratio.abs() < Fx::MAX)
        }
        (a, b) => a.real().zip(b.real()).and_then(|(a, b)| a.checked_div(b)),
    };
    quotient.map(Variable::Real).ok_or_else(|| overflow(left, right))
}
