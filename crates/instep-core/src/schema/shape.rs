//! The layout of a value, known without the Rust type that it came from.

use std::cell::Cell;
use std::slice::ChunksExact;

use crate::state::codec::{Malformed, Reader};
use crate::{BitSet, Fx, Id, Name, RulesVersion, State};

/// How deep state can nest. It bounds every recursion over a shape.
pub const MAX_STATE_DEPTH: u32 = 32;

/// The layout of a value, with the names of its fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    kind: Kind,
    size: Option<usize>,
    /// Whether any bytes of that size are a value.
    is_plain: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Bool,
    Int {
        signed: bool,
        bytes: u8,
    },
    Fx,
    ShortFx,
    Id,
    /// An `Option<Id>`: the id, or 0.
    MaybeId,
    Name,
    Text,
    Bits,
    Flags(Vec<String>),
    Record(Vec<(String, Shape)>),
    Choice {
        variants: Vec<(String, Shape)>,
        padded: bool,
    },
    Option(Box<Shape>),
    Array(Box<Shape>, u32),
    List(Box<Shape>),
    Map(Box<[Shape; 2]>),
}

fn named<N: Into<String>>(parts: impl IntoIterator<Item = (N, Shape)>) -> Vec<(String, Shape)> {
    parts.into_iter().map(|(name, shape)| (name.into(), shape)).collect()
}

impl Shape {
    pub(crate) const BOOL: Shape = Shape { kind: Kind::Bool, size: Some(1), is_plain: false };
    pub(crate) const ID: Shape = Shape { kind: Kind::Id, size: Some(8), is_plain: false };

    pub(crate) fn new(kind: Kind) -> Shape {
        let size = match &kind {
            Kind::Bool => Some(1),
            Kind::Int { bytes, .. } => Some(usize::from(*bytes)),
            Kind::ShortFx => Some(4),
            Kind::Fx | Kind::Id | Kind::MaybeId => Some(8),
            Kind::Name => Some(Name::MAX_BYTES),
            Kind::Flags(names) => Some(names.len().div_ceil(8)),
            Kind::Record(fields) => fields
                .iter()
                .try_fold(0usize, |sum, (_, field)| Some(sum.saturating_add(field.size?))),
            Kind::Choice { variants, padded: true } => {
                variants.iter().try_fold(1, |widest, (_, variant)| {
                    Some(variant.size?.saturating_add(1).max(widest))
                })
            }
            Kind::Option(inner) => inner.size.map(|size| size.saturating_add(1)),
            Kind::Array(_, 0) => Some(0),
            Kind::Array(item, count) => item.size.map(|size| size.saturating_mul(*count as usize)),
            Kind::Choice { .. } | Kind::Text | Kind::Bits | Kind::List(_) | Kind::Map(_) => None,
        };
        let is_plain = match &kind {
            Kind::Int { .. } | Kind::ShortFx | Kind::MaybeId => true,
            Kind::Record(fields) => fields.iter().all(|(_, field)| field.is_plain),
            Kind::Array(item, _) => item.is_plain,
            _ => false,
        };
        Shape { kind, size, is_plain: is_plain || size == Some(0) }
    }

    /// The shape of a type under a rules version.
    ///
    /// # Errors
    /// If the type is recursive or too deep.
    pub fn of<T: State>(version: RulesVersion) -> Result<Shape, String> {
        Shaper::run(version, T::shape)
    }

    /// No bytes at all.
    pub const fn empty() -> Shape {
        Shape { kind: Kind::Record(Vec::new()), size: Some(0), is_plain: true }
    }

    /// Fields, one after another. Empty ones are left out, and a lone field `0` stands for the
    /// whole, so wrapping a value in a newtype changes no file.
    pub fn record<N: Into<String>>(fields: impl IntoIterator<Item = (N, Shape)>) -> Shape {
        let mut fields = named(fields);
        fields.retain(|(_, field)| field.size != Some(0));
        match <[_; 1]>::try_from(fields) {
            Ok([(name, field)]) if name == "0" => field,
            Ok(one) => Shape::new(Kind::Record(one.into())),
            Err(fields) => Shape::new(Kind::Record(fields)),
        }
    }

    /// A byte that picks one of up to 256 variants, and then that variant.
    pub fn choice<N: Into<String>>(variants: impl IntoIterator<Item = (N, Shape)>) -> Shape {
        Shape::new(Kind::Choice { variants: named(variants), padded: false })
    }

    /// A choice in which, if all variants have a fixed size, zeros bring each to the widest.
    pub fn padded_choice<N: Into<String>>(variants: impl IntoIterator<Item = (N, Shape)>) -> Shape {
        Shape::new(Kind::Choice { variants: named(variants), padded: true })
    }

