//! Queries: entities in `Id` order, or on the fast path where order cannot show.

use bevy_ecs::system::Query as RawQuery;

use super::access::{Access, QueryAccess};
use super::context::Context;
use super::fetch::{Fetch, Filter, ReadOnly};
use super::messages::Emitters;
use super::{Param, RawParam};
use crate::Id;
use crate::prefetch::{ROWS_AHEAD, prefetch};
use crate::store::Identity;
use crate::store::order::rows_by_id;

/// Every query fetches the identity too. That also keeps it off the World's other entities.
pub(crate) type Raw<'w, 's, D, F> =
    RawQuery<'w, 's, (&'static Identity, <D as Fetch>::Raw), <F as Filter>::Raw>;

/// The entities that have certain components.
#[cfg_attr(not(doctest), doc = include_str!("../../doc/query.md"))]
pub struct Query<'a, D: Fetch, F: Filter = ()> {
    raw: Raw<'a, 'a, D, F>,
    context: &'a Context,
}

/// Entities that are adjacent in storage: one piece of the fast path's work.
pub struct Chunk<'a, D: Fetch> {
    ids: &'a [Identity],
    rows: D::Rows<'a>,
}

impl<'a, D: Fetch> Chunk<'a, D> {
    /// The number of rows.
    #[inline(always)]
    #[expect(clippy::len_without_is_empty, reason = "a chunk is never empty")]
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// The `Id` in a row.
    #[inline(always)]
    pub fn id(&self, index: usize) -> Id {
        self.ids[index].0
    }

    /// The components in a row.
    #[inline(always)]
    pub fn row(&mut self, index: usize) -> D::Item<'_> {
        D::at(&mut self.rows, index)
    }

    /// The same, for a loop that goes on through the next rows.
    #[inline(always)]
    pub fn row_in_turn(&mut self, index: usize) -> D::Item<'_> {
        prefetch(self.ids, index + ROWS_AHEAD);
        D::prefetch(&self.rows, index + ROWS_AHEAD);
        self.row(index)
    }

    /// Every row, for a caller that holds several at once.
    #[inline(always)]
    pub fn into_rows(mut self) -> impl Iterator<Item = (Id, D::Item<'a>)> {
        self.ids.iter().map(
            #[inline(always)]
            move |identity| {
                prefetch(std::slice::from_ref(identity), ROWS_AHEAD);
                D::prefetch(&self.rows, ROWS_AHEAD);
                (identity.0, D::next(&mut self.rows))
            },
        )
    }

    /// The ids, and a slice for each component.
    #[inline(always)]
    pub fn into_columns(self) -> (&'a [Identity], D::Rows<'a>) {
        (self.ids, self.rows)
    }

    fn split_off(&mut self, count: usize) -> Option<Chunk<'a, D>> {
        let count = count.min(self.ids.len());
        let ids = self.ids.split_off(..count).filter(|ids| !ids.is_empty())?;
        Some(Chunk { ids, rows: D::split_off(&mut self.rows, count) })
    }
}

fn tables<'w, D: Fetch, F: Filter>(raw: Raw<'w, '_, D, F>) -> impl Iterator<Item = Chunk<'w, D>> {
    let tables = raw.contiguous_iter_inner().expect("all components are stored in tables");
    tables.map(|(ids, rows)| Chunk { ids, rows: D::rows(rows) })
}

pub(crate) fn in_id_order<'w, D: Fetch, F: Filter>(
    raw: Raw<'w, '_, D, F>,
) -> impl ExactSizeIterator<Item = D::Item<'w>> + use<'w, D, F> {
    let (mut ids, mut items) = (Vec::new(), Vec::new());
    for table in tables::<D, F>(raw) {
        ids.extend_from_slice(table.ids);
        items.extend(table.into_rows().map(|(_, item)| Some(item)));
    }
    let rows = rows_by_id(&ids).into_iter();
    rows.map(move |row| items[row as usize].take().expect("each row comes once"))
}

