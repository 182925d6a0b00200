//! One component type, with the type erased: how its values are found, restored and copied.

use std::any::Any;
use std::sync::Arc;

use bevy_ecs::change_detection::Ref;
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity::Entity;
use bevy_ecs::query::QueryState;
use bevy_ecs::world::World;
use bytemuck::TransparentWrapper;

use super::cells::{Cells, Encoding, Values};
use super::directory::Directory;
use super::spares::{Missing, Spares};
use super::stored::{Identity, Stored};
use crate::snapshot::body::Encoded;
use crate::state::codec::Codec;
use crate::state::reader::{Malformed, Reader};
use crate::state::row_names::RowNumbers;
use crate::state::shape::{Shape, Shaper};
use crate::versions::Versions;
use crate::{Component, Id, Meter};

/// A decoded column: a `Vec<Stored<T>>`.
pub(crate) type Decoded = Box<dyn Any + Send>;

/// A component as registered.
pub(crate) trait ComponentType: Send + Sync {
    fn shape(&self, shaper: Shaper<'_>) -> Shape;

    fn open(&self, world: &mut World) -> Box<dyn Column>;

    /// Decodes `rows`, in that order. An error has the row.
    fn decode(
        &self,
        encoded: &Encoded,
        rows: &[u32],
        numbers: &RowNumbers,
        meter: &Meter,
    ) -> Result<Decoded, (u32, Malformed)>;

    fn insert(&self, world: &mut World, entities: &[Entity], values: Decoded);

    /// Gives the entities that have these ids a copy of their originals' values.
    fn insert_copies(
        &self,
        world: &mut World,
        directory: &Directory,
        missing: Missing<'_>,
        spares: &mut Spares,
    );

    /// As [`Spares::salvage`].
    fn salvage(&self, world: &mut World, entity: Entity, spares: &mut Spares);
}

/// A component in one World.
pub(crate) trait Column: Any + Send + Sync {
    fn id(&self) -> ComponentId;

    fn update(&mut self, world: &World);

    /// Gives each table's values, with the `Id` in its first row.
    fn each_table<'w>(&'w self, world: &'w World, visit: &mut dyn FnMut(Id, Box<dyn Cells + 'w>));

    /// Copies all values from the same column of another World, whose tables have the same ids.
    fn overwrite(&mut self, world: &mut World, original: &dyn Column, its_world: &World);

    fn swap_rows(&mut self, world: &mut World, tables: &[Swaps]);
}

/// A new order for the rows of one table.
pub(crate) struct Swaps {
    /// The `Id` in its first row.
    pub(super) first: Id,
    /// For each row in turn, the row to swap it with.
    pub(super) partners: Vec<u32>,
}

/// Gives the new order of each table that needs one.
pub(crate) type Arranger = Box<dyn Fn(&mut World) -> Vec<Swaps> + Send + Sync>;

impl Swaps {
    pub(super) fn find(tables: &[Swaps], first: Id) -> Option<&Swaps> {
        tables.iter().find(|swaps| swaps.first == first)
    }

    pub(super) fn apply<T>(&self, values: &mut [T]) {
        (0..).zip(&self.partners).for_each(|(row, &partner)| values.swap(row, partner as usize));
    }
}

struct Registered<T: Component, C>(Arc<Encoding<C>>, std::marker::PhantomData<T>);

pub(crate) fn register<T: Component, C: Codec<T>>(
    codec: C,
    version: Versions,
) -> Box<dyn ComponentType> {
    Box::new(Registered::<T, C>(Arc::new(Encoding { codec, version }), std::marker::PhantomData))
}

impl<T: Component, C: Codec<T>> ComponentType for Registered<T, C> {
    fn shape(&self, shaper: Shaper<'_>) -> Shape {
        self.0.codec.shape(shaper)
    }

    fn open(&self, world: &mut World) -> Box<dyn Column> {
        let id = world.register_component::<Stored<T>>();
        Box::new(Open::<T, C> {
            encoding: Arc::clone(&self.0),
            id,
            query: world.query(),
            writer: None,
            originals: Vec::new(),
            order: TableOrder::default(),
        })
    }

    fn decode(
        &self,
        encoded: &Encoded,
        rows: &[u32],
        numbers: &RowNumbers,
        meter: &Meter,
    ) -> Result<Decoded, (u32, Malformed)> {
        let (codec, mut values) = (&self.0.codec, Vec::with_capacity(rows.len()));
        // It is compiled for each loop, so that a known layout needs no test of the length that is left.
        macro_rules! decode_all {
            ($row:ident => $bytes:expr, $version:expr) => {
                for &$row in rows {
                    let mut from = Reader::new($bytes, $version).with_rows(numbers);
                    let value =
                        codec.decode(&mut from).and_then(|value| from.finish().map(|()| value));
                    let value = value.map_err(|cause| ($row, cause))?;
                    if let overhead @ 1.. = codec.overhead(&value) {
                        meter.allocate(overhead);
                    }
                    values.push(Stored(value));
                }
            };
        }
        match (self.0.known_layout(), encoded) {
            (Some((size, version)), Encoded::Fixed { size: stored, bytes }) if size == *stored => {
                decode_all!(row => &bytes[row as usize * size..][..size], version)
            }
            _ => decode_all!(row => encoded.row(row as usize), self.0.version),
        }
        Ok(Box::new(values))
    }

