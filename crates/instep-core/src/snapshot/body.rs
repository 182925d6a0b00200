//! A snapshot's state, and its one encoding.

use crate::schema::StateSchema;
use crate::state::reader::{Malformed, Reader};
use crate::state::shape::Shape;
use crate::state::writer::Writer;
use crate::versions::Versions;
use crate::{Error, Id, MAX_ENTITIES, State};

/// Values are checked this many at a time, to stay in the first-level cache.
const CHECKED_ROWS: usize = 256;
/// So many bytes are still in the cache when the last has been copied.
const CACHED_BYTES: usize = 64 << 10;

/// One component's values in one table, end to end.
#[derive(Clone, PartialEq)]
pub(crate) enum Encoded {
    Fixed { size: usize, bytes: Vec<u8> },
    Varying { ends: Vec<usize>, bytes: Vec<u8> },
}

impl Encoded {
    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[u8] {
        match self {
            Encoded::Fixed { size, bytes } => &bytes[row * size..][..*size],
            Encoded::Varying { ends, bytes } => {
                &bytes[row.checked_sub(1).map_or(0, |before| ends[before])..ends[row]]
            }
        }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        let (Encoded::Fixed { bytes, .. } | Encoded::Varying { bytes, .. }) = self;
        bytes
    }

    pub(crate) fn collect<'a>(shape: &Shape, rows: impl Iterator<Item = &'a [u8]>) -> Encoded {
        let mut bytes = Vec::new();
        let append = |row| {
            bytes.extend_from_slice(row);
            bytes.len()
        };
        let ends = rows.map(append).collect();
        match shape.size() {
            Some(size) => Encoded::Fixed { size, bytes },
            None => Encoded::Varying { ends, bytes },
        }
    }

    /// How many of the first `count` values a quick check can vouch for.
    fn count_sound(shape: &Shape, count: usize, bytes: &[u8]) -> usize {
        match shape.size() {
            None => 0,
            Some(0) => count,
            Some(size) => bytes[..size * count.min(bytes.len() / size)]
                .chunks(size.saturating_mul(CHECKED_ROWS))
                .take_while(|rows| shape.is_in_every(&rows.chunks_exact(size), 0))
                .map(|rows| rows.len() / size)
                .sum(),
        }
    }

    /// Reads and checks `count` values. An error has the row.
    fn read(
        shape: &Shape,
        count: usize,
        from: &mut Reader<'_>,
    ) -> Result<Encoded, (usize, Malformed)> {
        let (start, mut ends) = (from.rest(), Vec::new());
        let sound = Encoded::count_sound(shape, count, start);
        from.take(sound * shape.size().unwrap_or(0)).map_err(|cause| (0, cause))?;
        let mut last: &[u8] = &[];
        for row in sound..count {
            // No encoding starts with another, and neighbours are often equal.
            let rest = from.rest();
            let is_repeat = !last.is_empty() && rest.starts_with(last);
            let checked =
                if is_repeat { from.take(last.len()).map(drop) } else { shape.check(from) };
            checked.map_err(|cause| (row, cause))?;
            last = &rest[..rest.len() - from.rest().len()];
            ends.extend(shape.size().is_none().then(|| start.len() - from.rest().len()));
        }
        let bytes = start[..start.len() - from.rest().len()].to_vec();
        Ok(match shape.size() {
            Some(size) => Encoded::Fixed { size, bytes },
            None => Encoded::Varying { ends, bytes },
        })
    }
}

/// The entities that have one set of components. It is never empty.
#[derive(Clone, PartialEq)]
pub(crate) struct Table {
    /// Places in the schema, rising.
    pub(crate) components: Vec<u16>,
    /// Rising.
    pub(crate) ids: Vec<Id>,
    pub(crate) columns: Vec<Encoded>,
}

impl Table {
    pub(crate) fn len(&self) -> usize {
        self.ids.len()
    }

    fn read(schema: &StateSchema, from: &mut Reader<'_>) -> Result<Table, Error> {
        let damaged =
            |cause: &dyn ToString| Error::corrupt("the list of entities", cause.to_string());
        let (components, ids) =
            <(Vec<u16>, Vec<Id>)>::decode(from).map_err(|cause| damaged(&cause))?;
        if ids.is_empty()
            || !ids.is_sorted_by(|a, b| a < b)
            || !components.is_sorted_by(|a, b| a < b)
        {
            return Err(damaged(&Malformed::Order));
        }
        let read_column = |&place: &u16| {
            let entry = schema
                .components
                .get(usize::from(place))
                .ok_or_else(|| damaged(&"a component is not in the schema"))?;
            Encoded::read(&entry.shape, ids.len(), from).map_err(|(row, cause)| {
                Error::corrupt(format!("`{}` of entity {}", entry.key, ids[row]), cause)
            })
        };
        let columns = components.iter().map(read_column).collect::<Result<_, _>>()?;
        Ok(Table { components, ids, columns })
    }
}

