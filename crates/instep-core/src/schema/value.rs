//! A value read through its shape, without the game's code.

use std::fmt::{self, Write};

use serde::ser::{Serialize, Serializer};

use crate::state::codec::decode;
use crate::state::reader::Reader;
use crate::state::shape::{Kind, Shape};
use crate::state::short_fx::ShortFx;
use crate::{Fx, Id, Name, State};

static BOOL: Shape = Shape::BOOL;
static ID: Shape = Shape::ID;
static EMPTY: Shape = Shape::empty();
const COUNT_BYTES: usize = size_of::<u32>();

/// A piece of state in a snapshot. It displays as text, and serialises as plain data.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub(crate) shape: &'a Shape,
    /// Checked against the shape before any `Value` is made.
    pub(crate) bytes: &'a [u8],
    /// Where the bytes lie within the whole component.
    pub(crate) offset: usize,
    /// For a flag, its bit within the one byte.
    pub(crate) bit: Option<u8>,
}

/// One step of a path.
#[derive(Clone, Copy)]
pub(crate) enum Step<'a> {
    Field(&'a str),
    Index(usize),
    Key(Value<'a>),
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Step::Field(name) => write!(f, ".{name}"),
            Step::Index(index) => write!(f, "[{index}]"),
            Step::Key(key) => write!(f, "[{key}]"),
        }
    }
}

pub(crate) type Parts<'a> = Box<dyn Iterator<Item = (Step<'a>, Value<'a>)> + 'a>;

