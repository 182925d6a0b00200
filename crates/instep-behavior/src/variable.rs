//! What a blackboard holds, and how ports read it.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;

use instep_core::{Fx, Id, Vec2};

use crate::MAX_TEXT_BYTES;

/// The numbers that a game has named.
pub(crate) type Constants = BTreeMap<String, i64>;

/// The value of a blackboard variable.
#[doc(alias("Any", "BlackboardEntry"))]
#[instep_core::state]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Variable {
    /// No value yet.
    #[default]
    Unset,
    /// A whole number, in a variable that takes only whole numbers. A variable is of this kind if its
    /// first value was an integer literal.
    Integer(i64),
    /// A whole number, in a variable that takes fractions too.
    Whole(i64),
    /// A number with a fraction.
    Real(Fx),
    /// Text.
    Text(String),
    /// An entity.
    Id(Id),
    /// A point.
    Point(Vec2),
}

/// A number of either sort. Whole numbers stay exact beyond the range of `Fx`.
#[derive(Clone, Copy)]
pub(crate) enum Number {
    Whole(i64),
    Real(Fx),
}

impl Number {
    fn scaled(self) -> i128 {
        match self {
            Number::Whole(whole) => i128::from(whole) * i128::from(Fx::ONE.to_bits()),
            Number::Real(real) => real.to_bits().into(),
        }
    }

    pub(crate) fn compare(self, other: Number) -> Ordering {
        self.scaled().cmp(&other.scaled())
    }

    pub(crate) fn whole(self) -> Option<i64> {
        match self {
            Number::Whole(whole) => Some(whole),
            Number::Real(real) => (real % Fx::ONE == Fx::ZERO).then(|| real.floor().into()),
        }
    }

    pub(crate) fn real(self) -> Option<Fx> {
        i64::try_from(self.scaled()).ok().filter(|&bits| bits != i64::MIN).map(Fx::from_bits)
    }

    pub(crate) fn parse(text: &str) -> Option<Number> {
        let text = text.trim();
        let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
        let hex = hex.filter(|digits| !digits.starts_with(['+', '-']));
        let whole = hex.map_or_else(|| text.parse(), |digits| i64::from_str_radix(digits, 16));
        whole.ok().map(Number::Whole).or_else(|| text.parse().ok().map(Number::Real))
    }
}

impl From<Number> for Variable {
    fn from(number: Number) -> Variable {
        match number {
            Number::Whole(whole) => Variable::Whole(whole),
            Number::Real(real) => Variable::Real(real),
        }
    }
}

impl Variable {
    /// A literal: an integer or a real if `parse` reads it as one, and else text.
    pub(crate) fn literal(text: &str, parse: fn(&str) -> Option<Number>) -> Variable {
        match parse(text) {
            Some(Number::Whole(whole)) => Variable::Integer(whole),
            Some(Number::Real(real)) => Variable::Real(real),
            None => Variable::Text(text.to_owned()),
        }
    }

    /// The number, if this is one. Text is not.
    pub(crate) fn number(&self) -> Option<Number> {
        match *self {
            Variable::Integer(whole) | Variable::Whole(whole) => Some(Number::Whole(whole)),
            Variable::Real(real) => Some(Number::Real(real)),
            _ => None,
        }
    }

    /// The number that this is, or spells.
    pub(crate) fn as_number(&self) -> Option<Number> {
        match self {
            Variable::Text(text) => match text.trim() {
                "true" | "True" | "TRUE" => Some(Number::Whole(1)),
                "false" | "False" | "FALSE" => Some(Number::Whole(0)),
                text => Number::parse(text),
            },
            _ => self.number(),
        }
    }

    /// Whether two values are the same number, if `number` reads both as one, or else the same text.
    pub(crate) fn equals_by(
        &self,
        other: &Variable,
        number: impl Fn(&Variable) -> Option<Number>,
    ) -> bool {
        match number(self).zip(number(other)) {
            Some((left, right)) => left.compare(right).is_eq(),
            None => self.to_string() == other.to_string(),
        }
    }

    /// Whether two values are the same number, read as a port would read it, or else the same text.
    pub(crate) fn equals(&self, other: &Variable) -> bool {
        self.equals_by(other, Variable::as_number)
    }

