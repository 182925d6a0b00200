//! A squad that is given an order gets the next number, and rallies by it. The numbers come from a
//! static, which outlives the match.

#![expect(clippy::disallowed_types, reason = "this is the bug")]

use std::sync::atomic::{AtomicU16, Ordering};

use instep::prelude::*;

use super::{Plant, ordered};
use crate::{Command, Squad};

pub(super) const PLANT: Plant =
    Plant::new("global-counter", "squads' numbers come from a static", |builder| {
        builder.system(Phase::Input, number_squads);
    });

static NEXT_NUMBER: AtomicU16 = AtomicU16::new(0);

fn number_squads(commands: Inputs<Command>, mut squads: Query<&mut Squad>) {
    for id in ordered(&commands) {
        let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
        squads
            .get_mut(id)
            .into_iter()
            .for_each(|squad| squad.rally.x += Fx::from_int(number.into()) / 65_536);
    }
}