    fn insert(&self, world: &mut World, entities: &[Entity], values: Decoded) {
        insert_all(world, &mut entities.iter().copied().zip(typed::<T>(values)));
    }

    fn insert_copies(
        &self,
        world: &mut World,
        directory: &Directory,
        missing: Missing<'_>,
        spares: &mut Spares,
    ) {
        let copy = |(id, holder)| (directory.entity(id), spares.duplicate::<T>(holder));
        insert_all(world, &mut missing.iter().map(copy));
    }

    fn salvage(&self, world: &mut World, entity: Entity, spares: &mut Spares) {
        spares.salvage::<T>(world, entity);
    }
}

/// bevy compiles its whole batch for each type of iterator, so all callers share this one.
pub(crate) fn insert_all<T: Component>(
    world: &mut World,
    values: &mut dyn Iterator<Item = (Entity, Stored<T>)>,
) {
    world.insert_batch(values);
}

pub(crate) fn typed<T: Component>(values: Decoded) -> Vec<Stored<T>> {
    *values.downcast().expect("a column is filed under its own type")
}

struct Open<T: Component, C> {
    encoding: Arc<Encoding<C>>,
    id: ComponentId,
    query: QueryState<(&'static Identity, Ref<'static, Stored<T>>)>,
    /// It is made when the column is first copied into, or arranged.
    writer: Option<QueryState<(&'static Identity, &'static mut Stored<T>)>>,
    /// It is empty between copies.
    originals: Vec<(Id, &'static [T])>,
    order: TableOrder,
}

/// Finds a table in a list by its first `Id`. Not generic, so that one sort serves every component.
#[derive(Default)]
struct TableOrder(Vec<(Id, usize)>);

impl TableOrder {
    fn sort(&mut self, firsts: &mut dyn Iterator<Item = Id>) {
        self.0.clear();
        self.0.extend(firsts.zip(0..));
        self.0.sort_unstable();
    }

    fn find(&self, first: Id) -> usize {
        self.0[self.0.partition_point(|&(other, _)| other < first)].1
    }
}

/// Empties a list of borrowed items, and keeps its memory for items of another lifetime. The
/// standard library collects in place where the two layouts are the same.
pub(super) fn recycle<Old, New>(list: Vec<Old>) -> Vec<New> {
    list.into_iter().filter_map(|_| None).collect()
}

impl<T: Component, C: Codec<T>> Column for Open<T, C> {
    fn id(&self) -> ComponentId {
        self.id
    }

    fn update(&mut self, world: &World) {
        self.query.update_archetypes(world);
    }

    fn each_table<'w>(&'w self, world: &'w World, visit: &mut dyn FnMut(Id, Box<dyn Cells + 'w>)) {
        for (ids, values) in
            self.query.query_manual(world).contiguous_iter_inner().into_iter().flatten()
        {
            let (written, values) = (values.changed_ticks_slice(), values.into_inner());
            visit(ids[0].0, Box::new(Values { encoding: &*self.encoding, values, written }));
        }
    }

    fn overwrite(&mut self, world: &mut World, original: &dyn Column, its_world: &World) {
        if size_of::<T>() == 0 {
            return;
        }
        let original: &Self =
            (original as &dyn Any).downcast_ref().expect("both have one Registry");
        let mut originals: Vec<(Id, &[T])> = std::mem::take(&mut self.originals);
        let theirs = original.query.query_manual(its_world).contiguous_iter_inner();
        let theirs = theirs.into_iter().flatten();
        originals.extend(
            theirs.map(|(ids, values)| (ids[0].0, Stored::peel_slice(values.into_inner()))),
        );
        self.order.sort(&mut originals.iter().map(|&(first, _)| first));
        let writer = self.writer.get_or_insert_with(|| world.query());
        for (ids, mut values) in
            writer.query_mut(world).contiguous_iter_inner().into_iter().flatten()
        {
            let values = Stored::peel_slice_mut(values.bypass_change_detection());
            T::overwrite_all(values, originals[self.order.find(ids[0].0)].1);
        }
        self.originals = recycle(originals);
    }

    fn swap_rows(&mut self, world: &mut World, tables: &[Swaps]) {
        let writer = self.writer.get_or_insert_with(|| world.query());
        for (ids, mut values) in
            writer.query_mut(world).contiguous_iter_inner().into_iter().flatten()
        {
            if let Some(swaps) = Swaps::find(tables, ids[0].0) {
                swaps.apply(values.bypass_change_detection());
            }
        }
    }
}
