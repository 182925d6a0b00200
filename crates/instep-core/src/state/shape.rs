//! The layout of a value, known without the Rust type that it came from.

use std::any::TypeId;
use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use super::row_names::TableNames;
use crate::versions::Versions;

/// The bytes that a `Name` takes.
pub(crate) const NAME_BYTES: usize = 32;

/// The only field of an angle, in a shape that is for text.
pub(crate) const DEGREES: &str = "in degrees";

/// How deep state can nest. It bounds every recursion over a shape.
pub const MAX_STATE_DEPTH: u32 = 32;

/// The layout of a value, with the names of its fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    kind: Kind,
    size: Option<usize>,
    /// Whether any bytes of that size are a value.
    pub(crate) is_plain: bool,
    /// If it is short, and any bytes are a value but for some bits that must be zero: those bits.
    pub(crate) spare_bits: Option<[u8; 16]>,
}

/// What a shape is made of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "docs/formats.md describes each")]
pub enum Kind {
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
    /// The number of a table's row.
    Row {
        bytes: u8,
        names: Arc<[String]>,
    },
}

fn named<N: Into<String>>(parts: impl IntoIterator<Item = (N, Shape)>) -> Vec<(String, Shape)> {
    parts.into_iter().map(|(name, shape)| (name.into(), shape)).collect()
}

impl Shape {
    pub(crate) const BOOL: Shape = Shape {
        kind: Kind::Bool,
        size: Some(1),
        is_plain: false,
        spare_bits: Some(0xFEu128.to_le_bytes()),
    };
    pub(crate) const ID: Shape =
        Shape { kind: Kind::Id, size: Some(8), is_plain: false, spare_bits: None };

