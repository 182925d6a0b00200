//! One singleton type, with the type erased.

use bevy_ecs::world::World;

use super::Slot;
use crate::state::codec::{Malformed, TooNew, append, is_default, read};
use crate::system::params::AsSingleton;
use crate::{RulesVersion, Singleton};

pub(crate) struct SingletonType {
    pub(crate) key: &'static str,
    version: RulesVersion,
    /// Puts the default in a World that has no value.
    pub(crate) supply: fn(&mut World),
    pub(crate) is_default: fn(&World) -> bool,
    encode: fn(&World, RulesVersion, &mut Vec<u8>) -> Result<(), TooNew>,
    decode: fn(&mut World, RulesVersion, &[u8]) -> Result<(), Malformed>,
}

fn value<S: Singleton>(world: &World) -> &S {
    &world.resource::<Slot<S, AsSingleton>>().0
}

impl SingletonType {
    pub(crate) fn of<S: Singleton>(version: RulesVersion) -> SingletonType {
        SingletonType {
            key: S::KEY,
            version,
            supply: |world| {
                if !world.contains_resource::<Slot<S, AsSingleton>>() {
                    Slot::<S, AsSingleton>::put(world, S::default());
                }
            },
            is_default: |world| is_default(value::<S>(world)),
            encode: |world, version, bytes| append(value::<S>(world), version, bytes),
            decode: |world, version, bytes| {
                read(bytes, version).map(|value| Slot::<S, AsSingleton>::put(world, value))
            },
        }
    }

    pub(crate) fn encode(&self, world: &World, bytes: &mut Vec<u8>) -> Result<(), TooNew> {
        (self.encode)(world, self.version, bytes)
    }

    pub(crate) fn decode(&self, world: &mut World, bytes: &[u8]) -> Result<(), Malformed> {
        (self.decode)(world, self.version, bytes)
    }
}
