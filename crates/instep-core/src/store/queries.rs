//! The queries that a `View` has been asked. Preparing one takes longer than running it on a small match.

use std::any::{Any, TypeId};

use bevy_ecs::query::QueryState;
use bevy_ecs::world::World;
use foldhash::HashMap;

use super::Store;
use super::stored::Identity;
use crate::system::access::QueryAccess;
use crate::system::context::lock;
use crate::system::query::Raw;
use crate::{Fetch, ReadOnly};

/// None if these rules lack a component that the query needs.
type Prepared<D> = Option<QueryState<(&'static Identity, <D as Fetch>::Raw)>>;

/// One that is in use has been taken out, so no lock is held while a caller's code runs.
pub(super) type Queries = HashMap<TypeId, Box<dyn Any + Send + Sync>>;

fn prepare<D: ReadOnly>(world: &World) -> Prepared<D> {
    world.try_query().or_else(|| {
        // These rules lack one of the types, which an `Option` of it allows.
        let mut access = QueryAccess::default();
        D::declare(&mut access);
        access.components.iter().for_each(|(_, find)| _ = find(world));
        world.try_query()
    })
}

impl Store {
    /// Runs a query, unless these rules lack a component that it needs.
    pub(crate) fn query<'w, D: ReadOnly, R>(
        &'w self,
        work: impl FnOnce(Raw<'w, '_, D, ()>) -> R,
    ) -> Option<R> {
        let (world, kind) = (&self.world, TypeId::of::<D::Raw>());
        let kept = lock(&self.queries).remove(&kind).and_then(|it| it.downcast().ok());
        let mut prepared: Box<Prepared<D>> = kept.unwrap_or_else(|| Box::new(prepare::<D>(world)));
        let result = prepared.as_mut().as_mut().map(|query| {
            query.update_archetypes(world);
            work(query.query_manual(world))
        });
        lock(&self.queries).insert(kind, prepared);
        result
    }
}
