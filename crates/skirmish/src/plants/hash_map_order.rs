//! Blows splash those who stand by. They are gathered in a `HashMap`, and each gets a random draw.

#![expect(clippy::disallowed_types, reason = "this is the bug")]

use std::collections::HashMap;

use instep::orders::Strike;
use instep::prelude::*;
use instep::space::Crowd;

use super::{Plant, graze};
use crate::Soldier;

pub(super) const PLANT: Plant =
    Plant::new("hash-map-order", "splash damage is drawn in a HashMap's order", |builder| {
        builder.system(Phase::Resolve, splash);
    });

const SPLASH_METRES: Fx = fx!(2);

fn splash(
    strikes: Effects<Strike>,
    crowd: Derived<Crowd>,
    mut soldiers: Query<&mut Soldier>,
    mut rng: Rng,
) {
    let mut splashes = HashMap::<Id, u16>::new();
    for bystander in
        strikes.iter().flat_map(|strike| crowd.within(strike.at, SPLASH_METRES, |_| true))
    {
        *splashes.entry(bystander.id).or_default() += 1;
    }
    for (id, count) in splashes {
        let damage = rng.below(8) as u16;
        soldiers
            .get_mut(id)
            .into_iter()
            .for_each(|soldier| graze(soldier, count.saturating_mul(damage)));
    }
}
