//! A system with its type erased.

use std::any::{TypeId, type_name};

use bevy_ecs::system::SystemState;
use bevy_ecs::world::World;

use super::access::Access;
use super::context::Context;
use super::param::{Handler, Param, System};
use crate::Effect;
use crate::type_name::short_name;

/// A system bound to one World. A handler is given the place of its effect in the tick's log.
pub(crate) type Bound = Box<dyn FnMut(&mut World, &Context, usize) + Send + Sync>;

/// A system as declared. Every Sim binds a fresh one, so nothing can carry over a restore.
pub(crate) struct Declared {
    pub(crate) name: String,
    /// Its Rust path.
    pub(crate) function: &'static str,
    pub(crate) access: Access,
    pub(crate) handles: Option<TypeId>,
    pub(crate) bind: Box<dyn Fn(&mut World) -> Bound + Send + Sync>,
}

impl Declared {
    pub(crate) fn system<M, F: System<M>>(system: F) -> Declared {
        Declared::new::<F, F::Params>(move |params, _, _| system.call(params))
    }

    pub(crate) fn handler<E: Effect, M, F: Handler<E, M>>(handler: F) -> Declared {
        let mut declared = Declared::new::<F, F::Params>(move |params, context, place| {
            handler.call(&context.log.of()[place], params)
        });
        declared.access.hear::<E>();
        Declared { handles: Some(TypeId::of::<E>()), ..declared }
    }

    fn new<F, P: Param>(
        call: impl Fn(P::Item<'_>, &Context, usize) + Copy + Send + Sync + 'static,
    ) -> Declared {
        const {
            assert!(
                size_of::<F>() == 0,
                "a system may not capture anything, since a restore would lose it: keep state in a singleton and constants in an asset"
            );
        }
        let mut access = Access::default();
        P::declare(&mut access);
        let bind = move |world: &mut World| -> Bound {
            let mut state = SystemState::<P::Raw>::new(world);
            Box::new(move |world, context, place| {
                let raw = state
                    .get_mut(world)
                    .expect("every parameter was checked when the game was built");
                call(P::wrap(raw, context), context, place);
            })
        };
        let function = type_name::<F>();
        Declared {
            name: short_name(function),
            function,
            access,
            handles: None,
            bind: Box::new(bind),
        }
    }
}
