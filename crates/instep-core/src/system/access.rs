//! What a system reads and writes, as its parameters declare it.

use std::any::{TypeId, type_name};

use super::carried::EffectType;
use crate::state::listing::Listing;
use crate::store::registry::{FindComponent, find_component};
use crate::type_name::short_name;
use crate::{Component, Effect};

/// Where a parameter's data comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Component,
    Singleton,
    Asset,
    Derived,
    Command,
    Message,
}

#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub(crate) source: Source,
    pub(crate) type_id: TypeId,
    type_name: &'static str,
    pub(crate) writes: bool,
    /// Whether the system can run in a game that has not registered the type.
    pub(crate) is_optional: bool,
}

impl Use {
    fn of<T: 'static>(source: Source, writes: bool) -> Use {
        let (type_id, type_name) = (TypeId::of::<T>(), type_name::<T>());
        Use { source, type_id, type_name, writes, is_optional: false }
    }

    pub(crate) fn name(&self) -> String {
        short_name(self.type_name)
    }

    fn clashes(&self, other: &Use) -> bool {
        (self.source, self.type_id) == (other.source, other.type_id)
            && (self.writes || other.writes)
    }
}

/// What one query reads, writes and filters by.
#[derive(Default)]
pub struct QueryAccess {
    fetched: Vec<Use>,
    pub(crate) required: Vec<Use>,
    excluded: Vec<Use>,
    /// Each component that is fetched, where it is there.
    pub(crate) components: Vec<(TypeId, FindComponent)>,
}

impl QueryAccess {
    pub(crate) fn fetch<T: Component>(&mut self, writes: bool) {
        self.components.push((TypeId::of::<T>(), find_component::<T>));
        self.fetched.push(Use::of::<T>(Source::Component, writes));
        self.require::<T>();
    }

    pub(crate) fn require<T: 'static>(&mut self) {
        self.required.push(Use::of::<T>(Source::Component, false));
    }

    pub(crate) fn exclude<T: 'static>(&mut self) {
        self.excluded.push(Use::of::<T>(Source::Component, false));
    }

    /// Declares what is fetched where it is there, and required nowhere.
    pub(crate) fn optionally(&mut self, declare: fn(&mut QueryAccess)) {
        let required = self.required.len();
        declare(self);
        self.required.truncate(required);
    }

    fn shuts_out(&self, other: &QueryAccess) -> bool {
        self.excluded.iter().any(|excluded| {
            other.required.iter().any(|required| required.type_id == excluded.type_id)
        })
    }
}

/// What one system reads and writes.
#[derive(Default)]
pub struct Access {
    others: Vec<Use>,
    pub(crate) queries: Vec<QueryAccess>,
    pub(crate) heard: Vec<EffectType>,
    /// The listed events that it sends through `Emit`.
    pub(crate) events: Vec<&'static Listing>,
    pub(crate) spawns: bool,
    pub(crate) draws: bool,
    pub(crate) emits_any: bool,
    pub(crate) sees_leaving: bool,
    pub(crate) sees_upgrade: bool,
}

impl Access {
    pub(crate) fn read<T: 'static>(&mut self, source: Source) {
        self.others.push(Use::of::<T>(source, false));
    }

    pub(crate) fn read_if_registered<T: 'static>(&mut self, source: Source) {
        self.others.push(Use { is_optional: true, ..Use::of::<T>(source, false) });
    }

    pub(crate) fn write<T: 'static>(&mut self, source: Source) {
        self.others.push(Use::of::<T>(source, true));
    }

    pub(crate) fn hear<E: Effect>(&mut self) {
        self.read::<E>(Source::Message);
        self.heard.push(EffectType::of::<E>());
    }

    /// Every type mentioned, in filters too.
    pub(crate) fn uses(&self) -> impl Iterator<Item = &Use> {
        let queried = self
            .queries
            .iter()
            .flat_map(|query| [&query.fetched, &query.required, &query.excluded]);
        self.others.iter().chain(queried.flatten())
    }

    pub(crate) fn writes_state(&self) -> bool {
        self.spawns
            || self.uses().any(|used| {
                used.writes && matches!(used.source, Source::Component | Source::Singleton)
            })
    }

    /// A type that the system could reach twice at once, and write.
    pub(crate) fn clash(&self) -> Option<&Use> {
        fn within(uses: &[Use]) -> Option<&Use> {
            let clashes = |&(index, one): &(usize, &Use)| {
                uses[..index].iter().any(|other| one.clashes(other))
            };
            uses.iter()
                .enumerate()
                .filter(|(_, one)| one.source != Source::Message)
                .find(clashes)
                .map(|(_, one)| one)
        }
        let between = self.queries.iter().enumerate().find_map(|(index, query)| {
            let earlier = self.queries[..index]
                .iter()
                .filter(|other| !query.shuts_out(other) && !other.shuts_out(query));
            earlier
                .flat_map(|other| &other.fetched)
                .find(|one| query.fetched.iter().any(|other| one.clashes(other)))
        });
        between
            .or_else(|| within(&self.others))
            .or_else(|| self.queries.iter().find_map(|query| within(&query.fetched)))
    }
}
