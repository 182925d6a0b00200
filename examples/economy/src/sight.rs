//! Who sees, and how far. The engine's `Vision` works out the fog from that.

use instep::prelude::*;
use instep::space::{Body, Cell, Footprint};
use instep::vision::{FixedSight, Sight};

use crate::buildings::Factory;

/// In metres.
pub const SIGHT: u8 = 8;

/// Gives sight to whatever lacks it: recruits, new factories, and all those of an upgraded save.
pub fn grant(
    agents: Query<Id, (With<Body>, Without<Sight>)>,
    factories: Query<(Id, &Factory, &Footprint), Without<FixedSight>>,
    mut spawner: Spawner,
) {
    for agent in agents.iter() {
        spawner.insert(agent, Sight::new(SIGHT));
    }
    for (id, factory, footprint) in factories.iter() {
        let middle = Cell::of(footprint.centre());
        spawner.insert(id, FixedSight::new(factory.team, middle, Sight::new(SIGHT)));
    }
}