    /// A bit for each name, from the lowest bit of the first byte.
    pub fn flags(names: Vec<String>) -> Shape {
        Shape::new(Kind::Flags(names))
    }

    /// The length of every value's encoding, if all have the same.
    pub fn size(&self) -> Option<usize> {
        self.size
    }

    pub(crate) fn kind(&self) -> &Kind {
        &self.kind
    }

    /// The zeros that follow the variant `inner` of this choice or option.
    pub(crate) fn padding(&self, inner: &Shape) -> usize {
        crate::state::codec::padding(self.size, || inner.size)
    }

    /// Reads past one value, checking it.
    ///
    /// # Errors
    /// If the bytes are not a value of this shape.
    #[inline]
    pub fn check(&self, from: &mut Reader<'_>) -> Result<(), Malformed> {
        match self.size {
            Some(size) if self.is_plain => from.take(size).map(drop),
            _ => self.check_parts(from),
        }
    }

    fn check_parts(&self, from: &mut Reader<'_>) -> Result<(), Malformed> {
        match &self.kind {
            Kind::Bool => bool::decode(from).map(drop),
            Kind::Int { bytes, .. } => from.take(usize::from(*bytes)).map(drop),
            Kind::Fx => Fx::decode(from).map(drop),
            Kind::ShortFx => i32::decode(from).map(drop),
            Kind::Id => Id::decode(from).map(drop),
            Kind::MaybeId => u64::decode(from).map(drop),
            Kind::Name => Name::decode(from).map(drop),
            Kind::Text => String::decode(from).map(drop),
            Kind::Bits => BitSet::decode(from).map(drop),
            Kind::Flags(names) => match from.take(names.len().div_ceil(8))? {
                [.., last] if names.len() % 8 != 0 && last >> (names.len() % 8) != 0 => {
                    Err(Malformed::Padding)
                }
                _ => Ok(()),
            },
            Kind::Record(fields) => fields.iter().try_for_each(|(_, field)| field.check(from)),
            Kind::Choice { variants, .. } => {
                let (_, variant) =
                    variants.get(usize::from(from.byte()?)).ok_or(Malformed::Variant)?;
                variant.check(from)?;
                from.zeros(self.padding(variant))
            }
            Kind::Option(inner) if bool::decode(from)? => inner.check(from),
            Kind::Option(inner) => from.zeros(inner.size.unwrap_or(0)),
            Kind::Array(item, count) => item.check_many(*count as usize, from),
            Kind::List(item) => item.check_many(from.count()?, from),
            Kind::Map(entry) => (0..from.count()?)
                .try_for_each(|_| entry.iter().try_for_each(|half| half.check(from))),
        }
    }

    pub(crate) fn check_many(&self, count: usize, from: &mut Reader<'_>) -> Result<(), Malformed> {
        match self.size {
            Some(size) if self.is_plain => from.take(size.saturating_mul(count)).map(drop),
            _ => (0..count).try_for_each(|_| self.check(from)),
        }
    }

    /// Whether a value of this shape, which has a fixed size, starts `offset` bytes into each of
    /// the rows. It goes field by field, so that the shape is walked once for them all.
    pub(crate) fn is_in_every(&self, rows: &ChunksExact<'_, u8>, offset: usize) -> bool {
        let cells = || rows.clone().map(|row| &row[offset..]);
        let none_is = |bad: u64| cells().all(|cell| cell.first_chunk() != Some(&bad.to_le_bytes()));
        match &self.kind {
            _ if self.is_plain => true,
            Kind::Bool => cells().all(|cell| cell[0] <= 1),
            Kind::Fx => none_is(i64::MIN.cast_unsigned()),
            Kind::Id => none_is(0),
            Kind::Choice { variants, .. } if self.size == Some(1) => {
                cells().all(|cell| usize::from(cell[0]) < variants.len())
            }
            Kind::Record(fields) => {
                let check = |offset, (_, field): &(String, Shape)| {
                    field.is_in_every(rows, offset).then_some(offset + field.size?)
                };
                fields.iter().try_fold(offset, check).is_some()
            }
            _ => cells().all(|cell| self.check_parts(&mut Reader::plain(cell)).is_ok()),
        }
    }

