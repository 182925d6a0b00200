//! Soldiers far from the middle of the battle hurry. That middle is cached, kept through a copy, and
//! worked out again only in a later tick than the last: but a rollback takes the tick back.

use instep::prelude::*;
use instep::space::{Body, Mover};

use super::Plant;
use crate::Soldier;
use crate::kinds::Kinds;

pub(super) const PLANT: Plant = Plant::new(
    "forward-only-cache",
    "a cache that is kept through a rollback takes it that the tick only rises",
    |builder| {
        builder.derived::<Middle, _>(Phase::Sense, find_middle).system(Phase::Sense, hurry);
        builder.keep_derived::<Middle>(|kept, original| kept.as_of == original.as_of);
    },
);

/// A soldier this far from the middle goes twice as fast.
const DOUBLING_METRES: i32 = 2000;

#[derive(Default)]
struct Middle {
    as_of: Tick,
    x: Fx,
}

fn find_middle(mut middle: Refresh<Middle>, bodies: Query<&Body>, now: Now) {
    if *now > middle.as_of {
        let count = bodies.count().max(1) as i32;
        let x = bodies.iter().fold(Fx::ZERO, |sum, body| sum + body.at().x / count);
        *middle = Middle { as_of: *now, x };
    }
}

fn hurry(
    middle: Derived<Middle>,
    mut soldiers: Query<(&Soldier, &Body, &mut Mover)>,
    kinds: Asset<Kinds>,
) {
    soldiers.for_each(|(soldier, body, mover)| {
        let haste = (body.at().x - middle.x).abs() / DOUBLING_METRES;
        mover.speed = kinds[soldier.kind].speed * (Fx::ONE + haste);
    });
}