/// Values of one width, end to end in a snapshot's bytes. They compress better plane by plane.
#[derive(Clone, Copy, Debug)]
pub struct Stripe {
    /// The place of the first byte.
    pub start: usize,
    /// The bytes in a value.
    pub width: usize,
    /// The number of values.
    pub count: usize,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Body {
    /// In the schema's order.
    pub(crate) singletons: Vec<Vec<u8>>,
    /// In the order of their lists of components.
    pub(crate) tables: Vec<Table>,
}

impl Body {
    pub(crate) fn entity_count(&self) -> usize {
        self.tables.iter().map(Table::len).sum()
    }

    pub(crate) fn state_bytes(&self) -> usize {
        let columns =
            self.tables.iter().flat_map(|table| &table.columns).map(|column| column.bytes().len());
        columns.chain(self.singletons.iter().map(Vec::len)).sum::<usize>()
            + self.entity_count() * size_of::<u64>()
    }

    /// An entity's table and row.
    pub(crate) fn find(&self, id: Id) -> Option<(usize, usize)> {
        self.tables
            .iter()
            .enumerate()
            .find_map(|(place, table)| Some((place, table.ids.binary_search(&id).ok()?)))
    }

    /// `grown` is shown the bytes so far, while the last are in the cache, and at the end.
    pub(crate) fn write(&self, to: &mut Vec<u8>, mut grown: impl FnMut(&[u8])) -> Vec<Stripe> {
        let mut stripes = Vec::new();
        let count = |count: usize| (count as u32).to_le_bytes();
        self.singletons.iter().for_each(|bytes| to.extend(bytes));
        to.extend(count(self.tables.len()));
        for table in &self.tables {
            to.extend(count(table.components.len()));
            to.extend(table.components.iter().flat_map(|place| place.to_le_bytes()));
            to.extend(count(table.len()));
            stripes.push(Stripe { start: to.len(), width: size_of::<u64>(), count: table.len() });
            Id::encode_all(&table.ids, &mut Writer::new(&mut *to, Versions::FILES));
            for column in &table.columns {
                if let Encoded::Fixed { size: width, .. } = *column {
                    stripes.push(Stripe { start: to.len(), width, count: table.len() });
                }
                for piece in column.bytes().chunks(CACHED_BYTES) {
                    to.extend_from_slice(piece);
                    grown(to);
                }
            }
        }
        grown(to);
        stripes
    }

    pub(crate) fn read(schema: &StateSchema, bytes: &[u8]) -> Result<Body, Error> {
        let from = &mut Reader::plain(bytes);
        let read_singleton =
            |entry: &crate::schema::Entry| match Encoded::read(&entry.shape, 1, from) {
                Ok(value) => Ok(value.bytes().to_vec()),
                Err((_, cause)) => Err(Error::corrupt(format!("`{}`", entry.key), cause)),
            };
        let singletons = schema.singletons.iter().map(read_singleton).collect::<Result<_, _>>()?;
        let damaged = |cause: Malformed| Error::corrupt("the list of entities", cause);
        let tables: Vec<Table> = (0..from.count().map_err(damaged)?)
            .map(|_| Table::read(schema, from))
            .collect::<Result<_, _>>()?;
        if !from.rest().is_empty() {
            return Err(damaged(Malformed::Long));
        }
        if !tables.is_sorted_by(|a, b| a.components < b.components) {
            return Err(damaged(Malformed::Order));
        }
        let body = Body { singletons, tables };
        if body.entity_count() > MAX_ENTITIES {
            return Err(Error::Invalid(format!(
                "the snapshot has more than {MAX_ENTITIES} entities"
            )));
        }
        let mut ids: Vec<Id> =
            body.tables.iter().flat_map(|table| table.ids.iter().copied()).collect();
        ids.sort();
        match ids.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(Error::corrupt(format!("entity {}", pair[0]), "it is there twice")),
            None => Ok(body),
        }
    }
}
