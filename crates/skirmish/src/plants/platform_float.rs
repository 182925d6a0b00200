//! A blow makes its victim stagger, by an amount that goes through `f32::sin_cos`. Builds with
//! different maths libraries disagree.

#![expect(clippy::disallowed_types, clippy::disallowed_methods, reason = "this is the bug")]

use instep::orders::Strike;
use instep::prelude::*;
use instep::space::Mover;

use super::Plant;

pub(super) const PLANT: Plant =
    Plant::new("platform-float", "a helper goes through floats", |builder| {
        builder.system(Phase::Resolve, stagger);
    });

fn wobble(phase: Fx) -> Fx {
    let (sine, cosine) = (phase.to_f64() as f32).sin_cos();
    Fx::from_bits((f64::from(sine * cosine) * f64::from(1 << 26)) as i64)
}

fn stagger(strikes: Effects<Strike>, mut movers: Query<&mut Mover>) {
    for strike in strikes.iter() {
        if let Some(mover) = movers.get_mut(strike.target) {
            mover.speed = (mover.speed + wobble(strike.from.x * strike.at.y)).max(Fx::ZERO);
        }
    }
}
