//! The syntax tree of BehaviorTree.CPP's script language.

pub(crate) mod parse;

use crate::Variable;
use crate::port::Slot;

/// Statements. The last gives the value.
pub(crate) struct Script(pub(crate) Vec<Expr>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    BitOr,
    BitXor,
    BitAnd,
    Add,
    Subtract,
    Join,
    Multiply,
    Divide,
}

#[derive(Clone, Copy)]
pub(crate) enum Prefix {
    Negate,
    Complement,
    Not,
}

#[derive(Clone, Copy)]
pub(crate) enum Assignment {
    Create,
    Set,
    Update(Operator),
}

pub(crate) enum Expr {
    Literal(Variable),
    Read(Slot),
    Prefix(Prefix, Box<Expr>),
    /// Operators of one level, left to right. Being flat, a long one needs no deep stack.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    Comparisons(Box<Expr>, Vec<(Operator, Expr)>),
    Choose(Box<[Expr; 3]>),
    Assign(Slot, Assignment, Box<Expr>),
}
