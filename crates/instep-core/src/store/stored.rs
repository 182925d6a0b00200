//! The wrappers in which bevy_ecs holds a game's values.

use std::marker::PhantomData;

use bevy_ecs::component::Component;
use bevy_ecs::resource::Resource;
use bevy_ecs::world::World;
use bytemuck::TransparentWrapper;

use crate::Id;

/// A game's component as stored. The game's type is no bevy component, so it can have no hooks.
#[derive(Component, TransparentWrapper)]
#[repr(transparent)]
pub struct Stored<T: Send + Sync + 'static>(pub T);

/// Every entity's `Id`.
#[derive(Component, Clone, Copy, TransparentWrapper)]
#[repr(transparent)]
pub struct Identity(pub Id);

/// A singleton or derived value as stored. `Role` keeps the two apart.
#[derive(Resource)]
pub struct Slot<T: Send + Sync + 'static, Role: 'static>(pub(crate) T, PhantomData<fn(Role)>);

impl<T: Send + Sync + 'static, Role: 'static> Slot<T, Role> {
    pub(crate) fn put(world: &mut World, value: T) {
        world.insert_resource(Slot::<T, Role>(value, PhantomData));
    }
}

/// Marks the slot of a singleton.
pub enum AsSingleton {}

/// Marks the slot of derived data.
pub enum AsDerived {}