impl<'a> Value<'a> {
    pub(crate) fn new(shape: &'a Shape, bytes: &'a [u8]) -> Value<'a> {
        Value { shape, bytes, offset: 0, bit: None }
    }

    pub(crate) fn nothing() -> Value<'static> {
        Value::new(&EMPTY, &[])
    }

    /// The value of `shape` that starts `*at` bytes into this one. Moves `at` past it.
    fn part(self, shape: &'a Shape, at: &mut usize) -> Value<'a> {
        let rest = &self.bytes[*at..];
        let length = shape.size().unwrap_or_else(|| {
            let mut from = Reader::plain(rest);
            shape.check(&mut from).map_or(rest.len(), |()| rest.len() - from.rest().len())
        });
        let part = Value { shape, bytes: &rest[..length], offset: self.offset + *at, bit: None };
        *at += length;
        part
    }

    fn flag(self, start: usize, index: usize) -> Value<'a> {
        let at = start + index / 8;
        Value {
            shape: &BOOL,
            bytes: &self.bytes[at..=at],
            offset: self.offset + at,
            bit: Some(index as u8 % 8),
        }
    }

    pub(crate) fn typed<T: State>(self) -> Option<T> {
        decode(self.bytes).ok()
    }

    pub(crate) fn is_true(self) -> bool {
        self.bytes[0] >> self.bit.unwrap_or(0) & 1 == 1
    }

    pub(crate) fn integer(self, signed: bool) -> i128 {
        let is_negative = signed && self.bytes.last().is_some_and(|byte| byte >> 7 == 1);
        let mut wide = [if is_negative { 0xFF } else { 0 }; 16];
        wide[..self.bytes.len()].copy_from_slice(self.bytes);
        i128::from_le_bytes(wide)
    }

    pub(crate) fn count(self) -> usize {
        Reader::plain(self.bytes).count().unwrap_or(0)
    }

    /// What an option holds, unless that is an option too; or else the value itself.
    pub(crate) fn unwrapped(self) -> Value<'a> {
        match self.shape.kind() {
            Kind::Option(inner) if matches!(inner.kind(), Kind::Option(_) | Kind::MaybeId) => self,
            Kind::Option(inner) if self.is_true() => self.part(inner, &mut 1),
            Kind::MaybeId if self.integer(false) != 0 => self.part(&ID, &mut 0),
            _ => self,
        }
    }

    pub(crate) fn variant(self) -> Option<(&'a str, Value<'a>)> {
        match self.shape.kind() {
            Kind::Choice { variants, .. } => {
                let (name, shape) = &variants[usize::from(self.bytes[0])];
                Some((name, self.part(shape, &mut 1)))
            }
            // An option in an option: without a name, `Some(None)` would read as `None`.
            Kind::Option(inner) if self.is_true() => Some(("Some", self.part(inner, &mut 1))),
            _ => None,
        }
    }

    /// The values directly inside this one.
    pub(crate) fn parts(self) -> Parts<'a> {
        let (this, mut at) = (self.unwrapped(), 0);
        match this.shape.kind() {
            Kind::Record(fields) => Box::new(
                fields
                    .iter()
                    .map(move |(name, shape)| (Step::Field(name), this.part(shape, &mut at))),
            ),
            Kind::Flags(names) => Box::new(
                names
                    .iter()
                    .enumerate()
                    .map(move |(index, name)| (Step::Field(name), this.flag(0, index))),
            ),
            Kind::Bits => {
                let flags = (0..this.count() * 8)
                    .map(move |index| (Step::Index(index), this.flag(COUNT_BYTES, index)));
                Box::new(flags.filter(|(_, flag)| flag.is_true()))
            }
            Kind::Array(item, count) => Box::new(
                (0..*count as usize)
                    .map(move |index| (Step::Index(index), this.part(item, &mut at))),
            ),
            Kind::List(item) => {
                at = COUNT_BYTES;
                Box::new(
                    (0..this.count())
                        .map(move |index| (Step::Index(index), this.part(item, &mut at))),
                )
            }
            Kind::Map(entry) => {
                at = COUNT_BYTES;
                let next = move |_| {
                    (Step::Key(this.part(&entry[0], &mut at)), this.part(&entry[1], &mut at))
                };
                Box::new((0..this.count()).map(next))
            }
            _ => {
                let filled = this.variant().filter(|(_, inner)| !inner.bytes.is_empty());
                Box::new(filled.map(|(name, inner)| (Step::Field(name), inner)).into_iter())
            }
        }
    }

    /// The values directly inside this one, each with its step of a path: `.x`, or `[2]`.
    pub fn fields(self) -> impl Iterator<Item = (String, Value<'a>)> {
        self.parts().map(|(step, part)| (step.to_string(), part))
    }

    /// The value at a path below this one, such as `.at.x` or `.queue[2]`.
    pub fn at(self, path: &str) -> Option<Value<'a>> {
        if path.is_empty() {
            return Some(self);
        }
        self.parts().find_map(|(step, part)| part.at(path.strip_prefix(&step.to_string())?))
    }

    /// Calls `visit` with this value and each one inside it, and the path of each below `path`.
    pub fn walk(self, path: &str, visit: &mut impl FnMut(&str, Value<'a>)) {
        self.walk_from(&mut path.to_owned(), visit);
    }

    fn walk_from(self, path: &mut String, visit: &mut impl FnMut(&str, Value<'a>)) {
        visit(path, self);
        let length = path.len();
        for (step, part) in self.parts() {
            let _ = write!(path, "{step}");
            part.walk_from(path, visit);
            path.truncate(length);
        }
    }

    /// Its text, cut to a number of characters. The rest, which can be long, is never made.
    pub fn shortened(self, most: usize) -> String {
        struct Limited(String, usize);

        impl fmt::Write for Limited {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                for c in text.chars() {
                    self.1 = self.1.checked_sub(1).ok_or(fmt::Error)?;
                    self.0.push(c);
                }
                Ok(())
            }
        }

        let mut text = Limited(String::new(), most);
        if write!(text, "{self}").is_err() { text.0 + "…" } else { text.0 }
    }

    fn number(self) -> Option<Fx> {
        self.typed().or_else(|| self.typed().map(ShortFx::to_fx))
    }

    /// What it says, if it is text or a name.
    pub(crate) fn text(self) -> Option<String> {
        match self.shape.kind() {
            Kind::Name => self.typed::<Name>().map(|name| name.to_string()),
            Kind::Text => self.typed(),
            _ => None,
        }
    }

    /// The names of the flags that are set, or the numbers in a bit set.
    fn raised(self) -> impl Iterator<Item = Step<'a>> {
        self.parts().filter(|(_, flag)| flag.is_true()).map(|(step, _)| step)
    }
}

