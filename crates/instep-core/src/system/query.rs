//! Queries: entities in `Id` order, or on the fast path where order cannot show.

use std::panic::Location;

use bevy_ecs::query::QueryData;
use bevy_ecs::system::Query as RawQuery;

use super::access::{Access, QueryAccess};
use super::chunk::{Chunk, ChunkOutbox};
use super::context::{Context, lock};
use super::fetch::{Fetch, Filter, ReadOnly};
use super::messages::Emitters;
use super::param::{Param, RawParam};
use crate::Id;
use crate::observer::{Act, Observer};
use crate::store::order::rows_by_id;
use crate::store::stored::Identity;

/// Every query fetches the identity too. That also keeps it off the World's other entities.
pub(crate) type Raw<'w, 's, D, F> =
    RawQuery<'w, 's, (&'static Identity, <D as Fetch>::Raw), <F as Filter>::Raw>;

/// The entities that have certain components.
#[cfg_attr(not(doctest), doc = include_str!("../../doc/query.md"))]
pub struct Query<'a, D: Fetch, F: Filter = ()> {
    pub(super) raw: Raw<'a, 'a, D, F>,
    pub(super) context: &'a Context,
}

pub(crate) fn tables<'w, D: Fetch, F: Filter>(
    raw: Raw<'w, '_, D, F>,
) -> impl Iterator<Item = Chunk<'w, D>> {
    let tables = raw.contiguous_iter_inner().expect("all components are stored in tables");
    tables.map(|(ids, rows)| Chunk { ids: Id::rows(ids), rows: D::rows(rows) })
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
    #[track_caller]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = D::Item<'_>>
    where
        D: ReadOnly,
    {
        self.context.meter.note(Act::Read);
        self.charge();
        in_id_order::<D, F>(self.raw.as_readonly())
    }

    /// The entities, by rising `Id`, for writing.
    #[track_caller]
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = D::Item<'_>> {
        self.begin(Act::Query { is_fast: false });
        in_id_order::<D, F>(self.raw.reborrow())
    }

    /// One entity, if it is there and matches.
    #[inline]
    #[track_caller]
    pub fn get(&self, id: Id) -> Option<D::Item<'_>>
    where
        D: ReadOnly,
    {
        self.context.meter.note(Act::Read);
        self.raw.get(self.context.directory.get(id)?).ok().map(|(_, item)| D::one(item))
    }

    /// One entity, for writing.
    #[inline]
    #[track_caller]
    pub fn get_mut(&mut self, id: Id) -> Option<D::Item<'_>> {
        self.begin_one(id);
        self.raw.get_mut(self.context.directory.get(id)?).ok().map(|(_, item)| D::one(item))
    }

    /// Fetches some entities into the processor's cache, so that the waits for memory overlap. In a large
    /// match, call it before many calls of [`Query::get_mut`]. It changes no result.
    pub fn prefetch(&mut self, ids: impl Iterator<Item = Id> + Clone) {
        let directory = &self.context.directory;
        ids.clone().for_each(|id| directory.prefetch(id));
        // bevy's record of an entity can be fetched only by reading it.
        let entities = ids.filter_map(|id| directory.get(id));
        std::hint::black_box(entities.clone().filter(|&entity| self.raw.contains(entity)).count());
        for entity in entities {
            if let Ok((_, item)) = self.raw.get_mut(entity) {
                D::prefetch(&D::lone(item), 0);
            }
        }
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
    #[doc(alias = "par_iter_mut")]
    #[track_caller]
    pub fn for_each(&mut self, visit: impl Fn(D::Item<'_>) + Sync) {
        self.for_each_chunk(|mut chunk| {
            (0..chunk.len()).for_each(|index| visit(chunk.row_in_turn(index)))
        });
    }

    /// The fast path, with a way to send messages. They arrive by sender `Id`, and then as sent.
    #[track_caller]
    pub fn for_each_emitting<E: Emitters>(
        &mut self,
        emitters: E,
        visit: impl Fn(D::Item<'_>, &mut E::Outbox) + Sync,
    ) {
        self.for_each_chunk_emitting(emitters, |mut chunk, outboxes| {
            for index in 0..chunk.len() {
                let outbox = outboxes.of(chunk.id(index));
                visit(chunk.row_in_turn(index), outbox);
            }
        });
    }

    /// The fast path, adding up a number from each entity. The sum is exact and saturates once.
    #[track_caller]
    pub fn sum(&mut self, term: impl Fn(D::Item<'_>) -> i64 + Sync) -> i64 {
        let add_up = |mut chunk: Chunk<'_, D>| {
            (0..chunk.len()).map(|index| i128::from(term(chunk.row_in_turn(index)))).sum::<i128>()
        };
        let total: i128 = self.map_chunks(add_up).into_iter().sum();
        total.clamp(-i128::from(i64::MAX), i64::MAX.into()) as i64
    }

    /// The fast path, a [`Chunk`] at a time: for loops over slices, which the compiler can vectorise.
    #[track_caller]
    pub fn for_each_chunk(&mut self, visit: impl Fn(Chunk<'_, D>) + Sync) {
        self.map_chunks(visit);
    }

    /// As [`Query::for_each_chunk`], with a way to send messages. They arrive by sender `Id`, and then
    /// as sent.
    #[track_caller]
    pub fn for_each_chunk_emitting<E: Emitters>(
        &mut self,
        emitters: E,
        visit: impl Fn(Chunk<'_, D>, &mut ChunkOutbox<E>) + Sync,
    ) {
        let meter = &self.context.meter;
        emitters.deliver(self.map_chunks(|chunk| {
            let mut outbox = ChunkOutbox(E::outbox(meter));
            visit(chunk, &mut outbox);
            outbox.0
        }));
    }

    /// All the chunks at once, to build an index from or to hand to [`Workers`](crate::Workers).
    ///
    /// Their order differs between peers. Sort what you gather from them, with `Id` to break ties.
    #[track_caller]
    pub fn chunks(&mut self) -> Vec<Chunk<'_, D>> {
        self.begin(Act::Query { is_fast: true });
        let (options, mut chunks) = (&self.context.options, Vec::new());
        for mut table in tables::<D, F>(self.raw.reborrow()) {
            let rows = options.chunk_rows(table.len());
            chunks.extend(std::iter::from_fn(|| table.split_off(rows)));
        }
        chunks
    }

    /// One entity as a chunk, if it is there and matches.
    #[track_caller]
    #[doc(hidden)]
    pub fn chunk_of(&mut self, id: Id) -> Option<Chunk<'_, D>> {
        self.begin_one(id);
        self.lone(id)
    }

    fn lone(&mut self, id: Id) -> Option<Chunk<'_, D>> {
        let (identity, item) = self.raw.get_mut(self.context.directory.get(id)?).ok()?;
        Some(Chunk { ids: Id::lone(identity), rows: D::lone(item) })
    }

    #[track_caller]
    fn map_chunks<R: Send>(&mut self, work: impl Fn(Chunk<'_, D>) -> R + Sync) -> Vec<R> {
        let (options, chunks) = (&self.context.options, self.chunks());
        options.map(chunks.iter().map(Chunk::len).sum(), chunks, work)
    }

    /// Comes before every row is handed out for writing.
    #[track_caller]
    fn begin(&mut self, act: Act<'_>) {
        let (meter, site) = (&self.context.meter, Location::caller());
        meter.note(act);
        self.charge();
        if !<D::Raw as QueryData>::IS_READ_ONLY {
            let firsts = tables::<D, F>(self.raw.reborrow()).map(|table| table.ids[0]);
            lock(&self.context.swept).extend(firsts);
        }
        let Some(observer) = meter.observer().filter(|it| it.is_tracing()) else { return };
        for Chunk { ids, rows } in tables::<D, F>(self.raw.reborrow()) {
            for (index, &id) in ids.iter().enumerate() {
                D::show(&rows, index, &mut |key, value| {
                    observer.note(site, Act::Row { key, id, value })
                });
            }
        }
    }

    #[inline]
    #[track_caller]
    fn begin_one(&mut self, id: Id) {
        let context = self.context;
        if let Some(observer) = context.meter.observer() {
            self.show_one(id, observer);
        }
    }

    #[cold]
    #[track_caller]
    fn show_one(&mut self, id: Id, observer: &dyn Observer) {
        let site = Location::caller();
        observer.note(site, Act::Read);
        if let Some(Chunk { rows, .. }) = self.lone(id).filter(|_| observer.is_tracing()) {
            D::show(&rows, 0, &mut |key, value| {
                observer.note(site, Act::Open { key, id: Some(id), value })
            });
        }
    }

    fn charge(&self) {
        if self.context.meter.is_on() {
            self.context.meter.charge(self.count().into());
        }
    }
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