impl<D: Fetch, F: Filter> Query<'_, D, F> {
    /// The entities, by rising `Id`.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = D::Item<'_>>
    where
        D: ReadOnly,
    {
        in_id_order::<D, F>(self.raw.as_readonly())
    }

    /// The entities, by rising `Id`, for writing.
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = D::Item<'_>> {
        in_id_order::<D, F>(self.raw.reborrow())
    }

    /// One entity, if it is there and matches.
    #[inline]
    pub fn get(&self, id: Id) -> Option<D::Item<'_>>
    where
        D: ReadOnly,
    {
        self.raw.get(self.context.directory.get(id)?).ok().map(|(_, item)| D::one(item))
    }

    /// One entity, for writing.
    #[inline]
    pub fn get_mut(&mut self, id: Id) -> Option<D::Item<'_>> {
        self.raw.get_mut(self.context.directory.get(id)?).ok().map(|(_, item)| D::one(item))
    }

    /// Whether the entity is there and matches.
    pub fn contains(&self, id: Id) -> bool {
        self.context.directory.get(id).is_some_and(|entity| self.raw.contains(entity))
    }

    /// How many entities match.
    pub fn count(&self) -> u32 {
        self.raw.count() as u32
    }

    /// The fast path: visits every entity, in no order and on any number of threads.
    ///
    /// The closure can write only the entity that it is given, so neither can matter. To add
    /// things up, use [`Query::iter`] or [`Query::sum`]; to reach others,
    /// [`Query::for_each_emitting`].
    pub fn for_each(&mut self, visit: impl Fn(D::Item<'_>) + Sync) {
        map_chunks(self, |mut chunk| {
            (0..chunk.len()).for_each(|index| visit(chunk.row_in_turn(index)))
        });
    }

    /// The fast path, with a way to send messages. They arrive by sender `Id`, and then as sent.
    pub fn for_each_emitting<E: Emitters>(
        &mut self,
        emitters: E,
        visit: impl Fn(D::Item<'_>, &mut E::Outbox) + Sync,
    ) {
        emit_by_chunk(self, emitters, |mut chunk, mail| {
            for index in 0..chunk.len() {
                let outbox = mail.from(chunk.id(index));
                visit(chunk.row_in_turn(index), outbox);
            }
        });
    }

    /// The fast path, adding up a number from each entity. The sum is exact and saturates once.
    pub fn sum(&mut self, term: impl Fn(D::Item<'_>) -> i64 + Sync) -> i64 {
        let add_up = |mut chunk: Chunk<'_, D>| {
            (0..chunk.len()).map(|index| i128::from(term(chunk.row_in_turn(index)))).sum::<i128>()
        };
        let total: i128 = map_chunks(self, add_up).into_iter().sum();
        total.clamp(-i128::from(i64::MAX), i64::MAX.into()) as i64
    }
}

/// A query's chunks, in storage order.
///
/// Chunks differ from peer to peer. The caller must see to it that no result depends on them.
pub fn chunks<'q, D: Fetch, F: Filter>(query: &'q mut Query<'_, D, F>) -> Vec<Chunk<'q, D>> {
    let rows = query.context.options.chunk_rows.get();
    let cut = |mut table| std::iter::from_fn(move || Chunk::<D>::split_off(&mut table, rows));
    tables::<D, F>(query.raw.reborrow()).flat_map(cut).collect()
}

/// Runs `work` on each of a query's [`chunks`], on threads, and gives the results in their order.
pub fn map_chunks<D: Fetch, F: Filter, R: Send>(
    query: &mut Query<'_, D, F>,
    work: impl Fn(Chunk<'_, D>) -> R + Sync,
) -> Vec<R> {
    let options = &query.context.options;
    options.map(chunks(query), work)
}

/// What the entities of one chunk send.
pub struct ChunkMail<E: Emitters>(E::Outbox);

impl<E: Emitters> ChunkMail<E> {
    /// An entity's outbox.
    #[inline(always)]
    pub fn from(&mut self, sender: Id) -> &mut E::Outbox {
        E::address(&mut self.0, sender);
        &mut self.0
    }
}

/// Runs `work` on each of a query's [`chunks`]. Its messages arrive by sender `Id`, and then as sent.
pub fn emit_by_chunk<D: Fetch, F: Filter, E: Emitters>(
    query: &mut Query<'_, D, F>,
    emitters: E,
    work: impl Fn(Chunk<'_, D>, &mut ChunkMail<E>) + Sync,
) {
    emitters.deliver(map_chunks(query, |chunk| {
        let mut mail = ChunkMail(E::outbox());
        work(chunk, &mut mail);
        mail.0
    }));
}

/// One entity as a chunk, if it is there and matches.
pub fn chunk_of<'a, D: Fetch, F: Filter>(
    query: &'a mut Query<'_, D, F>,
    id: Id,
) -> Option<Chunk<'a, D>> {
    let (identity, item) = query.raw.get_mut(query.context.directory.get(id)?).ok()?;
    Some(Chunk { ids: std::slice::from_ref(identity), rows: D::lone(item) })
}

impl<D: Fetch, F: Filter> Param for Query<'_, D, F> {
    type Raw = Raw<'static, 'static, D, F>;
    type Item<'a> = Query<'a, D, F>;

    fn declare(access: &mut Access) {
        let mut query = QueryAccess::default();
        D::declare(&mut query);
        F::declare(&mut query);
        access.queries.push(query);
    }

    #[inline]
    fn wrap<'a>(raw: RawParam<'a, Self>, context: &'a Context) -> Query<'a, D, F> {
        Query { raw, context }
    }
}