    pub(crate) fn new(kind: Kind) -> Shape {
        let size = match &kind {
            Kind::Bool => Some(1),
            Kind::Int { bytes, .. } | Kind::Row { bytes, .. } => Some(usize::from(*bytes)),
            Kind::ShortFx => Some(4),
            Kind::Fx | Kind::Id | Kind::MaybeId => Some(8),
            Kind::Name => Some(NAME_BYTES),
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
        let is_plain = is_plain || size == Some(0);
        let spare_bits = match &kind {
            _ if size.is_none_or(|size| size > size_of::<u128>()) => None,
            _ if is_plain => Some(0),
            Kind::Bool => Some(0xFE),
            Kind::Flags(names) => {
                Some((names.len()..names.len().next_multiple_of(8)).map(|bit| 1 << bit).sum())
            }
            Kind::Record(fields) => fields.iter().try_rfold(0u128, |later, (_, field)| {
                Some(
                    later.unbounded_shl(8 * field.size? as u32)
                        | u128::from_le_bytes(field.spare_bits?),
                )
            }),
            _ => None,
        };
        Shape { kind, size, is_plain, spare_bits: spare_bits.map(u128::to_le_bytes) }
    }

    /// No bytes at all.
    pub const fn empty() -> Shape {
        Shape {
            kind: Kind::Record(Vec::new()),
            size: Some(0),
            is_plain: true,
            spare_bits: Some([0; 16]),
        }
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

    /// Whether it is an angle, in a shape that is for text.
    pub fn is_angle(&self) -> bool {
        matches!(&self.kind, Kind::Record(fields) if fields.len() == 1 && fields[0].0 == DEGREES)
    }

    /// What it is made of.
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    /// The zeros that follow the variant `inner` of this choice or option.
    pub(crate) fn padding(&self, inner: &Shape) -> usize {
        padding(self.size, || inner.size)
    }

    /// Checks what keeps a walk over any value in proportion to its bytes.
    pub(crate) fn check_layout(&self, depth: u32) -> Result<(), &'static str> {
        if depth > MAX_STATE_DEPTH {
            return Err(TOO_DEEP);
        }
        match &self.kind {
            Kind::Flags(names) => names.iter().try_for_each(|name| check_name(name))?,
            Kind::Row { names, .. } => names.iter().try_for_each(|name| check_name(name))?,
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
            Kind::Int { bytes: 1 | 2 | 4 | 8, .. }
            | Kind::Int { bytes: 16, signed: true }
            | Kind::Row { bytes: 1 | 2, .. } => Ok(()),
            Kind::Int { .. } | Kind::Row { .. } => Err("it has a number of an unknown width"),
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

/// The zeros that follow one variant of an enum, so that every variant is as long as the widest.
#[inline(always)]
pub fn padding(whole: Option<usize>, variant: impl FnOnce() -> Option<usize>) -> usize {
    whole.zip(variant()).map_or(0, |(whole, variant)| whole - 1 - variant)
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

/// What was found while a type described itself.
#[derive(Default)]
struct Findings {
    is_for_text: bool,
    is_too_deep: Cell<bool>,
    /// The first field or variant that the version lacks, and the version that has it.
    absent: OnceCell<(&'static str, u32)>,
    /// The first `RowId` whose table is unknown.
    unknown_table: OnceCell<String>,
}

/// What a type needs to describe itself.
#[derive(Clone, Copy)]
pub struct Shaper<'a> {
    version: Versions,
    depth: u32,
    tables: &'a [TableNames],
    findings: &'a Findings,
}

impl Shaper<'_> {
    pub(crate) fn run(
        version: Versions,
        tables: &[TableNames],
        describe: impl FnOnce(Shaper<'_>) -> Shape,
    ) -> Result<Shape, String> {
        Shaper::run_with(&Findings::default(), version, tables, describe)
    }

    /// The same layout, for what people write: it tells angles and rows from plain numbers.
    pub(crate) fn run_for_text(
        version: Versions,
        tables: &[TableNames],
        describe: impl FnOnce(Shaper<'_>) -> Shape,
    ) -> Result<Shape, String> {
        let findings = Findings { is_for_text: true, ..Findings::default() };
        Shaper::run_with(&findings, version, tables, describe)
    }

    pub(crate) fn is_for_text(self) -> bool {
        self.findings.is_for_text
    }

    fn run_with(
        findings: &Findings,
        version: Versions,
        tables: &[TableNames],
        describe: impl FnOnce(Shaper<'_>) -> Shape,
    ) -> Result<Shape, String> {
        let shape = describe(Shaper { version, depth: 0, tables, findings });
        if findings.is_too_deep.get() {
            return Err(TOO_DEEP.to_owned());
        }
        if let Some(row) = findings.unknown_table.get() {
            return Err(format!(
                "it holds a `{row}`, whose table is not known here. Add the table with `Builder::table`, \
                 and keep a `RowId` only in a component, a singleton, a command or a message"
            ));
        }
        shape.check_layout(0)?;
        Ok(shape)
    }

    /// The first field or variant that `version` lacks, and the module's version that has it.
    pub(crate) fn first_absent(
        version: Versions,
        describe: impl FnOnce(Shaper<'_>) -> Shape,
    ) -> Option<(&'static str, u32)> {
        let findings = Findings::default();
        describe(Shaper { version, depth: 0, tables: &[], findings: &findings });
        findings.absent.into_inner()
    }

    /// The rules versions to describe.
    pub fn version(self) -> Versions {
        self.version
    }

    /// Whether the module's version has the field or variant at `place`, which is marked `since`.
    pub fn has(self, since: u32, place: &'static str) -> bool {
        let is_there = self.version.module.get() >= since;
        if !is_there {
            self.findings.absent.get_or_init(|| (place, since));
        }
        is_there
    }

    /// The names of a table's rows.
    pub(crate) fn rows(self, type_id: TypeId, title: impl FnOnce() -> String) -> Arc<[String]> {
        let table = self.tables.iter().find(|table| table.type_id == type_id);
        if table.is_none() {
            self.findings.unknown_table.get_or_init(title);
        }
        table.map(|table| Arc::clone(&table.rows)).unwrap_or_default()
    }

    /// Describes a declared type, unless a recursive one has been met.
    pub fn nest(self, describe: impl FnOnce(Self) -> Shape) -> Shape {
        if self.depth > MAX_STATE_DEPTH {
            self.findings.is_too_deep.set(true);
        }
        if self.findings.is_too_deep.get() {
            Shape::empty()
        } else {
            describe(Shaper { depth: self.depth + 1, ..self })
        }
    }
}
