//! Tables of named rows, and references to a row that survive an upgrade.

use std::any::{TypeId, type_name};
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Index;
use std::sync::Arc;

use super::duplicate::plain;
use super::reader::{Malformed, Reader};
use super::row_names::TableNames;
use super::shape::{Kind, Shape, Shaper, check_name};
use super::traits::{Sink, State};
use crate::type_name::short_name;
use crate::versions::Versions;
use crate::{Error, RulesVersion};

/// The number that a [`RowId`] is stored as: `u8` for up to 256 rows, or `u16` for up to 65,536.
pub trait RowNumber: State + Copy + Ord + Hash + Into<u16> + TryFrom<u16> {}

impl RowNumber for u8 {}

impl RowNumber for u16 {}

/// An asset with one named row for each kind of soldier, building or card. Cloning is cheap.
///
/// State and commands refer to a row by a [`RowId`]. Add the table with
/// [`Builder::table`](crate::Builder::table), and read it as `Asset<Table<T>>`.
#[cfg_attr(not(doctest), doc = include_str!("../../doc/table.md"))]
#[doc(alias("ScriptableObject", "DataTable", "catalog"))]
pub struct Table<T, N = u8> {
    names: Arc<[String]>,
    rows: Arc<[T]>,
    by_name: Arc<BTreeMap<String, N>>,
}

/// A reference to a row of a [`Table`], for state and commands.
///
/// It is stored as the row's number and shown as the row's name. A command or a snapshot whose row
/// does not exist is refused. [`Game::upgrade`](crate::Game::upgrade) finds each row again by its
/// name, and refuses a save that uses a row which is gone.
///
/// To keep something for each row, use a `BTreeMap` with this as its key.
#[doc(alias("AssetRef", "Handle"))]
pub struct RowId<T, N = u8>(N, PhantomData<fn() -> T>);

impl<T: 'static, N: RowNumber> Table<T, N> {
    /// A table of these rows, in this order.
    ///
    /// # Errors
    /// If two rows have one name, a name is longer than 256 bytes, or `N` cannot count the rows.
    pub fn new<S: Into<String>>(rows: impl IntoIterator<Item = (S, T)>) -> Result<Self, Error> {
        let (names, rows): (Vec<String>, Vec<T>) =
            rows.into_iter().map(|(name, row)| (name.into(), row)).unzip();
        let refusal = |cause: &str| {
            Error::Invalid(format!("the table of `{}` {cause}", short_name(type_name::<T>())))
        };
        let mut by_name = BTreeMap::new();
        for (index, name) in names.iter().enumerate() {
            let number = number(index).ok_or_else(|| {
                refusal(&format!("has {} rows, and can have {index}", names.len()))
            })?;
            check_name(name).map_err(|_| refusal("has a name of more than 256 bytes"))?;
            if by_name.insert(name.clone(), number).is_some() {
                return Err(refusal(&format!("has two rows named `{name}`")));
            }
        }
        Ok(Table { names: names.into(), rows: rows.into(), by_name: Arc::new(by_name) })
    }

    /// The row with this name.
    pub fn find(&self, name: &str) -> Option<RowId<T, N>> {
        self.by_name.get(name).map(|&number| RowId(number, PhantomData))
    }

    /// The row at this place, counted from 0.
    pub fn nth(&self, index: usize) -> Option<RowId<T, N>> {
        number(index).filter(|_| index < self.rows.len()).map(|number| RowId(number, PhantomData))
    }

    /// A row's name.
    pub fn name(&self, row: RowId<T, N>) -> &str {
        &self.names[row.index()]
    }

    /// The rows, in order.
    pub fn iter(&self) -> impl Iterator<Item = (RowId<T, N>, &T)> + Clone {
        (0..).map_while(|index| self.nth(index)).zip(&*self.rows)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(crate) fn row_names(&self) -> TableNames {
        TableNames {
            type_id: TypeId::of::<RowId<T, N>>(),
            title: short_name(type_name::<T>()),
            rows: Arc::clone(&self.names),
        }
    }
}

fn number<N: RowNumber>(index: usize) -> Option<N> {
    N::try_from(u16::try_from(index).ok()?).ok()
}

impl<T, N: RowNumber> Index<RowId<T, N>> for Table<T, N> {
    type Output = T;

    #[inline]
    fn index(&self, row: RowId<T, N>) -> &T {
        &self.rows[row.index()]
    }
}

impl<T, N> Clone for Table<T, N> {
    fn clone(&self) -> Self {
        let Table { names, rows, by_name } = self;
        Table { names: Arc::clone(names), rows: Arc::clone(rows), by_name: Arc::clone(by_name) }
    }
}

impl<T: fmt::Debug, N> fmt::Debug for Table<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.names.iter().zip(&*self.rows)).finish()
    }
}

impl<T, N: RowNumber> RowId<T, N> {
    /// The row's place in this match's table, counted from 0.
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0.into())
    }
}

// Written out, since a derive would ask the same of `T`.
impl<T, N: Copy> Clone for RowId<T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, N: Copy> Copy for RowId<T, N> {}

impl<T, N: PartialEq> PartialEq for RowId<T, N> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T, N: Eq> Eq for RowId<T, N> {}

impl<T, N: Ord> PartialOrd for RowId<T, N> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T, N: Ord> Ord for RowId<T, N> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl<T, N: Hash> Hash for RowId<T, N> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

impl<T, N: RowNumber> fmt::Debug for RowId<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "row {}", self.index())
    }
}

plain!([T, N: RowNumber] RowId<T, N>);

#[diagnostic::do_not_recommend]
impl<T: 'static, N: RowNumber> State for RowId<T, N> {
    #[inline(always)]
    fn size(version: Versions) -> Option<usize> {
        N::size(version)
    }

    // Under version 1 of the core it is a plain number, so a game can put it in place of one.
    fn shape(shaper: Shaper<'_>) -> Shape {
        let names = shaper.rows(TypeId::of::<Self>(), || short_name(type_name::<Self>()));
        match shaper.version().core {
            RulesVersion::FIRST if !shaper.is_for_text() => N::shape(shaper),
            _ => Shape::new(Kind::Row { bytes: size_of::<N>() as u8, names }),
        }
    }

    #[inline(always)]
    fn encode(&self, out: &mut impl Sink) {
        self.0.encode(out);
    }

    #[inline]
    fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
        let stored = N::decode(from)?.into();
        let number = N::try_from(from.row(TypeId::of::<Self>(), stored)?);
        number.map(|number| RowId(number, PhantomData)).map_err(|_| Malformed::Row)
    }
}
