//! One singleton type, with the type erased.

use bevy_ecs::world::World;

use super::stored::{AsSingleton, Slot};
use crate::Singleton;
use crate::state::codec::{append, is_default, read};
use crate::state::reader::{Malformed, Reader};
use crate::state::row_names::RowNumbers;
use crate::state::shape::{Shape, Shaper};
use crate::state::writer::TooNew;
use crate::versions::Versions;

pub(crate) struct SingletonType {
    pub(crate) key: &'static str,
    pub(crate) version: Versions,
    pub(crate) shape: fn(Shaper<'_>) -> Shape,
    /// Puts the default in a World that has no value.
    pub(crate) supply: fn(&mut World),
    pub(crate) is_default: fn(&World) -> bool,
    /// Copies the value in the second World into the first.
    pub(crate) overwrite: fn(&mut World, &World),
    encode: fn(&World, Versions, &mut Vec<u8>) -> Result<(), TooNew>,
    decode: fn(&mut World, Reader<'_>) -> Result<(), Malformed>,
}

fn value<S: Singleton>(world: &World) -> &S {
    &world.resource::<Slot<S, AsSingleton>>().0
}

impl SingletonType {
    pub(crate) fn of<S: Singleton>(version: Versions) -> SingletonType {
        SingletonType {
            key: S::KEY,
            version,
            shape: S::shape,
            supply: |world| {
                if !world.contains_resource::<Slot<S, AsSingleton>>() {
                    Slot::<S, AsSingleton>::put(world, S::default());
                }
            },
            is_default: |world| is_default(value::<S>(world)),
            overwrite: |world, original| {
                let mut slot = world.resource_mut::<Slot<S, AsSingleton>>();
                S::overwrite(&mut slot.0, value::<S>(original));
            },
            encode: |world, version, bytes| append(value::<S>(world), version, bytes),
            decode: |world, from| read(from).map(|value| Slot::<S, AsSingleton>::put(world, value)),
        }
    }

    pub(crate) fn encode(&self, world: &World, bytes: &mut Vec<u8>) -> Result<(), TooNew> {
        (self.encode)(world, self.version, bytes)
    }

    pub(crate) fn decode(
        &self,
        world: &mut World,
        bytes: &[u8],
        numbers: &RowNumbers,
    ) -> Result<(), Malformed> {
        (self.decode)(world, Reader::new(bytes, self.version).with_rows(numbers))
    }
}