fn list<T>(
    f: &mut fmt::Formatter<'_>,
    [open, close]: [&str; 2],
    items: impl Iterator<Item = T>,
    show: impl Fn(&mut fmt::Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.enumerate() {
        f.write_str(if index == 0 { "" } else { ", " })?;
        show(f, item)?;
    }
    f.write_str(close)
}

/// A step without its punctuation.
struct Label<'a>(Step<'a>);

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Step::Field(name) => f.write_str(name),
            Step::Index(index) => write!(f, "{index}"),
            Step::Key(key) => write!(f, "{key}"),
        }
    }
}

impl Serialize for Label<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let this = self.unwrapped();
        match this.shape.kind() {
            Kind::Bool => write!(f, "{}", this.is_true()),
            Kind::Int { signed, .. } => write!(f, "{}", this.integer(*signed)),
            Kind::Fx | Kind::ShortFx => write!(f, "{}", this.number().unwrap_or_default()),
            Kind::Row { names, .. } => {
                f.write_str(names.get(this.integer(false) as usize).map_or("?", String::as_str))
            }
            Kind::Id => write!(f, "#{}", this.integer(false)),
            Kind::Name | Kind::Text => write!(f, "{:?}", this.text().unwrap_or_default()),
            Kind::Bits | Kind::Flags(_) => {
                list(f, ["{", "}"], this.raised(), |f, step| write!(f, "{}", Label(step)))
            }
            Kind::Array(..) | Kind::List(_) => {
                list(f, ["[", "]"], this.parts(), |f, (_, item)| write!(f, "{item}"))
            }
            Kind::Record(_) | Kind::Map(_) => {
                list(f, ["{", "}"], this.parts(), |f, (step, part)| match part.bytes {
                    [] => write!(f, "{}", Label(step)),
                    _ => write!(f, "{}: {part}", Label(step)),
                })
            }
            Kind::Choice { .. } | Kind::Option(_) | Kind::MaybeId => match this.variant() {
                None => f.write_str("None"),
                Some((name, inner)) if inner.bytes.is_empty() => f.write_str(name),
                Some((name, inner)) if matches!(inner.shape.kind(), Kind::Record(_)) => {
                    write!(f, "{name} {inner}")
                }
                Some((name, inner)) => write!(f, "{name}({inner})"),
            },
        }
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An `Fx` becomes a number if a float holds it exactly, and decimal text otherwise.
impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let this = self.unwrapped();
        match this.shape.kind() {
            Kind::Bool => serializer.serialize_bool(this.is_true()),
            Kind::Int { signed, .. } => serializer.serialize_i128(this.integer(*signed)),
            Kind::Fx | Kind::ShortFx => match this.number() {
                Some(number) if number.to_bits().abs() < 1 << f64::MANTISSA_DIGITS => {
                    serializer.serialize_f64(number.to_f64())
                }
                _ => serializer.collect_str(&this),
            },
            Kind::Row { .. } => serializer.collect_str(&this),
            Kind::Id => this.typed::<Id>().serialize(serializer),
            Kind::Name | Kind::Text => this.text().serialize(serializer),
            Kind::Bits => this
                .typed::<crate::BitSet>()
                .map(|set| set.iter().collect::<Vec<_>>())
                .serialize(serializer),
            Kind::Flags(_) => serializer.collect_seq(this.raised().map(Label)),
            Kind::Array(..) | Kind::List(_) => {
                serializer.collect_seq(this.parts().map(|(_, item)| item))
            }
            Kind::Record(_) | Kind::Map(_) => {
                serializer.collect_map(this.parts().map(|(step, part)| (Label(step), part)))
            }
            Kind::Choice { .. } | Kind::Option(_) | Kind::MaybeId => match this.variant() {
                None => serializer.serialize_none(),
                Some((name, inner)) if inner.bytes.is_empty() => serializer.serialize_str(name),
                Some(variant) => serializer.collect_map([variant]),
            },
        }
    }
}