    /// Checks what keeps a walk over any value in proportion to its bytes.
    pub(crate) fn check_layout(&self, depth: u32) -> Result<(), &'static str> {
        if depth > MAX_STATE_DEPTH {
            return Err(TOO_DEEP);
        }
        match &self.kind {
            Kind::Flags(names) => names.iter().try_for_each(|name| check_name(name))?,
            Kind::Record(parts) | Kind::Choice { variants: parts, .. } => {
                parts.iter().try_for_each(|(name, _)| check_name(name))?
            }
            _ => {}
        }
        let inner = |shape: &Shape| shape.check_layout(depth + 1);
        let filled = |shape: &Shape| match shape.size {
            Some(0) => Err("it has a list of items that hold nothing. Keep a count instead"),
            _ => inner(shape),
        };
        match &self.kind {
            _ if self.size.is_some_and(|size| size > MAX_FIXED_BYTES) => {
                Err("it is larger than 16 MiB. Use a `Vec`")
            }
            Kind::Int { bytes: 1 | 2 | 4 | 8, .. } | Kind::Int { bytes: 16, signed: true } => {
                Ok(())
            }
            Kind::Int { .. } => Err("it has a number of an unknown width"),
            Kind::Record(fields) => fields.iter().try_for_each(|(_, field)| filled(field)),
            Kind::Choice { variants, .. } if !(1..=256).contains(&variants.len()) => {
                Err("it has an enum without 1 to 256 variants")
            }
            Kind::Choice { variants, .. } => {
                variants.iter().try_for_each(|(_, variant)| inner(variant))
            }
            Kind::Option(item) => inner(item),
            Kind::Array(item, _) | Kind::List(item) => filled(item),
            Kind::Map(entry) => filled(&entry[0]).and(inner(&entry[1])),
            Kind::Bool
            | Kind::Fx
            | Kind::ShortFx
            | Kind::Id
            | Kind::MaybeId
            | Kind::Name
            | Kind::Text
            | Kind::Bits
            | Kind::Flags(_) => Ok(()),
        }
    }

    /// Appends the simplest value of this shape: zeros, empty lists and first variants.
    pub(crate) fn append_simplest(&self, bytes: &mut Vec<u8>) {
        let zeros = |bytes: &mut Vec<u8>, count: usize| bytes.resize(bytes.len() + count, 0);
        match &self.kind {
            Kind::Id => bytes.extend(1u64.to_le_bytes()),
            Kind::Record(fields) => {
                fields.iter().for_each(|(_, field)| field.append_simplest(bytes))
            }
            Kind::Choice { variants, .. } => self.append_variant(0, &variants[0].1, bytes),
            Kind::Array(item, count) => (0..*count).for_each(|_| item.append_simplest(bytes)),
            Kind::Option(_) => zeros(bytes, self.size.unwrap_or(1)),
            _ => zeros(bytes, self.size.unwrap_or(size_of::<u32>())),
        }
    }

    /// Appends the simplest value of one variant of this choice or option.
    pub(crate) fn append_variant(&self, tag: u8, variant: &Shape, bytes: &mut Vec<u8>) {
        bytes.push(tag);
        variant.append_simplest(bytes);
        bytes.resize(bytes.len() + self.padding(variant), 0);
    }
}

/// A name is shown once for each value, so a long one would make a small file cost much.
pub(crate) fn check_name(name: &str) -> Result<(), &'static str> {
    if name.len() <= MAX_NAME_BYTES {
        Ok(())
    } else {
        Err("it has a key or a name of more than 256 bytes")
    }
}

const MAX_NAME_BYTES: usize = 256;
const MAX_FIXED_BYTES: usize = 1 << 24;
const TOO_DEEP: &str =
    "it holds itself, or nests more than 32 deep. Link the parts by `Id` or by index";

/// What a type needs to describe itself.
#[derive(Clone, Copy)]
pub struct Shaper<'a> {
    version: RulesVersion,
    depth: u32,
    too_deep: &'a Cell<bool>,
}

impl Shaper<'_> {
    pub(crate) fn run(
        version: RulesVersion,
        describe: impl FnOnce(Shaper<'_>) -> Shape,
    ) -> Result<Shape, String> {
        let too_deep = Cell::new(false);
        let shape = describe(Shaper { version, depth: 0, too_deep: &too_deep });
        if too_deep.get() {
            return Err(TOO_DEEP.to_owned());
        }
        shape.check_layout(0)?;
        Ok(shape)
    }

    /// The rules version to describe.
    pub fn version(self) -> RulesVersion {
        self.version
    }

    /// Describes a declared type, unless a recursive one has been met.
    pub fn nest(self, describe: impl FnOnce(Self) -> Shape) -> Shape {
        if self.depth > MAX_STATE_DEPTH {
            self.too_deep.set(true);
        }
        if self.too_deep.get() {
            Shape::empty()
        } else {
            describe(Shaper { depth: self.depth + 1, ..self })
        }
    }
}