    pub(crate) fn within_limit(self) -> Result<Variable, String> {
        match &self {
            Variable::Text(text) if text.len() > MAX_TEXT_BYTES => {
                Err(format!("text cannot be longer than {MAX_TEXT_BYTES} bytes"))
            }
            _ => Ok(self),
        }
    }

    /// `new`, as the kind of value that this variable has held so far.
    pub(crate) fn keeping_kind(&self, new: Variable) -> Result<Variable, String> {
        let (kept, kind) = match self {
            Variable::Unset => return Ok(new),
            Variable::Integer(_) => (i64::from_variable(&new).map(Variable::Integer), "integers"),
            Variable::Whole(_) | Variable::Real(_) => {
                (new.as_number().map(Variable::from), "numbers")
            }
            Variable::Text(_) => (matches!(new, Variable::Text(_)).then(|| new.clone()), "text"),
            Variable::Id(_) => (Id::from_variable(&new).map(Variable::Id), "ids"),
            Variable::Point(_) => (Vec2::from_variable(&new).map(Variable::Point), "points"),
        };
        kept.ok_or_else(|| format!("it holds {kind}, and cannot take `{new}`"))
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Variable::Unset => Ok(()),
            Variable::Integer(whole) | Variable::Whole(whole) => write!(f, "{whole}"),
            Variable::Real(real) => write!(f, "{real}"),
            Variable::Text(text) => f.write_str(text),
            Variable::Id(id) => write!(f, "{id}"),
            Variable::Point(point) => write!(f, "{};{}", point.x, point.y),
        }
    }
}

/// A type that a port can carry. A literal in a file arrives as [`Variable::Text`].
#[doc(alias = "convertFromString")]
pub trait PortValue: Clone + Send + Sync + 'static {
    /// The type's name in an editor's palette and in errors.
    const TYPE: &'static str;

    /// The value that a variable stands for, if it stands for one of this type.
    fn from_variable(variable: &Variable) -> Option<Self>;

    /// The value as a variable.
    fn into_variable(self) -> Variable;
}

macro_rules! port_values {
    ($($($ty:ty),+ => $name:expr, $from:expr, $into:expr;)*) => {$(port_values!(@each [$($ty),+] $name, $from, $into);)*};
    (@each [$($ty:ty),+] $name:expr, $from:expr, $into:expr) => {$(
        impl PortValue for $ty {
            const TYPE: &'static str = $name;

            #[inline]
            #[allow(clippy::useless_conversion, reason = "one row serves several widths")]
            fn from_variable(variable: &Variable) -> Option<$ty> {
                let from: fn(&Variable) -> Option<$ty> = $from;
                from(variable)
            }

            #[inline]
            #[allow(clippy::useless_conversion, reason = "one row serves several widths")]
            fn into_variable(self) -> Variable {
                let into: fn($ty) -> Variable = $into;
                into(self)
            }
        }
    )+};
}

fn point(variable: &Variable) -> Option<Vec2> {
    match variable {
        Variable::Point(point) => Some(*point),
        Variable::Text(text) => text
            .split_once(';')
            .and_then(|(x, y)| Some(Vec2::new(x.trim().parse().ok()?, y.trim().parse().ok()?))),
        _ => None,
    }
}

// The names are those that Groot2 shows.
port_values! {
    i32, i64 => "int", |from| from.as_number()?.whole()?.try_into().ok(), |whole| Variable::Integer(whole.into());
    u8, u16, u32 => "unsigned int", |from| from.as_number()?.whole()?.try_into().ok(), |whole| Variable::Integer(whole.into());
    Fx => "double", |from| from.as_number()?.real(), Variable::Real;
    bool => "bool", |from| Some(from.as_number()?.compare(Number::Whole(0)).is_ne()), |truth| Variable::Whole(truth.into());
    String => "std::string", |from| (*from != Variable::Unset).then(|| from.to_string()), Variable::Text;
    Id => "Id", |from| if let Variable::Id(id) = from { Some(*id) } else { None }, Variable::Id;
    Vec2 => "Vec2", point, Variable::Point;
    Variable => "any", |from| (*from != Variable::Unset).then(|| from.clone()), |variable| variable;
}
