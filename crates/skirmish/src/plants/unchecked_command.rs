//! A march's cost is shared among its squads. No bot sends a march with none, but a player can.

use instep::prelude::*;

use super::Plant;
use crate::{Command, Tally};

pub(super) const PLANT: Plant =
    Plant::new("unchecked-command", "a command that no bot gives panics", |builder| {
        builder.system(Phase::Input, share_cost);
    });

const MARCH_COST: u64 = 12;

fn share_cost(commands: Inputs<Command>, mut tally: SingleMut<Tally>) {
    for (_, command) in commands.iter() {
        if let Command::March { squads, .. } = command {
            tally.tasks_started += MARCH_COST / squads.len() as u64;
        }
    }
}
