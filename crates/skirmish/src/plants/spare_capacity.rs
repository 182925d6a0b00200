//! A squad keeps room for recruits in its list of members, and spreads out by how much there is. A
//! restored list has no such room.

#![expect(clippy::disallowed_methods, reason = "this is the bug")]

use instep::prelude::*;

use super::Plant;
use crate::Squad;

pub(super) const PLANT: Plant =
    Plant::new("spare-capacity", "a rule reads a Vec's capacity", |builder| {
        builder.system(Phase::Cleanup, make_room);
    });

const RECRUITS: usize = 100;

fn make_room(mut squads: Query<&mut Squad>) {
    for squad in squads.iter_mut() {
        if squad.members.capacity() < squad.members.len() + RECRUITS {
            squad.members.reserve(2 * RECRUITS);
            squad.rally.y += fx!(0.001);
        }
    }
}
